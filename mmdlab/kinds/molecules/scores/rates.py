"""A set as the metrics see it: how many samples there were, which are molecules, and by which rules."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ...._utils.errors import InputError
from ..chemistry.chunks import in_chunks, unpack_text
from ..chemistry.features import MoleculeSet
from ..chemistry.identity import Detail, at_detail, could_be, shared_detail, without_stereo
from ..chemistry.smiles import count_atoms
from ..chemistry.valence import RULES, correct, judge
from . import Undefined, chemnet
from .formulas import SCORES, activations, kept_with

# Some of RDKit's descriptors take time that grows with the cube of the size.
MAX_ATOMS = 1_000


@dataclass(eq=False)
class Samples:
    """`total` samples, of which `molecules` are valid. `sketches` are those that came as atoms and bonds.

    `parsed` holds the SMILES of the valid samples that came as such, to which no other rule of validity applies.
    """

    molecules: MoleculeSet
    total: int
    sketches: Sequence[str] = ()
    parsed: Sequence[str] | np.ndarray = ()
    _identities: dict[Detail, frozenset[str]] = field(default_factory=dict, init=False)

    @classmethod
    def of_strings(cls, words: list[str], name: str, features: Iterable[str], *, keep: bool) -> Samples:
        molecules = MoleculeSet.read(words, name, features, keep=keep)
        return cls(molecules, len(words), parsed=molecules.texts)

    @classmethod
    def of_graphs(cls, smiles: np.ndarray, decoded: np.ndarray, name: str, *, keep: bool) -> Samples:
        valid, drawn = smiles.astype(bool), np.array([sketch is not None for sketch in decoded], bool)
        molecules = MoleculeSet.of_canonical(smiles[valid], name, keep=keep)
        return cls(molecules, len(smiles), decoded[drawn].tolist(), smiles[valid & ~drawn])

    def share_valid(self, rule: str) -> float:
        chunks = in_chunks(judge, self.sketches, f"Checking {self.molecules.name}", keep=False, rule=rule)
        return (len(self.parsed) + sum(int(chunk["valid"].sum()) for chunk in chunks)) / self.total

    @cached_property
    def corrected(self) -> Samples:
        """The samples after GDSS's repair of valences."""
        chunks = in_chunks(correct, self.sketches, f"Correcting {self.molecules.name}", keep=False)
        repaired = [text for chunk in chunks for text in unpack_text(chunk["smiles"]) if text]
        return replace(
            self, molecules=MoleculeSet.of_canonical([*self.parsed, *repaired], self.molecules.name, keep=False)
        )

    def identities(self, detail: Detail) -> frozenset[str]:
        if detail not in self._identities:
            self._identities[detail] = frozenset(at_detail(self.molecules["smiles"], detail, keep=self.molecules.keep))
        return self._identities[detail]

    def knows(self, other: Samples, smiles: np.ndarray) -> np.ndarray:
        """Which of these molecules of the `other` set are in this one, leaving aside what only one side shows."""
        detail = shared_detail(self.sketches, other.sketches)
        known = self.identities(detail)
        found = np.array([text in known for text in at_detail(smiles, detail, keep=False)], bool)
        if detail == "smiles":
            rest = np.flatnonzero(~found)
            for i, flat in zip(rest, without_stereo(smiles[rest]), strict=True):
                isomers = [flat] * (flat in known) + self._isomers.get(flat, [])
                found[i] = any(could_be(smiles[i], isomer) for isomer in isomers)
        return found

    @cached_property
    def _isomers(self) -> dict[str, list[str]]:
        """The molecules that show stereochemistry, under their SMILES without it."""
        isomers: dict[str, list[str]] = {}
        texts = self.molecules["smiles"]
        for text, flat in zip(texts, without_stereo(texts, keep=self.molecules.keep), strict=True):
            if text != flat:
                isomers.setdefault(flat, []).append(text)
        return isomers

    def take(self, positions: np.ndarray) -> Samples:
        """Some of the valid molecules, with what is known of them."""
        molecules = self.molecules.take(positions)
        return Samples(molecules, len(molecules), parsed=molecules.texts)

    def prepare(self, scores: Sequence[str]) -> None:
        """Compute what the scores need of each molecule, in one reading."""
        if scores:
            self._check_sizes()
            self.molecules.compute(features_for(scores))

    def summarise(self, scores: Sequence[str]) -> None:
        """Do the long work that the scores need of these samples alone."""
        self.prepare(scores)
        for summary in filter(None, (SCORES[score].summary for score in scores)):
            with suppress(Undefined):
                kept_with(summary, self.molecules)

    def prepare_for_draws(self, scores: Sequence[str]) -> None:
        """Hold all that the scores need of each molecule, so that what `take` gives need not compute it again."""
        self.prepare(scores)
        if "fcd" in scores and len(self.molecules) and chemnet.is_available():
            self.molecules.features["chemnet"] = activations(self.molecules)

    def _check_sizes(self) -> None:
        for text in self.molecules.texts:
            if len(text) > MAX_ATOMS and (count := count_atoms(text)) > MAX_ATOMS:
                raise InputError(
                    f"{self.molecules.name} has a molecule of {count:,} atoms, and the molecule metrics take up to "
                    f"{MAX_ATOMS:,}. Leave out {text[:30]}..."
                )


def _distinct(samples: Samples) -> np.ndarray:
    return np.array(list(dict.fromkeys(samples.molecules["smiles"])), object)


def measure(metric: str, reference: Samples, samples: Samples, train: Samples | None) -> float:
    """One of the metrics. Raises `Undefined` where these sets have no such value."""
    if metric == "valid":
        return len(samples.molecules) / samples.total
    if metric in RULES:
        return samples.share_valid(metric)
    if not len(samples.molecules):
        raise Undefined(f"{samples.molecules.name} has no valid molecule.")
    if metric == "unique":
        return len(_distinct(samples)) / len(samples.molecules)
    if metric == "novel":
        return math.nan if train is None else float(np.mean(~train.knows(samples, _distinct(samples))))
    return SCORES[metric].function(reference.molecules, samples.molecules)


def features_for(metrics: Iterable[str]) -> set[str]:
    """What to compute in a set's first reading, so that it needs no second one."""
    needs = {"unique": ("smiles",), "novel": ("smiles",)} | {name: score.features for name, score in SCORES.items()}
    return {feature for metric in metrics for feature in needs.get(metric, ())}
