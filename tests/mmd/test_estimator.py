import tracemalloc
from decimal import Decimal, localcontext

import networkx as nx
import numpy as np
import ot
import pytest
from scipy.spatial.distance import cdist

from mmdlab import InputError, descriptors
from mmdlab._compiled import kernel_sums
from mmdlab._compiled.distances import pair_distances
from mmdlab.kernels import (
    KERNELS,
    coordinates,
    distances,
    gram,
    median_distance,
    profiles,
    shifted_kernel,
    shifted_sums,
)
from mmdlab.mmd import mmd2


def histograms(count, bins, seed, concentration=1.0):
    return np.random.default_rng(seed).dirichlet(np.full(bins, concentration), count)


def slow_gram(x, y, kernel, bandwidth):
    shape, _, metric = kernel.partition("_")
    if shape == "linear":
        return x @ y.T
    if metric == "emd":
        d = cdist(x.cumsum(axis=1), y.cumsum(axis=1), "cityblock")
    else:
        d = cdist(x, y, "cityblock") / 2 if metric else cdist(x, y)
    return np.exp(-d / bandwidth) if shape == "laplacian" else np.exp(-(d**2) / (2 * bandwidth**2))


def slow_mmd2(xx, yy, xy, unbiased):
    def within(k):
        return (k.sum() - k.trace()) / (len(k) * (len(k) - 1)) if unbiased else k.sum() / k.size

    return within(xx) + within(yy) - 2 * xy.sum() / xy.size


def test_closed_form_emd_matches_a_general_solver():
    x, y = histograms(7, 12, 0), histograms(5, 9, 1)
    cost = np.abs(np.arange(12.0)[:, None] - np.arange(9.0))
    assert np.allclose(distances(x, y, metric="emd"), [[ot.emd2(a, b, cost) for b in y] for a in x], atol=1e-12)


@pytest.mark.parametrize("unbiased", [True, False])
@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("sizes", [(2, 3), (31, 17), (601, 290), (1250, 170)])
def test_blocks_and_repeated_rows_match_the_definition(kernel, unbiased, sizes):
    x, y = histograms(sizes[0], 13, 0), histograms(sizes[1], 13, 1, 2.0)
    x[2::3] = x[0]
    bandwidths = [0.05, 0.7, 9.0]
    expected = [
        slow_mmd2(*(slow_gram(a, b, kernel, s) for a, b in ((x, x), (y, y), (x, y))), unbiased) for s in bandwidths
    ]
    assert np.allclose(mmd2(x, y, kernel=kernel, bandwidth=bandwidths, unbiased=unbiased), expected, 0, 1e-11)
    assert np.allclose(gram(x, y, kernel=kernel, bandwidth=0.7), slow_gram(x, y, kernel, 0.7), 0, 1e-11)


@pytest.mark.parametrize("kernel", ["gaussian_tv", "laplacian_tv", "gaussian_emd", "laplacian_emd"])
@pytest.mark.parametrize("bandwidth", [1e-30, 0.05, 9.0])
def test_sums_that_store_no_distances_match_the_definition(kernel, bandwidth, monkeypatch):
    for name, value in (("AT_ONCE_FROM", 1), ("SIDE", 9), ("distances_from", None)):
        monkeypatch.setattr(kernel_sums, name, value)
    x, y = histograms(601, 13, 0), histograms(170, 13, 1, 2.0)
    x[2::3], y[:5] = x[0], x[3:8]
    shape, metric, _ = KERNELS[kernel]
    a, b = map(kernel_sums.Points.of, coordinates(metric, x, y))
    for rows, other in ((x, a), (y, b)):
        expected = slow_gram(x, rows, kernel, bandwidth) - 1
        (across,), (down,) = kernel_sums.kernel_sums(a, other, metric, profiles(shape, [bandwidth]))
        assert np.allclose(across, expected.sum(axis=1), 0, 1e-9)
        assert np.allclose(down, expected.sum(axis=0), 0, 1e-9)


@pytest.mark.parametrize("bandwidth", 10.0 ** np.arange(-5, 6))
def test_every_digit_holds_from_narrow_to_wide_kernels(bandwidth):
    x, y = histograms(6, 5, 0), histograms(5, 5, 1)
    y[0], x[1] = x[0] + 1e-5, x[2] - 2e-5  # pairs that even the narrowest kernel sees

    def exact(a, b):
        a, b = (np.vectorize(Decimal)(side) for side in (a, b))
        return np.exp(-((a[:, None] - b) ** 2).sum(axis=2) / (2 * Decimal(bandwidth) ** 2))

    with localcontext(prec=50):
        expected = float(slow_mmd2(exact(x, x), exact(y, y), exact(x, y), True))
    assert mmd2(x, y, bandwidth=bandwidth) == pytest.approx(expected, rel=1e-9, abs=0)


def test_the_exponential_matches_the_c_library():
    x = np.concatenate(([0], np.geomspace(1e-300, 1e300, 5000), np.linspace(0, 50, 50_000)))
    np.testing.assert_array_max_ulp(shifted_kernel(x, "laplacian", 1.0), np.expm1(-x), 2)


@pytest.mark.parametrize("scale", [0, 1e-30, 1, 1e30])
@pytest.mark.parametrize("shape", ["laplacian", "gaussian"])
def test_sums_under_many_bandwidths_keep_their_digits(shape, scale):
    rng = np.random.default_rng(0)
    blocks = [scale * rng.random(size) for size in (0, 1, 31, 32, 64, 65, 97, (40, 25))] + [np.full(9, float(scale))]
    for bandwidths in (np.geomspace(1e-3, 1e6, 200), [0.5], [1e-3]):
        bandwidths = (scale or 1) * np.array(bandwidths)
        exponents = [[b / s if shape == "laplacian" else (b / s) ** 2 / 2 for b in blocks] for s in bandwidths]
        expected = [[np.expm1(-x).sum() for x in row] for row in exponents]
        assert np.allclose(shifted_sums(blocks, shape, bandwidths), expected, 1e-14, 0)


@pytest.mark.parametrize(("metric", "oracle", "factor"), [("tv", "cityblock", 0.5), ("euclidean", "euclidean", 1)])
def test_distances_keep_their_digits_for_sparse_signed_and_close_rows(metric, oracle, factor):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(30, 21)) * (rng.random((30, 21)) < 0.3)
    for rows in (x, np.abs(x)):
        y = np.vstack((rows[:5], rows[5:10] + 1e-6, np.zeros(21)))
        assert np.allclose(distances(rows, y, metric=metric), factor * cdist(rows, y, oracle), 1e-9, 0)


@pytest.mark.parametrize("count", [1, 2, 32, 33, 101])
@pytest.mark.parametrize(("metric", "oracle"), [("tv", "cityblock"), ("euclidean", "euclidean")])
def test_each_pair_once_has_the_distances_of_the_whole_matrix(metric, oracle, count):
    x = histograms(count, 13, 0, 0.2)
    x[2::3], x[-1] = x[0], x[0] + 1e-7
    assert np.allclose(pair_distances(x, metric), cdist(x, x, oracle)[np.tril_indices(count, -1)], 1e-9, 0)


def test_values_worked_by_hand():
    triangle, path = descriptors.degree([nx.cycle_graph(3), nx.path_graph(3)])
    apart = mmd2([triangle] * 2, [path] * 2, kernel="gaussian_tv", unbiased=False)
    assert apart == pytest.approx(0.398525, abs=1e-6)
    assert mmd2([triangle, path], [triangle, path], kernel="gaussian_tv") == pytest.approx(-0.19926, abs=1e-5)


@pytest.mark.parametrize("kernel", KERNELS)
def test_kernels_are_marked_by_their_least_eigenvalue(kernel):
    x = histograms(150, 6, 0, 0.5)
    least = min(np.linalg.eigvalsh(gram(x, kernel=kernel, bandwidth=s))[0] for s in (0.3, 1.0))
    assert (least > -1e-10) == KERNELS[kernel].definite


def test_no_square_matrix_is_held():
    x, y = histograms(4000, 8, 0), histograms(4000, 8, 1)
    mmd2(x[:300], y[:300])
    tracemalloc.start()
    mmd2(x, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4000 * 4000 * 8 / 2


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (np.empty((0, 2)), {}, "shape"),
        ([[1, 0]], {}, "at least 2"),
        ([[1, 0], [np.nan, 1]], {}, "NaN or infinity in row 1"),
        ([[1, 0], [0, 1]], {"bandwidth": 0}, "positive"),
        ([[1, 0], [0, 1]], {"kernel": "rbf"}, "Choose one of"),
        ([[2, 0], [0, 1]], {"kernel": "laplacian_emd"}, "equal sum"),
    ],
)
def test_bad_input_is_refused(x, options, message):
    with pytest.raises(InputError, match=message):
        mmd2(x, np.eye(2), **options)


@pytest.mark.parametrize("count", [1, 2, 7, 8, 500])
def test_the_median_distance_is_numpys_without_the_zeros(count):
    values = np.random.default_rng(count).random(count) + 0.1
    distance = np.concatenate((np.zeros(3), values))
    assert median_distance(distance) == np.median(values)
    np.testing.assert_array_equal(distance[3:], values)
