"""Tanimoto similarities between packed bit fingerprints, reduced as they are found, so that no matrix is stored."""

from typing import NamedTuple

import numpy as np

from ...._utils.threads import over_chunks
from .tanimoto_loops import TILE, search


class Similarities(NamedTuple):
    """For each query, over the molecules that it was compared with."""

    largest: np.ndarray
    mean: np.ndarray
    mean_square: np.ndarray


def similarities(queries: np.ndarray, stock: np.ndarray, *, skip_self: bool = False) -> Similarities:
    """T = shared bits / bits in either, and 1 for two empty fingerprints. Both are rows of 4k 64-bit words.

    With `skip_self`, the two are the same set, and a molecule's similarity to itself counts as 0.
    """
    tiles = np.zeros((-(-len(stock) // TILE) * TILE, stock.shape[1]), np.uint64)
    tiles[: len(stock)] = stock
    # Word by word within a tile, so that one instruction serves several molecules.
    tiles = np.ascontiguousarray(tiles.reshape(-1, TILE, stock.shape[1]).transpose(0, 2, 1))
    found = np.zeros((3, len(queries)))
    costs = np.full(len(queries), stock.size / 4)
    over_chunks(search, costs, queries, _bits(queries), tiles, _bits(stock), skip_self, found)
    return Similarities(found[0], found[1] / len(stock), found[2] / len(stock))


def _bits(fingerprints: np.ndarray) -> np.ndarray:
    return np.bitwise_count(fingerprints).sum(axis=1, dtype=np.int64)
