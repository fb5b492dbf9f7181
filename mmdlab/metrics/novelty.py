"""Validity, uniqueness, novelty and near copies, each beside the real graphs' own rate."""

from typing import Any

import numpy as np
from scipy.special import betaincinv

from ..graphs import GraphSet
from ..mmd.inference import ALPHA
from ..selection.inputs import Admitted
from .copies import CopyIndex, Matches
from .isomorphism import classes
from .validity import Predicate, check

RATES = ("valid", "unique", "novel", "vun", "near_copies", "near_copies_of_train", "near_copies_of_reference")
Row = dict[str, Any]


def binomial_interval(count: int, total: int) -> tuple[float, float]:
    """Clopper and Pearson's exact 95% interval."""
    low = betaincinv(count, total - count + 1, ALPHA / 2) if count else 0.0
    high = betaincinv(count + 1, total - count, 1 - ALPHA / 2) if count < total else 1.0
    return float(low), float(high)


class Novelty:
    """Compares sets with the training graphs and the reference. Rates are shares of all samples, failed ones too."""

    def __init__(self, reference: Admitted, train: GraphSet | None, rule: Predicate | None) -> None:
        self.rule, self.train = rule, train
        self.n_train = len(train) if train else 0
        self.index = CopyIndex(GraphSet.join([train, reference.graphs]) if train else reference.graphs)
        own = Matches(*(column[self.n_train :] for column in self.index.own))
        counts, _ = self._counts(reference, own, "reference")
        total = len(reference.given) + reference.unparsed
        self.real_rates = {name: count / total for name, count in counts.items()}
        self.overlap = len(reference.graphs) - counts["novel"] if train else 0

    def _counts(self, samples: Admitted, matches: Matches, name: str) -> tuple[dict[str, int], int]:
        graphs = samples.graphs
        first, undecided = classes(GraphSet.join([self.train, graphs]) if self.train else graphs)
        first = first[self.n_train :]
        flags = {"unique": np.isin(np.arange(len(graphs)), np.unique(first, return_index=True)[1])}
        if self.rule:
            flags["valid"] = check(samples.given.nonempty(), self.rule, name)
        elif "invalid samples" in samples.given.cleaned:  # a molecule is valid if it parsed
            flags["valid"] = np.ones(len(graphs), bool)
        if self.train:
            flags["novel"] = first >= self.n_train
        if len(flags) == 3:
            flags["vun"] = flags["valid"] & flags["unique"] & flags["novel"]
        flags["near_copies"] = near = matches.overlap >= self.index.threshold
        flags["near_copies_of_reference"] = near & (matches.nearest >= self.n_train)
        if self.train:
            flags["near_copies_of_train"] = near & (matches.nearest < self.n_train)
        return {rate: int(flags[rate].sum()) for rate in RATES if rate in flags}, int(undecided[self.n_train :].sum())

    def assess(self, samples: Admitted, name: str) -> tuple[list[Row], int, Row | None]:
        """A row for each rate, how many isomorphism searches gave up, and the closest near copy."""
        matches = self.index.match(samples.graphs)
        counts, undecided = self._counts(samples, matches, name)
        total = len(samples.given) + samples.unparsed
        rows = []
        for rate, count in counts.items():
            low, high = binomial_interval(count, total)
            row = {"rate": rate, "share": count / total, "count": count, "total": total, "low": low, "high": high}
            rows.append(row | {"real": self.real_rates.get(rate, np.nan)})
        closest = int(matches.overlap.argmax())
        if matches.overlap[closest] < self.index.threshold:
            return rows, undecided, None
        original = int(matches.nearest[closest])
        source, original = ("train", original) if original < self.n_train else ("reference", original - self.n_train)
        return (
            rows,
            undecided,
            {"sample": closest, "source": source, "original": original, "overlap": float(matches.overlap[closest])},
        )
