"""The cache on disk changes no number and stops no run, and users' functions are not remembered."""

import errno
import os
import pickle
import threading
import warnings
import zipfile

import joblib
import networkx as nx
import numpy as np
import pandas as pd
import pytest

import mmdlab
from mmdlab import InputError, InputWarning, as_graphs, descriptors
from mmdlab._utils import cache
from mmdlab.datasets import generate
from mmdlab.kinds.molecules.chemistry import chunks
from mmdlab.metrics.distance import by_descriptor as scores
from mmdlab.metrics.distance import kept
from mmdlab.metrics.samples import copies

pytestmark = pytest.mark.filterwarnings("ignore::mmdlab.InputWarning")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty cache, for which every set is large."""
    monkeypatch.setenv("MMDLAB_CACHE", str(tmp_path / "cache"))
    for module, name in ((kept, "MANY_PAIRS"), (copies, "CACHE_FROM")):
        monkeypatch.setattr(module, name, 1)
    for name in ("CHUNK", "PARALLEL_FROM", "CACHE_FROM"):
        monkeypatch.setattr(chunks, name, 8)
    with joblib.parallel_config(backend="threading"):
        yield tmp_path / "cache"


def draw(kind, rng):
    if kind == "molecular":
        parts = ["C", "N", "O", "C(F)", "C(=O)", "c1ccc(cc1)", "[C@H](Cl)", "[C@@H](Cl)"]
        return "C" + "".join(rng.choice(parts, 5)) + "C"
    if kind == "regular":
        return nx.random_regular_graph(3, 12, seed=rng)
    graph = nx.gnp_random_graph(int(rng.integers(8, 12)), 0.4, seed=rng, directed=kind == "directed")
    if kind == "labelled":
        nx.set_node_attributes(graph, dict(enumerate(rng.choice(["p", "q"], len(graph)).tolist())), "label")
    return graph


def twin(graph, rng):
    """As little different as can be: in stereochemistry, in one label, in direction, or in one swap of edges."""
    if isinstance(graph, str):
        return f"{graph}[C@H](F)N"
    if graph.is_directed():
        return graph.reverse()
    if "label" not in (graph := graph.copy()).nodes[0]:
        return nx.double_edge_swap(graph, seed=rng)
    graph.nodes[0]["label"] = "p" if graph.nodes[0]["label"] == "q" else "q"
    return graph


def entries(folder):
    return {path: path.stat().st_ino for path in folder.rglob("*.npz")}


@pytest.mark.parametrize("kind", ["plain", "regular", "labelled", "directed", "molecular"])
@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in (1, 2, 3))])
def test_warm_and_cold_caches_agree(kind, seed, folder, monkeypatch):
    rng = np.random.default_rng(seed)
    reference, train, fresh = ([draw(kind, rng) for _ in range(count)] for count in (10, 12, 7))
    read = {"directed": kind == "directed"}
    calibration = mmdlab.select(as_graphs(train, **read), perturbations="remove_edges")

    def tables(reference, train):
        options = {"calibration": calibration, "validity": None, "molecule_metrics": ["novel", "snn", "frag"], **read}
        evaluator, models = mmdlab.Evaluator(reference, train=train, **options), {"a": [*fresh, *train[:2]]}
        found = (evaluator.evaluate if seed else evaluator.compare)(models).tables  # a comparison is quicker
        return found | {"baseline": pd.DataFrame([scores.baseline(evaluator._real, "calibrated")])}

    def assert_same(found, expected):
        assert found.keys() == expected.keys()
        for name in expected:
            pd.testing.assert_frame_equal(found[name], expected[name], check_exact=True)

    cold, written = tables(reference, train), entries(folder)
    assert_same(tables(reference, train), cold)
    assert written and entries(folder) == written
    # The cache is warm from sets that are nearly these, and must not answer for them.
    relatives = [
        (reference[::-1], train[::-1]),
        (reference, [twin(train[0], rng), *train[1:]]),
        ([twin(reference[0], rng), *reference[1:]], train),
    ]
    warm = [tables(*sets) for sets in relatives]
    monkeypatch.setenv("MMDLAB_CACHE", str(next(iter(written))))  # a file, so there is no cache
    for sets, found in zip(relatives, warm, strict=True):
        assert_same(found, tables(*sets))


@pytest.fixture
def full_disk(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(zipfile._ZipWriteFile, "write", full)


def test_molecules_are_read_in_silence_when_the_disk_is_full(folder, full_disk):
    smiles = ["C" * n for n in range(1, 21)]
    with warnings.catch_warnings(action="error"):
        assert as_graphs(smiles).to_smiles() == smiles
    assert [path.name for path in folder.rglob("*")] == ["molecules"]


@pytest.mark.parametrize(("inside", "cause"), [("folder", "No space left"), ("file", "Not a directory")])
def test_a_checkpoint_that_cannot_be_written_costs_one_warning(inside, cause, tmp_path, full_disk):
    (tmp_path / "file").touch()
    graphs = generate("tree", 6, nodes=8)
    with pytest.warns(InputWarning, match=cause) as caught:
        found = descriptors.describe(graphs, lambda g: g.n_edges, chunk_size=2, checkpoint=tmp_path / inside / "cells")
    assert found.ravel().tolist() == [7] * 6
    assert [warning.category for warning in caught].count(InputWarning) == 1


def test_the_cache_drops_what_was_used_longest_ago_and_nothing_that_is_not_its_own(folder, monkeypatch):
    monkeypatch.setenv("MMDLAB_CACHE_GB", "0.0000035")  # three entries
    (folder / "graphs").mkdir(parents=True)
    (earlier := folder / "graphs" / f"{'a' * 32}.v1.npz").write_bytes(bytes(1000))
    others = [folder / name for name in ("planar.pkl", f"{'b' * 32}.mmdlab.npz", "graphs/mine.npz")]
    for file in others:
        file.write_bytes(bytes(10_000))
    others += [folder / "graphs" / f"{'c' * 32}.mmdlab.npz"]
    others[-1].symlink_to(others[0])
    computed = []
    for number in (1, 2, 3, 1, 4, 1, 3, 4, 2):
        for file in (folder / "graphs").iterdir():
            os.utime(file, (file.stat().st_mtime - 10,) * 2)
        found = cache.remembered("graphs", lambda n=number: computed.append(n) or {"x": np.full(100, n)}, number)
        assert found["x"][0] == number
    assert computed == [1, 2, 3, 4, 2]
    assert all(file.exists() for file in others) and not earlier.exists()
    monkeypatch.setenv("MMDLAB_CACHE_GB", "0")
    as_graphs(["C" * n for n in range(1, 21)])
    assert {path for path in folder.rglob("*") if path.is_file()} == set(others)


@pytest.mark.parametrize("text", ["ten", "-1", "nan"])
def test_a_mistyped_size_is_named(text, folder, monkeypatch):
    monkeypatch.setenv("MMDLAB_CACHE_GB", text)
    with pytest.raises(InputError, match="MMDLAB_CACHE_GB"):
        cache.remembered("graphs", lambda: {"x": 1})


def test_the_estimator_leaves_the_disk_alone(folder, monkeypatch):
    monkeypatch.setattr("mmdlab._compiled.kernel_sums.MANY_PAIRS", 1)
    mmdlab.mmd.mmd2(np.eye(4), np.ones((4, 4)))
    assert not folder.exists()


class Power:
    def __init__(self, exponent):
        self.exponent, self.calls = exponent, []

    def __call__(self, graphs):
        self.calls.append(len(graphs))
        return graphs.n_nodes**self.exponent


REAL, SAMPLES = generate("tree", 9, nodes=(8, 14)), generate("tree", 7, nodes=(12, 18), rng=1)


@pytest.mark.parametrize("identifiable", [True, False])
def test_an_evaluator_follows_a_descriptor_that_changes(identifiable):
    power = Power(1)
    power.lock = None if identifiable else threading.Lock()
    evaluator = mmdlab.Evaluator(REAL, descriptors=power)
    before, calibration = evaluator.score(SAMPLES), evaluator.calibration
    assert evaluator.score(SAMPLES) == before and evaluator.calibration is calibration
    power.exponent = 3
    assert evaluator.score(SAMPLES) == mmdlab.Evaluator(REAL, descriptors=Power(3)).score(SAMPLES) != before


def test_the_reference_is_described_once_and_samples_in_each_call():
    evaluator = mmdlab.Evaluator(REAL, descriptors=(power := Power(1)))
    first, calls = evaluator.score(SAMPLES), len(power.calls)
    assert evaluator.score(SAMPLES) == first == pickle.loads(pickle.dumps(evaluator)).score(SAMPLES)
    assert power.calls[calls:] == [len(SAMPLES)]


def test_a_predicate_that_changes_is_asked_again():
    least = [0]
    evaluator = mmdlab.Evaluator(REAL, validity=lambda graph: len(graph) > least[0])
    assert evaluator.score(SAMPLES, rates=True)["valid"] == 1
    least[0] = 99
    assert evaluator.score(SAMPLES, rates=True)["valid"] == 0
