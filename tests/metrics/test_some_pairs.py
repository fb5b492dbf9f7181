"""The calibrated MMD from some of the pairs, against the exact sums."""

import numpy as np
import pandas as pd
import pytest

import mmdlab
from mmdlab.datasets import generate
from mmdlab.descriptors.record import Descriptor
from mmdlab.metrics.distance import calibrated_mmd, some_pairs
from mmdlab.metrics.distance.calibrated_mmd import PARTNERS, TOLERANCE
from mmdlab.mmd.estimator import Estimate
from mmdlab.mmd.relative import Side, standard_error
from mmdlab.selection.ranking import Ranking, combined, fit_kernel

WIDE, NARROW, HISTOGRAM = (
    Descriptor(name, len, histogram=name == "histogram") for name in ("wide", "narrow", "histogram")
)
SEEDS = 20


def features(count, rng, shift=0.0, outliers=0, distinct=None):
    narrow = rng.standard_t(5, (count, 2)) + shift
    narrow[:outliers] *= 1000
    counts = rng.multinomial(12, np.full(5, 0.2), count)
    rows = {WIDE: rng.normal(shift / 2, 1, (count, 24)), NARROW: narrow, HISTOGRAM: counts / 12}
    return {descriptor: values[np.arange(count) % (distinct or count)] for descriptor, values in rows.items()}


@pytest.mark.parametrize(
    "flaw",
    [{"shift": 0.0}, {}, {"outliers": 1}, {"distinct": 290}],
    ids=["perfect", "shifted", "with a far outlier", "with repeats"],
)
def test_the_added_error_is_under_a_tenth_of_the_reported_one_and_included_in_it(flaw, monkeypatch):
    monkeypatch.setattr(some_pairs, "FIRST_WORK", 2**23)
    monkeypatch.setattr(some_pairs, "remembered", lambda name, compute, *key: compute())
    rng = np.random.default_rng(0)
    real, samples = features(901, rng), features(301, rng, **{"shift": 0.8} | flaw)
    ranking = Ranking(fit_kernel(real), real)
    exact = ranking.estimate(samples)
    parts = [some_pairs.Part(ranking.sides[d], c.points(samples[d])) for d, c in ranking.components.items()]
    sampled = "shift" not in flaw and "outliers" not in flaw  # those two may need all pairs
    draws = [some_pairs.estimated(parts, TOLERANCE, seed) for seed in range(SEEDS if sampled else 4)]
    found = [combined(estimates, [1, 1, 1]) for estimates, _ in draws]
    misses = np.array([each.mmd2 - exact.mmd2 for each in found])
    error, errors = standard_error(Side([exact])), np.array([standard_error(Side([each])) for each in found])
    assert np.sqrt(np.mean(misses**2)) < error / 10
    assert errors == pytest.approx(error, rel=0.03)
    if sampled:
        assert all(partners for _, partners in draws) and misses.all()
        assert abs(misses.mean()) < 3 * misses.std() / np.sqrt(SEEDS)
        # The reported variance is that of what each graph contributes, so it gains that of their noise.
        noises = [Estimate(*(ours - theirs for ours, theirs in zip(each, exact, strict=True))) for each in found]
        assert np.mean([standard_error(Side([noise])) ** 2 for noise in noises]) > np.mean(misses**2)


@pytest.mark.filterwarnings("ignore::mmdlab.InputWarning")
def test_an_estimated_score_is_listed_and_depends_on_neither_order_nor_other_models(monkeypatch):
    reference, train, samples = (
        generate("planar", count, nodes=14, rng=seed) for seed, count in enumerate((150, 16, 100))
    )
    near, far = (mmdlab.perturb(samples, "remove_edges", level) for level in (0.05, 0.3))
    calibration = mmdlab.select(train, perturbations="remove_edges")

    def compared(reference, models):
        return mmdlab.Evaluator(reference, calibration=calibration).compare(models)

    exact = compared(reference, {"far": far})
    monkeypatch.setattr(calibrated_mmd, "KEPT_FROM", 100)
    assert compared(reference[:], {"far": far}).summary.mmd2["far"] == pytest.approx(
        exact.summary.mmd2["far"], rel=1e-5
    )
    for name, value in (("MANY_PAIRS", 1), ("FIRST_WORK", 2**18)):
        monkeypatch.setattr(some_pairs, name, value)
    alone, beside = compared(reference, {"far": far}), compared(reference[::-1], {"near": near, "far": far[::-1]})
    assert PARTNERS not in exact.settings["subsampled"] and 0 < alone.settings["subsampled"][PARTNERS] < 150
    assert 0 < abs(alone.summary.mmd2["far"] - exact.summary.mmd2["far"]) < exact.summary.error["far"] / 4
    pd.testing.assert_series_equal(alone.summary.loc["far"].drop("rank"), beside.summary.loc["far"].drop("rank"))


@pytest.mark.parametrize(("dropped", "again"), [(1, False), (200, True)])
def test_an_estimate_without_some_samples_is_updated_only_where_that_is_within_the_tolerance(dropped, again):
    reference, samples = (generate("planar", count, nodes=12, rng=seed) for seed, count in enumerate((60, 400)))
    calibration = mmdlab.select(reference, perturbations="remove_edges")
    evaluator = mmdlab.Evaluator(reference, calibration=calibration)
    real, models, _ = evaluator._admit({"a": [mmdlab.perturb(samples, "remove_edges", 0.1)]}, least=2)
    (whole,), model = calibrated_mmd.estimates(real, models["a"]), models["a"]
    chosen = np.sort(whole.witness.argsort()[dropped:])  # the samples that count most go
    exact = calibrated_mmd.ranking(real).estimate(real.features(model.runs[0].graphs[chosen]))
    assert calibrated_mmd.estimate_of_some(real, model, 0, chosen).mmd2 == pytest.approx(exact.mmd2, rel=1e-9)
    calibrated_mmd.partners(real, model).add(10)  # as if the score were estimated
    found, error = calibrated_mmd.estimate_of_some(real, model, 0, chosen), standard_error(Side([exact]))
    assert (found.mmd2 == pytest.approx(exact.mmd2, rel=1e-9)) == again
    assert abs(found.mmd2 - exact.mmd2) < min(TOLERANCE * error / 4, abs(whole.mmd2 - exact.mmd2) / 10)
    assert standard_error(Side([found])) == pytest.approx(error, rel=0.01)
