"""An evaluation in plain sentences."""

import math
from typing import Any

from scipy.stats import fisher_exact

from .._utils.text import listed, p_text, percent, side_by_side
from ..mmd.permutation import ALPHA
from .comparison import Comparison

COUNTS = ("nodes", "edges", "components", "isolated nodes", "triangles", "cycles")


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
    m, found = result.settings["reference"]["graphs"], []
    for row in result.rates[result.rates.rate == "near_copies"].to_dict("records"):
        real = round(row["real"] * m)
        table = [[row["count"], row["total"] - row["count"]], [real, m - real]]
        if row["share"] > row["real"] + 0.05 and fisher_exact(table, alternative="greater").pvalue < ALPHA:
            found.append(row["model"])
    return found


def clear_winner(result: Comparison) -> str | None:
    """The model that beat every other one, unless it did so by copying."""
    best = result.summary.index[0]
    won = len(result.pairs) > 0 and (result.pairs.winner == best).sum() == len(result.summary) - 1
    return best if won and best not in copiers(result) else None


def _preference(result: Comparison, names: list[str]) -> str:
    best, *others = names
    pairs = result.pairs[(result.pairs.a == best) & result.pairs.b.isin(others)]
    beaten, tied = (pairs.b[mask].tolist() for mask in (pairs.winner == best, pairs.winner != best))
    if not tied:
        return f"Prefer {best}: it is closer to the real graphs than {listed(beaten)} ({p_text(pairs.pvalue.max())})."
    sentence = (
        f"Cannot tell which of {listed([best, *tied])} is closest to the real graphs: the gap is within the noise."
    )
    return sentence + (f" {best} does beat {listed(beaten)}." if beaten else "")


def _headline(result: Comparison) -> str:
    names, copying = result.summary.index.tolist(), copiers(result)
    honest = [name for name in names if name not in copying]
    sentences = []
    if copying:
        verb = "copies" if len(copying) == 1 else "copy"
        sentences.append(
            f"{listed(copying)} {verb} real graphs, and a copy's score says nothing about generating new ones."
        )
    if len(honest) > 1:
        sentences.append(_preference(result, honest))
    elif honest:
        differs = result.summary.pvalue[honest[0]] <= ALPHA
        sentences.append(f"{honest[0]}'s samples {'can' if differs else 'cannot'} be told from the real graphs.")
    for name in honest[:1]:
        row = result.summary.loc[name]
        if (failed := row["empty"] + row["unparsed"]) > 0.05 * (total := row["graphs"] + failed):
            sentences.append(
                f"But {percent(failed / total)} of {name}'s samples are empty or unreadable, and were not scored."
            )
    return " ".join(sentences)


def _about(result: Comparison, name: str) -> str:
    row = result.summary.loc[name]
    if row.pvalue > ALPHA:
        sentences = [f"{name} shows no overall difference from the real graphs ({p_text(row.pvalue)})."]
    else:
        scale = ""
        if math.isinf(row.rewired):
            scale = ", by more than real graphs with all their edges rewired"
        elif row.rewired > 0:
            scale = f", about as much as real graphs with {percent(row.rewired)} of their edges rewired"
        sentences = [f"{name} differs from the real graphs ({p_text(row.pvalue)}){scale}."]
    found = result.diagnosis[(result.diagnosis.model == name) & (result.diagnosis.pvalue <= ALPHA)]
    if "edges" in found.property.to_numpy():  # the count of cycles would only repeat it
        found = found[~found.property.str.endswith("cycles")]
    if len(found):
        worst = found.loc[found.effect.abs().nlargest(3).index]
        sentences.append(f"It has {listed([fault(finding) for finding in worst.itertuples()])}.")
    rates = result.rates[result.rates.model == name].set_index("rate")
    if "valid" in rates.index and rates.share["valid"] < 1:
        sentences.append(f"{rates['count']['valid']:,} of {rates.total['valid']:,} samples are valid.")
    if name in copiers(result):
        share, real = rates.share["near_copies"], rates.real["near_copies"]
        sentences.append(f"{percent(share)} of its samples are near copies, against {percent(real)} of real graphs.")
    return " ".join(sentences)


def conclude(result: Comparison) -> list[str]:
    return [_headline(result), *(_about(result, name) for name in result.summary.index)]
