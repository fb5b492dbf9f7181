"""The data of an evaluation, and how the metrics' findings become it. Sentences and tables are written from this."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import pandas as pd

from .._utils.progress import progress
from .._utils.workers import meanwhile
from ..metrics.context import Findings, Model, Real, as_given, begun
from ..metrics.registry import MATCHED
from ..metrics.verdict.pairs import preferred_to_all
from ..selection.calibration import Calibration
from .kept import kept
from .paper.columns import check_descriptor_names


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Each of `tables` is also an attribute, so a new table needs no change here or in the stored form."""

    tables: dict[str, pd.DataFrame]
    calibration: Calibration
    settings: dict[str, Any]
    warnings: list[str]

    @property
    def preferred(self) -> str | None:
        """The model that is preferred to every other one; None if there is none, or only one model."""
        return preferred_to_all(self.pairs.preferred.tolist(), len(self.summary))

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name not in vars(self).get("tables", ()):
            raise AttributeError(f"This evaluation has no table or attribute {name!r}.")
        return self.tables[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.tables]


def _merged(parts: list[Findings]) -> Findings:
    whole = Findings()
    for part in parts:
        whole.summary |= part.summary
        whole.runs |= part.runs
        whole.tables |= part.tables
        whole.notes += part.notes
        whole.settings |= part.settings
        for step, sizes in part.subsampled.items():
            if sizes[0] < sizes[1]:
                whole.subsampled[step] = max(sizes, whole.subsampled.get(step, sizes))
    return whole


def _by_model(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)


def _of_model(real: Real, model: Model, metrics: Sequence[ModuleType]) -> Findings:
    asked = [metric for metric in metrics if hasattr(metric, "for_model")]
    with ExitStack() as stack:
        for work in [metric.preparing(*as_given(real, model)) for metric in asked if hasattr(metric, "preparing")]:
            stack.enter_context(meanwhile(work))
        found = {
            i: metric.for_model(*((real, model) if metric in MATCHED else as_given(real, model)))
            for i, metric in sorted(enumerate(asked), key=lambda item: hasattr(item[1], "preparing"))
        }
    parts = [found[i] for i in range(len(asked))]
    own = [descriptor.name for descriptor in real.descriptors if not descriptor.built_in]
    check_descriptor_names(own, Counter(name for part in parts for name in part.runs) - Counter(own))
    return _merged(parts)


def run_metrics(real: Real, models: Mapping[str, Model], metrics: Sequence[ModuleType]) -> Findings:
    """Every metric's findings, with `summary` and `runs` among the tables and the models in order of their scores."""
    with begun(real, [call for metric in metrics if hasattr(metric, "ahead") for call in metric.ahead(real, models)]):
        found = {name: kept(_of_model, real, models[name], metrics) for name in progress(models, "Comparing models")}
        found = dict(sorted(found.items(), key=lambda item: item[1].summary["overall"]))
        ranked = {name: models[name] for name in found}
        given = real.whole or real, {name: model.whole or model for name, model in ranked.items()}
        across = _merged(
            [
                metric.for_all(*((real, ranked) if metric in MATCHED else given))
                for metric in metrics
                if hasattr(metric, "for_all")
            ]
        )

    summary = pd.DataFrame([{"model": name} | each.summary for name, each in found.items()]).set_index("model")
    summary.insert(1, "rank", summary.overall.round(12).rank(method="min").astype(int))
    summary = summary.assign(**{column: pd.Series(values) for column, values in across.summary.items()})
    numbers = {name: pd.Index(model.numbers, name="run") for name, model in models.items()}
    runs = {name: pd.DataFrame(each.runs, numbers[name]).sort_index().reset_index() for name, each in found.items()}
    whole = _merged([*found.values(), across])
    for table in whole.tables.keys() - across.tables.keys():
        whole.tables[table] = _by_model({name: f.tables[table] for name, f in found.items() if table in f.tables})
    whole.tables = {"summary": summary, "runs": _by_model(runs)} | whole.tables
    return whole
