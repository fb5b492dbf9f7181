import json
from functools import cache

import numpy as np
import pandas as pd
import pytest

from mmdlab import Calibration, Evaluator, InputError, select
from mmdlab.datasets import generate
from mmdlab.descriptors.registry import BUILT_IN
from mmdlab.kernels import KERNELS
from mmdlab.mmd import mmd2
from mmdlab.perturbations import PERTURBATIONS, damage
from mmdlab.selection.algorithm import LEVELS, measure_all
from mmdlab.selection.calibration import measure_of


@cache
def calibrated(family):
    return select(generate(family, 128, rng=0), rng=0)


def direct(reference, other, row):
    name, bins, kernel, bandwidth = measure_of(row)
    x, y = BUILT_IN[name].rows(reference, bins), BUILT_IN[name].rows(other, bins)
    return mmd2(x, y, kernel=kernel, bandwidth=1.0 if kernel == "linear" else bandwidth)


@pytest.mark.parametrize("family", ["barabasi_albert", "community", "erdos_renyi", "watts_strogatz"])
def test_the_choice_holds_on_fresh_graphs(family):
    calibration, rng = calibrated(family), np.random.default_rng(1)
    assert calibration.undetectable == (("rewire_edges",) if family == "erdos_renyi" else ())
    reference, spare = generate(family, 100, rng=rng), generate(family, 100, rng=rng)
    for kind in PERTURBATIONS:
        if kind not in calibration.undetectable:
            curve = [direct(reference, damage(spare, kind, share, rng), calibration.best) for share in LEVELS]
            assert np.corrcoef(LEVELS, curve)[0, 1] >= 0.95, kind


def test_the_grid_matches_one_mmd_at_a_time():
    rows = list(calibrated("community").table.iloc[::13].itertuples())
    reference, others = generate("community", 9), [generate("community", n, rng=n) for n in (5, 12)]
    expected = [[direct(reference, other, row) for other in others] for row in rows]
    assert np.allclose(
        measure_all(reference, others, [*map(measure_of, rows)], BUILT_IN.values()), expected, 1e-8, 1e-13
    )


def test_the_table_holds_only_valid_kernels_and_the_best_is_at_its_top():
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


def test_two_papers_can_share_a_ruler(tmp_path):
    calibrated("community").save(path := tmp_path / "ruler.json")
    pd.testing.assert_frame_equal(Calibration.load(path).table, calibrated("community").table)
    reference, samples = generate("community", 20, rng=5), generate("community", 20, rng=6)
    own = Evaluator(reference, train=generate("community", 128, rng=0)).score(samples)
    assert Evaluator(reference, calibration=path, rng=9).score(samples) == own


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "damaged"),
        (json.dumps({"format": "mmdlab.calibration", "version": 99}), "Upgrade mmdlab"),
        (json.dumps({"format": "mmdlab.evaluation", "version": 1}), "not a saved calibration"),
    ],
)
def test_a_wrong_file_is_named(tmp_path, text, message):
    (tmp_path / "c.json").write_text(text)
    with pytest.raises(InputError, match=message):
        Calibration.load(tmp_path / "c.json")
