"""`score`: the numbers alone, for one set of samples."""

from typing import Any

from .._utils.errors import check_choice
from .._utils.randomness import Seed
from ..graphs import as_graphs
from ..graphs.admission import Shared, admit, admit_pair
from ..metrics.protocols import PROTOCOLS, PUBLISHED
from ..metrics.scorer import Scorer


def score(
    reference: Any, samples: Any, *, protocol: str = "calibrated", train: Any = None, labels: bool = True, rng: Seed = 0
) -> dict[str, float]:
    """MMD² between `reference` and `samples` for each descriptor of a protocol; lower is closer.

    The calibrated protocol adds the ranking score as "mmd2". It calibrates on `train`, or else on the
    reference, in every call: to score many sets, make one `Evaluator`. The published protocols ("graphrnn",
    "gran", "gdss", "spectre", "thompson") use no `rng`; with `train` they add the "ratio", by DeFoG's convention.
    """
    check_choice("protocol", protocol, PROTOCOLS)
    published = protocol in PUBLISHED
    real, other = admit_pair(reference, samples, least=1 if published else 2, labels=labels and not published)
    if published:
        scorer = Scorer(PUBLISHED[protocol], real)
        if train is None:
            return scorer(other)
        from ..metrics.ratio import ratio_of

        scores, trained = scorer(other), admit(as_graphs(train, name="train"), "train", Shared(), least=1, real=real)
        return scores | {"ratio": ratio_of(scores, scorer(trained.graphs), "defog")}
    from .evaluator import Evaluator  # the published protocols start faster without it

    return Evaluator(real, train=train, rng=rng).score(other)
