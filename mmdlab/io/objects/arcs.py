"""The cleaning rules and limits, applied to graphs that have been reduced to lists of arcs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Literal

import numpy as np

from ..._utils.errors import InputError, check_choice, check_count
from ..._utils.text import quoted
from ...graphs import EDGE_DATA, NODE_DATA, GraphSet, Labels, pointers
from ...kinds.registry import notation

CONVENTIONS = ("digress", "gdss", "ogb")  # of the option `bonds`
MAX_NODES = 100_000
MAX_DENSE_NODES = 10_000  # in a form that takes room for every pair of nodes
MAX_EDGES = 50_000_000
BULK = 0.02  # the share of edges above which merging them is worth a warning
NO_WEIGHT = "has an edge whose weight is missing, NaN or infinite. Give each a number."


@dataclass(frozen=True)
class Options:
    """The options of `as_graphs`, and what the readers that they pass through have to say."""

    name: str = "graphs"
    symmetrize: bool = False
    threshold: float | None = None
    drop_isolated: bool | None = None
    largest_component: bool = False
    node_label: str | None = None
    edge_label: str | None = None
    max_nodes: int | None = None
    max_edges: int = MAX_EDGES
    directed: bool = False
    weighted: bool | None = None
    atoms: Any = None
    bonds: str = "digress"
    stereo: bool = True
    blank_lines: str | None = None
    missing_graphs: str | None = None
    no_edge: int | str | None = None
    condition: Any = None
    split: str | None = None
    source: str = ""  # the file, if there is one
    shared: bool = False  # whether other sets are read with the same options
    notes: list[str] = field(default_factory=list)
    taken: set[str] = field(default_factory=set)
    ignored: dict[str, list[Any]] = field(default_factory=dict)  # the attributes of nodes, and of edges
    records: Counter[tuple[str, str]] = field(default_factory=Counter)
    questions: dict[str, str] = field(default_factory=dict)
    failures: list[int] = field(default_factory=list)  # the positions of failed samples, which readers do not see

    def __post_init__(self) -> None:
        if self.max_nodes is not None:
            check_count("max_nodes", self.max_nodes)
        check_count("max_edges", self.max_edges)
        cut: Any = self.threshold
        if cut is not None and (isinstance(cut, bool) or not isinstance(cut, Real) or not float(cut) >= 0):
            raise InputError(f"threshold must be a number of at least 0, such as 0.5, not {cut!r}.")
        if self.directed and self.symmetrize:
            raise InputError("directed keeps the direction of arcs, and symmetrize drops it. Set one of them.")
        listed = hasattr(self.condition, "__len__") and getattr(self.condition, "ndim", 1) > 0
        if not (self.condition is None or self.condition is False or listed) or isinstance(self.condition, Mapping):
            raise InputError(f"condition must be a name, a value for each graph, or False, not {self.condition!r:.60}.")
        check_choice("bonds", self.bonds, CONVENTIONS)
        for option, more in (("blank_lines", ["split"]), ("missing_graphs", [])):
            if getattr(self, option) is not None:
                check_choice(option, getattr(self, option), ["skip", "invalid", *more])
        if self.atoms is not None:
            object.__setattr__(self, "atoms", notation().decoder(self.atoms))
        elif self.bonds != "digress":
            raise InputError(
                "bonds says how to decode molecules, which needs atoms too. Give the atom types' elements."
            )

    @property
    def condition_name(self) -> str | None:
        """The attribute or column that holds the conditions, if any."""
        return "y" if self.condition is None else self.condition if isinstance(self.condition, str) else None

    def take(self, option: str) -> Any:
        """The value of an option that only some input can use. One that is set and never taken is warned of."""
        self.taken.add(option)
        return getattr(self, option)

    def note(self, text: str) -> None:
        self.notes.append(f"{self.name}: {text}")

    def skip(self, unit: str, why: str, count: int = 1) -> None:
        """Account for lines, files or entries that hold no part of a sample. With no `why`, these are all there are."""
        self.records[unit, why] += count

    def account(self, unit: str, total: int, skipped: list[Any]) -> None:
        self.records.update({(unit, ""): total, (unit, quoted(skipped) or "none"): len(skipped)})

    def ask(self, topic: str, text: str) -> None:
        """Note a doubt. With a `topic`, it also stops a comparison if these turn out to be a model's samples."""
        self.note(f"it {text}")
        self.questions.update({topic: f"{self.name} {text}"} if topic else {})

    def missing(self, numbers: Collection[int], others: Collection[int] = ()) -> list[int]:
        """The failed samples among graphs with these `numbers`, where the `others` are those of other splits."""
        rule, low, high = self.take("missing_graphs"), min(numbers, default=0), max(numbers, default=0)
        # Numbers that lie far apart are names.
        counted = rule != "skip" and high - low < 100 * len(numbers)
        gaps = sorted(set(range(low, high)).difference(numbers, others)) if counted else []
        if gaps and rule is None:
            raise InputError(
                f"The graph numbers of {self.name} skip {quoted(gaps, 3)}, as they would for samples with no edge. "
                'Set missing_graphs="invalid" to count those as failed samples, or "skip" if there are no such graphs.'
            )
        return gaps

    def error(self, graph: int, problem: str) -> InputError:
        for position in self.failures:
            graph += position <= graph
        return InputError(f"Graph {graph} of {self.name} {problem}")

    def line_error(self, number: int, problem: str) -> InputError:
        return InputError(f"Line {number} of {self.name} {problem}")

    def most_nodes(self, dense: bool = False) -> int:
        return self.max_nodes or (MAX_DENSE_NODES if dense else MAX_NODES)

    def check_nodes(self, sizes: Any, first: int, *, dense: bool = False) -> None:
        """`sizes` holds the node counts of the graphs from number `first` on."""
        if len(sizes) and max(sizes) > (limit := self.most_nodes(dense)):
            at = int(np.argmax(sizes))
            problem = f"has {sizes[at]:,} nodes, and the limit{' for a dense matrix' * dense} is {limit:,}."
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

    With the option `directed` every arc is itself, unless the source says that its graphs are `undirected`.
    """

    sizes: np.ndarray
    u: np.ndarray
    v: np.ndarray
    kind: Literal["simple", "paired", "matrix", "directed", "edges"]
    data: dict[str, Any] = field(default_factory=dict)
    cleaned: dict[str, int] = field(default_factory=dict)
    undirected: bool = False

    def at(self, index: np.ndarray) -> Arcs:
        data = {name: value[index] if name in EDGE_DATA else value for name, value in self.data.items()}
        return replace(self, u=self.u[index], v=self.v[index], data=data)

    def owner(self, nodes: Any) -> Any:
        return np.searchsorted(pointers(self.sizes), nodes, "right") - 1

    def tally(self, nodes: np.ndarray) -> np.ndarray:
        """How many of these nodes each graph has."""
        return np.bincount(self.owner(nodes), minlength=len(self.sizes))


def pack(arcs: Arcs, options: Options, first: int) -> GraphSet:
    """Check and clean `arcs`, whose first graph is number `first` of the set."""
    options.check_nodes(arcs.sizes, first)
    offsets = pointers(arcs.sizes)
    options.check_totals(offsets[-1], 0)
    arcs = _weighed(arcs, options, first)
    if arcs.kind != "matrix" and "edge_labels" in arcs.data and options.take("no_edge") is not None:
        arcs = arcs.at(arcs.data["edge_labels"].text() != str(options.no_edge))
    if options.directed and arcs.undirected and len(arcs.u):
        problem = "is undirected, and directed=True needs arcs. Give directed graphs, or leave that option out."
        raise options.error(first + arcs.owner(arcs.u[0]), problem)
    loops = arcs.u == arcs.v
    counts: dict[str, Any] = {}
    if loops.any():
        counts["self-loops removed"] = arcs.tally(arcs.u[loops])
        arcs = arcs.at(~loops)
    arcs = _unweighted(arcs, options, first)
    edge_data = any(name in arcs.data for name in EDGE_DATA)
    keys = _keys(arcs.u, arcs.v)
    if arcs.kind == "simple" and edge_data:
        arcs = arcs.at(np.argsort(keys, kind="stable"))
    # All but edge lists come nearly sorted, which the stable sort exploits.
    keys.sort(kind=None if arcs.kind == "edges" else "stable")
    if arcs.kind != "simple":
        counts |= _irregularities(arcs, keys, options, first)
    counts = {what: each for what, each in counts.items() if each.any()}
    if not options.directed and (arcs.kind == "simple" or not (edge_data or counts or arcs.kind == "edges")):
        indptr = pointers(np.bincount(arcs.u, minlength=offsets[-1]))
        graphs = GraphSet(offsets, indptr, keys.astype(np.int32), **arcs.data)  # the cast keeps v alone
    else:
        graphs, lost = _merged(arcs, options, first)
        counts |= lost
    if (repeats := np.sum(counts.get("parallel edges merged", 0))) > BULK * graphs.n_edges.sum():
        options.note(
            f"{repeats:,} repeated edges were merged, which leaves {graphs.n_edges.sum():,}. "
            "If these are not multigraphs, check that different graphs have different names."
        )
    sums = {what: graphs.changes.get(what, 0) + each for what, each in counts.items()}
    return replace(graphs, cleaned=arcs.cleaned, changes={**graphs.changes, **sums})


def is_whole(values: np.ndarray) -> bool:
    return values.dtype.kind in "biu" or bool(np.isfinite(values).all() and (values == values.round()).all())


def _weighed(arcs: Arcs, options: Options, first: int) -> Arcs:
    """Check the weights, wherever they came from, and keep the arcs above the threshold."""
    weights, features = arcs.data.get("weights"), arcs.data.get("edge_features")
    if weights is None and options.weighted and features is not None and features.shape[1] == 1:
        options.note("the one continuous attribute of its edges is taken for the weight.")
        weights = features[:, 0]
        arcs = replace(arcs, data=arcs.data | {"weights": weights})
        del arcs.data["edge_features"]
    if weights is None:
        if options.weighted and len(arcs.u):
            options.note("its edges have no weights, so each has weight 1. Store them under the name weight.")
        return replace(arcs, data=arcs.data | {"weights": np.ones(len(arcs.u))}) if options.weighted else arcs
    threshold = options.take("threshold")
    problems = {}
    if arcs.kind == "matrix":
        problems["has NaN or infinite entries. Check the model that made it."] = ~np.isfinite(weights)
    elif options.weighted or threshold is not None:
        problems[NO_WEIGHT] = ~np.isfinite(weights)
    if arcs.kind == "matrix" and threshold is None and not options.weighted:
        remedy = (
            "Entries must be 0, 1 or whole-number edge types. For {}, set threshold, such as {}. "
            "For weights, set weighted=True."
        )
        problems[f"has negative entries. {remedy.format('logits', 0)}"] = weights < 0
        if weights.dtype.kind == "f":
            problem = f"has entries that are not whole numbers. {remedy.format('probabilities', 0.5)}"
            problems[problem] = weights != np.floor(weights)
    for problem, bad in problems.items():
        if bad.any():
            raise options.error(first + arcs.owner(arcs.u[bad.argmax()]), problem)
    if threshold is not None:
        return arcs.at(weights > threshold)
    if zeros := np.count_nonzero(weights == 0):
        options.note(f"edges of weight 0 ({zeros / len(weights):.1%} of all) are kept. Set threshold=0 to drop them.")
    return arcs


def _stray(weights: np.ndarray) -> bool:
    """Whether some edges have no weight, and the others one and the same, which then says nothing."""
    given = weights[~np.isnan(weights)]
    return len(given) < len(weights) and bool(np.isfinite(given).all()) and len(np.unique(given)) < 2


def _unweighted(arcs: Arcs, options: Options, first: int) -> Arcs:
    """Weights are kept, unless they are edge types, or have passed a threshold as probabilities do."""
    data = dict(arcs.data)
    weights = data.pop("weights", None)
    if options.weighted:
        data["weights"] = weights.astype(np.float64)
    elif weights is not None and (weights != 1).any():
        wanted = options.weighted is None and options.threshold is None and options.atoms is None
        typed = arcs.kind == "matrix" or options.atoms or (wanted and "node_labels" in data)
        if typed and "edge_labels" not in data and is_whole(weights):
            data["edge_labels"] = Labels.of(weights)
            # Beside node types, a matrix of whole numbers holds edge types, and that is no guess.
            certain = arcs.kind == "matrix" and data.keys() & NODE_DATA
            if wanted and not certain and (weights != weights[0]).any():
                options.note("its whole-number weights are read as edge labels. Set weighted=True to keep them.")
        elif wanted and not _stray(weights):
            if (bad := ~np.isfinite(weights)).any():
                raise options.error(first + arcs.owner(arcs.u[bad.argmax()]), f"{NO_WEIGHT} Or set weighted=False.")
            data["weights"] = weights.astype(np.float64)
    return replace(arcs, data=data)


def _keys(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    keys = np.left_shift(u, 32, dtype=np.int64)
    keys |= v
    return keys


def _irregularities(arcs: Arcs, keys: np.ndarray, options: Options, first: int) -> dict[str, Any]:
    """Count repeated and one-way arcs from their sorted keys, and refuse those that may mean direction."""
    new = np.diff(keys, prepend=-1) != 0
    distinct, repeats = keys[new], arcs.tally(keys[~new] >> 32)
    if options.directed:
        return {"parallel edges merged": repeats}
    back = np.sort(_keys(distinct & 0xFFFFFFFF, distinct >> 32))
    lone = distinct[back[np.searchsorted(back[:-1], distinct)] != distinct]
    counts: dict[str, Any] = {"parallel edges merged": repeats}
    if arcs.kind in ("directed", "edges"):
        counts["pairs of opposite arcs merged"] = (arcs.tally(distinct >> 32) - arcs.tally(lone >> 32)) // 2
    else:
        counts["parallel edges merged"] = (repeats + 1) // 2
    if arcs.kind == "edges" and 0 < len(lone) < len(distinct) and not (arcs.undirected or options.symmetrize):
        options.note(
            "some edges are listed in both directions and others in one. All are read as undirected: "
            "set symmetrize=True if that is right, or directed=True."
        )
    if arcs.kind == "edges" or not len(lone):
        return counts
    owners = arcs.owner(lone >> 32)
    if arcs.kind == "matrix":
        triangular = (arcs.tally(arcs.u[arcs.u < arcs.v]) > 0) != (arcs.tally(arcs.u[arcs.u > arcs.v]) > 0)
        counts["triangular matrices mirrored"] = triangular.astype(np.int64)
        owners = owners[~triangular[owners]]
    if len(owners) and not options.symmetrize:
        problem = "has one-way arcs. Set directed=True to keep them, or symmetrize=True to read each as an edge."
        raise options.error(first + owners[0], problem)
    return counts | {"one-way arcs symmetrised": np.bincount(owners, minlength=len(arcs.sizes))}


def _merged(arcs: Arcs, options: Options, first: int) -> tuple[GraphSet, dict[str, np.ndarray]]:
    """One edge for all the arcs between two nodes, and how many arcs lost their data to another."""

    def columns(data: Any) -> dict[str, np.ndarray]:
        found = {name: data.get(name) for name in ("edge_labels", "weights", "edge_features")}
        return {name: getattr(values, "codes", values) for name, values in found.items() if values is not None}

    def packed(arcs: Arcs) -> tuple[GraphSet, dict[str, np.ndarray]]:
        graphs = GraphSet.from_edges(arcs.sizes, arcs.u, arcs.v, directed=options.directed, **arcs.data)
        if not (given := columns(arcs.data)):
            return graphs, {}
        at = np.searchsorted(_keys(graphs.sources, graphs.indices), _keys(arcs.u, arcs.v))
        kept = columns(vars(graphs))
        same = {name: np.isclose(kept[name][at], given[name], 1e-6, 0, equal_nan=True) for name in given}
        return graphs, {name: arcs.u[np.nonzero(~equal)[0]] for name, equal in same.items() if not equal.all()}

    graphs, lost = packed(arcs)
    if lost:
        # The arc whose data sorts last wins, so that the order of the nodes does not decide.
        order = np.lexsort(np.column_stack(list(columns(arcs.data).values())).T[::-1])
        graphs, lost = packed(arcs.at(order[::-1]))
    for name, tails in lost.items():
        what, opposite = name.replace("_", " "), arcs.kind == "matrix" or (arcs.kind, name) == ("directed", "weights")
        if opposite and name != "edge_features" and not (options.symmetrize or options.directed):
            problem = f"has different {what} for the two directions of an edge."
            remedy = "Set directed=True to keep both, or symmetrize=True to keep the larger."
            raise options.error(first + arcs.owner(tails.min()), f"{problem} {remedy}")
        options.note(f"some arcs between the same two nodes have different {what}. One of them is kept.")
    return graphs, {f"conflicting {name.replace('_', ' ')} dropped": arcs.tally(tails) for name, tails in lost.items()}
