"""Sums of many kernels over the pairs within many subsets, for permutation tests.

A product of matrices would spend seven eighths of its work on pairs that are counted twice or not at all. Here each
kernel is a lane, and only a subset's own pairs are read.
"""

from collections.abc import Iterable
from functools import partial
from itertools import islice

import numpy as np

from .._utils.threads import thread_count, thread_map
from . import compiled
from .lanes import aligned_zeros, filled, load, store

WIDTH = 8  # kernels in one pass
SHARED = 256  # points; beyond this, the cores share the subsets


@compiled
def _sums(kernels: tuple[np.ndarray, ...], size: int, subsets: np.ndarray) -> tuple[np.ndarray, ...]:
    """Point by point, so that one row of pairs serves all subsets while it is in the cache."""
    within, leaving = np.zeros(len(subsets) * WIDTH), np.zeros(len(subsets) * WIDTH)
    row, own, passed = aligned_zeros(size * WIDTH), np.zeros(size * WIDTH), np.zeros(len(subsets), np.int64)
    for i in range(size):
        for k in range(WIDTH):
            pairs = kernels[k][i * (i - 1) // 2 :]
            for j in range(i):
                row[np.uint64(j * WIDTH + k)] = pairs[np.uint64(j)]
        total = filled(0, WIDTH)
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
    return within, leaving, own


def subset_sums(kernels: Iterable[np.ndarray], chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Σ k(i, j) over ordered pairs with both points in a subset, with the first in it, and over all.

    Each kernel is given as `distances.pairs_of` its matrix. A row of `chosen` is the mask of a subset, and all have one
    size. The results have a row a kernel, and a column a subset.
    """
    size, found, kernels = chosen.shape[1], [], iter(kernels)
    subsets = (np.flatnonzero(chosen).astype(np.uint32) % size).reshape(len(chosen), -1)
    shares = np.array_split(subsets, thread_count() if size > SHARED else 1)
    while some := tuple(islice(kernels, WIDTH)):
        within, leaving, own = zip(*thread_map(partial(_sums, (some * WIDTH)[:WIDTH], size), shares), strict=True)
        found.append([np.concatenate(each).reshape(-1, WIDTH).T[: len(some)] for each in (within, leaving, own[:1])])
    inside, first_inside, by_point = map(np.vstack, zip(*found, strict=True))
    return inside, first_inside, by_point.sum(axis=1, keepdims=True)
