"""Each statistical claim, by seeded simulation. Notebook 7 runs the larger version."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import binom

from mmdlab import GraphSet, InputError, perturb, read_graphs, two_sample_test
from mmdlab._compiled.distances import pairs_of
from mmdlab.datasets import generate
from mmdlab.descriptors.record import features_of, taken
from mmdlab.descriptors.registry import in_use, users
from mmdlab.kernels import gram
from mmdlab.mmd import mmd2
from mmdlab.mmd.estimator import Estimate
from mmdlab.mmd.permutation import aggregated_test, labelings, real_band
from mmdlab.mmd.relative import Relative, Side, holm
from mmdlab.perturbations import PERTURBATIONS, damage
from mmdlab.selection.detection import detect
from mmdlab.selection.ranking import Ranking, fit_kernel

(PLAIN,) = users({"x": np.asarray})


def describe(graphs):
    return features_of(in_use(graphs), graphs)


def difference(a, b):
    return Relative(Side(a), Side(b)).strict


def at_most(count, trials, rate):
    """Whether `count` is within Monte Carlo error (one-sided 1%) of a true rate of at most `rate`."""
    return count <= binom.ppf(0.99, trials, rate)


def rewired(family, level, rng, count=40):
    return perturb(generate(family, count, rng=rng), "rewire_edges", level, rng=rng)


@pytest.mark.parametrize(("m", "n", "kernels"), [(10, 7, 2), (2, 2, 1), (7, 10, 8), (530, 7, 3), (140, 130, 19)])
def test_the_permutation_test_matches_a_loop(m, n, kernels):
    points, bandwidths = np.random.default_rng(0).normal(size=(m + n, 3)), np.geomspace(0.5, 2, kernels)
    pairs = [pairs_of(gram(points, bandwidth=s) - 1) for s in bandwidths]
    result = aggregated_test(pairs, m, n, 50, np.random.default_rng(1))
    values = np.array(
        [
            mmd2(points[groups == 0], points[groups == 1], bandwidth=bandwidths)
            for groups in labelings((m, n), 50, np.random.default_rng(1))
        ]
    )
    fused = np.log(np.exp((values - values.mean(axis=0)) / values.std(axis=0)).mean(axis=1))
    assert np.allclose([result.statistic, *result.null_distribution], fused)
    assert result.pvalue == (fused >= fused[0] - 1e-9).mean()


def test_the_ranking_score_matches_its_definition():
    real, samples = describe(generate("community", 12)), describe(generate("erdos_renyi", 9))
    ruler = {
        name: replace(each, width=0.5 + i, weight=1 + i) for i, (name, each) in enumerate(fit_kernel(real).items())
    }
    expected = []
    for name in real:
        scale = ruler[name.name]
        width = max(real[name].shape[1], samples[name].shape[1])
        pooled = np.vstack([np.pad(s[name], ((0, 0), (0, width - s[name].shape[1]))) for s in (real, samples)])
        pooled = pooled.cumsum(axis=1) if name.histogram else scale.points(pooled)
        d = cdist(pooled, pooled)
        assert scale.median == pytest.approx(np.median(d[:12, :12][d[:12, :12] > 1e-9]))
        k = np.mean([np.exp(-d / (c * scale.width * scale.median)) for c in (1, 4, 16, 64)], axis=0) - np.eye(21)
        expected.append(k[:12, :12].sum() / 132 + k[12:, 12:].sum() / 72 - 2 * k[:12, 12:].mean())
    assert Ranking(ruler, real).estimate(samples).mmd2 == pytest.approx(np.average(expected, weights=range(1, 7)))


def false_alarms(pool, m, trials):
    """Disjoint draws from one pool are exchangeable, so each trial's level is exact and the count is binomial."""
    rng, features = np.random.default_rng(0), describe(pool)
    draws = (rng.permutation(len(pool)) for _ in range(trials))
    return sum(detect(taken(features, d[:m]), taken(features, d[-15:]), rng, 39).pvalue <= 0.05 for d in draws)


@pytest.mark.parametrize(("family", "m"), [("planar", 15), ("sbm", 15), ("tree", 50)])
def test_the_test_keeps_its_level(family, m):
    assert 10 <= false_alarms(generate(family, 200), m, 400) <= 31  # 2.5% to 7.75%


def test_the_test_keeps_its_level_on_real_proteins(data):
    proteins = read_graphs(data / "reference/proteins.s6")
    assert 10 <= false_alarms(proteins[proteins.n_nodes < 200], 15, 400) <= 31


@pytest.mark.parametrize(
    ("family", "level", "power"), [("planar", 0.0025, 0.9), ("sbm", 0.03, 0.9), ("tree", 0.01, 0.9)]
)
def test_power(family, level, power):
    rng = np.random.default_rng(0)
    draws = ((generate(family, 40, rng=rng), rewired(family, level, rng)) for _ in range(30))
    misses = sum(two_sample_test(*pair, n_resamples=199, rng=rng).pvalue > 0.05 for pair in draws)
    assert at_most(misses, 30, 1 - power)


@pytest.mark.parametrize("sizes", [(40, 40, 40), (200, 40, 40), (40, 200, 40)])
def test_the_interval_on_a_difference_covers_at_unequal_sizes(sizes):
    rng, misses = np.random.default_rng(0), 0
    ruler = fit_kernel({PLAIN: rng.normal(size=(100, 3))})
    for _ in range(400):
        real, a, b = ({PLAIN: rng.normal(shift, size=(n, 3))} for n, shift in zip(sizes, (0, 1, 1), strict=True))
        low, high = difference(*([Ranking(ruler, real).estimate(s)] for s in (a, b))).interval(0.05)
        misses += not low <= 0 <= high
    assert at_most(misses, 400, 0.05)
    assert misses >= 4, "an interval that always covers is too wide"


def test_runs_that_disagree_widen_the_interval():
    rng = np.random.default_rng(0)

    def runs(*scores):
        return [Estimate(score, *rng.normal(0, 0.01, (3, 40))) for score in scores]

    assert difference(runs(0.1, 0.1, 0.1), runs(0.2, 0.2, 0.2)).pvalue < 0.001
    assert difference(runs(0.0, 0.1, 0.2), runs(0.1, 0.2, 0.3)).pvalue > 0.05


def test_holm():
    adjusted, levels = holm(np.array([0.04, 0.001, 0.03, 0.01]))
    assert np.allclose(adjusted, [0.06, 0.004, 0.06, 0.03])
    assert np.allclose(levels, [0.025, 0.0125, 0.025, 0.05 / 3])


@pytest.mark.parametrize("unbiased", [True, False])
@pytest.mark.parametrize(("pool", "n"), [(300, 20), (300, 200), (120, 400)])
def test_the_band_holds_a_perfect_model_at_its_own_size(unbiased, pool, n):
    rng = np.random.default_rng(0)
    low, high = real_band([gram(rng.normal(size=(pool, 4))) - 1], 40, n, unbiased=unbiased, rng=rng)
    values = [mmd2(rng.normal(size=(40, 4)), rng.normal(size=(n, 4)), unbiased=unbiased) for _ in range(200)]
    assert 0.88 <= np.mean([low <= value <= high for value in values]) < 1


@pytest.mark.parametrize("family", ["planar", pytest.param("sbm", marks=pytest.mark.slow)])
def test_the_ranking_orders_damage_and_punishes_collapse(family, calibrated):
    rng = np.random.default_rng(0)
    train, reference, spare = (generate(family, n, rng=rng) for n in (128, 40, 40))
    ranking = Ranking(calibrated(family)._kernel, describe(reference))

    def measure(graphs):
        return ranking.estimate(describe(graphs))

    for kind in PERTURBATIONS:
        scores = [measure(damage(spare, kind, share, rng)).mmd2 for share in np.linspace(0, 0.35, 8)]
        assert np.corrcoef(np.arange(8), np.argsort(np.argsort(scores)))[0, 1] >= 0.95, kind
    collapsed = measure(train[[int(measure(train).witness.argmax())] * 40])
    assert difference([measure(spare)], [collapsed]).interval(0.05)[1] < 0


def test_pvalues_at_the_extremes():
    planar, trees = generate("planar", 20), generate("tree", 20)
    result = two_sample_test(planar, trees, n_resamples=99)
    assert (result.pvalue, len(result.null_distribution)) == (0.01, 99)
    assert two_sample_test(trees[[0] * 5], GraphSet.join([trees[:1]] * 6)).pvalue == 1
    with pytest.raises(InputError, match="at least 2"):
        two_sample_test(planar, trees[:1])


def test_labelings_beside_a_large_group_are_uniform(monkeypatch):
    monkeypatch.setattr("mmdlab.mmd.permutation.LARGE_GROUP", 2)
    rows = labelings((2, 1, 1), 6000, np.random.default_rng(0))
    distinct, counts = np.unique(rows[1:], axis=0, return_counts=True)
    assert rows[0].tolist() == [0, 0, 1, 2] and (np.sort(distinct) == rows[0]).all()
    assert len(distinct) == 12 and np.abs(counts - 500).max() < 4 * 500**0.5
