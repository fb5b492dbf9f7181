"""The molecule metrics in an evaluation: each run's, beside what as many real molecules score."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..._utils.errors import InputError
from ...graphs import GraphSet
from ...metrics.context import Findings, Model, Real, once
from .chemistry import chunks
from .chemistry.chunks import of_all, pack_text
from .chemistry.libraries import has_rdkit, rdkit_version
from .metrics import METRICS, RATES, measured, samples_of
from .reading.comparable import element_of
from .reading.decoding import heaps

if TYPE_CHECKING:
    from .scores.rates import Samples

# An evaluation has valid, unique and novel already, as shares of all samples.
COLUMNS = {metric: metric for metric in METRICS[1:]} | {"unique": "unique_of_valid", "novel": "novel_of_unique"}


def _wanted(real: Real) -> list[str]:
    chosen = real.options["molecule_metrics"]
    return [m for m in (METRICS if chosen is None else chosen) if m in COLUMNS and (m != "novel" or real.train)]


def _scores(real: Real) -> list[str]:
    return [metric for metric in _wanted(real) if metric not in RATES]


def _real_sets(real: Real) -> tuple[Samples, Samples | None]:
    train = samples_of(real.train.given, "train", keep=True) if real.train else None
    return samples_of(real.reference.given, "the reference", keep=True), train


@once
def _real_rates(real: Real) -> dict[str, float]:
    reference, train = _real_sets(real)
    return measured([metric for metric in _wanted(real) if metric in RATES], reference, reference, train)[0]


def _shuffled(real: Real, samples: Samples) -> np.ndarray:
    """The positions of the valid molecules in a random order, which does not depend on how they were listed."""
    texts = samples.molecules.texts.tolist()
    return real.rng("molecules").permutation(sorted(range(len(texts)), key=texts.__getitem__))


@once
def _drawn_from_train(real: Real, count: int) -> Samples:
    train = _real_sets(real)[1]
    assert train is not None
    drawn = train.take(_shuffled(real, train)[:count])
    drawn.prepare_for_draws(_scores(real))
    return drawn


def _drawn_scores(real: Real, total: int, valid: int) -> dict[str, float]:
    against, train = _real_sets(real)
    if train and real.matched:
        # Runs tend to have the same number of samples, though not of valid ones, so this much of the work is shared.
        drawn = _drawn_from_train(real, total)
        drawn = drawn.take(np.arange(min(valid, len(drawn.molecules))))
    else:
        against.prepare_for_draws(_scores(real))
        order = _shuffled(real, against)
        drawn, against = map(against.take, np.split(order, [min(valid, len(order) // 2)]))
    sized = [metric for metric in _wanted(real) if metric not in RATES or metric == "unique"]
    values = measured(sized, against, drawn, None)[0] if drawn.total else dict.fromkeys(sized, math.nan)
    return values | {"samples": drawn.total, "reference": len(against.molecules)}


@once
def _baseline(real: Real, total: int, valid: int) -> dict[str, float]:
    """What real molecules score, as many as a run has valid ones if there are enough, and at which sizes.

    They come from the training set. Without one like the reference, they are taken out of that, up to half of it.
    """
    reference, train = _real_sets(real)
    source = pack_text(train.molecules.texts) if train and real.matched else None
    how = source, _wanted(real), real.seed, total, valid
    kept = of_all(lambda: _drawn_scores(real, total, valid), reference.molecules.texts, "real", *how, keep=True)
    return _real_rates(real) | {name: float(value) for name, value in kept.items()}


def preparing(real: Real, model: Model) -> Callable[[], None] | None:
    """What the scores need of large runs."""
    sets = [real.reference, real.train, *model.runs]
    if any(each and each.given.smiles is None for each in sets) or not (_scores(real) and has_rdkit()):
        return None
    runs = [samples_of(run.given, model.name, keep=False) for run in model.runs]
    large = [samples for samples in runs if len(samples.molecules) >= chunks.PARALLEL_FROM]

    def work() -> None:
        for samples in large:
            samples.summarise(_scores(real))

    return work if large else None


def for_model(real: Real, model: Model) -> Findings:
    named = [("the reference", real.reference), ("train", real.train), *((model.name, run) for run in model.runs)]
    plain = [name for name, each in named if each and each.given.smiles is None]
    if plain:
        note = f"There are no molecule metrics for {model.name}, as {plain[0]} has no SMILES, or no types of bond."
        return Findings(
            notes=[note] * (len(plain) < sum(each is not None for _, each in named) and bool(_wanted(real)))
        )
    if _wanted(real) and not has_rdkit():
        findings = Findings(notes=["The molecule metrics need RDKit. Install it with: pip install 'mmdlab[chem]'"])
    else:
        findings = _scored(real, model) if _wanted(real) else Findings()
    findings.summary["foreign"], elements = _foreign(real, model.pooled.given)
    findings.summary["heaps"] = int(heaps(model.pooled.given).sum())
    if elements:
        findings.tables["foreign_elements"] = pd.DataFrame({"element": elements})
    return findings


@once
def _real_elements(real: Real) -> set[str]:
    labels = (each.given.node_labels for each in (real.reference, real.train) if each)
    return {element_of(name) for each in labels if each for name in each.counts()}


def _foreign(real: Real, graphs: GraphSet) -> tuple[int, list[str]]:
    """How many valid samples have an element that no real molecule has, as [Xe] for a failed one does; and which."""
    if graphs.node_labels is None or graphs.smiles is None:
        return 0, []
    elements = np.array([*map(element_of, graphs.node_labels.names)], object)
    foreign = np.array([element not in _real_elements(real) for element in elements], bool)
    codes = graphs.node_labels.codes
    atoms = foreign[codes] & graphs.smiles.astype(bool)[graphs.owners]
    return len(np.unique(graphs.owners[atoms])), sorted(set(elements[codes[atoms]]))


def _scored(real: Real, model: Model) -> Findings:
    """Each metric of each run, and beside it, under the same name with "_real", what real molecules score."""
    metrics = _wanted(real)
    (reference, train), rows, baselines, notes = _real_sets(real), [], [], []
    try:
        for samples in (samples_of(run.given, model.name, keep=False) for run in model.runs):
            samples.prepare(_scores(real))
            baselines.append(_baseline(real, samples.total, len(samples.molecules)))
            values, reasons = measured(metrics, reference, samples, train)
            rows.append(values | {"samples": len(samples.molecules)})
            notes += reasons
    except InputError as error:  # the graph metrics take molecules that are too large for these
        return Findings(notes=[f"There are no molecule metrics for {model.name}, as {error}"])
    ours, theirs = pd.DataFrame(rows), pd.DataFrame(baselines)
    table = pd.DataFrame(
        {
            "metric": [COLUMNS[metric] for metric in metrics],
            "value": ours[metrics].mean(skipna=False).to_numpy(),
            "spread": ours[metrics].std(skipna=False).to_numpy(),
            "real": theirs[metrics].mean(skipna=False).to_numpy(),
            "samples": round(ours.samples.mean()),
            "reference": len(reference.molecules),
            "real_samples": round(theirs.samples.mean()),
            "real_reference": round(theirs.reference.mean()),
        }
    )
    if (theirs.samples < ours.samples).any() or not (train and real.matched):
        notes.append(_smaller_baseline(model.name, table.iloc[0]))
    runs = {COLUMNS[metric]: ours[metric].tolist() for metric in metrics}
    runs |= {f"{COLUMNS[metric]}_real": theirs[metric].tolist() for metric in metrics}
    summary = dict(zip(table.metric, table.value, strict=True))
    return Findings(summary, runs, {"molecules": table}, notes, {"rdkit": rdkit_version()})


def _smaller_baseline(name: str, sizes: pd.Series) -> str:
    return (
        f"{name} is scored with {sizes.samples:,} valid molecules against {sizes.reference:,}, but the real molecules "
        f"beside it with {sizes.real_samples:,} against {sizes.real_reference:,}. FCD and NSPDK are higher in smaller "
        "sets, so this baseline is lenient. A training set that is like the reference, and as large as the samples, "
        "gives one at the same sizes."
    )
