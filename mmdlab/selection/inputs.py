"""The checks that every set passes on its way into a comparison."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from .._utils.errors import InputError, InputWarning
from ..descriptors.views import Views
from ..graphs import GraphSet, as_graphs


class Admitted(NamedTuple):
    """A set as it was given, the graphs of it that can be described, and what its owner should know."""

    given: GraphSet
    graphs: GraphSet
    warnings: list[str]

    @property
    def empty(self) -> int:
        return len(self.given) - len(self.graphs)

    @property
    def unparsed(self) -> int:
        return self.given.cleaned.get("invalid samples", 0)


def check_enough(graphs: GraphSet, name: str, *, least: int) -> None:
    if (count := np.count_nonzero(graphs.n_nodes)) < least:
        raise InputError(f"{name} has {count} graph(s) with nodes, and this needs at least {least}. Add graphs.")


def _is_set(item: Any) -> bool:
    """Whether this is a set of graphs, as against one graph in nested lists or a [node types, edge types] pair."""
    if isinstance(item, list | tuple) and item:
        shapes: list[Any] = [getattr(x, "shape", ()) for x in item[:2]]
        square = all(len(shape) == 2 and shape[0] == shape[1] for shape in shapes)
        return square or hasattr(item[0], "edge_index") or hasattr(item[0], "adj")
    return isinstance(item, GraphSet)


def model_runs(models: Mapping[str, Any]) -> dict[str, list[GraphSet]]:
    """Each model's samples as a list of runs."""
    if not isinstance(models, Mapping) or not models:
        raise InputError("Give the models as a dict of names and samples, such as {'ours': graphs}.")
    runs = {}
    for name, samples in models.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"The model name {name!r} is blank or not text. Give each model a name.")
        several = isinstance(samples, list | tuple) and len(samples) > 0 and all(map(_is_set, samples))
        runs[name] = [as_graphs(run, name=name) for run in (samples if several else [samples])]
    return runs


def _isolated_share(graphs: GraphSet) -> float:
    return float((graphs.degrees == 0).sum() / max(graphs.offsets[-1], 1))


def admit(graphs: Any, name: str, *, least: int, real: GraphSet | None = None, views: Views | None = None) -> Admitted:
    """Convert a set, leave out graphs with no nodes, and warn of what looks unintended beside `real`."""
    given = as_graphs(graphs, name=name)
    check_enough(given, name, least=least)
    kept = given.nonempty()
    admitted = Admitted(given, views.relabelled(kept) if views else kept, [])
    notes = admitted.warnings
    if admitted.empty:
        notes.append(
            f"{name}: {admitted.empty:,} of {len(given):,} graphs have no nodes and are left out of the scores."
        )
    if admitted.unparsed:
        notes.append(f"{name}: {admitted.unparsed:,} lines are not molecules and are left out of the scores.")
    if real is not None:
        ours, theirs = _isolated_share(kept), _isolated_share(real)
        if max(ours, theirs) > 2 * min(ours, theirs) + 0.01:
            notes.append(
                f"{name}: {ours:.0%} of nodes are isolated, against {theirs:.0%} in the reference. They are kept. "
                "If they are padding, read the graphs with drop_isolated."
            )
    if views and real is not None:
        if views.lacks_labels(kept):
            raise InputError(f"The reference has labels and {name} has none. Add them, or pass labels=False.")
        if real.node_labels and kept.node_labels and not real.node_labels.counts().keys() & kept.node_labels.counts():
            notes.append(
                f"{name} shares no node label with the reference. If the two only name their labels differently, "
                "rename them, or pass labels=False."
            )
    for note in notes:
        warnings.warn(note, InputWarning, stacklevel=3)
    return admitted
