"""The verdict's rule.

One model is preferred to another if it is significantly better on at least one check, and worse on none. Being
worse needs less evidence than being better does, but a gap above the check's margin. No model earns anything by
having fewer flaws than real graphs have.
"""

from collections.abc import Sequence
from typing import NamedTuple

from .._utils.text import listed, p_text, percent, side_by_side
from ..mmd.permutation import ALPHA


class Rule(NamedTuple):
    """A check's part of the 5% of false verdicts, the least gap that matters, and its words."""

    part: float
    margin: float
    better: str
    worse: str
    flaw: str = ""
    good: bool = False  # whether its figure is the share without the flaw

    def figure(self, share: float) -> str:
        return percent(1 - share if self.good else share)


# Margins are shares of the samples; for distance, a share of the higher score.
RULES = {
    "size": Rule(0.04, 0.2, "has fewer samples of the wrong size", "has more samples of the wrong size",
                 "has the wrong size in {} of its samples"),
    "distance": Rule(0.8, 0.05, "is closer to the real graphs", "is further from the real graphs"),
    "empty": Rule(0.04, 0.05, "has fewer empty or unreadable samples", "has more empty or unreadable samples",
                  "gives no graph in {} of its samples"),
    "copying": Rule(0.04, 0.05, "copies less", "copies more", "copies real graphs in {} of its samples"),
    "uniqueness": Rule(0.04, 0.05, "has more unique samples", "has fewer unique samples",
                       "repeats itself, with {} of its samples unique", good=True),
    "validity": Rule(0.04, 0.05, "has more valid samples", "has fewer valid samples",
                     "is valid in {} of its samples", good=True),
}  # fmt: skip


class Finding(NamedTuple):
    """How two models stand on one check.

    `figures` are their scores or shares of flaws, and `gap` is the first one's less the second's, counting only
    what exceeds the real graphs' share. `pvalue` is two-sided and about the models. `seen` is one-sided, and
    takes these samples at face value.
    """

    check: str
    figures: tuple[float, float]
    gap: float
    pvalue: float
    seen: float

    @property
    def adjusted(self) -> float:
        return min(self.pvalue / RULES[self.check].part, 1.0)

    @property
    def matters(self) -> bool:
        scale = max(*self.figures, 0) if self.check == "distance" else 1
        return self.seen <= ALPHA and abs(self.gap) > RULES[self.check].margin * scale

    def clause(self, side: int, than: str = "") -> str:
        """What it says of the first (0) or the second (1) model."""
        rule, figures = RULES[self.check], self.figures[:: -1 if side else 1]
        words = rule.better if (self.gap > 0) == bool(side) else rule.worse
        if self.check == "distance":
            shown = "score {} against {}".format(*side_by_side(*figures))
        else:
            shown = " against ".join(map(rule.figure, figures))
        return f"{words}{than and ' than ' + than} ({shown})"


def _clauses(findings: Sequence[Finding], side: int, than: str = "") -> str:
    return listed([finding.clause(side, "" if i else than) for i, finding in enumerate(findings)])


def decide(names: tuple[str, str], findings: Sequence[Finding], level: float) -> tuple[str | None, str]:
    """The preferred one of two models, or None, and the reason. `level` is that of all checks together."""
    findings = sorted(findings, key=lambda finding: list(RULES).index(finding.check))
    favouring = [[f for f in findings if f.gap * sign > 0] for sign in (-1, 1)]
    clear = [[f for f in side if f.adjusted <= level] for side in favouring]
    qualified = [side for side in (0, 1) if clear[side] and not any(f.matters for f in favouring[1 - side])]
    if len(qualified) == 1:
        (side,) = qualified
        return names[side], f"{names[side]} {_clauses(clear[side], side, names[1 - side])}."
    merits = [[f for f in side if f.adjusted <= level or f.matters] for side in favouring]
    if all(merits):
        return None, f"{names[0]} {_clauses(merits[0], 0, names[1])}, but {_clauses(merits[1], 0)}."
    least = min(finding.adjusted for finding in findings) * ALPHA / level
    return None, f"{NO_GAP} ({p_text(min(least, 1.0))} over all checks)."


NO_GAP = "No gap between them is beyond the noise"
