"""Results of format version 1 hold no verdict. They get the one that today's rule draws from their stored counts."""

from typing import Any

import numpy as np
import pandas as pd

from ..metrics.checks import Tally, fisher
from ..metrics.rule import RULES, Finding, decide
from ..metrics.two_sample import Standing
from ..mmd.permutation import ALPHA

RATES = {"near_copies": "copying", "unique": "uniqueness", "valid": "validity"}


def _tallies(tables: dict[str, pd.DataFrame], name: str, m: int) -> dict[str, tuple[Tally, Tally]]:
    """A model's flaws and the real graphs' by check. Sizes were not stored."""
    row, rates = tables["summary"].loc[name], tables["rates"]
    failed = row["empty"] + row["unparsed"]
    found = {"empty": (Tally.of((failed, failed + row["graphs"])), Tally.of((0, m)))}
    for rate in rates[(rates.model == name) & rates.rate.isin(RATES)].itertuples():
        good = RULES[RATES[rate.rate]].good
        ours, theirs = (1 - share if good else share for share in (rate.share, rate.real))
        found[RATES[rate.rate]] = Tally.of((ours * rate.total, rate.total)), Tally.of((theirs * m, m))
    return found


def _verdict(
    pair: Any, scores: pd.Series, tallies: dict[str, dict[str, tuple[Tally, Tally]]]
) -> tuple[str | None, str]:
    """Counts were pooled over runs, so they can block a preference but not ground one."""
    figures, pvalue = (scores[pair.a], scores[pair.b]), pair.pvalue * RULES["distance"].part
    findings = [Finding("distance", figures, pair.difference, pvalue, pair.pvalue / 2)]
    for check in tallies[pair.a].keys() & tallies[pair.b].keys():
        (a, real), (b, _) = tallies[pair.a][check], tallies[pair.b][check]
        gap = max(a.share, real.share) - max(b.share, real.share)
        findings.append(Finding(check, (a.share, b.share), gap, 1.0, fisher(a, b) if gap > 0 else fisher(b, a)))
    return decide((pair.a, pair.b), findings, ALPHA)


def from_version_1(tables: dict[str, pd.DataFrame], settings: dict[str, Any]) -> dict[str, pd.DataFrame]:
    summary, pairs = tables["summary"], tables["pairs"]
    tallies = {name: _tallies(tables, name, settings["reference"]["graphs"]) for name in summary.index}
    verdicts = [_verdict(pair, summary.mmd2, tallies) for pair in pairs.itertuples()]
    added = pd.DataFrame(verdicts, columns=["preferred", "reason"], dtype=object).astype({"reason": "str"})
    checks = [
        Standing(ours.share, theirs.share, fisher(ours, theirs)).row(check) | {"model": name}
        for name, found in tallies.items()
        for check, (ours, theirs) in found.items()
    ]
    return tables | {
        "pairs": pairs.join(added).assign(limit=None, samples_needed=np.nan),
        "checks": pd.DataFrame(checks),
        "runs": pd.DataFrame({"model": [], "run": [], "mmd2": []}),
        "copies": pd.DataFrame({"model": [], "closeness": []}),
        "variations": pd.DataFrame({"overturns": pd.Series([], dtype=bool)}),
    }
