"""A published model's findings, kept on disk: it meets the same real graphs again beside every new rival."""

import json
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import pandas as pd

from .._utils.cache import Arrays, remembered
from .._utils.frames import frame_from_json, frame_to_json
from .._utils.packing import packed, unpacked
from ..metrics.context import Findings, Model, Real, digest_of
from ..metrics.distance.by_descriptor import score_table
from ..metrics.distance.calibrated_mmd import estimates
from ..metrics.published.leads import published_estimates
from ..metrics.registry import METRICS
from ..metrics.samples.repeats import repeats
from ..metrics.verdict.overall import Marks, costs, marks, overall
from ..metrics.verdict.stability import thinned_features
from ..mmd.estimator import Estimate
from ..mmd.relative import Side

# What the metrics that compare models ask of each. One that is missing here is only computed again.
ASKED = (estimates, overall, marks, costs, repeats, score_table, thinned_features, published_estimates)
PARTS: dict[type, Callable[..., Any]] = {pd.DataFrame: lambda frame: [json.dumps(frame_to_json(frame))]}
MAKERS: dict[str, Callable[..., Any]] = {record.__name__: record for record in (Estimate, Side, Marks)}
MAKERS["DataFrame"] = lambda text: frame_from_json(json.loads(text))


def _runs_users_code(real: Real) -> bool:
    return not real.digest or callable(real.options["validity"]) or hasattr(real.options["pgd"], "fit")


def kept(compute: Callable[..., Findings], real: Real, model: Model, metrics: Sequence[ModuleType]) -> Findings:
    """What `compute` gives. In a whole evaluation of a published set, it is computed once for these real graphs."""
    published = all(run.given.origin for run in model.runs)
    if not published or not set(METRICS) <= set(metrics) or real.whole or _runs_users_code(real):
        return compute(real, model, metrics)

    def everything() -> Arrays:
        return packed([vars(compute(real, model, metrics)), [function(real, model) for function in ASKED]], PARTS)

    sets = [(digest_of(each.given), digest_of(each.graphs)) for each in (*real.sources.values(), *model.runs)]
    key = real.digest, real.protocol, real.options, sets, model.name, model.numbers
    findings, values = unpacked(remembered("graphs", everything, key), MAKERS)
    model.memo |= {(function,): value for function, value in zip(ASKED, values, strict=True)}
    return Findings(**findings)
