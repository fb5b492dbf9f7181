"""Tanimoto similarities between packed bit fingerprints, reduced as they are found, so that no matrix is stored."""

from typing import NamedTuple

import numpy as np

from ...._utils.threads import over_chunks
from ....graphs import pointers
from .tanimoto_loops import TILE, search

SLAB = 64 * TILE  # fingerprints that are unpacked at a time


class Similarities(NamedTuple):
    """For each query, over the molecules that it was compared with."""

    mean: np.ndarray
    mean_square: np.ndarray


def similarities(queries: np.ndarray, stock: np.ndarray) -> Similarities:
    return Similarities(*_searched(queries, stock, skip_self=False, sums=True)[1:] / len(stock))


def nearest(queries: np.ndarray, stock: np.ndarray, *, skip_self: bool = False) -> np.ndarray:
    """Each query's largest similarity. With `skip_self`, the two are the same set, and a molecule's own counts as 0."""
    return _searched(queries, stock, skip_self=skip_self, sums=False)[0]


def _searched(queries: np.ndarray, stock: np.ndarray, *, skip_self: bool, sums: bool) -> np.ndarray:
    """T = shared bits / bits in either, and 1 for two empty fingerprints. Both are rows of 64-bit words."""
    own, sizes, width = _sizes(queries), _sizes(stock), 64 * stock.shape[1]
    slabs = np.split(queries, range(SLAB, len(queries), SLAB))
    bits = np.concatenate([_unpacked(slab).nonzero()[1].astype(np.uint16) for slab in slabs])
    order, found = sizes.argsort(kind="stable"), np.zeros((3, len(queries)))
    itself = order.argsort() if skip_self else np.full(len(queries), -1)
    for start in range(0, len(stock), SLAB):
        part = order[start : start + SLAB]
        tiles = np.zeros((-(-len(part) // TILE), width + 1, TILE), np.min_scalar_type(own.max()))
        for tile, at in zip(tiles, range(0, len(part), TILE), strict=True):
            tile[:-1, : len(part) - at] = _unpacked(stock[part[at : at + TILE]]).T
        costs = np.full(len(queries), len(part) / 16)  # less than it takes, as each run reads all the tiles
        over_chunks(search, costs, pointers(own), bits, tiles, sizes[part], itself - start, sums, found)
    return found


def _unpacked(fingerprints: np.ndarray) -> np.ndarray:
    return np.unpackbits(np.ascontiguousarray(fingerprints).view(np.uint8), axis=1).view(bool)


def _sizes(fingerprints: np.ndarray) -> np.ndarray:
    return np.bitwise_count(fingerprints).sum(axis=1, dtype=np.int64)
