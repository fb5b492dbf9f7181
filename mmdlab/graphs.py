"""`GraphSet`: a whole set of simple graphs in packed, immutable CSR arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike

from ._utils.errors import InputError
from .kinds.registry import notation

if TYPE_CHECKING:
    import networkx as nx

NODE_DATA = ("node_labels", "node_features")
EDGE_DATA = ("edge_labels", "edge_features", "weights")
GRAPH_DATA = ("smiles", "decoded")
FAILED = "invalid samples"  # what `cleaned` calls the failed samples
# What networkx graphs call each field. `as_graphs` knows these names.
ATTRIBUTES = {
    "node_labels": "label",
    "node_features": "x",
    "edge_labels": "label",
    "edge_features": "edge_attr",
    "weights": "weight",
}


def pointers(counts: ArrayLike) -> np.ndarray:
    """Where each run starts when runs of these lengths are laid end to end, and the total."""
    return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The concatenation of arange(start, start + length) over all pairs."""
    at = pointers(lengths)
    return np.repeat(starts - at[:-1], lengths) + np.arange(at[-1])


def label_text(value: object) -> str:
    """One spelling for a label, so that 3, 3.0 and "3" are the same in every set."""
    if isinstance(value, float | np.floating | bool | np.bool_) and float(value).is_integer():
        return str(int(value))
    return str(value)


def lack_condition(conditions: np.ndarray) -> np.ndarray:
    """Which entries have none, as failed samples may."""
    return conditions == "" if conditions.dtype.kind == "U" else np.isnan(conditions)


def as_text(conditions: np.ndarray) -> np.ndarray:
    return np.array(["" if x is None or x != x else label_text(x) for x in conditions.tolist()], str)


@dataclass(frozen=True, eq=False)
class Labels:
    """A label for each node or arc: `names[codes[i]]`. Only names mean anything across sets."""

    codes: np.ndarray
    names: tuple[str, ...]

    def __post_init__(self) -> None:
        self.codes.flags.writeable = False

    @classmethod
    def of(cls, values: Iterable[object]) -> Labels:
        if isinstance(values, np.ndarray) and values.dtype != object:
            distinct, codes = np.unique(values, return_inverse=True)
            return cls._merged(codes, distinct)
        values = list(values)
        seen = {value: code for code, value in enumerate(dict.fromkeys(values))}
        return cls._merged(np.fromiter(map(seen.__getitem__, values), np.int32, len(values)), seen)

    @classmethod
    def join(cls, parts: Sequence[Labels]) -> Labels:
        starts = pointers([len(part.names) for part in parts])
        merged = cls._merged(np.arange(starts[-1]), [name for part in parts for name in part.names])
        codes = np.concatenate([merged.codes[start:][part.codes] for part, start in zip(parts, starts, strict=False)])
        return cls(codes, merged.names)

    @classmethod
    def _merged(cls, codes: np.ndarray, values: Iterable[object]) -> Labels:
        names, recode = np.unique(np.array([label_text(v) for v in values], object), return_inverse=True)
        return cls(recode.astype(np.min_scalar_type(-len(names) - 1))[codes], tuple(names))

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, index: np.ndarray | slice) -> Labels:
        return Labels(self.codes[index], self.names)

    def text(self) -> np.ndarray:
        """Each label as a string, in an object array."""
        return np.array(self.names, object)[self.codes]

    def counts(self) -> dict[str, int]:
        """How often each label that is present occurs."""
        return {name: int(count) for name, count in zip(self.names, self._counts, strict=True) if count}

    def __reduce__(self) -> tuple[Any, ...]:
        return Labels, (self.codes, self.names)

    @cached_property
    def _counts(self) -> np.ndarray:
        """In runs, because `bincount` copies what it is given into 64 bits."""
        runs = np.array_split(self.codes, 1 + len(self) // 2**20)
        return np.sum([np.bincount(run, minlength=len(self.names)) for run in runs], axis=0)


@dataclass(frozen=True, eq=False, repr=False)
class GraphSet:
    """Simple graphs, as made by `read_graphs` and `as_graphs`.

    An integer index gives a networkx graph; a slice, mask or list of positions gives a `GraphSet`.

    Nodes are numbered through the whole set: graph g owns `offsets[g]:offsets[g + 1]`, and node v's sorted
    neighbours are `indices[indptr[v]:indptr[v + 1]]`. Edge data has an entry for each of an edge's two
    arcs. `cleaned` counts what was changed or left out on the way in, and `notes` says what was ignored or guessed.
    `changes` has such counts graph by graph. `cleaned` holds their sums, and a part of the set keeps only those.

    A failed sample, such as SMILES that does not parse, is an entry with no nodes that the mask `failed` marks.
    `origin` names the published split that the set is, such as "the test set of planar", and `source` its file.
    Parts and joins have neither. `questions` holds, by topic, what must be settled before the set is scored as samples.
    `reading` lists options that changed the set and left no count, such as "threshold=0.5".

    A directed set has the same arrays, for its edges without their directions, and `forward` marks the arcs
    that exist. A set of molecules has the canonical SMILES of each graph in `smiles`, or None for no molecule,
    and in `decoded` its atoms and bonds as a model gave them, or None if it was read from SMILES.

    `conditions` holds the class or the target that each graph was asked to have, as floats or as text.
    """

    offsets: np.ndarray
    indptr: np.ndarray
    indices: np.ndarray
    node_labels: Labels | None = None
    edge_labels: Labels | None = None
    node_features: np.ndarray | None = None
    edge_features: np.ndarray | None = None
    cleaned: Mapping[str, int] = field(default_factory=dict)
    weights: np.ndarray | None = None
    forward: np.ndarray | None = None
    smiles: np.ndarray | None = None
    decoded: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    failed: np.ndarray = field(default_factory=lambda: np.zeros((), bool))
    changes: Mapping[str, np.ndarray] = field(default_factory=dict)
    origin: str = ""
    source: str = ""
    questions: Mapping[str, str] = field(default_factory=dict)
    reading: tuple[str, ...] = ()
    conditions: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "failed", self.failed & (self.n_nodes == 0))
        sums = {what: int(counts.sum()) for what, counts in self.changes.items() if counts.any()}
        if FAILED in self.cleaned or self.failed.any():
            sums[FAILED] = int(self.failed.sum())
        object.__setattr__(self, "cleaned", {**self.cleaned, **sums})
        for array in (*(getattr(self, f.name) for f in fields(self)), *self.changes.values()):
            if isinstance(array, np.ndarray):
                array.flags.writeable = False

    def __reduce__(self) -> tuple[Any, ...]:
        # Leaves cached values behind, and makes the copy immutable too.
        return GraphSet, tuple(getattr(self, f.name) for f in fields(self))

    @classmethod
    def from_edges(
        cls, sizes: ArrayLike, u: np.ndarray, v: np.ndarray, *, directed: bool = False, **data: Any
    ) -> GraphSet:
        """Pack edges, or `directed` arcs from u to v, given by set-wide node numbers, without self-loops and repeats.

        `data` holds the optional fields; edge data has one entry for each (u, v), and the first of a
        repeated edge's entries is kept.
        """
        offsets, loops = pointers(sizes), u == v
        tail, head = ((ends[~loops] if loops.any() else ends).astype(np.int64, copy=False) for ends in (u, v))
        edge_data = [name for name in EDGE_DATA if data.get(name) is not None]
        if edge_data and not directed:
            tail, head = np.minimum(tail, head), np.maximum(tail, head)
        arcs = np.concatenate((tail << 32 | head, head << 32 | tail))
        if edge_data or directed:
            arcs, first = np.unique(arcs, return_index=True)
            given = np.tile(np.flatnonzero(~loops), 2)[first]
            data |= {name: data[name][given] for name in edge_data}
            data["forward"] = first < len(tail)
        else:
            arcs.sort()
            arcs = np.delete(arcs, np.flatnonzero(arcs[1:] == arcs[:-1]))
        if not directed:
            data.pop("forward", None)
        indptr = pointers(np.bincount(arcs >> 32, minlength=offsets[-1]))
        return cls(offsets, indptr, arcs.astype(np.int32), **data)  # the cast keeps the head alone

    @classmethod
    def join(cls, sets: Sequence[GraphSet]) -> GraphSet:
        """The graphs of several sets, in order. Data that only some of them have is dropped, with a note.

        Parameters
        ----------
        sets : sequence of GraphSet
            All directed, or none.

        Returns
        -------
        GraphSet
        """
        if len({s.directed for s in sets}) > 1:
            raise InputError("Directed and undirected graphs cannot be in one set. Read all with the same options.")
        names = (*NODE_DATA, *EDGE_DATA, "forward", *GRAPH_DATA, "conditions")
        data: dict[str, Any] = {name: _joined_data(sets, name) for name in names}
        notes = [note for s in sets for note in s.notes]
        for name in (*NODE_DATA, *EDGE_DATA, "smiles", "conditions"):
            if data[name] is None and any(getattr(s, name) is not None for s in sets):
                what = "SMILES" if name == "smiles" else name.replace("_", " ")
                notes.append(f"Only some of the joined graphs have {what} of one form, so none keeps them.")
        nodes, arcs = pointers([s.offsets[-1] for s in sets]), pointers([len(s.indices) for s in sets])
        indptr, indices = np.zeros(nodes[-1] + 1, np.int64), np.empty(arcs[-1], np.int32)
        for i, s in enumerate(sets):  # in place, as they may take gigabytes
            np.add(s.indptr[1:], arcs[i], out=indptr[nodes[i] + 1 : nodes[i + 1] + 1])
            np.add(s.indices, np.int32(nodes[i]), out=indices[arcs[i] : arcs[i + 1]])
        return cls(
            pointers(np.concatenate([s.n_nodes for s in sets])),
            indptr,
            indices,
            cleaned={key: sum(s.cleaned.get(key, 0) for s in sets) for each in sets for key in each.cleaned},
            notes=tuple(dict.fromkeys(notes)),
            failed=np.concatenate([s.failed for s in sets]),
            questions={topic: text for s in sets for topic, text in s.questions.items()},
            reading=tuple(dict.fromkeys(option for s in sets for option in s.reading)),
            changes=_joined_changes(sets),
            **data,
        )

    @property
    def n_nodes(self) -> np.ndarray:
        """The number of nodes in each graph."""
        return np.diff(self.offsets)

    @property
    def n_edges(self) -> np.ndarray:
        """The number of edges in each graph, or of arcs in a directed one."""
        bounds = self.indptr[self.offsets]
        return np.diff(bounds) // 2 if self.forward is None else np.diff(pointers(self.forward)[bounds])

    @property
    def directed(self) -> bool:
        return self.forward is not None

    @property
    def weighted(self) -> bool:
        return self.weights is not None

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.indptr)

    @property
    def isolated(self) -> np.ndarray:
        """Which nodes have no edge."""
        return self.indptr[1:] == self.indptr[:-1]

    @property
    def owners(self) -> np.ndarray:
        """The graph of each node."""
        return np.repeat(np.arange(len(self)), self.n_nodes)

    @property
    def sources(self) -> np.ndarray:
        """The node that each arc leaves; `indices` holds the one it reaches."""
        return np.repeat(np.arange(self.offsets[-1], dtype=np.int32), self.degrees)

    @cached_property
    def opposite(self) -> np.ndarray:
        """For each arc, the position of the one that runs the other way."""
        return np.argsort(self.indices, kind="stable")

    @cached_property
    def memo(self) -> dict[Any, Any]:
        """Values computed from this set, which live as long as it does."""
        return {}

    def edges(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each edge once, as u < v or in its own direction, and the position of that arc."""
        sources = self.sources
        arcs = np.flatnonzero(sources < self.indices if self.forward is None else self.forward)
        return sources[arcs], self.indices[arcs], arcs

    def data_at(self, nodes: np.ndarray | slice, arcs: np.ndarray | slice) -> dict[str, Any]:
        """The data of these nodes and arcs, as keywords for a new set."""
        wanted = dict.fromkeys(NODE_DATA, nodes) | dict.fromkeys((*EDGE_DATA, "forward"), arcs)
        return {name: getattr(self, name)[at] for name, at in wanted.items() if getattr(self, name) is not None}

    def texts(self, graphs: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """What the set holds as one text for each of these graphs, as keywords for a new set."""
        return {name: getattr(self, name)[graphs] for name in GRAPH_DATA if getattr(self, name) is not None}

    def entries(self, graphs: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """What stays true of each of these graphs whatever is done to its edges, as keywords for a new set."""
        return {
            "failed": self.failed[graphs],
            "conditions": None if self.conditions is None else self.conditions[graphs],
        }

    def history(self, graphs: np.ndarray | slice = slice(None)) -> dict[str, Any]:
        """The `entries` of these graphs, and what reading changed in them, as keywords for a new set."""
        taken = np.bincount(np.arange(len(self))[graphs], minlength=len(self))
        whole = (taken == 1).all()
        return self.entries(graphs) | {
            "changes": {what: counts[graphs] for what, counts in self.changes.items()},
            "cleaned": {what: count for what, count in self.cleaned.items() if whole or what == FAILED},
            "notes": self.notes,
            "questions": self.questions,
            "reading": self.reading,
        }

    def induced(self, keep: np.ndarray) -> GraphSet:
        """The subgraph of each graph on the nodes where the mask `keep` is true."""
        before = pointers(keep)
        arcs = keep[self.sources] & keep[self.indices]
        indptr = pointers(np.diff(pointers(arcs)[self.indptr])[keep])
        indices = before[self.indices[arcs]].astype(np.int32)
        return GraphSet(before[self.offsets], indptr, indices, **self.history(), **self.data_at(keep, arcs))

    def components(self) -> np.ndarray:
        """For each node, the number of its connected component, unique in the whole set."""
        from scipy.sparse import csgraph, csr_array

        shape = (self.offsets[-1],) * 2
        matrix = csr_array((np.ones(len(self.indices)), self.indices, self.indptr), shape=shape)
        # Every edge has both its arcs, so these are the same components, and SciPy needs no transpose for them.
        return csgraph.connected_components(matrix, connection="strong")[1]

    def nonempty(self) -> GraphSet:
        return self if self.n_nodes.all() else self[self.n_nodes > 0]

    def unlabelled(self) -> GraphSet:
        return replace(self, node_labels=None, edge_labels=None)

    def fingerprint(self) -> str:
        """16 hexadecimal digits that identify the set, whatever the order of its graphs and of their nodes.

        Labels, directions, weights, attributes, SMILES, and the numbers of empty and failed samples all count.
        """
        from .identity import fingerprint  # reading graphs needs no compiler

        return fingerprint(self)

    def to_networkx(self) -> list[nx.Graph]:
        """The graphs, with nodes numbered from 0. A directed set gives `DiGraph`s.

        Labels are in the attribute "label", weights in "weight", and continuous attributes in "x" and "edge_attr".
        A condition is the graph attribute "y". A failed sample has no nodes, and the graph attribute "failed".
        """
        return list(self)

    def to_smiles(self) -> list[str | None]:
        """The canonical SMILES of each graph, or None where it is no valid molecule.

        Returns
        -------
        list
            A molecule that came as atoms and bonds is judged by DiGress's relaxed rule, and gives its largest
            fragment. A failed sample gives None.

        Raises
        ------
        InputError
            If the set is not molecules, and its labels are not elements and bond types.
        """
        return notation().written(self) if self.smiles is None else self.smiles.tolist()

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[nx.Graph]:
        return map(self._graph, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> nx.Graph: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> GraphSet: ...
    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, int | np.integer):
            return self._graph(range(len(self))[index])
        chosen = np.arange(len(self))[index]
        starts, sizes = self.offsets[chosen], self.n_nodes[chosen]
        first_arcs = self.indptr[starts]
        arc_counts = self.indptr[starts + sizes] - first_arcs
        nodes, arcs, offsets = ranges(starts, sizes), ranges(first_arcs, arc_counts), pointers(sizes)
        indices = self.indices[arcs] + np.repeat((offsets[:-1] - starts).astype(np.int32), arc_counts)
        indptr = pointers(self.indptr[nodes + 1] - self.indptr[nodes])
        data = self.history(chosen) | self.texts(chosen) | self.data_at(nodes, arcs)
        return GraphSet(offsets, indptr, indices, **data)

    def _graph(self, g: int) -> nx.Graph:
        import networkx as nx

        start, stop = self.offsets[g : g + 2]
        nodes, arcs = slice(start, stop), slice(self.indptr[start], self.indptr[stop])
        u = np.repeat(np.arange(stop - start), np.diff(self.indptr[start : stop + 1]))
        v = self.indices[arcs] - start
        once = u < v if self.forward is None else self.forward[arcs]
        edges = list(zip(u[once].tolist(), v[once].tolist(), strict=True))
        graph = nx.empty_graph(int(stop - start), nx.DiGraph if self.directed else nx.Graph)
        graph.add_edges_from(edges)
        if self.smiles is not None:
            graph.graph["smiles"] = self.smiles[g]
        if self.failed[g]:
            graph.graph["failed"] = True
        if self.conditions is not None and not lack_condition(self.conditions[g]):
            value = self.conditions[g].item()
            graph.graph["y"] = int(value) if isinstance(value, float) and value.is_integer() else value
        for name, values in self.data_at(nodes, arcs).items():
            if name == "forward":
                continue
            values = values.text() if isinstance(values, Labels) else values
            if name in NODE_DATA:
                nx.set_node_attributes(graph, dict(enumerate(values.tolist())), ATTRIBUTES[name])
            else:
                nx.set_edge_attributes(graph, dict(zip(edges, values[once].tolist(), strict=True)), ATTRIBUTES[name])
        return graph

    def __repr__(self) -> str:
        data = "".join(
            f", {name.replace('_', ' ')}" for name in (*ATTRIBUTES, "conditions") if getattr(self, name) is not None
        )
        edges = f"{self.n_edges.sum():,} {'arcs' if self.directed else 'edges'}"
        failed = f" ({self.failed.sum():,} failed)" * bool(self.failed.any())
        return f"<GraphSet: {len(self):,} graphs{failed}, {self.offsets[-1]:,} nodes, {edges}{data}>"


def _joined_data(sets: Sequence[GraphSet], name: str) -> Labels | np.ndarray | None:
    """One field of all the sets, or None if some lack it. A set with no node or no edge to hold it lacks nothing."""
    parts = [getattr(s, name) for s in sets]
    longest = max((part for part in parts if part is not None), key=len, default=None)
    if longest is None:
        return None
    for i, s in enumerate(sets):
        if name in (*GRAPH_DATA, "conditions"):
            if parts[i] is None and not s.offsets[-1]:
                parts[i] = np.full(len(s), None if name in GRAPH_DATA else np.nan)
        elif not (s.offsets[-1] if name in NODE_DATA else len(s.indices)):
            parts[i] = longest[:0]
    if any(part is None for part in parts):
        return None
    if isinstance(longest, Labels):
        return Labels.join(parts)
    if any(part.dtype.kind == "U" for part in parts):  # conditions, of which some may be numbers
        parts = list(map(as_text, parts))
    return np.concatenate(parts) if all(part.shape[1:] == longest.shape[1:] for part in parts) else None


def _joined_changes(sets: Sequence[GraphSet]) -> dict[str, np.ndarray]:
    """The counts that every set either has graph by graph, or does not have at all."""
    return {
        what: np.concatenate([s.changes.get(what, np.zeros(len(s), np.int64)) for s in sets])
        for what in dict.fromkeys(what for s in sets for what in s.changes)
        if all(what in s.changes or not s.cleaned.get(what) for s in sets)
    }
