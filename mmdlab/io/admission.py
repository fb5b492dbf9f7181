"""What every set passes on its way into a comparison, and the one rule for what counts besides structure."""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from .._utils.errors import InputError, InputWarning
from ..graphs import GraphSet, Labels, pointers
from ..kinds.registry import notation
from .objects.convert import as_graphs
from .objects.sources import is_dgl
from .objects.written import is_column, is_written
from .questions import check_samples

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
            g = np.searchsorted(bounds, bad.argmax(), "right") - 1
            raise InputError(f"Graph {g} of {graphs.source or name} has {problem}")

    for field, what in NUMBERS.items():
        if (values := getattr(graphs, field)) is not None:
            remedy = f"Replace them, or pass {'weighted' if field == 'weights' else 'attributes'}=False."
            bad = ~np.isfinite(values).all(axis=tuple(range(1, values.ndim)))
            refuse(bad, field, f"{what} that are NaN or infinite. {remedy}")
    if graphs.weights is not None:
        remedy = "Set threshold=0 if they are logits, or give signed values as an edge attribute."
        refuse(graphs.weights < 0, "weights", f"negative weights, which the weighted spectrum cannot take. {remedy}")


@dataclass(frozen=True)
class Shared:
    """What a comparison looks at besides structure. `of` decides it, and `apply` makes each set conform."""

    reference: GraphSet
    node_labels: bool
    edge_labels: bool
    plain_edges: bool  # whether real graphs have edges of type 1, which is all that a 0/1 matrix holds
    numbers: tuple[str, ...]  # the fields of NUMBERS that count
    decodes: bool  # whether the labels spell samples in a kind's notation, so that graphs are decoded
    notes: tuple[str, ...] = ()
    charges: bool = False  # only under a calibration that was made with them

    @classmethod
    def of(
        cls,
        reference: GraphSet,
        samples: Named = (),
        *,
        labels: bool = True,
        attributes: bool = True,
        weights: bool = True,
    ) -> "Shared":
        """The reference's labels, weights and attributes count, but for those that no model has.

        Where only some models lack them, `apply` refuses those, so that they cannot sway the others' verdict.
        """
        sets = [graphs for _, graphs in samples]
        marked = reference.node_labels is not None or reference.smiles is not None
        decodes = bool(labels and marked and notation().recognises(reference))
        reference = notation().decoded(reference, "reference") if decodes else reference
        # Files of plain graphs often give every node type 0 and every edge type 1.
        nodes, edges = _informative(reference.node_labels, "0"), _informative(reference.edge_labels, "1")
        plain = reference.edge_labels is not None and "1" in reference.edge_labels.counts()
        wanted = [field for field in NUMBERS if (weights if field == "weights" else attributes)]
        numbers = tuple(field for field in wanted if getattr(reference, field) is not None)
        shared = cls(reference, labels and nodes, labels and edges, plain, numbers, decodes)
        notes = []
        if sets and all(map(shared._lacks_labels, sets)):
            notes.append("The reference has labels, and no model has. All sets are compared on structure alone.")
            shared = replace(shared, node_labels=False, edge_labels=False)
        # What was read as edge types beside real weights may be weights.
        typed = reference.edge_labels is None and any(_informative(graphs.edge_labels, "1") for graphs in sets)
        for field in numbers:
            if sets and all(_lacks_numbers(g, field, reference) for g in sets) and not (typed and field == "weights"):
                notes.append(f"No model has the reference's {NUMBERS[field]}. All sets are compared without them.")
                shared = replace(shared, numbers=tuple(other for other in shared.numbers if other != field))
        for field in wanted:
            if field not in (*numbers, "weights") and any(getattr(graphs, field) is not None for graphs in sets):
                notes.append(f"The reference has no {NUMBERS[field]}. All sets are compared without them.")
        return replace(shared, notes=tuple(map(warned, notes)))

    def decoded(self, graphs: GraphSet, name: str) -> GraphSet:
        return notation().decoded(graphs, name) if self.decodes else graphs

    def trimmed(self, graphs: GraphSet, name: str = "graphs") -> GraphSet:
        """The graphs with exactly the weights and attributes that count."""
        changes: dict[str, Any] = {}
        for field, what in NUMBERS.items():
            shape = _shape(self.reference, field) if field in self.numbers else None
            if shape is not None and _lacks_numbers(graphs, field, self.reference):
                have, option = ("Read it with weighted=True", "weighted") if shape == () else ("Add them", "attributes")
                raise InputError(
                    f"The reference has {what}{f' ({shape[0]} each)' if shape else ''}, unlike {name}. "
                    f"{have}, or pass {option}=False to compare all sets without them."
                )
            if _shape(graphs, field) != shape:
                changes[field] = None if shape is None else np.empty((0, *shape))
        return replace(graphs, **changes) if changes else graphs

    def _lacks_labels(self, graphs: GraphSet) -> bool:
        if self.node_labels:
            return graphs.node_labels is None and graphs.offsets[-1] > 0
        return self.edge_labels and graphs.edge_labels is None and len(graphs.indices) > 0 and not self.plain_edges

    def apply(self, graphs: GraphSet, name: str = "graphs") -> GraphSet:
        """The graphs with exactly the data that counts, and with the same cache where nothing changes."""
        _check_direction(graphs, name, self.reference)
        if self.decodes or graphs.smiles is not None:
            graphs = notation().comparable(graphs, name, self)
        graphs = self.trimmed(graphs, name)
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
        return len(self.given) - len(self.graphs) - self.unparsed

    @property
    def unparsed(self) -> int:
        return int(self.given.failed.sum())


def _isolated_share(graphs: GraphSet) -> float:
    return float(graphs.isolated.sum() / max(graphs.offsets[-1], 1))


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


def admit(
    given: GraphSet, name: str, shared: Shared, *, least: int, real: GraphSet | None = None, samples: bool = False
) -> Admitted:
    """Leave out graphs with no nodes, warn of what looks unintended beside `real`, and question a model's `samples`."""
    if samples:
        check_samples(given, name, shared.reference)
    if (count := np.count_nonzero(given.n_nodes)) < least:
        raise InputError(f"{name} has {count} graph(s) with nodes, and this needs at least {least}. Add graphs.")
    _check_numbers(shared.trimmed(given, name), name)
    given = shared.decoded(given, name)
    admitted = Admitted(given, shared.apply(given.nonempty(), name), [])
    notes = [
        f"{name}: {n:,} of {len(given):,} {what} and are left out of the scores."
        for n, what in ((admitted.empty, "graphs have no nodes"), (admitted.unparsed, "entries are failed samples"))
        if n
    ]
    if real is not None:
        notes += _mismatches(admitted.graphs, name, real)
    return admitted._replace(warnings=[*given.notes, *map(warned, notes)])


def admit_pair(reference: GraphSet, samples: GraphSet, *, least: int, **counted: bool) -> tuple[GraphSet, GraphSet]:
    """A reference and one set of samples, ready to be described. `counted` goes to `Shared.of`."""
    shared = Shared.of(reference, [("samples", samples)], **counted)
    real = admit(reference, "reference", shared, least=least).graphs
    return real, admit(samples, "samples", shared, least=least, real=real, samples=True).graphs


def _is_set(item: Any) -> bool:
    """Whether this is a set of graphs, as against one graph in nested lists or a [node types, edge types] pair."""
    if is_column(item) and is_written(item):
        return True
    if isinstance(item, list | tuple) and (item := [x for x in item if x is not None]):
        shapes: list[Any] = [getattr(x, "shape", ()) for x in item[:2]]
        square = all(len(shape) == 2 and shape[0] == shape[1] for shape in shapes)
        return square or hasattr(item[0], "edge_index") or hasattr(item[0], "adj") or is_dgl(item[0])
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
