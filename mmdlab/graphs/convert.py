"""`as_graphs`: the one door through which every graph enters, from memory or from a file."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import Any

import numpy as np

from .._utils.errors import InputError, InputWarning
from .._utils.text import abridged
from .arcs import MAX_EDGES, Arcs, Options, pack
from .arrays import is_dict, is_list, shape_of
from .contents import find_splits, is_graph
from .decoding import as_molecules, texts_kept
from .edge_table import is_edge_frame
from .graphset import GraphSet, Labels
from .molecules import is_smiles_frame
from .sources import is_single, source_of

__all__ = ["as_graphs"]


# Options that only some input can use, and what other input lacks.
CONDITIONAL = {
    "threshold": "no weights or matrix entries",
    "node_label": "no named node attributes",
    "edge_label": "no named edge attributes",
    "blank_lines": "no lines of SMILES",
}


def as_graphs(
    graphs: Iterable[Any],
    *,
    name: str = "graphs",
    directed: bool = False,
    weighted: bool = False,
    symmetrize: bool = False,
    threshold: float | None = None,
    drop_isolated: bool = False,
    largest_component: bool = False,
    node_label: str | None = None,
    edge_label: str | None = None,
    atoms: str | Sequence[str] | None = None,
    bonds: str = "digress",
    stereo: bool = True,
    max_nodes: int | None = None,
    max_edges: int = MAX_EDGES,
) -> GraphSet:
    """Pack graphs into a `GraphSet` of simple graphs.

    Parameters
    ----------
    graphs
        Any iterable of networkx graphs, adjacency arrays or tensors, sparse matrices, edge lists, PyG `Data` or
        [node types, edge types] pairs; a stack; a PyG batch or dataset; or anything else that docs/formats.md lets
        a file hold. A `GraphSet` comes back as the same object unless an option changes it.
    name
        What messages call the set.
    directed
        Keep the direction of arcs. Entry [i, j] of a matrix is the arc from i to j.
    weighted
        Keep the weights of edges: matrix entries, or the attribute `weight` or `edge_weight`.
    symmetrize
        Read one-way arcs as edges, where they would be refused.
    threshold
        Only matrix entries and weights above it are edges. Probabilities need it.
    drop_isolated, largest_component
        Drop nodes with no edge, or outside each graph's largest component.
    node_label, edge_label
        The attributes that hold the labels, where the usual names are not used.
    atoms
        Decode atom types as molecules: the element of each type, such as ["C", "N", "O", "F"], or one of "qm9",
        "qm9h", "zinc250k", "moses", "guacamol" and "atomic_numbers". SMILES and RDKit molecules need no decoder.
    bonds
        How bond types are written. "digress": none, single, double, triple, aromatic. "gdss": single, double,
        triple, none, with a last atom class for no atom; or GDSS's continuous output.
    stereo
        False merges molecules that differ only in stereochemistry or isotopes.
    max_nodes, max_edges
        The limits on nodes in one graph, and on edges in the whole set. docs/formats.md gives the defaults.

    Returns
    -------
    GraphSet
        Its `cleaned` counts what was changed. Its `notes` say what was ignored or guessed, and each of them is
        also an `InputWarning`.
    """
    options = Options(
        name=name,
        directed=directed,
        weighted=weighted,
        symmetrize=symmetrize,
        threshold=threshold,
        drop_isolated=drop_isolated,
        largest_component=largest_component,
        node_label=node_label,
        edge_label=edge_label,
        atoms=atoms,
        bonds=bonds,
        stereo=stereo,
        max_nodes=max_nodes,
        max_edges=max_edges,
    )
    packed = convert(graphs, options) if isinstance(graphs, GraphSet) else _from_object(graphs, options)
    for note in dict.fromkeys(options.notes):
        warnings.warn(note, InputWarning, stacklevel=2)
    return packed


def _from_object(graphs: Any, options: Options) -> GraphSet:
    content = _content(graphs, options.name)
    if isinstance(content, Iterator):
        return convert(content, options)  # what the caller's own generator raises is not ours to explain
    with interpreting(options.name):
        splits = find_splits(content, options)
        if len(splits) > 1:
            raise several_sets(splits, "Give one of them, or join them in one list.", options)
        if not splits and not is_list(content):
            raise no_graphs(content, options)
        # In a list where none was found, the first item that is no graph gets a message of its own.
        return convert(next(iter(splits.values()), content), options)


def _content(graphs: Any, name: str) -> Any:
    """`graphs` as a file could hold them, or as an iterator if it yields whole graphs, which may be many and large."""
    if isinstance(graphs, str | bytes | os.PathLike):
        raise InputError(f"{name} is a path or text, not graphs. Open a file with mmdlab.read_graphs(path).")
    if getattr(graphs, "ptr", None) is not None or hasattr(type(graphs), "to_data_list"):
        return [graphs]
    if is_single(graphs) and not is_edge_frame(graphs) and not is_smiles_frame(graphs):
        raise InputError(f"{name} is a single graph or matrix, not a set of graphs. Put it in a list.")
    if is_dict(graphs) or is_list(graphs) or len(shape_of(graphs)) > 1:
        return graphs
    try:
        items = iter(graphs)
    except TypeError:
        raise InputError(f"{name} is of type {type(graphs).__name__}. Give a list of graphs.") from None
    head = list(islice(items, 1))
    return chain(head, items) if head and is_graph(head[0]) and not is_list(head[0]) else [*head, *items]


@contextmanager
def interpreting(name: str) -> Iterator[None]:
    """Objects can be nested in more ways than readers can foresee, and to the user each way means the same."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RuntimeError) as error:
        cause = f"{error!s:.150}" if type(error) is ValueError else f"{type(error).__name__}: {error!s:.150}"
        raise InputError(
            f"{name} holds data in a form that is not supported ({cause}). "
            "Give a list of networkx graphs or adjacency matrices."
        ) from error


def several_sets(splits: Mapping[str, Any], remedy: str, options: Options) -> InputError:
    reasons = [note.removeprefix(f"{options.name}: ") for note in dict.fromkeys(options.notes)]
    reason = f" Note that {' Also, '.join(reasons)}" if reasons else ""
    return InputError(f"{options.name} holds several sets of graphs: {abridged(splits)}. {remedy}{reason}")


def no_graphs(content: Any, options: Options, kind: str = "") -> InputError:
    remedy = "Give the file in which the graphs themselves were saved" if kind else "Give a list of graphs"
    return InputError(
        f"{options.name} holds no graphs: it is {kind}{' ' * bool(kind)}data with {_outline(content)}. {remedy}."
    )


def _outline(content: Any, depth: int = 0) -> str:
    if is_dict(content):
        return f"the keys {', '.join(f'{key!s:.30}' for key in list(content)[:8]) or '(none)'}"
    if isinstance(content, list | tuple):
        first = f", the first {_outline(content[0], depth + 1)}" if content and depth < 2 else ""
        return f"a list of {len(content):,} items{first}"
    if shape := shape_of(content):
        return f"an array of shape {shape}, where square adjacency matrices are needed"
    return f"a value of type {type(content).__name__}"


def convert(graphs: Any, options: Options) -> GraphSet:
    packed = not isinstance(graphs, GraphSet)
    graphs = _packed(graphs, options) if packed else _repacked(graphs, options)
    if not len(graphs):
        raise InputError(f"{options.name} holds no graphs. Give at least one.")
    if options.drop_isolated:
        graphs = _keep(graphs, graphs.degrees > 0, "isolated nodes dropped", largest=False)
    if options.largest_component and graphs.offsets[-1]:
        graphs = _keep(
            graphs, _in_largest_component(graphs), "nodes outside the largest component dropped", largest=True
        )
    graphs = as_molecules(graphs, options, packed=packed)
    for option, lack in CONDITIONAL.items():
        if getattr(options, option) is not None and option not in options.taken:
            options.note(f"{option} has no effect here, since these graphs come with {lack}.")
    notes = tuple(dict.fromkeys((*graphs.notes, *options.notes)))
    return graphs if notes == graphs.notes else replace(graphs, notes=notes)


def _repacked(graphs: GraphSet, options: Options) -> GraphSet:
    """A set remembers whether it is directed and weighted. Options can take from it, but not give back."""
    for option in ("directed", "weighted"):
        if getattr(options, option) and not getattr(graphs, option):
            raise InputError(
                f"{options.name} was packed as un{option} graphs, so {option}=True cannot apply. "
                "Read it from its source with that option, or leave the option out."
            )
    directed = graphs.directed and not options.symmetrize
    if directed == graphs.directed and (options.threshold is None or not graphs.weighted):
        return graphs
    u, v, at = graphs.edges()
    data = graphs.data_at(slice(None), at) | graphs.texts() | {"notes": graphs.notes}
    data.pop("forward", None)
    arcs = Arcs(graphs.n_nodes, u, v, "directed" if graphs.directed else "edges", data, dict(graphs.cleaned))
    largest = max(options.most_nodes(), int(graphs.n_nodes.max(initial=0)))
    return pack(arcs, replace(options, directed=directed, weighted=graphs.weighted, max_nodes=largest), 0)


def _packed(graphs: Any, options: Options) -> GraphSet:
    parts, first, nodes, edges = [], 0, 0, 0
    cleaned: Counter[str] = Counter()
    for source, run in groupby(graphs, source_of):
        for arcs in source(run, options, first):
            parts.append(part := pack(arcs, options, first))
            first, nodes, edges = first + len(part), nodes + part.offsets[-1], edges + part.n_edges.sum()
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
        for name, count in (("node_features", part.offsets[-1]), ("edge_features", len(part.indices))):
            if not count:
                others = (getattr(other, name) for other in parts)
                empty: dict[str, Any] = {name: next((values[:0] for values in others if values is not None), None)}
                part = replace(part, **empty)
        if part.edge_labels is None and (typed or not len(part.indices)):
            part = replace(part, edge_labels=Labels.of(np.ones(len(part.indices), int)))
        parts[i] = part
    joined = GraphSet.join(parts)
    return joined if joined.edge_labels else replace(joined, edge_labels=None)


def _keep(graphs: GraphSet, keep: np.ndarray, what: str, *, largest: bool) -> GraphSet:
    if keep.all():
        return graphs
    cleaned = Counter(graphs.cleaned)
    cleaned[what] += int((~keep).sum())
    kept = graphs.induced(keep)
    return replace(kept, cleaned=dict(cleaned), **texts_kept(graphs, kept, largest=largest))


def _in_largest_component(graphs: GraphSet) -> np.ndarray:
    """Ties go to the component with more edges, and then to the one with the first node."""
    component, owners = graphs.components(), graphs.owners
    size, arcs = np.bincount(component), np.bincount(component, graphs.degrees)
    ranked = np.lexsort((-arcs[component], -size[component], owners))
    return component == component[ranked[graphs.offsets[owners]]]
