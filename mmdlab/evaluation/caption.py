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


def _are(titles: Sequence[str]) -> str:
    return f"{listed(titles)} {'is' if len(titles) == 1 else 'are'}"


def _definitions(readings: Readings, columns: Sequence[Column]) -> list[str]:
    keys, sentences = [each.key for each in columns], []
    if "mmd2" in keys:
        sentences.append("MMD² is the calibrated ranking score.")
    for published, words in (
        (True, f"biased MMD² under the {readings.protocol}"),
        (False, "unbiased MMD² under the calibrated"),
    ):
        scores = [each for each in columns if each.key in readings.scores]
        if titles := [each.title for each in scores if (each.key in readings.published) == published]:
            sentences.append(f"{_are(titles)} {words} protocol.")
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
        sentences.append(f"{_are(shares)} in per cent{pooled}.")
    return sentences


def _span(counts: pd.Series) -> str:
    return f"{counts.min():,}" if counts.min() == counts.max() else f"{counts.min():,} to {counts.max():,}"


def _sizes(readings: Readings) -> str:
    runs, sizes = readings.summary.runs, readings.sizes
    text = f"A model has {_span(runs)} run{'s' * bool(runs.max() > 1)} of {_span(sizes)} scored samples"
    text += f", against {readings.result.settings['reference']['graphs']:,} real graphs"
    if readings.published and sizes.max() > 1.2 * sizes.min():
        text += "; biased scores favour the larger samples"
    return text + "."


def _real_range(readings: Readings) -> str:
    low, high = (readings.means(key)[readings.typical] for key in ("ratio_low", "ratio_high"))
    return f"{low:.1f} to {high:.1f} for {readings.sizes[readings.typical]:,} graphs"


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
    sentences += _by_dataset({name: [_sizes(each)] for name, each in readings.items()})
    if any(cell.spread for cell in cells):
        sentences.append("Values are means ± the standard deviation over runs.")
    if any(row.real and row.name.startswith(REAL) for row in rows):
        sentences.append(f"“{REAL}” is what a perfect model can expect, with the test set's own shares.")
    if with_ratio := [name for name, shown in groups if column("ratio") in shown]:
        ranges = [_real_range(readings[name]) + f" on {name}" * (len(groups) > 1) for name in with_ratio]
        sentences.append(f"Its Ratio has a 95% range of {listed(ranges)}.")
    if any(row.bold for row in rows) or any(cell.bold for cell in cells):
        sentences.append("Bold marks the model that the verdict prefers, and the columns where a test shows it ahead.")
    sentences += [f"{mark} {note}" for mark, note in FOOTNOTES.items() if any(mark in cell.marks for cell in cells)]
    return " ".join(sentences)
