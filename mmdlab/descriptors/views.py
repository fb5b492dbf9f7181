"""The views of a graph that the ranking score and the two-sample test combine."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .. import descriptors
from .._utils.errors import InputError
from ..graphs import GraphSet, Labels
from ..kernels import padded
from .batch import checked
from .histograms import Descriptor
from .scaling import Affine, standardiser, whitener

Descriptors = Mapping[str, Descriptor] | Iterable[Descriptor] | Descriptor | None
Described = dict[str, np.ndarray]


class View(NamedTuple):
    describe: Descriptor
    metric: str
    fit: Callable[[np.ndarray], Affine] | None = None


# Distances between cumulative histograms hardly depend on the bin count, unlike those between histograms.
STRUCTURE = {
    "degree": View(descriptors.degree, "cramer"),
    "clustering": View(lambda graphs: descriptors.clustering(graphs, bins=100), "cramer"),
    "spectral": View(lambda graphs: descriptors.spectral(graphs, bins=100), "cramer"),
    "orbit": View(lambda graphs: np.log1p(descriptors.orbit(graphs)), "euclidean", whitener),
}


def view(name: str) -> View:
    """A built-in view, or how a user's descriptor of this name is treated."""
    if name in STRUCTURE:
        return STRUCTURE[name]
    return View(descriptors.labels, "euclidean", None if name == "labels" else standardiser)


def named(given: Descriptors) -> dict[str, Descriptor]:
    """A user's descriptors by name."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        listed = [given] if callable(given) or isinstance(given, str) else list(given or ())
        pairs = [(getattr(f, "__name__", type(f).__name__.lower()), f) for f in listed]
    taken = {"mmd2", "ranking", "labels", *STRUCTURE}
    for name, descriptor in pairs:
        if not callable(descriptor):
            raise InputError(f"Descriptor {descriptor!r} is not callable. Give a function from graphs to a matrix.")
        if name in taken or not isinstance(name, str):
            raise InputError(f"The descriptor name {name!r} is taken or not text. Give {{'another name': function}}.")
        taken.add(name)
    return dict(pairs)


def _informative(labels: Labels | None, placeholder: str) -> bool:
    return labels is not None and bool(labels.counts().keys() - {placeholder})


@dataclass(frozen=True)
class Views:
    """Which views one comparison uses. The real graphs alone decide which labels count."""

    node_labels: bool = False
    edge_labels: bool = False
    custom: Mapping[str, Descriptor] = field(default_factory=dict)
    plain_edges: bool = False  # whether real graphs have edges of type 1, which is all that a 0/1 matrix holds

    @classmethod
    def of(cls, real: GraphSet, *, labels: bool = True, custom: Descriptors = None) -> "Views":
        # Files of plain graphs often give every node type 0 and every edge type 1.
        nodes, edges = _informative(real.node_labels, "0"), _informative(real.edge_labels, "1")
        plain = real.edge_labels is not None and "1" in real.edge_labels.counts()
        return cls(labels and nodes, labels and edges, named(custom), plain)

    @property
    def labelled(self) -> bool:
        return self.node_labels or self.edge_labels

    def lacks_labels(self, graphs: GraphSet) -> bool:
        """Whether labels that count are missing. Missing edge labels mean type 1 where that can be."""
        if self.node_labels:
            return graphs.node_labels is None
        bare = graphs.edge_labels is None and len(graphs.indices) > 0
        return self.edge_labels and bare and not self.plain_edges

    def relabelled(self, graphs: GraphSet) -> GraphSet:
        """The graphs with exactly the kinds of label that count, and with the same cache where nothing changes."""
        nodes = graphs.node_labels if self.node_labels else None
        edges = graphs.edge_labels if self.edge_labels else None
        if self.edge_labels and edges is None:
            edges = Labels(np.zeros(len(graphs.indices), np.int32), ("1",))
        if nodes is graphs.node_labels and edges is graphs.edge_labels:
            return graphs
        return replace(graphs, node_labels=nodes, edge_labels=edges)

    def describe(self, graphs: GraphSet) -> Described:
        names = [*STRUCTURE, "labels"] if self.labelled else list(STRUCTURE)
        described = {name: view(name).describe(graphs) for name in names}
        return described | {name: checked(descriptor, graphs, name) for name, descriptor in self.custom.items()}


def rows(described: Described, index: np.ndarray | slice) -> Described:
    return {name: values[index] for name, values in described.items()}


def stacked(*parts: Described) -> Described:
    """Several sets' descriptors as one. Only degree histograms may differ in width."""
    for name in parts[0].keys() - {"degree"}:
        if len(widths := sorted({part[name].shape[1] for part in parts})) > 1:
            raise InputError(f"Descriptor {name!r} gave {widths} columns on different sets. Make it give the same.")
    return {name: np.vstack(padded(*(part[name] for part in parts))) for name in parts[0]}
