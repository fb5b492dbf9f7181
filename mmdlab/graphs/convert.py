"""`as_graphs`: the one door through which every graph enters, from memory or from a file."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from .._utils.errors import InputError
from .arcs import MAX_EDGES, MAX_NODES, Options, pack
from .graphset import GraphSet, Labels
from .sources import is_single, source_of

__all__ = ["as_graphs"]


def as_graphs(
    graphs: Iterable[Any],
    *,
    name: str = "graphs",
    symmetrize: bool = False,
    threshold: float | None = None,
    drop_isolated: bool = False,
    largest_component: bool = False,
    node_label: str | None = None,
    edge_label: str | None = None,
    max_nodes: int = MAX_NODES,
    max_edges: int = MAX_EDGES,
) -> GraphSet:
    """Pack graphs into a `GraphSet` of simple undirected graphs; its `cleaned` counts what was changed.

    `graphs` is any iterable of networkx graphs, adjacency arrays or tensors, sparse matrices, PyG `Data` or
    [node types, edge types] pairs; a 3-D stack; or a PyG batch or dataset. A `GraphSet` comes back as the
    same object unless nodes are to be dropped.

    name: what messages call the set.
    symmetrize: read one-way arcs as edges, where they would be refused.
    threshold: matrix entries above it are edges; needed for probabilities.
    drop_isolated, largest_component: drop nodes with no edge, or outside each graph's largest component.
    node_label, edge_label: the attributes that hold the labels, where the usual names are not used.
    max_nodes, max_edges: the limits on nodes in one graph, and on edges in the whole set.
    """
    options = Options(
        name, symmetrize, threshold, drop_isolated, largest_component, node_label, edge_label, max_nodes, max_edges
    )
    return convert(graphs, options)


def convert(graphs: Any, options: Options) -> GraphSet:
    if not isinstance(graphs, GraphSet):
        graphs = _packed(graphs, options)
    if not len(graphs):
        raise InputError(f"{options.name} holds no graphs. Give at least one.")
    if options.drop_isolated:
        graphs = _keep(graphs, graphs.degrees > 0, "isolated nodes dropped")
    if options.largest_component and graphs.offsets[-1]:
        graphs = _keep(graphs, _in_largest_component(graphs), "nodes outside the largest component dropped")
    return graphs


def _packed(graphs: Any, options: Options) -> GraphSet:
    parts, first, nodes, edges = [], 0, 0, 0
    cleaned: Counter[str] = Counter()
    for source, run in groupby(_items(graphs, options.name), source_of):
        for arcs in source(run, options, first):
            parts.append(part := pack(arcs, options, first))
            first, nodes, edges = first + len(part), nodes + part.offsets[-1], edges + len(part.indices) // 2
            options.check_totals(nodes, edges)
            cleaned.update(part.cleaned)
    parts = [part for part in parts if len(part)] or [GraphSet.from_edges(*np.empty((3, 0), np.int64))]
    return replace(parts[0] if len(parts) == 1 else _joined(parts), cleaned=dict(cleaned))


def _joined(parts: list[GraphSet]) -> GraphSet:
    """A run with no nodes, no edges or edges of the one type "1" does not cost the others their labels."""
    labelled = any(part.node_labels for part in parts)
    typed = any(part.edge_labels is not None and "1" in part.edge_labels.names for part in parts)
    for i, part in enumerate(parts):
        if not part.offsets[-1] and labelled:
            part = replace(part, node_labels=Labels.of([]))
        if part.edge_labels is None and (typed or not len(part.indices)):
            part = replace(part, edge_labels=Labels.of(np.ones(len(part.indices), int)))
        parts[i] = part
    joined = GraphSet.join(parts)
    return joined if joined.edge_labels else replace(joined, edge_labels=None)


def _items(graphs: Any, name: str) -> Iterable[Any]:
    if isinstance(graphs, str | bytes | os.PathLike):
        raise InputError(f"{name} is a path or text, not graphs. Open a file with mmdlab.read_graphs(path).")
    if getattr(graphs, "ptr", None) is not None or hasattr(type(graphs), "to_data_list"):
        return [graphs]
    if is_single(graphs):
        raise InputError(f"{name} is a single graph or matrix, not a set of graphs. Put it in a list.")
    if isinstance(graphs, Mapping):
        keys = ", ".join(map(repr, list(graphs)[:8]))
        raise InputError(f"{name} is a dict (keys: {keys}). Give one of its entries, or a list of graphs.")
    try:
        return iter(graphs)
    except TypeError:
        raise InputError(f"{name} is of type {type(graphs).__name__}. Give a list of graphs.") from None


def _keep(graphs: GraphSet, keep: np.ndarray, what: str) -> GraphSet:
    if keep.all():
        return graphs
    cleaned = Counter(graphs.cleaned)
    cleaned[what] += int((~keep).sum())
    return replace(graphs.induced(keep), cleaned=dict(cleaned))


def _in_largest_component(graphs: GraphSet) -> np.ndarray:
    """Ties go to the component with more edges, and then to the one with the first node."""
    component, owners = graphs.components(), graphs.owners
    size, arcs = np.bincount(component), np.bincount(component, graphs.degrees)
    ranked = np.lexsort((-arcs[component], -size[component], owners))
    return component == component[ranked[graphs.offsets[owners]]]
