"""The checks that every set passes on its way into a comparison."""

import warnings
from typing import Any, NamedTuple

from .convert import as_graphs
from .errors import InputError, InputWarning
from .graphs import GraphSet
from .views import Views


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


def _isolated_share(graphs: GraphSet) -> float:
    return float((graphs.degrees == 0).sum() / max(graphs.offsets[-1], 1))


def admit(
    graphs: Any, name: str, *, least: int, real: GraphSet | None = None, views: Views | None = None
) -> Admitted:
    """Convert a set, leave out graphs with no nodes, and warn of what looks unintended beside `real`."""
    given = as_graphs(graphs, name=name)
    kept = given.nonempty()
    if len(kept) < least:
        raise InputError(
            f"{name} has {len(kept)} graph(s) with nodes, and this needs at least {least}. Add graphs."
        )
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
    if views and real is not None and len(kept):
        if views.lacks_labels(kept):
            raise InputError(f"The reference has labels and {name} has none. Add them, or pass labels=False.")
        if (
            real.node_labels
            and kept.node_labels
            and not real.node_labels.counts().keys() & kept.node_labels.counts()
        ):
            notes.append(
                f"{name} shares no node label with the reference. If the two only name their labels differently, "
                "rename them, or pass labels=False."
            )
    for note in notes:
        warnings.warn(note, InputWarning, stacklevel=3)
    return admitted
