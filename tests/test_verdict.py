"""Ways to game the score, and tests under strain. Notebook 7 repeats the games 200 times at full size."""

import pickle
from dataclasses import replace
from functools import cache

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import mmdlab
from mmdlab import Evaluator, InputWarning, perturb
from mmdlab.datasets import generate
from mmdlab.descriptors.registry import in_use
from mmdlab.metrics import ranking, scores
from mmdlab.metrics.repeats import expected_repeats
from mmdlab.metrics.rule import RULES, Finding, decide

pytestmark = pytest.mark.filterwarnings("ignore::mmdlab.InputWarning")


def draw(count, seed, level=0.0, family="planar", nodes=30):
    return perturb(generate(family, count, nodes=nodes, rng=seed), "rewire_edges", level, rng=seed)


@cache
def judge(family="planar"):
    return Evaluator(draw(40, 1, family=family), train=draw(80, 0, family=family))


def without_edges(graphs, count, seed=0):
    graphs, rng = list(graphs), np.random.default_rng(seed)
    for graph in graphs:
        graph.remove_edges_from([*map(tuple, rng.permutation(list(graph.edges))[:count])])
    return graphs


def crossed(graphs):
    """One more edge, between the closest two nodes whose joining leaves the plane."""
    graphs = list(graphs)
    for graph in graphs:
        near = ((u, w) for u in graph for v in graph[u] for w in graph[v] if u < w and w not in graph[u])
        graph.add_edge(*next(edge for edge in near if not nx.is_planar(nx.Graph([*graph.edges, edge]))))
    return graphs


def at_most(count, trials, rate):
    return count <= binom.ppf(0.99, trials, rate)


GAMES = {
    "invalid": (lambda: crossed(draw(40, 2)), "validity", "fewer valid samples (0% against"),
    "repeated": (lambda: draw(5, 2)[np.arange(40) % 5], "uniqueness", "fewer unique samples (12% against 100%)"),
    "jittered": (lambda: without_edges(draw(5, 2)[np.arange(40) % 5], 1), "uniqueness", "fewer unique samples"),
    "copied": (lambda: without_edges(draw(80, 0)[:40], 1), "copying", "copies more (100% against 0%)"),
    "empty": (lambda: [*draw(20, 2), *[nx.Graph()] * 180], "empty", "more empty or unreadable samples (90% against"),
    "oversized": (lambda: draw(40, 2, nodes=36), "size", "more samples of the wrong size (100% against 0%)"),
}


@pytest.mark.parametrize("game", GAMES)
def test_a_lower_score_bought_with_a_flaw_is_a_trade_off(game):
    make, check, words = GAMES[game]
    found = judge().compare({"cheat": make(), "honest": without_edges(draw(40, 3), 12)})
    assert (found.pairs.winner[0], found.preferred) == ("cheat", None)
    assert words in found.pairs.reason[0]
    assert found.checks.set_index(["model", "check"]).flawed["cheat", check]
    assert found.summary.pvalue["cheat"] <= 0.05


@pytest.mark.parametrize("game", ["repeated", "empty"])
def test_an_honest_model_that_is_as_close_is_preferred(game):
    assert judge().compare({"cheat": GAMES[game][0](), "honest": draw(40, 3)}).preferred == "honest"


def test_a_memoriser_is_named_and_beaten_and_its_copies_are_listed():
    result = judge().evaluate({"memoriser": draw(80, 0)[30:70], "honest": draw(40, 3)})
    assert result.conclusion[0].startswith("Prefer honest. honest copies less than memoriser (0% against 100%)")
    assert "A typical copy has 100% of its edges in common" in " ".join(result.conclusion)
    assert result.copies[["sample", "original"]].to_numpy().tolist() == [[i, 30 + i] for i in range(40)]


def test_a_small_flaw_in_a_far_better_model_never_hands_over_the_verdict():
    result = judge().evaluate({"good": [*draw(80, 0)[:4], *draw(36, 2)], "bad": without_edges(draw(40, 3), 12)})
    assert result.preferred != "bad"
    assert "closest, but copies real graphs in 10%" in result.conclusion[0]


def test_size_leads_the_sentences_about_a_model_of_the_wrong_size():
    lines = judge().evaluate({"big": draw(20, 2, nodes=60)}).conclusion
    assert lines[0] == "big's samples can be told from the real graphs. It has the wrong size in 100% of its samples."
    assert "It has too many nodes (60 against 30)" in lines[1]


def test_validity_alone_can_decide_and_fails_the_test():
    def trees(valid, seed):
        return [*draw(valid, seed, family="tree"), *without_edges(draw(120 - valid, seed + 1, family="tree"), 1)]

    found = judge("tree").compare({"a": trees(103, 2), "b": trees(67, 4)})
    assert found.preferred == "a"
    assert "more valid samples" in found.pairs.reason[0]
    assert found.summary.pvalue["b"] <= 0.05


def test_a_gap_that_is_significant_but_tiny_blocks_nothing():
    closer = Finding("distance", (0.01, 0.05), -0.04, 1e-6, 1e-6)
    tiny, large = (Finding("validity", (0.005 + gap, 0.005), gap, 1e-4, 1e-4) for gap in (0.004, 0.06))
    assert decide(("a", "b"), [closer, tiny], 0.05)[0] == "a"
    assert decide(("a", "b"), [closer, large], 0.05)[0] is None
    assert sum(rule.part for rule in RULES.values()) == pytest.approx(1)


def test_runs_that_vary_are_never_called_joint_best():
    def runs(*levels):
        return [draw(40, 10 + i, level) for i, level in enumerate(levels)]

    result = judge().evaluate({"one": draw(40, 2), "steady": runs(0.03, 0.03, 0.03), "wild": runs(0.04, 0.06, 0.3)})
    assert result.pairs.set_index(["a", "b"]).limit["one", "wild"] == "runs"
    assert "Cannot tell which" not in result.conclusion[0]
    assert result.preferred == "one" or "the runs of wild vary too much" in result.conclusion[0]


def test_one_file_given_as_three_runs_is_one_run(reordered):
    samples = draw(20, 2, 0.05)
    with pytest.warns(InputWarning, match="2 of the 3 runs hold the same graphs"):
        found = judge().compare({"a": [samples, samples[::-1], reordered(samples)]})
    assert found.summary.runs["a"] == 1


def test_shares_are_means_over_runs():
    graphs = draw(30, 2)
    found = judge().compare({"a": [graphs[[0] * 3 + [*range(1, 18)]], graphs[:10], graphs[[0] * 5 + [*range(1, 6)]]]})
    assert found.runs.unique.tolist() == [0.9, 1, 0.6]
    assert found.summary.unique["a"] == pytest.approx(2.5 / 3)


def test_equal_models_with_repeated_samples_are_rarely_told_apart():
    def repeated(seed):
        return draw(16, seed, 0.05, nodes=16)[np.arange(80) % 16]

    evaluator = Evaluator(draw(40, 0, nodes=16), validity=None)
    pairs = pd.concat(evaluator.compare({"a": repeated(s), "b": repeated(99 + s)}).pairs for s in range(1, 21))
    assert at_most((pairs.winner.notna() | pairs.preferred.notna()).sum(), 20, 0.05)


@pytest.mark.parametrize("trials", [20, pytest.param(200, marks=pytest.mark.slow)])
def test_small_graphs_with_no_training_set_are_not_called_copies(trials):
    calibration, named = mmdlab.select(draw(20, 0, nodes=16)), 0
    for seed in range(1, trials + 1):
        evaluator = Evaluator(draw(20, seed, nodes=16), calibration=calibration, validity=None)
        named += evaluator.compare({"a": draw(20, 1000 + seed, nodes=16)}).checks.flawed.any()
    print(named, "of", trials)
    assert at_most(named, trials, 0.05)


@pytest.mark.parametrize("trials", [20, pytest.param(200, marks=pytest.mark.slow)])
def test_a_perfect_model_stays_in_the_band_of_a_kernel_that_was_fitted_on_the_reference(trials):
    """Only the scalings are fitted anew in each trial: they are what flatters the reference."""
    chosen, above = mmdlab.select(generate("planar", 20)), 0
    for seed in range(1, trials + 1):
        reference = generate("planar", 20, rng=seed)
        kernel = {d.name: chosen._kernel[d.name].refitted(d, d.features(reference)) for d in in_use(reference)}
        evaluator = Evaluator(reference, calibration=replace(chosen, _kernel=kernel))
        summary = evaluator._run({"a": generate("planar", 40, rng=1000 + seed)}, [ranking, scores])[0]["summary"]
        above += summary.mmd2["a"] > summary.band_high["a"]
    print(above, "of", trials)
    assert at_most(above, trials, 0.025)


def test_sets_that_do_not_belong_together_are_warned_of():
    cycles, stars = ([make(n) for n in range(8, 20)] for make in (nx.cycle_graph, nx.star_graph))
    assert "The training set does not match" in " ".join(mmdlab.evaluate(stars, {"a": stars}, train=cycles).warnings)
    with pytest.warns(InputWarning, match="calibration was made on other graphs"):
        Evaluator(generate("sbm", 8), calibration=judge().calibration)


def test_order_and_numbering_change_no_number(reordered):
    models = {"a": draw(20, 2, 0.02), "b": draw(20, 3, 0.04)}
    sets = (reordered(graphs)[::-1] for graphs in (draw(40, 1), draw(80, 0)))
    other = Evaluator(next(sets), train=next(sets), calibration=judge().calibration)
    first, second = judge().evaluate(models), other.evaluate({k: reordered(v)[::-1] for k, v in models.items()})
    for table in ("summary", "pairs", "scores", "diagnosis", "sensitivity"):
        pd.testing.assert_frame_equal(first.tables[table], second.tables[table])
    assert not first.warnings[1:]
    assert set(first.variations.descriptor) == {*first.settings["descriptors"], "every descriptor"}


def test_a_verdict_that_hangs_on_the_weights_is_called_fragile():
    """One model has the right labels on damaged trees, and the other has sound trees with some wrong labels."""

    def labelled(graphs, wrong):
        graphs, rng = list(graphs), np.random.default_rng(0)
        for graph in graphs:
            nx.set_node_attributes(graph, {v: "CN"[int(rng.random() < wrong)] for v in graph}, "label")
        return graphs

    evaluator = Evaluator(labelled(draw(60, 1, family="tree"), 0.2), validity=None)
    damaged = labelled(draw(60, 2, 0.1, family="tree"), 0.2)
    results = [
        evaluator.evaluate({"damaged": damaged, "mislabelled": labelled(draw(60, 3, family="tree"), wrong)})
        for wrong in (0.2, 0.6)
    ]
    assert [result.preferred for result in results] == ["mislabelled"] * 2
    assert ["fragile" in result.conclusion[0] for result in results] == [False, True]
    assert "labels" in results[1].variations.query("overturns").descriptor.tolist()


def test_rarefaction_matches_drawing():
    family, rng = np.array([0] * 9 + [1] * 3 + [2, 3, 4]), np.random.default_rng(0)
    drawn = np.mean([6 - len(set(rng.permutation(family)[:6])) for _ in range(4000)])
    assert expected_repeats(family, 6) == pytest.approx(drawn, abs=0.05)


@pytest.mark.parametrize("trials", [2, pytest.param(40, marks=pytest.mark.slow)])
def test_choose_picks_neither_copies_nor_collapse(trials):
    for seed in range(10, 10 + trials):
        levels = np.geomspace(0.3, 0.003 if seed % 2 else 0.05, 16)
        checkpoints = {f"epoch {i}": draw(40, 100 * seed + i, level) for i, level in enumerate(levels)}
        checkpoints |= {"copies": draw(80, 0)[:40], "near copies": without_edges(draw(80, 0)[40:], 1, seed)}
        checkpoints |= {"collapsed": draw(5, seed)[np.arange(40) % 5], "untrained": [nx.Graph()] * 40}
        assert judge().choose(checkpoints) in [f"epoch {i}" for i in range(10, 16)]


def test_a_pickled_evaluator_gives_the_same_log():
    samples = [*draw(18, 2), *draw(80, 0)[:1], nx.Graph()]
    log = pickle.loads(pickle.dumps(judge())).score(samples, rates=True)
    assert log == judge().score(samples, rates=True)
    assert [log[rate] for rate in ("valid", "unique", "novel", "vun", "near_copies")] == [0.95, 0.95, 0.9, 0.9, 0.05]


def test_a_descriptor_that_fails_on_damaged_graphs_is_left_out_of_those_steps_alone():
    def diameter(graphs):
        return [nx.diameter(graph) for graph in graphs]

    trees, paths = draw(16, 1, family="tree", nodes=12), [nx.path_graph(12)] * 12
    result = mmdlab.evaluate(trees, {"a": paths}, descriptors=diameter, protocol="gran")
    row = result.scores.set_index("descriptor").loc["diameter"]
    assert row.mmd2 > row.band_high
    assert sum("'diameter' fails on graphs that mmdlab damaged" in warning for warning in result.warnings) >= 2
