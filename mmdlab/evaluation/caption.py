"""The words under the paper's table: what its numbers and marks mean."""

from collections.abc import Mapping, Sequence

import pandas as pd

from .._utils.text import listed
from .columns import Column, Group, Row, column
from .readings import Readings

TRAIN, REAL = "Training set", "Real graphs"
FLOOR, COPIES = "†", "‡"
FOOTNOTES = {
    FLOOR: "On its floor: the kernel is so narrow that this score mostly reflects the sizes of the sets.",
    COPIES: "Many of these samples are near copies of real graphs.",
}
CONVENTIONS = {
    "defog": "DeFoG's convention (divisors rounded to four decimals, zeros skipped)",
    "bergmeister": "Bergmeister's convention (1e-8 added to each divisor)",
}


def _definitions(readings: Readings, columns: Sequence[Column]) -> list[str]:
    keys, sentences = [each.key for each in columns], []
    if "mmd2" in keys:
        sentences.append("MMD² is the calibrated ranking score.")
    if scores := [each.title for each in columns if each.key in readings.scores]:
        estimator = "unbiased" if readings.protocol == "calibrated" else "biased"
        verb = "is" if len(scores) == 1 else "are"
        sentences.append(f"{listed(scores)} {verb} {estimator} MMD² under the {readings.protocol} protocol.")
    if "ratio" in keys:
        convention = CONVENTIONS[readings.result.settings["ratio"]]
        sentences.append(f"Ratio is the mean of each MMD² over the training set's, by {convention}.")
        if skipped := [column(key).title for key in readings.result.settings["ratio_skips"]]:
            sentences.append(f"The Ratio skips {listed(skipped)}.")
    if "pgd" in keys:
        classifier = readings.result.settings["pgd"]
        caution = "" if "TabPFN" in classifier else ", so it cannot be compared with published values, which use TabPFN"
        sentences.append(f"PGD uses {classifier}{caution}.")
    if shares := [each.title for each in columns if each.share]:
        pooled = ", with the runs pooled" * bool(readings.runs.empty and readings.summary.runs.max() > 1)
        sentences.append(f"{listed(shares)} {'is' if len(shares) == 1 else 'are'} in per cent{pooled}.")
    return sentences


def _span(counts: pd.Series) -> str:
    return f"{counts.min():,}" if counts.min() == counts.max() else f"{counts.min():,} to {counts.max():,}"


def _sizes(readings: Readings, columns: Sequence[Column]) -> str:
    runs, sizes = readings.summary.runs, readings.sizes
    text = f"{_span(runs)} run{'s' * bool(runs.max() > 1)} of {_span(sizes)} scored samples"
    text += f" against {readings.result.settings['reference']['graphs']:,} real graphs"
    if readings.protocol != "calibrated" and sizes.max() > 1.2 * sizes.min():
        text += ", and biased scores favour the larger samples"
    if "ratio" in [each.key for each in columns]:
        low, high = (readings.means(key)[readings.typical] for key in ("ratio_low", "ratio_high"))
        text += f"; {sizes[readings.typical]:,} fresh real graphs get a Ratio of {low:.1f} to {high:.1f} (95% range)"
    return text + "."


def _by_dataset(said: Mapping[str, Sequence[str]]) -> list[str]:
    """Each sentence once, naming the datasets that it holds for unless that is all of them."""
    datasets: dict[str, list[str]] = {}
    for dataset, sentences in said.items():
        for sentence in sentences:
            datasets.setdefault(sentence, []).append(dataset)
    return [text if len(names) == len(said) else f"{listed(names)}: {text}" for text, names in datasets.items()]


def caption(readings: Mapping[str, Readings], rows: Sequence[Row], groups: Sequence[Group]) -> str:
    cells = [cell for group in groups for cells in group.cells.values() for cell in cells]
    sentences = _by_dataset({name: _definitions(readings[name], list(shown)) for name, shown in groups})
    sentences += _by_dataset({name: [_sizes(readings[name], list(shown))] for name, shown in groups})
    if any(cell.spread for cell in cells):
        sentences.append("Values are means ± the standard deviation over runs.")
    if any(row.real and row.name.startswith(REAL) for row in rows):
        sentences.append(f"“{REAL}” is what a perfect model can expect; its shares are those of the test set.")
    if any(row.bold for row in rows) or any(cell.bold for cell in cells):
        sentences.append("Bold marks the model that the verdict prefers, and the columns where a test shows it ahead.")
    sentences += [f"{mark} {note}" for mark, note in FOOTNOTES.items() if any(mark in cell.marks for cell in cells)]
    return " ".join(sentences)
