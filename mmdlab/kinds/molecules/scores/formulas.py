"""The scores that compare the valid samples with a reference: one row of `SCORES` each."""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.stats import wasserstein_distance

from ...._utils.frechet import Gaussian, frechet, gaussian
from ...._utils.workers import return_freed_memory
from ..chemistry.chunks import in_chunks, of_all
from ..chemistry.features import MoleculeSet
from . import Undefined, chemnet, guacamol, nspdk
from .tanimoto import Similarities, nearest, similarities

T = TypeVar("T")
ON_DISK_FROM = 100_000  # molecules


class Score(NamedTuple):
    """A function of the reference and the samples, the features that it asks both for, and its longest step."""

    function: Callable[[MoleculeSet, MoleculeSet], float]
    features: tuple[str, ...]
    summary: Callable[[MoleculeSet], object] | None = None


def kept_with(function: Callable[[MoleculeSet], T], molecules: MoleculeSet) -> T:
    """What a whole set yields is kept with it, so that the next model pays only for itself."""
    with molecules.locks[function]:
        if function not in molecules.memo:
            molecules.memo[function] = function(molecules)
    return molecules.memo[function]


def activations(molecules: MoleculeSet) -> np.ndarray:
    """They take 2 kB a molecule, so only a set that is drawn from has them among its features."""
    if "chemnet" in molecules.features:
        return molecules["chemnet"]
    smiles, label = molecules["smiles"], f"ChemNet on {molecules.name}"
    chunks = in_chunks(chemnet.activations, smiles, label, keep=molecules.keep)
    rows, end = np.empty((len(smiles), chunks[0]["chemnet"].shape[1]), np.float32), len(smiles)
    while chunks:  # each gives its room to the whole
        part = chunks.pop()["chemnet"]
        rows[end - len(part) : end], end = part, end - len(part)
        if len(chunks) % 32 == 31:
            return_freed_memory()
    return rows


def _gaussian(molecules: MoleculeSet) -> Gaussian:
    if len(molecules) < 2:
        raise Undefined(f"a covariance needs 2 valid molecules, and {molecules.name} has 1.")
    if not chemnet.is_available():
        raise Undefined(chemnet.MISSING)

    def fitted() -> dict[str, np.ndarray]:
        return gaussian(activations(molecules))._asdict()

    return Gaussian(**of_all(fitted, molecules["smiles"], "gaussian", keep=molecules.keep))


def _fcd(reference: MoleculeSet, samples: MoleculeSet) -> float:
    return frechet(kept_with(_gaussian, samples), kept_with(_gaussian, reference))


def _mean_features(molecules: MoleculeSet) -> np.ndarray:
    return nspdk.mean_features(molecules["atoms"], molecules["bonds"])


def _listed_features(molecules: MoleculeSet) -> np.ndarray:
    def listed() -> dict[str, np.ndarray]:
        return {"entries": nspdk.listed(_mean_features(molecules))}

    return of_all(listed, molecules.texts, "nspdk", keep=molecules.keep)["entries"]


def _nspdk(reference: MoleculeSet, samples: MoleculeSet) -> float:
    # A vast set's features take hundreds of megabytes, and a moment to read again.
    entries = _listed_features(reference) if len(reference) >= ON_DISK_FROM else kept_with(_listed_features, reference)
    return nspdk.mmd2(entries, _mean_features(samples))


def _snn(reference: MoleculeSet, samples: MoleculeSet) -> float:
    return float(nearest(samples["morgan"], reference["morgan"]).mean())


def _within(molecules: MoleculeSet) -> Similarities:
    return similarities(molecules["morgan"], molecules["morgan"])


def _intdiv(reference: MoleculeSet, samples: MoleculeSet) -> float:
    return float(1 - kept_with(_within, samples).mean.mean())


def _intdiv2(reference: MoleculeSet, samples: MoleculeSet) -> float:
    return float(1 - np.sqrt(kept_with(_within, samples).mean_square).mean())


def _fragment_counts(molecules: MoleculeSet) -> Counter[str]:
    return Counter(".".join(molecules["fragments"]).split("."))


def _scaffold_counts(molecules: MoleculeSet) -> Counter[str]:
    if counts := Counter(filter(None, molecules["scaffold"])):
        return counts
    raise Undefined(f"no molecule of {molecules.name} has a scaffold with two rings.")


def _cosine(counted: Callable[[MoleculeSet], Counter[str]], reference: MoleculeSet, samples: MoleculeSet) -> float:
    real, made = kept_with(counted, reference), counted(samples)
    squares = (sum(count * count for count in counts.values()) for counts in (real, made))
    return sum(count * real[key] for key, count in made.items()) / math.sqrt(math.prod(squares))


def _wasserstein(feature: str, reference: MoleculeSet, samples: MoleculeSet) -> float:
    for molecules in (reference, samples):
        if len(failed := molecules.texts[~np.isfinite(molecules[feature])]):
            raise Undefined(f"RDKit cannot compute it for {failed[0]!r:.60} of {molecules.name}.")
    return float(wasserstein_distance(reference[feature], samples[feature]))


def _kl(reference: MoleculeSet, samples: MoleculeSet) -> float:
    found = guacamol.divergences(kept_with(guacamol.of_reference, reference), kept_with(guacamol.of_samples, samples))
    return float(np.exp(-np.array(found)).mean())


SCORES = {
    "fcd": Score(_fcd, ("smiles",), _gaussian),
    "nspdk": Score(_nspdk, ("atoms", "bonds")),
    "snn": Score(_snn, ("morgan",)),
    "frag": Score(partial(_cosine, _fragment_counts), ("fragments",)),
    "scaf": Score(partial(_cosine, _scaffold_counts), ("scaffold",)),
    "intdiv": Score(_intdiv, ("morgan",)),
    "intdiv2": Score(_intdiv2, ("morgan",)),
    "logp": Score(partial(_wasserstein, "logp"), ("logp",)),
    "weight": Score(partial(_wasserstein, "weight"), ("weight",)),
    "qed": Score(partial(_wasserstein, "qed"), ("qed",)),
    "kl": Score(_kl, ("smiles",), guacamol.of_samples),
}
