"""What the command does to be quick changes no result: its cache, its forks, and what it leaves unimported."""

import os
import subprocess
import sys

import numba
import pytest

import mmdlab
from mmdlab._compiled import bits, compiled, numba_cache
from mmdlab._utils import cache
from mmdlab.datasets import generate
from mmdlab.evaluation import evaluator
from mmdlab.jobs import first_run
from mmdlab.metrics.distance import by_descriptor, power, rewiring

pytestmark = pytest.mark.filterwarnings("ignore::mmdlab.InputWarning")

COMMAND = """
import sys
from mmdlab.cli import main
main(sys.argv[1:], standalone_mode=False)
assert not {"scipy.stats", "sklearn", "networkx", "matplotlib", "jupyter_client"} & set(sys.modules)
"""


@pytest.fixture(scope="module")
def sets():
    return {name: generate("planar", 12, nodes=16, rng=i) for i, name in enumerate(("reference", "train", "a"))}


def evaluated(sets, **options):
    return mmdlab.evaluate(sets["reference"], {"a": sets["a"]}, train=sets["train"], **options)


def test_the_command_with_its_forks_gives_what_the_library_does(sets, tmp_path):
    for name, graphs in sets.items():
        mmdlab.write_graphs(graphs, tmp_path / f"{name}.s6")
    expected = evaluated(sets)
    arguments = ["evaluate", "a.s6", "--reference", "reference.s6", "--train", "train.s6", "--no-report"]
    environment = os.environ | {"NUMBA_NUM_THREADS": "2", "MMDLAB_CACHE": str(tmp_path / "cache")}
    subprocess.run([sys.executable, "-c", COMMAND, *arguments], cwd=tmp_path, env=environment, check=True)
    found = mmdlab.Evaluation.load(tmp_path / "out/results.json")
    assert found.calibration.table.equals(expected.calibration.table)
    for name in ("summary", "scores", "sensitivity"):
        assert found.tables[name].equals(expected.tables[name]), name


READ_AHEAD = """
import os, sys
from mmdlab.jobs import named_graphs
here, read_all = os.getpid(), named_graphs.read_all
def noted(*given):
    if sys.argv[1] == "workers":
        import joblib
    return read_all(*given), os.getpid()
named_graphs.read_all = noted
with named_graphs.read_ahead({"reference": "a.s6", "models": [sys.argv[2]]}) as read:
    (real, runs), process = read()
print(real["reference"].fingerprint(), process == here)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="nothing forks elsewhere")
@pytest.mark.parametrize(
    ("needs", "model", "read_here"), [("", "a.s6", False), ("workers", "a.s6", True), ("", "folder", True)]
)
def test_only_plain_small_files_are_read_by_a_copy(sets, tmp_path, needs, model, read_here):
    mmdlab.write_graphs(sets["a"], tmp_path / "a.s6")
    mmdlab.write_graphs(sets["a"][:1], tmp_path / "folder/0.s6")
    command, environment = [sys.executable, "-c", READ_AHEAD, needs, model], os.environ | {"NUMBA_NUM_THREADS": "2"}
    said = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    assert said.split() == [sets["a"].fingerprint(), str(read_here)]


def test_the_same_real_graphs_are_worked_on_once(sets, tmp_path, monkeypatch):
    sets = sets | {"train": generate("tree", 12, nodes=16)}  # which brings a warning
    evaluated(sets).save(tmp_path / "first.json")
    for module, name in ((evaluator, "select"), (power, "damage"), (rewiring, "damage"), (by_descriptor, "real_band")):
        monkeypatch.setattr(module, name, lambda *_, **__: pytest.fail("computed again"))
    (again := evaluated(sets)).save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "first.json").read_bytes()
    assert any("does not match" in warning for warning in again.warnings)
    others = generate("planar", 12, nodes=16, rng=9)
    for changed, options in (({"train": others}, {}), ({"reference": others}, {}), ({}, {"rng": 1})):
        with pytest.raises(pytest.fail.Exception):
            evaluated(sets | changed, **options)


def test_nothing_is_kept_of_a_users_descriptor(sets):
    asked = []
    descriptors = {"edges": lambda graphs: asked.append(len(graphs)) or graphs.n_edges}
    counts = []
    for _ in range(2):
        asked.clear()
        evaluated({name: graphs[:] for name, graphs in sets.items()}, descriptors=descriptors)
        counts.append(len(asked))
    assert counts[0] == counts[1] > 100  # every damaged set again


def test_only_so_many_calibrations_are_kept(monkeypatch):
    monkeypatch.setitem(cache.FOLDERS, "calibrations", 2)
    for number in range(4):
        assert cache.remembered_json("calibrations", lambda n=number: {"n": (n,)}, number) == {"n": [number]}
    assert len(os.listdir(cache.root() / "calibrations")) == 2


def test_compiling_ahead_runs_as_a_program():
    subprocess.run([sys.executable, "-P", "-m", first_run.__name__], check=True)


def test_a_compilation_is_announced_once(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(first_run, "thread_count", lambda: 1)
    said, loop = [], compiled(bits.mix.py_func)
    with first_run.compiling_aloud(said.append):
        loop(1), loop(True)
    assert said == [numba_cache.COMPILING]
    with first_run.compiling_aloud(said.append):
        compiled(loop.py_func)(1)
    assert len(said) == 1


def test_openblas_is_told_not_to_spin_before_it_loads_and_files_are_read_before_numba_does():
    script = "import sys, mmdlab.cli; assert 'numpy' not in sys.modules\n"
    script += "import mmdlab.jobs.named_graphs; assert not {'numba', 'scipy.linalg', 'pandas'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
