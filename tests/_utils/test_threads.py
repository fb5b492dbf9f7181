"""mmdlab inside other people's concurrency. Each script runs in a process of its own, so a hang is a failure."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mmdlab

START = """
import mmdlab
a, b = (mmdlab.datasets.generate("planar", 300, nodes=30, rng=seed).to_networkx() for seed in (0, 1))
def work(_):
    return mmdlab.score(a, b, protocol="gran")
expected = work(0)
"""


def run(script, cwd=None, **environment):
    environment = os.environ | {"NUMBA_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"} | environment
    return subprocess.check_output([sys.executable, "-c", script], cwd=cwd, env=environment, text=True, timeout=600)


def test_several_threads_get_the_same_scores_and_blas_is_left_as_it_was():
    script = """
from concurrent.futures import ThreadPoolExecutor
from threadpoolctl import threadpool_info
evaluator = mmdlab.Evaluator(a[:20])
before = threadpool_info()
with ThreadPoolExecutor(4) as pool:
    legacy, shared = list(pool.map(work, range(8))), list(pool.map(evaluator.score, [b] * 8))
print(legacy == [expected] * 8, shared == [evaluator.score(b)] * 8, threadpool_info() == before)
"""
    assert run(START + script) == "True True True\n"


def test_forked_data_loader_workers_get_the_same_scores():
    script = """
from torch.utils.data import DataLoader
loader = DataLoader(range(4), collate_fn=work, num_workers=2, multiprocessing_context="fork")
print(list(loader) == [expected] * 4)
"""
    assert run(START + script) == "True\n"


def test_an_installation_with_nowhere_to_cache(tmp_path):
    """A file where each cache folder would go stops even root from writing there."""
    package = shutil.copytree(
        Path(mmdlab.__file__).parent, tmp_path / "mmdlab", ignore=shutil.ignore_patterns("__pycache__")
    )
    for module in package.rglob("__init__.py"):
        (module.parent / "__pycache__").touch()
    (home := tmp_path / "home").touch()
    script = """
import numpy as np, mmdlab
print(mmdlab.__file__, mmdlab.descriptors.degree([1 - np.eye(3)]).tolist())
"""
    output = run(script, tmp_path, HOME=str(home), XDG_CACHE_HOME=str(home), NUMBA_CACHE_DIR="")
    assert output == f"{package / '__init__.py'} [[0.0, 0.0, 1.0]]\n"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("asked", [None, "1", " 3", "many"])
def test_there_are_as_many_threads_as_numba_would_have(asked):
    script = "import numba; from mmdlab._utils.threads import thread_count as count\n"
    script += "assert count() == numba.config.NUMBA_NUM_THREADS"
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_NUM_THREADS"}
    environment |= {"NUMBA_NUM_THREADS": asked} if asked else {}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)
