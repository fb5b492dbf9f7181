"""What the scores need to know of each molecule. A set computes each feature once, and all in one reading."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import pairwise
from threading import RLock
from typing import Any, Literal, NamedTuple

import numpy as np
from rdkit import Chem, rdBase
from rdkit.Chem import QED, FilterCatalog, GraphDescriptors, rdFingerprintGenerator
from rdkit.Chem import rdMolDescriptors as descriptors
from rdkit.Chem.Scaffolds import MurckoScaffold

from ...._utils.cache import Arrays
from .chunks import in_chunks, pack_text, unpack_text
from .smiles import atoms_of, bonds_in_any_order, canonical, parse, parse_plainly


class Feature(NamedTuple):
    """A function of a molecule. It gives a line of text, a row of fixed width, or a table of any number of rows."""

    function: Callable[[Any], Any]
    kind: Literal["text", "row", "table"]


_generator = cache(rdFingerprintGenerator.GetMorganGenerator)


def _morgan(bits: int, molecule: Any) -> np.ndarray:
    return np.packbits(_generator(radius=2, fpSize=bits).GetFingerprintAsNumPy(molecule)).view(np.uint64)


def _fragments(molecule: Any) -> str:
    return canonical(Chem.FragmentOnBRICSBonds(molecule))


def _scaffold(molecule: Any) -> str:
    """As in MOSES, a molecule whose scaffold has fewer than two rings, or cannot be made, has none."""
    try:
        scaffold = MurckoScaffold.GetScaffoldForMol(molecule)
    except (ValueError, RuntimeError):
        return ""
    return canonical(scaffold) if scaffold.GetRingInfo().NumRings() >= 2 else ""


def _logp(molecule: Any) -> float:
    return descriptors.CalcCrippenDescriptors(molecule)[0]


def _weight(molecule: Any) -> float:
    return descriptors._CalcMolWt(molecule)


@cache
def _alerts() -> Any:
    """QED's, so that one call tries them all. Each starts from its heaviest atom, where most molecules fail at once."""
    catalogue = FilterCatalog.FilterCatalog()
    for pattern in QED.StructuralAlerts:
        first = max(pattern.GetAtoms(), key=lambda atom: (atom.GetAtomicNum(), not atom.GetIsAromatic())).GetIdx()
        renumbered = Chem.RenumberAtoms(pattern, Chem.GetDistanceMatrix(pattern)[first].argsort().tolist())
        catalogue.AddEntry(FilterCatalog.FilterCatalogEntry("", FilterCatalog.SmartsMatcher("", renumbered, 1)))
    return catalogue


def _qed(molecule: Any) -> float:
    """From the eight properties as `QED.properties` has them, of which logP alone takes a third of the time."""
    try:
        if molecule.GetNumAtoms() > molecule.GetNumHeavyAtoms():  # QED takes hydrogens off first
            return QED.qed(molecule)
        properties = QED.QEDproperties(
            MW=_weight(molecule),
            ALOGP=_logp(molecule),
            HBA=sum(len(molecule.GetSubstructMatches(pattern)) for pattern in QED.Acceptors),
            HBD=descriptors.CalcNumHBD(molecule),
            PSA=descriptors.CalcTPSA(molecule),
            ROTB=descriptors.CalcNumRotatableBonds(molecule, descriptors.NumRotatableBondsOptions.Strict),
            AROM=len(Chem.GetSSSR(Chem.DeleteSubstructs(molecule, QED.AliphaticRings))),
            ALERTS=len(_alerts().GetMatches(molecule)),
        )
        return QED.qed(molecule, qedProperties=properties)
    except (ValueError, OverflowError):
        return math.nan


CONTINUOUS = (GraphDescriptors.BertzCT, _weight, descriptors.CalcTPSA)
DISCRETE = (
    descriptors.CalcNumHBA,
    descriptors.CalcNumHBD,
    descriptors.CalcNumRotatableBonds,
    descriptors.CalcNumAliphaticRings,
    descriptors.CalcNumAromaticRings,
)


def _properties(functions: Sequence[Callable[[Any], float]], molecule: Any) -> np.ndarray:
    return np.nan_to_num([function(molecule) for function in functions], posinf=0, neginf=0)


FEATURES = {
    "smiles": Feature(canonical, "text"),
    "atoms": Feature(atoms_of, "table"),
    "bonds": Feature(bonds_in_any_order, "table"),
    "morgan": Feature(partial(_morgan, 1024), "row"),
    "wide_morgan": Feature(partial(_morgan, 4096), "row"),
    "fragments": Feature(_fragments, "text"),
    "scaffold": Feature(_scaffold, "text"),
    "logp": Feature(_logp, "row"),
    "weight": Feature(_weight, "row"),
    "qed": Feature(_qed, "row"),
    "continuous": Feature(partial(_properties, CONTINUOUS), "row"),
    "discrete": Feature(partial(_properties, DISCRETE), "row"),
}
# These are the same whether or not stereochemistry has been perceived.
PLAIN = {"atoms", "bonds", "morgan", "wide_morgan"}
_STEREO = re.compile(r"[@/\\]")  # without any, so is the canonical SMILES
# Molecules that get one feature before any gets the next. RDKit is twice as fast when it keeps to one task.
TOGETHER = 200


def describe(smiles: list[str], *, features: Sequence[str]) -> Arrays:
    """Which strings are molecules, and the features of those that are, packed into plain arrays."""
    full, stereo_matters = bool(set(features) - PLAIN - {"smiles"}), "smiles" in features
    valid, columns = list[bool](), {name: list[Any]() for name in features}
    with rdBase.BlockLogs():
        for start in range(0, len(smiles), TOGETHER):
            parsed = [
                parse(text) if full or (stereo_matters and _STEREO.search(text)) else parse_plainly(text)
                for text in smiles[start : start + TOGETHER]
            ]
            valid += [molecule is not None for molecule in parsed]
            for name, values in columns.items():
                values += [FEATURES[name].function(molecule) for molecule in parsed if molecule is not None]
    arrays = {"valid": np.array(valid, bool)}
    for name, values in columns.items() if any(valid) else ():
        if FEATURES[name].kind == "table":
            arrays |= {name: np.concatenate(values), f"n_{name}": np.array(list(map(len, values)))}
        else:
            arrays[name] = pack_text(values) if FEATURES[name].kind == "text" else np.array(values)
    return arrays


def as_arcs(smiles: list[str]) -> Arrays:
    """What a graph is made of. Each molecule's bonds are listed both ways, in order, and in as few bytes as will do."""
    arrays = describe(smiles, features=["atoms", "bonds", "smiles"])
    if "bonds" in arrays:
        owners = np.tile(np.repeat(np.arange(len(arrays["n_bonds"])), arrays["n_bonds"]), 2)
        bonds = np.vstack((arrays["bonds"], arrays["bonds"][:, [1, 0, 2]]))
        bonds = bonds.astype(np.min_scalar_type(bonds.max(initial=0)))
        arrays |= {"bonds": bonds[np.lexsort((bonds[:, 1], bonds[:, 0], owners))], "n_bonds": 2 * arrays["n_bonds"]}
    return arrays


def _unpacked(chunk: Arrays, name: str) -> np.ndarray:
    """One entry for each molecule."""
    kind = FEATURES[name].kind
    if kind == "table":
        return np.fromiter((chunk[name][a:b] for a, b in pairwise([0, *chunk[f"n_{name}"].cumsum().tolist()])), object)
    return unpack_text(chunk[name]) if kind == "text" else chunk[name]


class MoleculeSet:
    """The valid molecules among some SMILES. `molecules[feature]` has an entry for each of them.

    `features` are computed at once, in the reading that finds the valid ones; others when they are first asked
    for. `keep` lets a large set use the cache on disk. `memo` holds what is computed from the set as a whole.
    A thread holds one of the `locks` while it computes, so that another waits for that result.
    """

    def __init__(self, smiles: np.ndarray, name: str, *, keep: bool, features: dict[str, np.ndarray]) -> None:
        self.texts, self.name, self.keep, self.features = smiles, name, keep, features
        self.memo: dict[object, Any] = {}
        self.locks: dict[object, RLock] = defaultdict(RLock)

    @classmethod
    def read(cls, smiles: Sequence[str], name: str, features: Iterable[str], *, keep: bool) -> MoleculeSet:
        """From strings of which some may be no molecules."""
        molecules = cls(np.array(smiles, object), name, keep=keep, features={})
        molecules._describe(sorted(set(features)))
        return molecules

    @classmethod
    def of_canonical(cls, smiles: Iterable[str], name: str, *, keep: bool) -> MoleculeSet:
        texts = np.array(list(smiles), object)
        return cls(texts, name, keep=keep, features={"smiles": texts})

    def compute(self, features: Iterable[str]) -> None:
        with self.locks[describe]:
            if missing := sorted(set(features) - set(self.features)):
                self._describe(missing)

    def _describe(self, features: list[str]) -> None:
        chunks = in_chunks(describe, self.texts, f"Describing {self.name}", keep=self.keep, features=features)
        valid = np.concatenate([chunk["valid"] for chunk in chunks])
        if not valid.all():
            self.texts = self.texts[valid]
            self.features = {name: values[valid] for name, values in self.features.items()}
        for name in features:
            parts = [_unpacked(chunk, name) for chunk in chunks if name in chunk]
            self.features[name] = np.concatenate(parts) if parts else np.empty(0, object)

    def take(self, positions: np.ndarray) -> MoleculeSet:
        """Some of the molecules, with what is known of them."""
        features = {name: values[positions] for name, values in self.features.items()}
        return MoleculeSet(self.texts[positions], self.name, keep=self.keep, features=features)

    def __getitem__(self, feature: str) -> np.ndarray:
        self.compute([feature])
        return self.features[feature]

    def __len__(self) -> int:
        return len(self.texts)
