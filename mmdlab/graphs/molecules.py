"""SMILES, through RDKit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._utils.errors import InputError
from .arcs import Arcs, Options
from .graphset import Labels

BONDS = {"SINGLE": "1", "DOUBLE": "2", "TRIPLE": "3", "AROMATIC": "4"}


@dataclass
class Molecules:
    smiles: Sequence[str | None]


def is_smiles(samples: Sequence[str | None]) -> bool:
    """Whether a fair share are spelled like SMILES, which even a poor model's samples are."""
    spelled = re.compile(r"(?=.*[a-zA-Z])[-=#$:/\\.()%\d*BCNOPSFIbcnops]+")
    texts = [re.sub(r"\[\w[^\[\]]*\]|Cl|Br", "C", text) for text in samples[:1000] if text and text != "None"]
    return sum(bool(spelled.fullmatch(text)) for text in texts) > len(texts) / 4


def read_molecules(molecules: Molecules, options: Options) -> Arcs:
    """Heavy atoms as nodes, labelled as "C" or "N+", and bonds labelled by order, with 4 for aromatic."""
    try:
        from rdkit import Chem, rdBase
    except ImportError:
        raise InputError(
            f"{options.name} holds SMILES, which need RDKit. Install it with: pip install 'mmdlab[chem]'"
        ) from None
    sizes: list[int] = []
    atoms: list[str] = []
    ends, bonds = [], []
    with rdBase.BlockLogs():
        for text in molecules.smiles:
            # Ring perception on a huge molecule is slow, so its size is checked without.
            if text and len(text) > options.most_nodes() and (raw := Chem.MolFromSmiles(text, sanitize=False)):
                options.check_nodes([raw.GetNumHeavyAtoms()], len(sizes))
            molecule = Chem.MolFromSmiles(text) if text and text.isascii() else None
            if molecule is None:
                continue
            for bond in map(molecule.GetBondWithIdx, range(molecule.GetNumBonds())):
                ends += [len(atoms) + bond.GetBeginAtomIdx(), len(atoms) + bond.GetEndAtomIdx()]
                bonds.append(BONDS.get(kind := bond.GetBondType().name, kind.lower()))
            sizes.append(molecule.GetNumAtoms())
            for atom in map(molecule.GetAtomWithIdx, range(sizes[-1])):
                charge = atom.GetFormalCharge()
                atoms.append(atom.GetSymbol() + {0: "", 1: "+", -1: "-"}.get(charge, f"{charge:+}"))
            options.check_totals(len(atoms), len(bonds))
    invalid = len(molecules.smiles) - len(sizes)
    if not sizes:
        raise InputError(f"None of the {invalid:,} lines of {options.name} is valid SMILES. Check the file.")
    u, v = np.array(ends, np.int64).reshape(-1, 2).T
    data = {"node_labels": Labels.of(atoms), "edge_labels": Labels.of(bonds)}
    return Arcs(np.array(sizes), u, v, "edges", data, {"invalid samples": invalid})
