"""Sums of many kernels over the pairs within many subsets, for permutation tests.

A product of matrices would spend seven eighths of its work on pairs that are counted twice or not at all. Here each
kernel is a lane, and only a subset's own pairs are read.
"""

from collections.abc import Iterable
from functools import partial

import numpy as np

from .._utils.threads import thread_count, thread_map
from . import compiled
from .lanes import aligned_zeros, filled, load, store

WIDTH = 8  # kernels in one pass
SHARED = 256  # points; beyond this, the cores share the subsets


@compiled
def _sums(pairs: np.ndarray, size: int, subsets: np.ndarray) -> np.ndarray:
    """Point by point, so that one row of `pairs` serves all subsets while it is in the cache."""
    out, passed = np.zeros((2, len(subsets) * WIDTH)), np.zeros(len(subsets), np.int64)
    within, leaving, own = out[0], out[1], np.zeros(size * WIDTH)
    for i in range(size):
        row, total = pairs[i * (i - 1) // 2 * WIDTH :], filled(0, WIDTH)
        for j in range(i):
            total = total + load(row, j, WIDTH)
            store(own, j, load(own, j, WIDTH) + load(row, j, WIDTH))
        store(own, i, total)
        for s in range(len(subsets)):
            if passed[s] < subsets.shape[1] and subsets[s, passed[s]] == i:
                total = filled(0, WIDTH)
                for k in range(passed[s]):
                    total = total + load(row, subsets[s, k], WIDTH)
                store(within, s, load(within, s, WIDTH) + total + total)
                passed[s] += 1
    for s in range(len(subsets)):
        for i in subsets[s]:
            store(leaving, s, load(leaving, s, WIDTH) + load(own, i, WIDTH))
    return out


def subset_sums(kernels: Iterable[np.ndarray], chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Σ k(i, j) over ordered pairs with both points in a subset, with the first in it, and over all.

    Each kernel is given as `kernels.pairs_of` its matrix. A row of `chosen` is the mask of a subset, and all have one
    size. The results have a row a kernel, and a column a subset.
    """
    size, found, totals = chosen.shape[1], [], []
    subsets = np.nonzero(chosen)[1].astype(np.uint32).reshape(len(chosen), -1)
    shares = np.array_split(subsets, thread_count() if size > SHARED else 1)
    lanes = aligned_zeros(size * (size - 1) // 2 * WIDTH)

    def one_pass() -> None:
        found.append(np.hstack([*thread_map(partial(_sums, lanes, size), shares)]).reshape(2, -1, WIDTH))

    for k, values in enumerate(kernels):
        lanes[k % WIDTH :: WIDTH] = values
        totals.append([2 * values.sum()])
        if (k + 1) % WIDTH == 0:
            one_pass()
    if len(totals) % WIDTH:
        one_pass()
    within, leaving = np.dstack(found)[..., : len(totals)]
    return within.T, leaving.T, np.array(totals)
