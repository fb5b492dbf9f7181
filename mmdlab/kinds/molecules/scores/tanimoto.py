"""Tanimoto similarities between packed bit fingerprints, reduced as they are found, so that no matrix is stored."""

from typing import NamedTuple

import numpy as np

from ...._utils.threads import over_chunks
from .tanimoto_loops import TILE, search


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
    """T = shared bits / bits in either, and 1 for two empty fingerprints. Both are rows of 4k 64-bit words."""
    tiles = np.zeros((-(-len(stock) // TILE) * TILE, stock.shape[1]), np.uint64)
    tiles[: len(stock)] = stock
    # Word by word within a tile, so that one instruction serves several molecules.
    tiles = np.ascontiguousarray(tiles.reshape(-1, TILE, stock.shape[1]).transpose(0, 2, 1))
    found = np.zeros((3, len(queries)))
    costs = np.full(len(queries), stock.size / 4)
    over_chunks(search, costs, queries, _bits(queries), tiles, _bits(stock), skip_self, sums, found)
    return found


def _bits(fingerprints: np.ndarray) -> np.ndarray:
    return np.bitwise_count(fingerprints).sum(axis=1, dtype=np.int64)
