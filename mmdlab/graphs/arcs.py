"""The cleaning rules and limits, applied to graphs that have been reduced to lists of arcs."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from .._utils.errors import InputError, check_count
from .graphset import EDGE_DATA, GraphSet, pointers

MAX_NODES = 10_000
MAX_EDGES = 50_000_000


@dataclass(frozen=True)
class Options:
    """The options of `as_graphs`."""

    name: str = "graphs"
    symmetrize: bool = False
    threshold: float | None = None
    drop_isolated: bool = False
    largest_component: bool = False
    node_label: str | None = None
    edge_label: str | None = None
    max_nodes: int = MAX_NODES
    max_edges: int = MAX_EDGES

    def __post_init__(self) -> None:
        check_count("max_nodes", self.max_nodes)
        check_count("max_edges", self.max_edges)
        cut: Any = self.threshold
        if cut is not None and (isinstance(cut, bool) or not isinstance(cut, Real) or not float(cut) >= 0):
            raise InputError(f"threshold must be a number of at least 0, such as 0.5, not {cut!r}.")

    def error(self, graph: int, problem: str) -> InputError:
        return InputError(f"Graph {graph} of {self.name} {problem}")

    def check_nodes(self, sizes: Any, first: int) -> None:
        """`sizes` holds the node counts of the graphs from number `first` on."""
        if len(sizes) and max(sizes) > self.max_nodes:
            at = int(np.argmax(sizes))
            problem = f"has {sizes[at]:,} nodes, and the limit is {self.max_nodes:,}."
            raise self.error(first + at, f"{problem} Raise max_nodes if that is right.")

    def check_totals(self, nodes: int, edges: int) -> None:
        # Isolated nodes take memory too, and node numbers have to fit 32 bits.
        most_nodes = min(max(self.max_edges, MAX_EDGES), 2**31 - 1)
        for what, count, limit in (("edges", edges, self.max_edges), ("nodes", nodes, most_nodes)):
            if count > limit:
                raise InputError(f"{self.name} has over {limit:,} {what} in all. Raise max_edges, or use fewer graphs.")


@dataclass
class Arcs:
    """Graphs before cleaning. Nodes are numbered through all the graphs, and `data` is as in `GraphSet`.

    `kind` says what a one-way arc means:
    simple: there is none, and no repeat either (a networkx Graph);
    paired: an edge is written as two arcs, so a lone one is refused (PyG);
    matrix: as paired, but a triangular matrix is undirected;
    directed: as paired, and the merging of the two arcs is reported;
    edges: an arc stands for an edge.
    """

    sizes: np.ndarray
    u: np.ndarray
    v: np.ndarray
    kind: Literal["simple", "paired", "matrix", "directed", "edges"]
    data: dict[str, Any] = field(default_factory=dict)
    cleaned: dict[str, int] = field(default_factory=dict)

    def at(self, index: np.ndarray) -> Arcs:
        data = {name: value[index] if name in EDGE_DATA else value for name, value in self.data.items()}
        return replace(self, u=self.u[index], v=self.v[index], data=data)

    def owner(self, nodes: Any) -> Any:
        return np.searchsorted(pointers(self.sizes), nodes, "right") - 1


def pack(arcs: Arcs, options: Options, first: int) -> GraphSet:
    """Check and clean `arcs`, whose first graph is number `first` of the set."""
    options.check_nodes(arcs.sizes, first)
    offsets = pointers(arcs.sizes)
    options.check_totals(offsets[-1], 0)
    loops = arcs.u == arcs.v
    counts: dict[str, Any] = {"self-loops removed": np.count_nonzero(loops)}
    if loops.any():
        arcs = arcs.at(~loops)
    edge_data = any(name in arcs.data for name in EDGE_DATA)
    keys = _keys(arcs.u, arcs.v)
    if arcs.kind == "simple" and edge_data:
        arcs = arcs.at(np.argsort(keys, kind="stable"))
    # All but edge lists come nearly sorted, which the stable sort exploits.
    keys.sort(kind=None if arcs.kind == "edges" else "stable")
    if arcs.kind != "simple":
        counts |= _irregularities(arcs, keys, options, first)
    if arcs.kind == "simple" or not (edge_data or any(counts.values()) or arcs.kind == "edges"):
        indptr = pointers(np.bincount(arcs.u, minlength=offsets[-1]))
        graphs = GraphSet(offsets, indptr, keys.astype(np.int32), **arcs.data)  # the cast keeps v alone
    else:
        graphs, counts["conflicting edge labels dropped"] = _merged(arcs, options, first)
    return replace(graphs, cleaned=arcs.cleaned | {what: int(n) for what, n in counts.items() if n})


def _keys(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    keys = np.left_shift(u, 32, dtype=np.int64)
    keys |= v
    return keys


def _irregularities(arcs: Arcs, keys: np.ndarray, options: Options, first: int) -> dict[str, Any]:
    """Count repeated and one-way arcs from their sorted keys, and refuse those that may mean direction."""
    distinct = keys[np.diff(keys, prepend=-1) != 0]
    repeats = len(keys) - len(distinct)
    back = np.sort(_keys(distinct & 0xFFFFFFFF, distinct >> 32))
    lone = distinct[back[np.searchsorted(back[:-1], distinct)] != distinct]
    counts: dict[str, Any] = {"parallel edges merged": repeats}
    if arcs.kind in ("directed", "edges"):
        counts["pairs of opposite arcs merged"] = (len(distinct) - len(lone)) // 2
    else:
        counts["parallel edges merged"] = (repeats + 1) // 2
    if arcs.kind == "edges" or not len(lone):
        return counts
    owners = arcs.owner(lone >> 32)
    if arcs.kind == "matrix":
        owner, upper = arcs.owner(arcs.u), arcs.u < arcs.v
        above, below = (np.bincount(owner[side], minlength=len(arcs.sizes)) for side in (upper, ~upper))
        triangular = (above > 0) != (below > 0)
        counts["triangular matrices mirrored"] = triangular.sum()
        owners = owners[~triangular[owners]]
    if len(owners) and not options.symmetrize:
        problem = "has one-way arcs, and mmdlab scores undirected graphs."
        raise options.error(first + owners[0], f"{problem} Set symmetrize=True to read each arc as an edge.")
    return counts | {"one-way arcs symmetrised": len(owners)}


def _merged(arcs: Arcs, options: Options, first: int) -> tuple[GraphSet, int]:
    """One edge for all the arcs between two nodes, and how many arcs lost their label to another."""
    if "edge_labels" not in arcs.data:
        return GraphSet.from_edges(arcs.sizes, arcs.u, arcs.v, **arcs.data), 0
    # The label that sorts last wins, so that the order of the nodes does not decide.
    arcs = arcs.at(np.argsort(-arcs.data["edge_labels"].codes, kind="stable"))
    graphs = GraphSet.from_edges(arcs.sizes, arcs.u, arcs.v, **arcs.data)
    assert graphs.edge_labels is not None
    kept = graphs.edge_labels.codes[np.searchsorted(_keys(graphs.sources, graphs.indices), _keys(arcs.u, arcs.v))]
    lost = arcs.u[kept != arcs.data["edge_labels"].codes]
    if len(lost) and arcs.kind == "matrix" and not options.symmetrize:
        problem = "has different types for the two directions of an edge. Set symmetrize=True to keep one."
        raise options.error(first + arcs.owner(lost.min()), problem)
    return graphs, len(lost)
