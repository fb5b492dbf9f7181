"""`score`: the numbers alone, for one set of samples."""

from typing import Any

from .._utils.errors import check_choice
from .._utils.randomness import Seed
from ..metrics.measures import Scorer
from ..metrics.protocols import LEGACY, PROTOCOLS
from ..selection.inputs import admit


def score(
    reference: Any, samples: Any, *, protocol: str = "calibrated", train: Any = None, rng: Seed = 0
) -> dict[str, float]:
    """MMD² between `reference` and `samples` for each descriptor of a protocol; lower is closer.

    The calibrated protocol adds the ranking score as "mmd2". It calibrates on `train`, or else on the
    reference, in every call: to score many sets, make one `Evaluator`. The published protocols ("graphrnn",
    "gran", "gdss", "spectre", "thompson") use neither `train` nor `rng`.
    """
    check_choice("protocol", protocol, PROTOCOLS)
    if protocol == "calibrated":
        from .evaluator import Evaluator

        return Evaluator(reference, train=train, rng=rng)._score(samples)
    real = admit(reference, "reference", least=1).graphs
    other = admit(samples, "samples", least=1, real=real).graphs
    return Scorer(LEGACY[protocol], real)(other)
