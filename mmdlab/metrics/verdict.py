"""Which of two models is preferred, and why? `rule.py` decides; this file gathers the evidence."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from ..mmd.estimator import Estimate
from ..mmd.permutation import ALPHA
from ..mmd.relative import Difference, Relative, Side, Term, holm, with_runs
from .checks import CHECKS, Tally, tallies
from .context import Findings, Model, Real
from .ranking import estimates
from .repeats import repeats
from .rule import RULES, Finding, decide
from .two_sample import against_real

COLUMNS = {
    **{"a": "str", "b": "str", "difference": float, "low": float, "high": float, "pvalue": float, "winner": object},
    **{"preferred": object, "reason": "str", "limit": "str", "samples_needed": float},
}
FURTHEST = math.sqrt(2)  # no two sets are further apart than this in MMD, under a kernel between 0 and 1
# What a flawed sample costs a checkpoint. The score already sees much of what is invalid or of the wrong size.
COSTS = dict.fromkeys(CHECKS, FURTHEST) | {"validity": FURTHEST / 4, "size": FURTHEST / 4}


def _between_runs(pair: Sequence[Tally]) -> float:
    """The two-sided p-value of a gap in shares, if the runs differ among themselves by more than sampling does."""
    smoothed = [((t.flawed.sum() + 1) / (t.totals.sum() + 2), t.totals.sum() + 2) for t in pair]
    sampling = [Term(share * (1 - share) / size, size) for share, size in smoothed]
    terms = with_runs([tally.flawed / tally.totals for tally in pair], sampling)
    steady = math.isclose(sum(term.variance for term in terms), sum(term.variance for term in sampling))
    return 0.0 if steady else Difference.of(pair[0].share - pair[1].share, terms).pvalue


def _on_checks(real: Real, pair: tuple[Model, Model]) -> list[Finding]:
    size = min(len(run.graphs) for model in pair for run in model.runs)
    findings = []
    for name, theirs in tallies(real, size, None).items():
        check, counted = CHECKS[name], [tallies(real, size, model)[name] for model in pair]
        gap = max(counted[0].share, theirs.share) - max(counted[1].share, theirs.share)
        worse, better = (0, 1) if gap > 0 else (1, 0)
        worth = [t.thinned(repeats(real, m) if check.per_graph else 1) for t, m in zip(counted, pair, strict=True)]
        pvalue = max(2 * check.test(worth[worse], worth[better]), _between_runs(worth))
        if not gap or against_real(real, pair[worse])[name].pvalue > ALPHA:  # real graphs may be as flawed
            pvalue = 1.0
        # A flaw counts each time that it is repeated, but a sound graph earns its model credit once.
        seen = check.test(counted[worse], worth[better])
        findings.append(Finding(name, (counted[0].share, counted[1].share), gap, pvalue, seen))
    return findings


class Judge:
    """Judges every pair of some models, under the ranking kernel or any variation of it."""

    def __init__(self, real: Real, models: Mapping[str, Model]) -> None:
        self.pairs = list(combinations(models, 2))
        self._repeats = {name: repeats(real, model) for name, model in models.items()} if self.pairs else {}
        self._findings = [_on_checks(real, (models[a], models[b])) for a, b in self.pairs]

    def decisions(self, runs: Mapping[str, Sequence[Estimate]]) -> list[tuple[Relative, float, str | None, str]]:
        """For each pair: the relative test, the pair's level after Holm's correction, and what `decide` gives."""
        tests, evidence = [], []
        for pair, others in zip(self.pairs, self._findings, strict=True):
            a, b = (Side(runs[name], self._repeats[name]) for name in pair)
            tests.append(test := Relative(a, b))
            figures = a.scores.mean(), b.scores.mean()
            evidence.append(
                [Finding("distance", figures, test.strict.value, test.strict.pvalue, test.plain.pvalue / 2), *others]
            )
        _, levels = holm(np.array([min(finding.adjusted for finding in findings) for findings in evidence]))
        return [
            (test, level, *decide(pair, findings, level))
            for pair, test, findings, level in zip(self.pairs, tests, evidence, levels, strict=True)
        ]


def preferred_to_all(preferences: Sequence[str | None], count: int) -> str | None:
    """The one of `count` models that won all its pairs, if there are any pairs."""
    return next((name for name in preferences if name and preferences.count(name) == count - 1), None)


def for_all(real: Real, models: Mapping[str, Model]) -> Findings:
    """`difference`, its interval, `pvalue` and `winner` concern distance alone, with Holm's correction."""
    judge, rows = Judge(real, models), []
    decisions = judge.decisions({name: estimates(real, model) for name, model in models.items()})
    corrected = zip(*holm(np.array([test.strict.pvalue for test, *_ in decisions])), strict=True)
    for (a, b), (test, level, *verdict), (pvalue, own_level) in zip(judge.pairs, decisions, corrected, strict=True):
        gap = test.strict
        winner = None if pvalue > ALPHA else a if gap.value < 0 else b
        needed = test.samples_needed(level * RULES["distance"].part)
        rows.append((a, b, gap.value, *gap.interval(own_level), pvalue, winner, *verdict, test.limit, needed))
    return Findings(tables={"pairs": pd.DataFrame(rows, columns=list(COLUMNS), dtype=object).astype(COLUMNS)})


def best(real: Real, models: Mapping[str, Model]) -> str:
    """Of the models to which none is preferred, the closest once its flawed samples are paid for."""
    judge, runs = Judge(real, models), {name: estimates(real, model) for name, model in models.items()}
    decided = zip(judge.pairs, judge.decisions(runs), strict=True)
    beaten = {a if winner == b else b for (a, b), (_, _, winner, _) in decided if winner}

    def total(name: str) -> tuple[float, float]:
        score = float(Side(runs[name]).scores.mean())
        flaws = {check: each for check, each in against_real(real, models[name]).items() if each.pvalue <= ALPHA}
        cost = sum(COSTS[check] * (each.share - each.real) for check, each in flaws.items())
        return math.sqrt(max(score, 0)) + cost, score

    return min([name for name in models if name not in beaten] or models, key=total)
