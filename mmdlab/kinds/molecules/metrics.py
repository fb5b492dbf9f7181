"""How good are these molecules, by the metrics that chemistry papers print? docs/molecules.md defines them."""

from __future__ import annotations

import math
import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._utils.errors import InputError, InputWarning, check_choice
from ..._utils.text import listed
from ...graphs import GraphSet
from ...io.objects.arcs import Options
from ...io.objects.convert import as_graphs
from ...io.objects.written import Written, is_column, is_written
from ...io.questions import check_samples
from .chemistry.libraries import has_rdkit, require_rdkit
from .reading.decoding import decoded
from .reading.objects import strings
from .scores import Undefined

if TYPE_CHECKING:
    from .scores.rates import Samples

RATES = ("valid", "valid_strict", "valid_without_correction", "unique", "novel")
METRICS = (*RATES, "fcd", "nspdk", "snn", "frag", "scaf", "intdiv", "intdiv2", "logp", "weight", "qed", "kl")


def molecule_metrics(
    reference: Any,
    samples: Any,
    train: Any = None,
    *,
    metrics: Iterable[str] | None = None,
    correct: bool = False,
    atoms: str | Sequence[str] | None = None,
    bonds: str = "digress",
    stereo: bool = True,
) -> dict[str, float]:
    """The metrics of a molecule table, as DiGress, GDSS, MOSES and GuacaMol define them.

    Parameters
    ----------
    reference, samples, train
        SMILES, RDKit molecules, tensors, graphs labelled with elements and bond types, or a `GraphSet` of molecules.
        None stands for a failed sample. Only `novel` uses `train`. What is computed of a `GraphSet` stays with it,
        so give the real sets as such if you score many times.
    metrics
        The names of those to compute; by default, all.
    correct
        First repair the valences of samples that came as atoms and bonds, as GDSS does. `valid_strict` and
        `valid_without_correction` still describe the samples as they were.
    atoms, bonds, stereo
        As in `as_graphs`, for all three sets.

    Returns
    -------
    dict
        valid, valid_strict, valid_without_correction
            The shares of all samples that pass DiGress's relaxed rule, its strict rule, and GDSS's valence check.
            SMILES pass all three if they parse.
        unique, novel
            The share of the valid samples that is distinct, and of the distinct ones that is not in `train`.
        fcd, nspdk
            The Fréchet ChemNet distance and the NSPDK MMD². Lower is closer, and both fall as the sets grow.
        snn, frag, scaf
            The mean Tanimoto similarity to the nearest reference molecule, and the cosines between the two sets'
            counts of BRICS fragments and of Murcko scaffolds.
        intdiv, intdiv2
            One minus the mean, and the root mean square, Tanimoto similarity among the samples.
        logp, weight, qed
            Wasserstein-1 distances between the two sets' values.
        kl
            GuacaMol's score, the mean of exp(-KL) over ten properties. 1 is best.

        A metric that these sets do not have is NaN, with a warning that says why; so is `fcd` without the extra
        `fcd`, unless it is asked for by name. Without `train`, `novel` is NaN.

    Examples
    --------
    >>> import mmdlab
    >>> mmdlab.molecule_metrics(["CCO", "CCN"], ["OCC", "CCO", "C(", None], metrics=["valid", "unique"])
    {'valid': 0.5, 'unique': 0.5}
    """
    chosen = chosen_metrics(metrics)
    if metrics is not None and "novel" in chosen and train is None:
        raise InputError("The metric novel needs the training set. Pass train, or leave novel out of metrics.")
    require_rdkit("samples")
    from .scores import chemnet
    from .scores.rates import features_for

    if metrics is not None and "fcd" in chosen and not chemnet.is_available():
        raise InputError(f"fcd cannot be computed: {chemnet.MISSING}")
    scores = [metric for metric in chosen if metric not in RATES]
    options: dict[str, Any] = {"atoms": atoms, "bonds": bonds, "stereo": stereo}
    made = _read(samples, Options("samples", **options), features_for(chosen), keep=False)
    real = _read(reference, Options("reference", **options), features_for(scores), keep=True)
    if not len(real.molecules):
        raise InputError(f"None of the {real.total:,} molecules of the reference is valid. Check the reference.")
    trained = None
    if train is not None and "novel" in chosen:
        trained = _read(train, Options("train", **options), features_for(["novel"]), keep=True)
        if not len(trained.molecules):
            raise InputError(f"None of the {trained.total:,} molecules of train is valid. Check the training set.")
    notes = [
        f"{each.total - len(each.molecules):,} of the {each.total:,} molecules of {each.molecules.name} are not valid, "
        "and are left out."
        for each in (real, trained)
        if each and len(each.molecules) < each.total
    ]
    if correct and not made.sketches:
        notes.append("correct has no effect here: it repairs samples that came as atoms and bonds, not as SMILES.")
    values, reasons = measured(chosen, real, made.corrected if correct and made.sketches else made, trained)
    for note in notes + reasons:
        warnings.warn(note, InputWarning, stacklevel=2)
    return values


def chosen_metrics(metrics: Iterable[str] | None) -> list[str]:
    """From a list of names, or text such as "fcd,nspdk" or "none"."""
    if metrics is None:
        return list(METRICS)
    given = metrics if isinstance(metrics, Iterable) and not isinstance(metrics, str) else str(metrics).split(",")
    names = [str(name).strip().lower() for name in given]
    for name in names:
        check_choice("molecule metric", name, (*METRICS, "none"))
    return [name for name in dict.fromkeys(names) if name != "none"]


def _read(given: Any, options: Options, features: set[str], *, keep: bool) -> Samples:
    from .scores.rates import Samples

    words: list[str] = []
    # SMILES need not become graphs first, which saves reading each of them twice. Only a graph shows a heap of atoms.
    if options.stereo and is_column(given) and is_written(given):
        words = strings(Written(list(given)), options)
    if words and (keep or not any("." in word for word in words)):
        for note in options.notes:
            warnings.warn(note, InputWarning, stacklevel=3)
        return Samples.of_strings(words, options.name, features, keep=keep)
    graphs = as_graphs(given, name=options.name, atoms=options.atoms, bonds=options.bonds, stereo=options.stereo)
    if not keep:
        check_samples(graphs, options.name, None)
    return samples_of(graphs, options.name, keep=keep)


def samples_of(graphs: GraphSet, name: str, *, keep: bool) -> Samples:
    """Kept with the set, with all that is computed of it, and also on disk once any caller has asked for that."""
    from .scores.rates import Samples

    if samples_of not in graphs.memo:
        molecules = decoded(graphs, name) if graphs.smiles is None else graphs
        assert molecules.smiles is not None and molecules.decoded is not None
        graphs.memo[samples_of] = Samples.of_graphs(molecules.smiles, molecules.decoded, name, keep=keep)
    samples: Samples = graphs.memo[samples_of]
    samples.molecules.name = name
    samples.molecules.keep |= keep
    return samples


def in_training(train: GraphSet, samples: GraphSet, smiles: np.ndarray) -> np.ndarray:
    """Which of these valid molecules of `samples` are in the training set, in as much detail as both sets show."""
    if not has_rdkit():  # stored molecules can be compared without it, string by string
        known = set(train.to_smiles())
        return np.array([text in known for text in smiles], bool)
    return samples_of(train, "train", keep=True).knows(samples_of(samples, "samples", keep=False), smiles)


def measured(
    metrics: Sequence[str], reference: Samples, samples: Samples, train: Samples | None
) -> tuple[dict[str, float], list[str]]:
    """The value of each metric, and sentences on those that have none."""
    from .scores.rates import measure

    for each in (samples, reference):  # a refusal comes before the reference's long work
        each.prepare([metric for metric in metrics if metric not in RATES])
    values, reasons = dict.fromkeys(metrics, math.nan), dict[str, str]()
    missing: dict[str, list[str]] = {}
    for metric in sorted(metrics, key=lambda metric: metric == "fcd"):  # workers may still be running ChemNet
        try:
            values[metric] = measure(metric, reference, samples, train)
        except Undefined as reason:
            reasons[metric] = str(reason)
    for metric in filter(reasons.__contains__, metrics):
        missing.setdefault(reasons[metric], []).append(metric)
    return values, [f"No value for {listed(names)}: {reason}" for reason, names in missing.items()]
