"""What does each descriptor score, under the calibrated protocol and a published one, and what do real graphs?"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._utils.randomness import subsample
from ..mmd.permutation import real_band
from ..selection.calibration import measure_of
from .context import Findings, Model, Real, once
from .protocols import PUBLISHED, Protocol
from .ranking import estimates, parts, ranking
from .scorer import Scorer

BAND_LIMIT = 1000
Key = tuple[str, str]  # protocol and descriptor


def protocols_of(real: Real) -> tuple[str, str]:
    return "calibrated", real.protocol if real.protocol in PUBLISHED else "gran"


@once
def scorer(real: Real, protocol: str) -> Scorer:
    if protocol in PUBLISHED:
        return Scorer(PUBLISHED[protocol], real.reference.graphs)
    names = [descriptor.name for descriptor in real.descriptors]
    selected = (measure_of(row) for row in real.calibration.by_descriptor.itertuples() if row.descriptor in names)
    return Scorer(Protocol(tuple(selected), unbiased=True), real.reference.graphs, real.descriptors)


@once
def run_scores(real: Real, protocol: str, model: Model) -> list[dict[str, float]]:
    """Each run's scores. A descriptor for which no kernel was selected gives its part of the ranking score."""
    own = [scorer(real, protocol)(run.graphs) for run in model.runs]
    if protocol in PUBLISHED:
        return own
    return [
        {"ranking": estimate.mmd2} | {descriptor.name: part.mmd2 for descriptor, part in run.items()} | selected
        for estimate, run, selected in zip(estimates(real, model), parts(real, model), own, strict=True)
    ]


@once
def baseline(real: Real, protocol: str) -> dict[str, float]:
    """The training set's scores; none without one."""
    return run_scores(real, protocol, Model("train", [real.train]))[0] if real.train else {}


@once
def _grams(real: Real) -> dict[Key, list[np.ndarray]]:
    pool = subsample(real.pool, BAND_LIMIT, np.random.default_rng(real.seed))
    by_descriptor = ranking(real).grams(real.features(pool))
    selected = {(p, name): grams for p in protocols_of(real) for name, grams in scorer(real, p).grams(pool).items()}
    rest = {("calibrated", d.name): [gram] for d, gram in by_descriptor.items()}
    whole = {("calibrated", "ranking"): [ranking(real).mean(by_descriptor)]}
    return whole | {key: grams for key, grams in rest.items() if key not in selected} | selected


@once
def _bands(real: Real, n: int) -> dict[Key, tuple[float, float]]:
    m, rng = len(real.reference.graphs), np.random.default_rng((real.seed, n))
    return {
        key: real_band(grams, m, n, unbiased=key[0] == "calibrated", rng=rng) for key, grams in _grams(real).items()
    }


def _rows(real: Real, protocol: str, model: Model) -> list[dict[str, Any]]:
    n = round(np.mean([len(run.graphs) for run in model.runs]))
    floor, used = 1 / len(real.reference.graphs) + 1 / n, scorer(real, protocol).protocol
    measures = {measure.descriptor: measure._asdict() for measure in used.measures}
    rows = []
    for name, value in pd.DataFrame(run_scores(real, protocol, model)).mean().items():
        low, high = _bands(real, n)[protocol, name]
        row = {"protocol": protocol, "descriptor": name, "mmd2": value}
        row |= {"baseline": baseline(real, protocol).get(name, np.nan), "band_low": low, "band_high": high}
        row |= {"kernel": "ranking", "bins": None, "bandwidth": np.nan} | measures.get(name, {})
        row |= {"bandwidth": np.nan} if used.ranged else {}
        # Under a kernel so narrow that only the diagonal counts, the biased estimate is 1/m + 1/n for any data.
        rows.append(row | {"on_floor": not used.unbiased and abs(value / floor - 1) < 0.2 and low > 0.6 * floor})
    return rows


@once
def _table(real: Real, model: Model) -> pd.DataFrame:
    rows = [row for protocol in protocols_of(real) for row in _rows(real, protocol, model)]
    return pd.DataFrame(rows).astype({"bins": "Int64"})


def for_model(real: Real, model: Model) -> Findings:
    table = _table(real, model)
    by_run = pd.DataFrame(run_scores(real, real.protocol, model)).drop(columns="ranking", errors="ignore")
    return Findings(
        dict(table.loc[0, ["baseline", "band_low", "band_high"]]),
        runs=by_run.to_dict("list"),
        tables={"scores": table[table.protocol == real.protocol] if real.protocol in PUBLISHED else table},
        subsampled={"real-against-real band": (BAND_LIMIT, len(real.pool))},
    )


def for_all(real: Real, models: Mapping[str, Model]) -> Findings:
    stuck: dict[str, list[str]] = {}
    for name, model in models.items():
        for descriptor in _table(real, model).query("on_floor").descriptor:
            stuck.setdefault(descriptor, []).append(name)
    where = "; ".join(f"{descriptor} for {', '.join(names)}" for descriptor, names in sorted(stuck.items()))
    note = (
        f"Some scores of the {protocols_of(real)[1]} protocol sit on their floor of 1/m + 1/n, and mostly "
        f"reflect the sample sizes: {where}."
    )
    return Findings(notes=[note] if stuck else [])
