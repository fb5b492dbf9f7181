import json
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from mmdlab import Calibration, Evaluator, InputError, InputWarning, as_graphs, select
from mmdlab.datasets import generate
from mmdlab.descriptors.registry import BUILT_IN, in_use
from mmdlab.kernels import KERNELS, dense, padded
from mmdlab.mmd import mmd2
from mmdlab.perturbations import PERTURBATIONS, damage
from mmdlab.selection.calibration import measure_of, scoring_row
from mmdlab.selection.obray import LEVELS, candidates, halves, mmd2_curves
from mmdlab.selection.tuning import tuned


def direct(reference, other, row):
    name, bins, kernel, bandwidth = measure_of(row)
    x, y = BUILT_IN[name].rows(reference, bins), BUILT_IN[name].rows(other, bins)
    return mmd2(x, y, kernel=kernel, bandwidth=1.0 if kernel == "linear" else bandwidth)


@pytest.mark.parametrize("family", ["barabasi_albert", "community", "erdos_renyi", "watts_strogatz"])
def test_the_choice_holds_on_fresh_graphs(family, calibrated):
    calibration, rng = calibrated(family), np.random.default_rng(1)
    assert calibration.undetectable == (("rewire_edges",) if family == "erdos_renyi" else ())
    reference, spare = generate(family, 100, rng=rng), generate(family, 100, rng=rng)
    for kind in PERTURBATIONS:
        if kind not in calibration.undetectable:
            curve = [direct(reference, damage(spare, kind, share, rng), calibration.best) for share in LEVELS]
            assert np.corrcoef(LEVELS, curve)[0, 1] >= 0.95, kind


def test_the_grid_matches_one_mmd_at_a_time(calibrated):
    rows = list(calibrated("community").table.query("descriptor == 'spectral'").iloc[::7].itertuples())
    reference, others = generate("community", 9), [generate("community", n, rng=n) for n in (5, 12)]
    expected = [[direct(reference, other, row) for other in others] for row in rows]
    found = mmd2_curves(BUILT_IN["spectral"], [*map(measure_of, rows)], reference, others)
    assert np.allclose(found, expected, 1e-8, 1e-13)


def test_the_table_holds_only_valid_kernels_and_the_best_is_at_its_top(calibrated):
    calibration = calibrated("community")
    assert all(KERNELS[kernel].definite for kernel in calibration.table.kernel)
    assert calibration.best.correlation >= calibration.table.correlation.max() - 0.004
    assert calibration.by_descriptor.descriptor.tolist() == ["degree", "clustering", "spectral", "orbit"]


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_one_perturbation_and_a_users_descriptor(method):
    calibration = select(
        generate("watts_strogatz", 40, nodes=20),
        perturbations="remove_edges",
        correlation=method,
        descriptors={"edges": lambda graphs: graphs.n_edges[:, None]},
    )
    assert calibration.table.correlation.equals(calibration.table.remove_edges)
    for row in calibration.by_descriptor.itertuples():
        curve = calibration.curves[calibration.curves.descriptor == row.descriptor]
        assert row.fresh_correlation == pytest.approx(curve.level.corr(curve.mmd2, method=method))
    assert calibration.by_descriptor.set_index("descriptor").correlation["edges"] > 0.95


def test_two_papers_can_share_a_calibration(tmp_path, calibrated):
    calibrated("community").save(path := tmp_path / "ruler.json")
    pd.testing.assert_frame_equal(Calibration.load(path).table, calibrated("community").table)
    reference, samples = generate("community", 20, rng=5), generate("community", 20, rng=6)
    own = Evaluator(reference, train=generate("community", 128, rng=0)).score(samples)
    assert Evaluator(reference, calibration=path, rng=9).score(samples) == own


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "damaged"),
        pytest.param("[" * 100_000, "damaged", id="nested"),
        (json.dumps({"format": "mmdlab.calibration", "version": 99}), "Upgrade mmdlab"),
        (json.dumps({"format": "mmdlab.evaluation", "version": 1}), "not a saved calibration"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, text, message):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Calibration.load(tmp_path / "c.json")


@pytest.mark.parametrize(("key", "value"), [("median", 0), ("median", -1), ("weight", 0), ("width", "wide")])
def test_a_calibration_with_a_useless_scale_is_refused(calibrated, tmp_path, key, value):
    calibrated("community").save(path := tmp_path / "c.json")
    stored = json.loads(path.read_text())
    stored["ruler"]["degree"][key] = value
    path.write_text(json.dumps(stored))
    with pytest.raises(InputError, match="damaged"):
        Calibration.load(path)


def test_a_bandwidth_with_the_linear_kernel_is_warned_of():
    with pytest.warns(InputWarning, match="no bandwidth"):
        mmd2(np.eye(3), np.eye(3), kernel="linear", bandwidth=2)


def test_the_damage_decides_the_ranking_kernel():
    """Cutting an edge from a tree makes no cycle, and adding one makes no new component."""
    trees = generate("tree", 40, nodes=24)
    cut, joined = (select(trees, perturbations=kind).ranking_kernel for kind in ("remove_edges", "add_edges"))
    assert joined.weight["edge_cycles"] > 2 * cut.weight["edge_cycles"]
    assert cut.weight.min() >= 1 / 3 / len(cut) - 0.001
    assert not cut.width.equals(joined.width)


def test_the_ranking_kernel_follows_fresh_damage_and_collapse(calibrated):
    curves = calibrated("planar").ranking_curves.groupby("perturbation")
    assert [*curves.groups] == sorted([*PERTURBATIONS, "collapse"])
    assert all(curve.level.corr(curve.mmd2, method="spearman") >= 0.94 for _, curve in curves)


def test_a_candidate_that_cannot_see_collapse_is_ruled_out():
    degree = BUILT_IN["degree"]
    real, widest_is_best = {degree: degree.features(generate("tree", 8))}, np.array([[0.6, 1], [0.7, 1], [0.9, 1]])
    blind = np.array([[0.6, 1], [0.7, 1], [0.9, 0.8]])
    widths = [tuned(real, {"collapse": {degree: found}})["degree"].width for found in (widest_is_best, blind)]
    assert widths == pytest.approx([4, 1])


def test_a_calibration_depends_on_neither_order_nor_numbering(reordered):
    trees = generate("tree", 24, nodes=(12, 24))
    first, second = select(trees), select(reordered(trees)[::-1])
    pd.testing.assert_frame_equal(first.table, second.table)
    pd.testing.assert_frame_equal(first.ranking_kernel, second.ranking_kernel)


@pytest.mark.parametrize("family", ["planar", "community"])
def test_own_scores_keep_growing_far_off_under_every_seed(family):
    train, reference = (generate(family, count, nodes=(24, 32), rng=count) for count in (32, 16))
    ever_denser = [[nx.gnp_random_graph(60, degree / 59, seed=i) for i in range(8)] for degree in (12, 20, 32, 50)]
    evaluators = [Evaluator(reference, train=train, rng=seed) for seed in range(2)]
    first, second = (pd.DataFrame(map(evaluator.score, ever_denser)) for evaluator in evaluators)
    for name in ("degree", "spectral", "orbit"):
        assert all(near < far for near, far in pairwise(first[name])), name
    assert first.degree.iloc[-1] > 1
    own = ["degree", "clustering", "spectral", "orbit"]
    assert np.allclose(first[own], second[own], rtol=0.1)


def test_only_a_clear_lead_changes_the_kernel_of_a_score():
    rows = pd.DataFrame(
        {
            "bins": [100, 10, 100, 100],
            "relative_bandwidth": [1, 64, 64, 256],
            "keeps_growing": [False, True, True, True],
        }
    )
    chosen = [scoring_row(rows.assign(correlation=[0.99, 0.91, 0.9, widest])) for widest in (0.915, 0.95)]
    assert chosen == [2, 3]


def test_a_version_3_calibration_gives_the_scores_that_it_gave(stored):
    graphs = [nx.barbell_graph(3 + n % 3, n) for n in range(14)] + [nx.lollipop_graph(4, 2 + n) for n in range(14)]
    for graph in graphs:
        nx.set_node_attributes(graph, {v: "CN"[degree % 2] for v, degree in graph.degree}, "label")
    found = Evaluator(graphs[:14], calibration=stored / "calibration_v3.json").score(graphs[14:])
    expected = {"mmd2": 0.08977943, "degree": 0.006409678, "labels_with_structure": 0.03751571}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-6)


def test_rounding_noise_in_a_median_changes_no_bandwidth(monkeypatch):
    graphs, found = generate("tree", 4), []
    for median in (np.nextafter(0.3125, 0), np.nextafter(0.3125, 1)):  # halfway between 0.312 and 0.313
        monkeypatch.setattr("mmdlab.selection.obray.median_distance", lambda _, median=median: median)
        found.append([measure.bandwidth for measure, _ in candidates(BUILT_IN["degree"], graphs)][1:])
    assert found[0] == found[1]


@pytest.mark.parametrize("directed", [False, True])
def test_a_half_has_the_rows_that_it_would_have_alone(directed):
    rng, graphs = np.random.default_rng(0), [nx.gnm_random_graph(9, 9 + i, i, directed) for i in range(12)]
    for graph in graphs:
        for *_, data in (*graph.nodes(data=True), *graph.edges(data=True)):
            data["label"] = rng.integers(3)
        nx.set_node_attributes(graph, {node: rng.random(2) for node in graph}, "x")
        nx.set_edge_attributes(graph, {edge: rng.random() for edge in graph.edges}, "weight")
    whole = as_graphs(graphs, directed=directed)
    for half in halves(whole, rng):
        for descriptor in in_use(whole, None):
            shared, alone = map(dense, padded(descriptor.features(half), descriptor.features(half[:])))
            np.testing.assert_allclose(shared, alone, rtol=1e-6, atol=1e-9, err_msg=descriptor.name)
