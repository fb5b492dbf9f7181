"""Near copies: samples that share far more of their neighbourhoods with one real graph than real graphs do.

The overlap of two graphs is the size of the multiset intersection of their depth-2 Weisfeiler-Lehman colours,
over the larger node count.
"""

from typing import NamedTuple

import numpy as np

from .._utils.threads import compiled, over_chunks
from ..descriptors.wl import colours
from ..graphs import GraphSet

LEAST_THRESHOLD = 0.25


class Matches(NamedTuple):
    """For each graph, the real graph that it overlaps most, and that overlap."""

    nearest: np.ndarray
    overlap: np.ndarray


def _tokens(graphs: GraphSet) -> np.ndarray:
    """A token a node, graph after graph: its colour, and how many nodes of the graph had that colour before."""
    colour, owner = colours(graphs, 2)[2], graphs.owners
    colour = colour[np.lexsort((colour, owner))]
    place = np.arange(len(colour))
    starts_run = np.concatenate(([True], (colour[1:] != colour[:-1]) | (owner[1:] != owner[:-1])))
    return colour + (place - np.maximum.accumulate(place * starts_run)).astype(np.uint64)


@compiled
def _match(
    first: int,
    last: int,
    offsets: np.ndarray,
    spans: np.ndarray,
    holders: np.ndarray,
    sizes: np.ndarray,
    skip_self: bool,
    nearest: np.ndarray,
    overlap: np.ndarray,
) -> None:
    shared = np.empty(len(sizes), np.int32)
    for g in range(first, last):
        shared[:] = 0
        for token in range(offsets[g], offsets[g + 1]):
            for holder in holders[spans[0, token] : spans[1, token]]:
                shared[holder] += 1
        for real in range(len(sizes)):
            value = shared[real] / max(sizes[real], offsets[g + 1] - offsets[g])
            if value > overlap[g] and not (skip_self and real == g):
                nearest[g], overlap[g] = real, value


class CopyIndex:
    """An inverted index of real graphs, and the overlap from which a graph counts as a near copy of one."""

    def __init__(self, real: GraphSet) -> None:
        tokens = _tokens(real)
        order = tokens.argsort()
        self._tokens, self._holders, self._sizes = (tokens[order], real.owners[order].astype(np.int32), real.n_nodes)
        self.own = self.match(real, skip_self=True)
        # Real graphs that repeat exactly say nothing about how close distinct ones come.
        distinct = self.own.overlap[self.own.overlap < 1]
        usual = np.quantile(distinct, 0.99) if len(distinct) else 1.0
        self.threshold = float(max(usual + 0.1 * (1 - usual), LEAST_THRESHOLD))

    def match(self, graphs: GraphSet, *, skip_self: bool = False) -> Matches:
        tokens = _tokens(graphs)
        spans = np.array([self._tokens.searchsorted(tokens, "left"), self._tokens.searchsorted(tokens, "right")])
        matches = Matches(np.zeros(len(graphs), np.int64), np.zeros(len(graphs)))
        costs = np.full(len(graphs), 5 * len(self._sizes))
        over_chunks(_match, costs, graphs.offsets, spans, self._holders, self._sizes, skip_self, *matches)
        return matches
