"""What every set passes on its way into a comparison, and the one rule for what counts besides structure."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._utils.errors import InputError, InputWarning
from . import chemistry
from .convert import as_graphs
from .graphset import GraphSet, Labels, pointers
from .molecules import are_molecules

Named = Iterable[tuple[str, GraphSet]]
# The fields of a set that hold numbers, and what messages call them.
NUMBERS = {"weights": "weights", "node_features": "node attributes", "edge_features": "edge attributes"}


def warned(note: str) -> str:
    warnings.warn(note, InputWarning, stacklevel=4)
    return note


def _informative(labels: Labels | None, placeholder: str) -> bool:
    return labels is not None and bool(labels.counts().keys() - {placeholder})


def _shape(graphs: GraphSet, field: str) -> tuple[int, ...] | None:
    values = getattr(graphs, field)
    return None if values is None else values.shape[1:]


def _lacks_numbers(graphs: GraphSet, field: str, reference: GraphSet) -> bool:
    """A set with no node or no edge has nowhere to hold them, and so lacks none."""
    places = graphs.offsets[-1] if field == "node_features" else len(graphs.indices)
    return places > 0 and _shape(graphs, field) != _shape(reference, field)


def _unshared(reference: GraphSet, field: str, others: Named) -> str | None:
    """Why this field cannot be compared, if some set has it in another form than the reference."""
    names = ", ".join(dict.fromkeys(name for name, graphs in others if _lacks_numbers(graphs, field, reference)))
    if not names:
        return None
    what, remedy = NUMBERS[field], "Read every set with weighted=True" if field == "weights" else "Give all the same"
    if (shape := _shape(reference, field)) is None:
        cause = f"The reference has no {what}, unlike {names}."
    else:
        cause = f"The reference has {what}{f' ({shape[0]} each)' if shape else ''}, unlike {names}."
    return f"{cause} All sets are compared without {what}. {remedy} to compare them."


def _check_direction(graphs: GraphSet, name: str, reference: GraphSet) -> None:
    if graphs.directed != reference.directed:
        directed, undirected = ("The reference", name) if reference.directed else (name, "the reference")
        raise InputError(
            f"{directed} is directed, and {undirected} is undirected. Read both with directed=True, or pass "
            "symmetrize=True to compare them without directions."
        )


def _check_numbers(graphs: GraphSet, name: str) -> None:
    def refuse(bad: np.ndarray, field: str, problem: str) -> None:
        if bad.any():
            bounds = graphs.offsets if field == "node_features" else graphs.indptr[graphs.offsets]
            raise InputError(f"Graph {np.searchsorted(bounds, bad.argmax(), 'right') - 1} of {name} has {problem}")

    for field, what in NUMBERS.items():
        if (values := getattr(graphs, field)) is not None:
            remedy = "Replace them." if field == "weights" else "Replace them, or pass attributes=False."
            bad = ~np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
            refuse(bad, field, f"{what} that are NaN or infinite. {remedy}")
    if graphs.weights is not None:
        remedy = "Clip them at 0, or give signed values as an edge attribute."
        refuse(graphs.weights < 0, "weights", f"negative weights, which the weighted spectrum cannot take. {remedy}")


@dataclass(frozen=True)
class Shared:
    """What a comparison looks at besides structure. `of` decides it, and `apply` makes each set conform."""

    node_labels: bool = False
    edge_labels: bool = False
    plain_edges: bool = False  # whether real graphs have edges of type 1, which is all that a 0/1 matrix holds
    numbers: tuple[tuple[str, tuple[int, ...]], ...] = ()  # the fields of NUMBERS that count, each with its shape
    watched: tuple[str, ...] = ()  # those that count or would, if the reference had them
    notes: tuple[str, ...] = ()
    molecules: bool = False  # whether graphs labelled with elements and bond types are decoded
    charges: bool = True

    @classmethod
    def of(
        cls,
        reference: GraphSet,
        others: Named = (),
        *,
        labels: bool = True,
        attributes: bool = True,
        weights: bool = True,
    ) -> "Shared":
        """The reference's labels, weights and attributes count, unless one of the other sets has none."""
        others = list(others)
        molecules = labels and chemistry.is_molecular(reference)
        reference = chemistry.molecular(reference, "reference") if molecules else reference
        # Files of plain graphs often give every node type 0 and every edge type 1.
        nodes, edges = _informative(reference.node_labels, "0"), _informative(reference.edge_labels, "1")
        plain = reference.edge_labels is not None and "1" in reference.edge_labels.counts()
        watched = tuple(field for field in NUMBERS if (weights if field == "weights" else attributes))
        numbers = tuple((field, shape) for field in watched if (shape := _shape(reference, field)) is not None)
        shared = cls(labels and nodes, labels and edges, plain, numbers, watched, molecules=molecules)
        if bare := ", ".join(dict.fromkeys(name for name, graphs in others if shared._lacks_labels(graphs))):
            note = f"The reference has labels, but not {bare}. All sets are compared on structure alone."
            shared = replace(shared, node_labels=False, edge_labels=False, notes=(warned(note),))
        return shared.narrowed(reference, others)

    def narrowed(self, reference: GraphSet, others: Named) -> "Shared":
        """Without the weights or attributes that one of these sets has in another form than the reference."""
        others = list(others)
        for name, graphs in others:
            _check_direction(graphs, name, reference)
        reasons = {field: why for field in self.watched if (why := _unshared(reference, field, others))}
        return replace(
            self,
            numbers=tuple((field, shape) for field, shape in self.numbers if field not in reasons),
            watched=tuple(field for field in self.watched if field not in reasons),
            notes=(*self.notes, *map(warned, reasons.values())),
        )._among_molecules(reference, others)

    def _among_molecules(self, reference: GraphSet, others: Named) -> "Shared":
        """Without charges, if one set has some and another cannot show any."""
        if not self.node_labels:
            return self
        for name, graphs in others:
            if self.molecules:
                chemistry.check_decoded(graphs, name, "the reference")
            elif graphs.smiles is not None:
                chemistry.check_decoded(reference, "The reference", name)
        if not self.molecules or not self.charges:
            return self
        sets = [(name, self.decoded(graphs, name)) for name, graphs in [("the reference", reference), *others]]
        bare = dict.fromkeys(name for name, graphs in sets if chemistry.cannot_show_charges(graphs))
        if not bare or not any(chemistry.has_charges(g) and not chemistry.cannot_show_charges(g) for _, g in sets):
            return self
        note = f"The atom types of {', '.join(bare)} have no charges, so the graph descriptors ignore all charges."
        return replace(self, charges=False, notes=(*self.notes, note))

    def decoded(self, graphs: GraphSet, name: str) -> GraphSet:
        return chemistry.molecular(graphs, name) if self.molecules else graphs

    def trimmed(self, graphs: GraphSet) -> GraphSet:
        """The graphs with exactly the weights and attributes that count."""
        shapes, changes = dict(self.numbers), {}
        for field in NUMBERS:
            if _shape(graphs, field) != shapes.get(field):
                changes[field] = np.empty((0, *shapes[field])) if field in shapes else None
        return replace(graphs, **changes) if changes else graphs  # type: ignore[arg-type]

    def _lacks_labels(self, graphs: GraphSet) -> bool:
        if self.node_labels:
            return graphs.node_labels is None and graphs.offsets[-1] > 0
        return self.edge_labels and graphs.edge_labels is None and len(graphs.indices) > 0 and not self.plain_edges

    def apply(self, graphs: GraphSet, name: str = "graphs") -> GraphSet:
        """The graphs with exactly the data that counts, and with the same cache where nothing changes."""
        graphs = self.trimmed(self.decoded(graphs, name))
        graphs = graphs if self.charges else chemistry.uncharged(graphs)
        if self._lacks_labels(graphs):
            raise InputError(f"The reference has labels and {name} has none. Add them, or pass labels=False.")
        nodes = graphs.node_labels if self.node_labels else None
        edges = graphs.edge_labels if self.edge_labels else None
        if self.edge_labels and edges is None:
            edges = Labels(np.zeros(len(graphs.indices), np.int32), ("1",))
        if nodes is graphs.node_labels and edges is graphs.edge_labels:
            return graphs
        return replace(graphs, node_labels=nodes, edge_labels=edges)


class Admitted(NamedTuple):
    """A set as it was given, the graphs of it that can be described, and what its owner should know.

    Where `graphs` were reordered, `order` holds their positions among the given graphs with nodes.
    """

    given: GraphSet
    graphs: GraphSet
    warnings: list[str]
    order: np.ndarray | slice = slice(None)

    @classmethod
    def join(cls, sets: Sequence["Admitted"]) -> "Admitted":
        starts = pointers([len(each.graphs) for each in sets])
        order = [
            np.arange(start, stop)[each.order] for each, start, stop in zip(sets, starts, starts[1:], strict=False)
        ]
        given, graphs = GraphSet.join([each.given for each in sets]), GraphSet.join([each.graphs for each in sets])
        return cls(given, graphs, [], np.concatenate(order))

    @property
    def places(self) -> np.ndarray:
        """The position of each of `graphs` in the set as it was given, where empty graphs count too."""
        return np.flatnonzero(self.given.n_nodes)[self.order]

    @property
    def empty(self) -> int:
        return len(self.given) - len(self.graphs)

    @property
    def unparsed(self) -> int:
        return self.given.cleaned.get("invalid samples", 0)


def _isolated_share(graphs: GraphSet) -> float:
    return float((graphs.degrees == 0).sum() / max(graphs.offsets[-1], 1))


def _mismatches(graphs: GraphSet, name: str, real: GraphSet) -> Iterable[str]:
    ours, theirs = _isolated_share(graphs), _isolated_share(real)
    if max(ours, theirs) > 2 * min(ours, theirs) + 0.01:
        yield (
            f"{name}: {ours:.0%} of nodes are isolated, against {theirs:.0%} in the reference. They are kept. "
            "If they are padding, read the graphs with drop_isolated."
        )
    if real.node_labels and graphs.node_labels and not real.node_labels.counts().keys() & graphs.node_labels.counts():
        yield (
            f"{name} shares no node label with the reference. If the two only name their labels differently, "
            "rename them, or pass labels=False."
        )


def admit(given: GraphSet, name: str, shared: Shared, *, least: int, real: GraphSet | None = None) -> Admitted:
    """Leave out graphs with no nodes, and warn of what looks unintended beside `real`."""
    if (count := np.count_nonzero(given.n_nodes)) < least:
        raise InputError(f"{name} has {count} graph(s) with nodes, and this needs at least {least}. Add graphs.")
    _check_numbers(shared.trimmed(given), name)
    given = shared.decoded(given, name)
    admitted = Admitted(given, shared.apply(given.nonempty(), name), [])
    notes = []
    if empty := admitted.empty:
        notes.append(f"{name}: {empty:,} of {len(given):,} graphs have no nodes and are left out of the scores.")
    if admitted.unparsed:
        notes.append(f"{name}: {admitted.unparsed:,} lines are not molecules and are left out of the scores.")
    if real is not None:
        notes += _mismatches(admitted.graphs, name, real)
    return admitted._replace(warnings=[*given.notes, *map(warned, notes)])


def admit_pair(reference: GraphSet, samples: GraphSet, *, least: int, **counted: bool) -> tuple[GraphSet, GraphSet]:
    """A reference and one set of samples, ready to be described. `counted` goes to `Shared.of`."""
    shared = Shared.of(reference, [("samples", samples)], **counted)
    real = admit(reference, "reference", shared, least=least).graphs
    return real, admit(samples, "samples", shared, least=least, real=real).graphs


def _is_set(item: Any) -> bool:
    """Whether this is a set of graphs, as against one graph in nested lists or a [node types, edge types] pair."""
    if (isinstance(item, list | tuple) or getattr(item, "ndim", None) == 1) and are_molecules(item):
        return True
    if isinstance(item, list | tuple) and item:
        shapes: list[Any] = [getattr(x, "shape", ()) for x in item[:2]]
        square = all(len(shape) == 2 and shape[0] == shape[1] for shape in shapes)
        return square or hasattr(item[0], "edge_index") or hasattr(item[0], "adj")
    return isinstance(item, GraphSet)


def model_runs(models: Mapping[str, Any], read: Callable[..., GraphSet] = as_graphs) -> dict[str, list[GraphSet]]:
    """Each model's samples as a list of runs."""
    if not isinstance(models, Mapping) or not models:
        raise InputError("Give the models as a dict of names and samples, such as {'ours': graphs}.")
    runs = {}
    for name, samples in models.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"The model name {name!r} is blank or not text. Give each model a name.")
        several = isinstance(samples, list | tuple) and len(samples) > 0 and all(map(_is_set, samples))
        runs[name] = [read(run, name=name) for run in (samples if several else [samples])]
    return runs
