"""An evaluation in plain sentences."""

import math
from typing import Any

import pandas as pd

from .._utils.text import listed, p_text, percent, side_by_side
from ..metrics.rule import NO_GAP, RULES
from ..mmd.permutation import ALPHA
from .comparison import Comparison

COUNTS = (
    "nodes",
    "edges",
    "components",
    "isolated nodes",
    "triangles",
    "cycles",
    "sources",
    "sinks",
    "nodes on directed cycles",
    "undirected cycles",
)
MOST_REASONS = 3


def fault(row: Any) -> str:
    """One row of the diagnosis as a phrase."""
    more, name = row.effect > 0, row.property
    if name in COUNTS:
        phrase = f"too {'many' if more else 'few'} {name}"
    elif name.startswith("spread of "):
        phrase = f"too {'much' if more else 'little'} variety in {name.removeprefix('spread of ')}"
    else:
        phrase = f"too {'high' if more else 'low'} {'an' if name[0] in 'ae' else 'a'} {name}"
    return "{} ({} against {})".format(phrase, *side_by_side(row.generated, row.reference))


def copiers(result: Comparison) -> list[str]:
    """Models with clearly more near copies than the real graphs have among themselves."""
    return result.checks.model[(result.checks.check == "copying") & result.checks.flawed].tolist()


def _flaws(result: Comparison, name: str, without: str = "") -> str:
    """The checks that a model fails, as the rest of a sentence about it."""
    checks, phrases = result.checks, []
    for row in checks[(checks.model == name) & checks.flawed & (checks.check != without)].itertuples():
        rule = RULES[row.check]
        real = f" (real graphs: {rule.figure(row.real)})" * (row.check != "size")
        phrases.append(rule.flaw.format(rule.figure(row.share)) + real)
    return listed(phrases)


def _pairs_of(result: Comparison, name: str) -> pd.DataFrame:
    pairs = result.pairs[(result.pairs.a == name) | (result.pairs.b == name)]
    return pairs.assign(other=pairs.b.where(pairs.a == name, pairs.a))


def _reasons(pairs: pd.DataFrame) -> list[str]:
    rest = len(pairs) - MOST_REASONS
    return [*pairs.reason[:MOST_REASONS], *[f"The table of pairs has {rest} more like these."] * (rest > 0)]


def _fragility(result: Comparison) -> list[str]:
    if not len(against := result.variations[result.variations.overturns]):
        return []
    row = against.iloc[0]
    change = f"{row.factor:g} times" if row.factor > 1 else f"1/{1 / row.factor:g} of"
    return [
        f"This verdict is fragile: it fails under {len(against)} of {len(result.variations)} variations of the "
        f"kernel, such as {change} the {row.constant} for {row.descriptor}."
    ]


def _preference(result: Comparison, name: str) -> list[str]:
    pairs = _pairs_of(result, name)
    if (pairs.winner == name).all():
        others, pvalue = listed(pairs.other.tolist()), pairs.pvalue.max()
        sentences = [f"Prefer {name}: it is closer to the real graphs than {others} ({p_text(pvalue)})."]
    else:
        sentences = [f"Prefer {name}.", *_reasons(pairs)]
    flaws = _flaws(result, name)
    lead = "It is the closest, but" if result.summary.index[0] == name else "But it"
    return sentences + [f"{lead} {flaws}."] * bool(flaws) + _fragility(result)


def _remedy(pairs: pd.DataFrame) -> list[str]:
    needed = pairs.samples_needed.max()
    if math.isfinite(needed):
        return [f"If the gap is real, about {float(f'{needed:.2g}'):,.0f} samples a model would show it."]
    return ["More samples alone would not settle it: that takes a larger reference."] * math.isinf(needed)


def _unsteady(result: Comparison, best: str, other: str) -> str:
    name = result.summary.run_spread[[best, other]].idxmax()
    runs = result.runs.mmd2[result.runs.model == name]
    scores, ends = side_by_side(*result.summary.mmd2[[best, other]]), side_by_side(runs.min(), runs.max())
    return (
        f"{best} scores {scores[0]} and {other} {scores[1]}, but the runs of {name} vary too much ({ends[0]} to "
        f"{ends[1]}) to confirm the gap: that takes more runs."
    )


def _no_preference(result: Comparison) -> list[str]:
    """Told from the side of the closest model to which no other is preferred."""
    decided = result.pairs[result.pairs.preferred.notna()]
    losers = decided.b.where(decided.preferred == decided.a, decided.a)
    standing = [name for name in result.summary.index if name not in losers.tolist()] or list(result.summary.index)
    best, pairs = standing[0], _pairs_of(result, standing[0])
    undecided = pairs[pairs.preferred.isna()]
    noisy = undecided.reason.str.startswith(NO_GAP)
    traded, unsteady = undecided[~noisy], undecided[noisy & (undecided.limit == "runs")]
    tied = undecided[noisy & (undecided.limit != "runs") & undecided.other.isin(standing)]

    sentences = []
    if len(traded) or not len(tied):
        sentences += ["No model is better on every count." if len(traded) else "No model is clearly the best."]
    sentences += _reasons(traded)
    if len(tied):
        names = listed([best, *tied.other])
        sentences += [f"Cannot tell which of {names} is best: the gap is within the noise.", *_remedy(tied)]
    sentences += [_unsteady(result, best, other) for other in unsteady.other[:MOST_REASONS]]
    for name in standing[:MOST_REASONS]:
        if beaten := losers[decided.preferred == name].tolist():
            sentences.append(f"{name} does beat {listed(beaten)}.")
    return sentences


def _alone(result: Comparison, name: str) -> str:
    flaws = _flaws(result, name)
    if result.summary.pvalue[name] <= ALPHA:
        return f"{name}'s samples can be told from the real graphs." + f" It {flaws}." * bool(flaws)
    if flaws:
        return f"{name} is close to the real graphs, but {flaws}."
    return f"{name}'s samples cannot be told from the real graphs."


def _headline(result: Comparison) -> str:
    if len(result.summary) == 1:
        return _alone(result, result.summary.index[0])
    sentences = _preference(result, result.preferred) if result.preferred else _no_preference(result)
    if copying := [name for name in copiers(result) if name != result.preferred]:
        sentences.append(f"{listed(copying)} {'copies' if len(copying) == 1 else 'copy'} real graphs.")
    return " ".join(sentences)


def _about(result: Comparison, name: str) -> str:
    row, flaws = result.summary.loc[name], _flaws(result, name, without="validity")
    if row.pvalue > ALPHA:
        sentences = [f"{name} shows no significant difference from the real graphs ({p_text(row.pvalue)})."]
    else:
        scale = ""
        if math.isinf(row.rewired):
            scale = ", by more than real graphs with all their edges rewired"
        elif row.rewired > 0 and row.mmd2 > row.band_high:
            scale = f", about as much as real graphs with {percent(row.rewired)} of their edges rewired"
        sentences = [f"{name} differs from the real graphs ({p_text(row.pvalue)}){scale}."]
    sentences += [f"It {flaws}."] * bool(flaws)
    if name in copiers(result) and len(closeness := result.copies.closeness[result.copies.model == name]):
        sentences.append(f"A typical copy has {percent(closeness.median())} of its edges in common with its original.")
    found = result.diagnosis[(result.diagnosis.model == name) & (result.diagnosis.pvalue <= ALPHA)]
    if "edges" in found.property.to_numpy():  # the count of cycles would only repeat it
        found = found[~found.property.str.endswith("cycles")]
    if len(found):  # a wrong number of nodes explains much of the rest
        worst = found.loc[found.effect.abs().mask(found.property == "nodes", math.inf).nlargest(3).index]
        sentences.append(f"It has {listed([fault(finding) for finding in worst.itertuples()])}.")
    rates = result.rates[result.rates.model == name].set_index("rate")
    foreign = _foreign(result, name)
    if "valid" in rates.index and (rates.share["valid"] < 1 or foreign):
        sentences.append(f"{rates['count']['valid']:,} of {rates.total['valid']:,} samples are valid{foreign}.")
    return " ".join(sentences + _fcd(result, name))


def _foreign(result: Comparison, name: str) -> str:
    if not (count := result.summary.loc[name].get("foreign", 0)) > 0:
        return ""
    elements = result.foreign_elements.element[result.foreign_elements.model == name]
    verb = "has" if count == 1 else "have"
    return f", but {count:,.0f} of those {verb} an element that no real molecule has ({', '.join(elements)})"


def _fcd(result: Comparison, name: str) -> list[str]:
    if "molecules" not in result.tables:
        return []
    rows = result.molecules[(result.molecules.model == name) & (result.molecules.metric == "fcd")]
    sentences = []
    for row in rows.dropna(subset=["value", "real"]).itertuples():
        ours, theirs = side_by_side(row.value, row.real)
        same = (row.samples, row.reference) == (row.real_samples, row.real_reference)
        real = (
            "as many real molecules" if same else f"{row.real_samples:,} real molecules against {row.real_reference:,}"
        )
        sentences.append(f"Its FCD is {ours}, where {real} score {theirs}.")
    return sentences


def conclude(result: Comparison) -> list[str]:
    return [_headline(result), *(_about(result, name) for name in result.summary.index)]
