"""Admitted sets as the metrics get them: in canonical order, and each run once."""

from collections.abc import Sequence
from dataclasses import replace

from ..descriptors.canonical import in_order, order_of, signatures
from ..graphs.admission import Admitted, Shared, warned
from ..metrics.context import Model, Real
from ..metrics.protocols import caveats


def ordered(admitted: Admitted) -> Admitted:
    """Splits, subsamples and permutations then give the same numbers however the graphs were listed."""
    return admitted._replace(graphs=in_order(admitted.graphs), order=order_of(admitted.graphs))


def model_of(name: str, runs: Sequence[Admitted]) -> Model:
    """A run that is given again is no new evidence about its model."""
    distinct = [*map(ordered, runs)]
    if len(runs) > 1:
        distinct = list({(len(run.given), signatures(run.graphs).tobytes()): run for run in distinct}.values())
    if again := len(runs) - len(distinct):
        note = f"{name}: {again} of the {len(runs)} runs hold the same graphs as another, and are left out."
        distinct[0].warnings.append(warned(note))
    return Model(name, distinct)


def trimmed(real: Real, shared: Shared) -> Real:
    """The real graphs without the weights, attributes or charges that `shared` leaves out."""

    def trim(admitted: Admitted) -> Admitted:
        return admitted._replace(graphs=shared.apply(admitted.graphs))

    reference, train = trim(real.reference), trim(real.train) if real.train else None
    caveats(real.protocol, reference.graphs)  # a protocol that needs what is gone refuses
    descriptors = [descriptor for descriptor in real.descriptors if descriptor.applies(reference.graphs)]
    return replace(real, reference=reference, train=train, descriptors=descriptors, memo={})
