"""`as_graphs`: the one door through which every graph enters, from memory or from a file."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice
from typing import Any

import numpy as np

from ..._utils.errors import InputError, InputWarning
from ..._utils.text import abridged, quoted
from ...graphs import GraphSet, Labels
from ...kinds.registry import notation
from ..questions import looks_padded
from .arcs import MAX_EDGES, Arcs, Options, pack
from .arrays import is_dict, is_frame, is_list, shape_of
from .conditions import with_conditions
from .contents import find_splits, is_graph
from .sources import is_dgl, is_single, source_of
from .written import Listed, Written

# Options that only some input can use, and what other input lacks.
CONDITIONAL = {
    "threshold": "no weights or matrix entries",
    "node_label": "no named node attributes",
    "edge_label": "no named edge attributes",
    "no_edge": "no edge types",
    "blank_lines": "no lines of SMILES or edges",
}


def as_graphs(
    graphs: Iterable[Any],
    *,
    name: str = "graphs",
    split: str | None = None,
    directed: bool = False,
    weighted: bool | None = None,
    symmetrize: bool = False,
    threshold: float | None = None,
    drop_isolated: bool | None = None,
    largest_component: bool = False,
    node_label: str | None = None,
    edge_label: str | None = None,
    condition: Any = None,
    no_edge: int | str | None = None,
    missing_graphs: str | None = None,
    blank_lines: str | None = None,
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
        [node types, edge types] pairs; a stack; a list of batches; or anything else that docs/formats.md lets
        a file hold. None is a failed sample. A `GraphSet` comes back as it is unless an option changes it.
    name
        What messages call the set.
    split
        Which of several sets to take, such as a dict's key.
    directed
        Keep the direction of arcs. Entry [i, j] of a matrix is the arc from i to j.
    weighted
        True keeps matrix entries as weights, and False drops all weights. By default the attribute `weight` is kept.
    symmetrize
        Read one-way arcs as edges, where they would be refused.
    threshold
        Only matrix entries and weights above it are edges. Probabilities need it.
    drop_isolated, largest_component
        Drop nodes with no edge, or outside each graph's largest component. False confirms that they are real.
    node_label, edge_label
        The attributes that hold the labels, where the usual names are not used.
    condition
        The graph attribute or the column that holds the class or target that each graph was asked to have, or those
        values themselves. By default it is "y", where every graph has that. False leaves conditions out.
    no_edge
        The edge type or one-hot channel that means no edge, or "none" if each of them is an edge.
    missing_graphs
        Graphs whose numbers a table skips are failed samples if this is "invalid", and do not exist if it is "skip".
    blank_lines
        In a file, "skip" if they mean nothing, "invalid" if they are failed SMILES, "split" if they part edge lists.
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
    return _as_graphs(**locals())


def reader(**reading: Any) -> Callable[..., GraphSet]:
    """`as_graphs` with options that several sets share, so that one which is of no use to some set goes unremarked."""
    return partial(_as_graphs, **reading, shared=True)


def _as_graphs(graphs: Any, **reading: Any) -> GraphSet:
    options = Options(**reading)
    known = graphs.notes if isinstance(graphs, GraphSet) else ()
    packed = convert(graphs, options) if isinstance(graphs, GraphSet) else _from_object(graphs, options)
    for note in packed.notes[len(known) :]:
        warnings.warn(note, InputWarning, stacklevel=3)
    return packed


def _from_object(graphs: Any, options: Options) -> GraphSet:
    content = _content(graphs, options.name)
    if isinstance(content, Iterator):
        return convert(content, options)  # what the caller's own generator raises is not ours to explain
    with interpreting(options.name):
        splits = find_splits(content, options)
        if not splits and not is_list(content):
            raise no_graphs(content, options)
        # In a list where none was found, the first item that is no graph gets a message of its own.
        splits = splits or {"": content}
        split = None if "" in splits and options.shared else options.split
        batches = "all" if isinstance(content, list) and "all" in splits and not is_dict(content[0]) else None
        return convert(splits[chosen_split(splits, batches if split is None else str(split), options)], options)


def chosen_split(splits: Mapping[str, Any], split: str | None, options: Options) -> str:
    if split is None and len(splits) > 1:
        example = "test" if "test" in splits else next(iter(splits))
        remedy = f"Choose one with split={example!r}" + f", or write {options.source}:{example}" * bool(options.source)
        notes = "".join(f" Note that {note.removeprefix(f'{options.name}: ')}" for note in dict.fromkeys(options.notes))
        raise InputError(f"{options.name} holds several sets of graphs: {abridged(splits)}. {remedy}.{notes}")
    if split is None or (split == "all" and "" in splits):
        return next(iter(splits))
    if split not in splits:
        remedy = "It has no splits: leave that out" if "" in splits else f"Choose one of: {abridged(splits)}"
        raise InputError(f"{options.name} has no split {split!r}. {remedy}.")
    return split


def _content(graphs: Any, name: str) -> Any:
    """`graphs` as a file could hold them, or as an iterator if it yields whole graphs, which may be many and large."""
    if isinstance(graphs, str | bytes | os.PathLike):
        raise InputError(f"{name} is a path or text, not graphs. Open a file with mmdlab.read_graphs(path).")
    if getattr(graphs, "ptr", None) is not None or hasattr(type(graphs), "to_data_list") or is_dgl(graphs):
        return [graphs]
    if is_single(graphs) and not is_frame(graphs):
        raise InputError(f"{name} is a single graph or matrix, not a set of graphs. Put it in a list.")
    if is_dict(graphs) or isinstance(graphs, list | tuple) or hasattr(graphs, "shape"):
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


def no_graphs(content: Any, options: Options, kind: str = "") -> InputError:
    remedy = "Give the file in which the graphs themselves were saved" if kind else "Give a list of graphs"
    return InputError(
        f"{options.name} holds no graphs: it is {kind}{' ' * bool(kind)}data with {_outline(content)}. {remedy}."
    )


def _outline(content: Any, depth: int = 0) -> str:
    if is_dict(content) or is_frame(content):
        return f"the keys {', '.join(f'{key!s:.30}' for key in list(content)[:8]) or '(none)'}"
    if isinstance(content, list | tuple):
        first = f", the first {_outline(content[0], depth + 1)}" if content and depth < 2 else ""
        return f"a list of {len(content):,} items{first}"
    if shape := shape_of(content):
        return f"an array of shape {shape}, where square adjacency matrices are needed"
    return f"a value of type {type(content).__name__}"


def convert(graphs: Any, options: Options) -> GraphSet:
    packed, beside = not isinstance(graphs, GraphSet), graphs.conditions if isinstance(graphs, Listed) else None
    graphs = _packed(graphs, options) if packed else _repacked(graphs, options)
    if not len(graphs):
        raise InputError(f"{options.name} holds no graphs. Give at least one.")
    graphs = with_conditions(graphs, beside, options)
    if packed and options.edge_label is None:
        _check_all_pairs(graphs, options)
    if options.drop_isolated:
        graphs = _keep(graphs, graphs.degrees > 0, "isolated nodes dropped", largest=False)
    if options.largest_component and graphs.offsets[-1]:
        kept = _in_largest_component(graphs)
        graphs = _keep(graphs, kept, "nodes outside the largest component dropped", largest=True)
    if graphs.smiles is not None or options.atoms or not options.stereo:
        graphs = notation().finished(graphs, options, packed=packed)
    return _annotated(graphs, options, packed=packed)


def _annotated(graphs: GraphSet, options: Options, *, packed: bool) -> GraphSet:
    """The set with its notes, its open questions, and the options that changed it."""
    for option, lack in CONDITIONAL.items():
        if getattr(options, option) is not None and option not in options.taken and not options.shared:
            options.note(f"{option} has no effect here, since these graphs come with {lack}.")
    questions = {**graphs.questions, **options.questions}
    written = graphs.smiles is not None and graphs.decoded is not None and not any(graphs.decoded)  # never padded
    if options.blank_lines == "skip":  # as they were
        questions.pop("blank_lines", None)
    if options.drop_isolated is not None or options.largest_component:
        questions.pop("padding", None)
    elif (packed or options.source) and not written and looks_padded(graphs):
        questions["padding"] = (
            f"Most graphs of {options.name} end in a run of isolated nodes, unlike those that they are compared with. "
            "Set drop_isolated=True if that is padding, or drop_isolated=False if those nodes are real."
        )
    notes = tuple(dict.fromkeys((*graphs.notes, *options.notes)))
    applied = [option for option in ("threshold", "no_edge") if option in options.taken]
    said = [f"{option}={value}" for option in applied if (value := getattr(options, option)) is not None]
    said += ["stereo=False"] * (not options.stereo and graphs.smiles is not None)
    reading = tuple(dict.fromkeys((*graphs.reading, *said)))
    if (notes, questions, reading) == (graphs.notes, graphs.questions, graphs.reading) and not options.source:
        return graphs
    return replace(graphs, notes=notes, questions=questions, reading=reading, source=options.source or graphs.source)


def _check_all_pairs(graphs: GraphSet, options: Options) -> None:
    """In complete graphs, a type 0 or an attribute that was not read may say which pairs are edges."""
    n, types, ignored = graphs.n_nodes, graphs.edge_labels, not graphs.weighted and options.ignored.get("edge")
    doubt = (ignored or (types and "0" in types.names and len(types.names) > 1)) and n.max() > 2
    if doubt and (graphs.n_edges == n * (n - 1) // (2 - graphs.directed)).all() and options.take("no_edge") is None:
        chances = f"Set threshold=0.5 for chances in {quoted(ignored or [])} (of several, name one weight)"
        raise InputError(
            f"{options.name} joins all pairs of nodes, of which some may be no edge. "
            f'{chances if ignored else "Name its type, as in no_edge=0"}, or no_edge="none" if the graphs are complete.'
        )


def _repacked(graphs: GraphSet, options: Options) -> GraphSet:
    """A set remembers whether it is directed and weighted. Options can take from it, but not give back."""
    for option in ("directed", "weighted"):
        if getattr(options, option) and not getattr(graphs, option):
            raise InputError(
                f"{options.name} was packed as un{option} graphs, so {option}=True cannot apply. "
                "Read it from its source with that option, or leave the option out."
            )
    directed = graphs.directed and not options.symmetrize
    weighted = graphs.weighted and (options.weighted or (options.weighted is None and options.threshold is None))
    if (directed, weighted) == (graphs.directed, graphs.weighted) and (options.threshold is None or not weighted):
        return graphs
    u, v, at = graphs.edges()
    data = graphs.data_at(slice(None), at) | graphs.texts() | graphs.history()
    data.pop("forward", None)
    arcs = Arcs(graphs.n_nodes, u, v, "directed" if graphs.directed else "edges", data, data.pop("cleaned"))
    largest = max(options.most_nodes(), int(graphs.n_nodes.max(initial=0)))
    return pack(arcs, replace(options, directed=directed, weighted=weighted, max_nodes=largest), 0)


def _packed(graphs: Any, options: Options) -> GraphSet:
    def present() -> Iterator[Any]:
        """Failed samples are put back afterwards, so that they cannot change how the others are read."""
        for position, item in enumerate(graphs):
            if item is None:
                options.failures.append(position)
            else:
                yield item

    parts, first, nodes, edges = [], 0, 0, 0
    runs: Any = [(notation().read, graphs)] if isinstance(graphs, Written) else groupby(present(), source_of)
    for source, run in runs:
        for arcs in source(run, options, first):
            parts.append(part := arcs if isinstance(arcs, GraphSet) else pack(arcs, options, first))
            first, nodes, edges = first + len(part), nodes + part.offsets[-1], edges + part.n_edges.sum()
            options.check_totals(nodes, edges)
    if len(parts) == 1 and not options.failures:
        return parts[0]
    failed, none = np.ones(len(options.failures), bool), np.empty(0, np.int64)
    directed = parts[0].directed if parts else options.directed
    joined = _joined([*parts, GraphSet.from_edges(0 * failed, none, none, directed=directed, failed=failed)])
    places = np.array(options.failures, np.int64) - np.arange(len(failed))
    return joined[np.insert(np.arange(first), places, first + np.arange(len(failed)))] if len(failed) else joined


def _joined(parts: list[GraphSet]) -> GraphSet:
    """A run whose edges all have type or weight 1 does not cost the others their types or weights."""
    typed = any(part.edge_labels is not None and "1" in part.edge_labels.names for part in parts)
    for i, part in enumerate(parts):
        if typed and part.edge_labels is None:
            parts[i] = replace(part, edge_labels=Labels.of(np.ones(len(part.indices), int)))
        if not part.weighted and any(other.weighted for other in parts):
            parts[i] = replace(parts[i], weights=np.ones(len(part.indices)))
    joined = GraphSet.join(parts)
    return joined if joined.edge_labels else replace(joined, edge_labels=None)


def _keep(graphs: GraphSet, keep: np.ndarray, what: str, *, largest: bool) -> GraphSet:
    if keep.all():
        return graphs
    kept = graphs.induced(keep)
    dropped = kept.changes.get(what, 0) + graphs.n_nodes - kept.n_nodes
    texts = graphs.texts() if graphs.smiles is None else notation().trimmed(graphs, kept, largest=largest)
    return replace(kept, changes={**kept.changes, what: dropped}, **texts)


def _in_largest_component(graphs: GraphSet) -> np.ndarray:
    """Ties go to the component with more edges, and then to the one with the first node."""
    component, owners = graphs.components(), graphs.owners
    size, arcs = np.bincount(component), np.bincount(component, graphs.degrees)
    ranked = np.lexsort((-arcs[component], -size[component], owners))
    return component == component[ranked[graphs.offsets[owners]]]
