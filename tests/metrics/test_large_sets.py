"""What changes for sets of hundreds of thousands, tried on small ones by lowering the limits."""

import sys

import numpy as np
import pandas as pd
import pytest

import mmdlab
from mmdlab import identity
from mmdlab._compiled.identity import shortlist
from mmdlab.datasets import generate
from mmdlab.graphs import GraphSet
from mmdlab.metrics import context
from mmdlab.metrics.distance import by_descriptor as scores
from mmdlab.metrics.distance import kept
from mmdlab.metrics.published import carrying_out
from mmdlab.metrics.samples import copies, diagnosis
from mmdlab.metrics.samples.copies import CopyIndex
from mmdlab.mmd import estimator
from mmdlab.selection import subsets


@pytest.fixture(scope="module")
def sets():
    return [generate("planar", count, nodes=16, rng=seed) for seed, count in enumerate((21, 33, 12))]


@pytest.fixture(scope="module")
def calibration(sets):
    return mmdlab.select(sets[1], perturbations="add_edges")


def test_what_real_graphs_cost_is_kept_for_the_next_model(sets, calibration, tmp_path, monkeypatch):
    reference, train, samples = sets

    def tables(train=train):
        evaluator = mmdlab.Evaluator(reference, train=train, calibration=calibration)
        found = evaluator.compare({"a": GraphSet.join([samples, sets[1][:3]])})
        return found.summary, pd.Series(scores.baseline(evaluator._real, "calibrated")).to_frame()

    def agree(*arguments):
        return all(a.equals(b) for a, b in zip(tables(*arguments), expected, strict=True))

    expected, work = tables(), []
    assert expected[0].near_copies.item() == 3 / 15
    monkeypatch.setenv("MMDLAB_CACHE", str(tmp_path))
    for module, name, value in ((kept, "MANY_PAIRS", 1), (copies, "CACHE_FROM", 50)):
        monkeypatch.setattr(module, name, value)
    sums, index = estimator.kernel_sums, copies._index
    monkeypatch.setattr(estimator, "kernel_sums", lambda x, y, *rest: work.append(len(y.counts)) or sums(x, y, *rest))
    monkeypatch.setattr(copies, "_index", lambda known, order: work.append(len(order)) or index(known, order))

    def long_work():
        work.clear()
        assert agree()
        return {21, 33, 54} & set(work)  # within the reference, within the training set, and the index of both

    assert (long_work(), long_work()) == ({21, 33, 54}, set())
    for file in tmp_path.glob("*/*"):
        file.write_bytes(file.read_bytes()[:-200])
    assert (long_work(), long_work()) == ({21, 33, 54}, set())
    assert not agree(GraphSet.join([train[:-1], samples[:1]]))
    monkeypatch.setenv("MMDLAB_CACHE", str(next((tmp_path / "graphs").iterdir())))  # a file, so there is no cache
    assert long_work() == {21, 33, 54}


def test_another_protocol_finds_the_calibrated_baseline_in_the_cache(sets, calibration, monkeypatch):
    def baseline(protocol):
        real = mmdlab.Evaluator(sets[0], train=sets[1], calibration=calibration, protocol=protocol)._real
        return scores.baseline(real, "calibrated")

    expected = baseline("calibrated")
    monkeypatch.delattr(scores, "run_scores")
    assert baseline("gran") == expected


def test_a_large_training_set_is_subsampled_for_the_baseline_alone(sets, calibration, monkeypatch):
    reference, train, _ = sets
    monkeypatch.setattr(context, "TRAIN_LIMIT", 10)
    monkeypatch.setattr(scores, "TRAIN_LIMIT", 10)
    result = mmdlab.evaluate(reference, {"a": train}, train=train, calibration=calibration, protocol="gran")
    assert result.settings["subsampled"]["baseline"] == 10
    assert result.summary.loc["a", ["novel", "near_copies"]].tolist() == [0, 1]
    assert result.summary.baseline["a"] != pytest.approx(result.summary.mmd2["a"])
    assert np.allclose(result.scores.baseline, result.scores.mmd2, rtol=1e-9, atol=0)  # the published one is whole


@pytest.mark.filterwarnings("ignore:The calibration was made on other graphs")
@pytest.mark.parametrize("protocol", ["gran", "thompson"])
def test_a_vast_published_baseline_is_exact_where_rows_repeat_and_else_keeps_its_floor(
    protocol, calibration, monkeypatch
):
    reference, train = generate("tree", 400, nodes=14, rng=0), generate("tree", 1500, nodes=14, rng=1)
    monkeypatch.setenv("MMDLAB_CACHE", __file__)  # no cache, which would answer for the other batch size

    def baseline(train, seed=0):
        real = mmdlab.Evaluator(reference, train=train, calibration=calibration, protocol=protocol, rng=seed)._real
        return scores.baseline(real, protocol), real

    exact, _ = baseline(train)
    for module in (scores, carrying_out):
        monkeypatch.setattr(module, "BATCH", 300)
    monkeypatch.setattr(carrying_out, "KEPT_FROM", 1)
    found, real = baseline(train)
    assert found == baseline(train[::-1])[0] and found["spectral"] != exact["spectral"]
    assert protocol == "thompson" or found["degree"] == pytest.approx(exact["degree"], rel=1e-9)
    listed = scores.for_model(real, context.Model("a", [real.reference])).subsampled
    assert 300 <= listed[f"the {protocol} protocol's baseline"][0] <= 600
    # The plain score of a subsample has that subsample's own floor, which is far higher.
    plain = scores.scorer(real, protocol)(train[:300])["spectral"]
    mean = np.mean([baseline(train, seed)[0]["spectral"] for seed in range(8)])
    assert abs(mean - exact["spectral"]) < abs(plain - exact["spectral"]) / 2


def test_the_index_lists_only_the_holders_that_a_search_reads(sets, monkeypatch):
    known = GraphSet.join(sets)
    position = np.arange(len(known))
    sizes, tokens = copies._tokens(known)
    monkeypatch.setattr(copies, "READS", 3)
    index = copies._index([known], position)
    assert index["tokens"].tolist() == sorted(set(tokens.tolist())) and index["spans"][1].max() > 3
    for token, start, count in zip(index["tokens"], *index["spans"], strict=True):
        holders = position.repeat(sizes)[tokens == token]
        assert (count, index["holders"][start : start + min(count, 3)].tolist()) == (len(holders), holders[:3].tolist())


def test_a_search_of_several_blocks_finds_the_best_scores():
    rng, known = np.random.default_rng(0), 3 * shortlist.BLOCK - 5
    common = np.r_[0, shortlist.BLOCK - 1, shortlist.BLOCK, known - 1, rng.choice(known, 400)]
    lists = [np.unique(rng.choice(common, count)) for count in rng.integers(2, 600, 30)]
    lengths, sizes = np.array([*map(len, lists)]), rng.integers(20, 900, known).astype(np.int32)
    spans, holders = np.array([lengths.cumsum() - lengths, lengths]), np.concatenate(lists).astype(np.int32)
    found = np.full((2, 300), -1)
    shortlist.shortlist(0, 2, np.array([0, 12, 30]), spans, holders, sizes, np.array([-1, -1]), found)
    for best, own in zip(found, (lists[:12], lists[12:]), strict=True):
        scores = sum(np.bincount(each, minlength=known) * int(100 * np.log(1 + known / len(each))) for each in own)
        assert (scores / sizes)[best].tolist() == sorted(scores / sizes, reverse=True)[:300]
        assert len(set(best)) == 300


def test_a_large_reference_has_the_same_diagnosis(sets, tmp_path, monkeypatch):
    def table():
        return diagnosis.diagnose(sets[1][:], mmdlab.perturb(sets[0], "remove_edges", 0.02), np.random.default_rng(0))

    expected = table()
    monkeypatch.setenv("MMDLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(diagnosis, "KEPT_FROM", 30)
    for found in (table(), table()):
        pd.testing.assert_frame_equal(found.drop(columns="pvalue"), expected.drop(columns="pvalue"))
        assert found.pvalue.to_numpy() == pytest.approx(expected.pvalue, abs=0.08) and found.pvalue.nunique() > 3
    assert len(list((tmp_path / "graphs").iterdir())) == 1


def test_a_large_set_has_the_same_hashes_in_batches_and_from_the_cache(sets, tmp_path, monkeypatch):
    expected = identity.hashes(sets[1][:])
    monkeypatch.setenv("MMDLAB_CACHE", str(tmp_path))
    monkeypatch.setattr(identity, "BATCH", 10)
    assert np.array_equal(identity.hashes(sets[1][:]), expected)
    assert np.array_equal(identity.hashes(sets[1][::-1]), expected[::-1])
    monkeypatch.setattr(identity, "numbering", None)
    assert np.array_equal(identity.hashes(sets[1][:]), expected)


def test_a_large_training_set_is_never_copied_and_its_order_changes_no_number(sets, monkeypatch):
    reference, train, samples = sets
    limits = (
        (context, "TRAIN_LIMIT"),
        (context, "MATCH_LIMIT"),
        (subsets, "FITTING_LIMIT"),
        (subsets, "SELECTION_LIMIT"),
    )
    for module, name in limits:
        monkeypatch.setattr(module, name, 16)
    models = {"a": GraphSet.join([samples, train[:3]]), "b": samples}
    forwards, backwards, copied, take = train[:], train[::-1], [], GraphSet.__getitem__

    def counted(graphs, index):
        part = take(graphs, index)
        if graphs is forwards and sys._getframe(1).f_globals is not vars(copies):  # the index works in batches
            copied.append(len(part))
        return part

    monkeypatch.setattr(GraphSet, "__getitem__", counted)
    first, second = (mmdlab.evaluate(reference, models, train=each) for each in (forwards, backwards))
    assert max(copied) == 16
    for name in first.tables.keys() - {"copies", "examples"}:
        pd.testing.assert_frame_equal(first.tables[name], second.tables[name], check_exact=True)
    assert (first.copies.original.tolist(), second.copies.original.tolist()) == ([0, 1, 2], [32, 31, 30])


def test_an_index_of_several_sets_is_that_of_their_join(sets):
    samples = mmdlab.perturb(GraphSet.join([sets[1][-4:], sets[2], sets[0][:2]]), "remove_edges", 0.05)
    apart, joined = CopyIndex(*sets[:2]), CopyIndex(GraphSet.join(sets[:2]))
    assert np.array_equal(apart.match(samples), joined.match(samples))
    assert np.array_equal([apart.own, apart.neighbours], [joined.own, joined.neighbours])
    assert apart.match(GraphSet.join(sets[:2])).nearest.tolist() == list(range(54))


@pytest.mark.parametrize("distinct", [1, 7, 300, 600])
def test_repeated_rows_are_counted(distinct):
    rng = np.random.default_rng(0)
    rows = rng.random((distinct, 3))[rng.permutation(600) % distinct]
    points = estimator.Points.of(rows)
    assert np.array_equal(points.rows[points.place], rows)
    assert points.counts.tolist() == [(rows == row).all(axis=1).sum() for row in points.rows]
    assert len(points.rows) == distinct
