"""GuacaMol's KL score (Brown et al., 2019): how alike ten properties are distributed in two sets."""

from typing import NamedTuple

import numpy as np
from scipy.stats import entropy, gaussian_kde

from ..chemistry.features import MoleculeSet
from ..chemistry.identity import without_stereo
from . import Undefined
from .tanimoto import nearest

LIMIT = 10_000
FLOOR = 1e-10


class Properties(NamedTuple):
    """A row for each distinct molecule."""

    continuous: np.ndarray
    discrete: np.ndarray


def of_reference(molecules: MoleculeSet) -> Properties:
    if (count := len(molecules["smiles"])) > LIMIT:
        molecules = molecules.take(np.random.RandomState(42).choice(count, LIMIT, replace=False))  # GuacaMol's own draw
    return of_samples(molecules)


def of_samples(molecules: MoleculeSet) -> Properties:
    flat, name = without_stereo(molecules["smiles"], keep=molecules.keep), molecules.name
    first = np.sort(np.unique(flat, return_index=True)[1])[:LIMIT]
    known = {"logp": molecules["logp"][first]} if "logp" in molecules.features else {}  # the same for all isomers
    distinct = MoleculeSet(flat[first], name, keep=molecules.keep, features=known)
    distinct.compute(("logp", "continuous", "discrete", "wide_morgan"))
    similarity = nearest(distinct["wide_morgan"], distinct["wide_morgan"], skip_self=True)
    continuous = np.column_stack((distinct["logp"], distinct["continuous"], similarity))
    if np.isclose(continuous, continuous[0], rtol=1e-9, atol=1e-12).all(axis=0).any():
        raise Undefined(f"one of its properties is the same for all distinct molecules of {name}.")
    return Properties(continuous, distinct["discrete"])


def divergences(reference: Properties, samples: Properties) -> list[float]:
    """KL(reference‖samples) of each property, the continuous ones first."""
    found = []
    for real, made in zip(reference.continuous.T, samples.continuous.T, strict=True):
        grid = np.linspace(min(real.min(), made.min()), max(real.max(), made.max()), 1000)
        found.append(entropy(gaussian_kde(real)(grid) + FLOOR, gaussian_kde(made)(grid) + FLOOR))
    for real, made in zip(reference.discrete.T, samples.discrete.T, strict=True):
        density, edges = np.histogram(real, bins=10, density=True)
        if not ((edges[0] <= made) & (made <= edges[-1])).any():
            raise Undefined("one of its counts lies outside the reference's range for every sample.")
        found.append(entropy(density + FLOOR, np.histogram(made, edges, density=True)[0] + FLOOR))
    return found
