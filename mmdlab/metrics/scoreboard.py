"""Scores of sample sets against one reference, each beside the baseline and the real-against-real band."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._utils.randomness import subsample
from ..descriptors.views import STRUCTURE, Described, Views
from ..graphs import GraphSet
from ..mmd.inference import Estimate, real_band
from ..selection.algorithm import ruler_sample
from ..selection.calibration import Calibration, calibrated_protocol
from ..selection.ruler import Ranking, fit_ruler, view_grams
from .measures import Scorer
from .protocols import LEGACY

BAND_LIMIT = 1000
Key = tuple[str, str]  # protocol and descriptor


class Scored(NamedTuple):
    described: Described
    estimate: Estimate
    scores: dict[Key, float]


class Scoreboard:
    """The calibrated protocol and one published one, with everything about the real graphs computed once."""

    def __init__(
        self,
        reference: GraphSet,
        train: GraphSet | None,
        views: Views,
        calibration: Calibration,
        legacy: str,
        seed: int,
    ) -> None:
        self.reference, self.train, self.views, self.seed = reference, train, views, seed
        self.described = views.describe(reference)
        # A name does not identify a user's descriptor, so its scale is never taken from a saved calibration.
        self.ruler = {name: scale for name, scale in calibration._ruler.items() if name not in views.custom}
        if unmeasured := [name for name in self.described if name not in self.ruler]:
            real = views.describe(ruler_sample(train or reference, seed))
            self.ruler |= fit_ruler({name: real[name] for name in unmeasured})
        self.ranking = Ranking(self.ruler, self.described)
        protocols = {"calibrated": calibrated_protocol(calibration), legacy: LEGACY[legacy]}
        self.scorers = {name: Scorer(protocol, reference) for name, protocol in protocols.items()}
        self._bands: dict[int, dict[Key, tuple[float, float]]] = {}

    def calibrated(self, samples: GraphSet) -> Scored:
        """Labels and users' descriptors do not answer to structural perturbations, so they keep the ranking kernel."""
        described = self.views.describe(samples)
        estimate, parts = self.ranking.estimate(described)
        scores = {"ranking": estimate.mmd2} | parts | self.scorers["calibrated"](samples)
        return Scored(described, estimate, {("calibrated", name): value for name, value in scores.items()})

    def all_protocols(self, samples: GraphSet) -> Scored:
        scored = self.calibrated(samples)
        for protocol, scorer in list(self.scorers.items())[1:]:
            scored.scores.update({(protocol, name): value for name, value in scorer(samples).items()})
        return scored

    @cached_property
    def baseline(self) -> dict[Key, float]:
        return self.all_protocols(self.train).scores if self.train else {}

    @cached_property
    def real(self) -> GraphSet:
        return GraphSet.join([self.reference, self.train]) if self.train else self.reference

    @cached_property
    def _grams(self) -> dict[Key, list[np.ndarray]]:
        pool = subsample(self.real, BAND_LIMIT, np.random.default_rng(self.seed))
        by_view = view_grams(self.ruler, self.views.describe(pool))
        grams = {("calibrated", "ranking"): [np.mean(list(by_view.values()), axis=0)]}
        grams |= {("calibrated", name): [gram] for name, gram in by_view.items() if name not in STRUCTURE}
        for protocol, scorer in self.scorers.items():
            grams |= {(protocol, name): matrices for name, matrices in scorer.grams(pool).items()}
        return grams

    def bands(self, n: int) -> dict[Key, tuple[float, float]]:
        if n not in self._bands:
            m, rng = len(self.reference), np.random.default_rng((self.seed, n))
            self._bands[n] = {
                key: real_band(grams, m, n, unbiased=key[0] == "calibrated", rng=rng)
                for key, grams in self._grams.items()
            }
        return self._bands[n]

    def table(self, runs: list[Scored]) -> pd.DataFrame:
        """A row for each protocol and descriptor, with the mean score over a model's runs."""
        n = round(np.mean([len(run.estimate.witness) for run in runs]))
        floor = 1 / len(self.reference) + 1 / n
        measures = {(p, m.descriptor): m for p, scorer in self.scorers.items() for m in scorer.protocol.measures}
        rows: list[dict[str, Any]] = []
        for key in runs[0].scores:
            value, (low, high) = np.mean([run.scores[key] for run in runs]), self.bands(n)[key]
            row = {"protocol": key[0], "descriptor": key[1], "mmd2": value, "baseline": self.baseline.get(key, np.nan)}
            row |= {"band_low": low, "band_high": high, "kernel": "ranking", "bins": None, "bandwidth": np.nan}
            if key in measures:
                row |= measures[key]._asdict()
                if self.scorers[key[0]].protocol.ranged:
                    row["bandwidth"] = np.nan
            # Under a kernel so narrow that only the diagonal counts, the biased estimate is 1/m + 1/n for any data.
            rows.append(
                row | {"on_floor": key[0] != "calibrated" and abs(value / floor - 1) < 0.2 and low > 0.6 * floor}
            )
        return pd.DataFrame(rows).astype({"bins": "Int64"})
