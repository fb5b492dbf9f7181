"""When two molecules are the same: by canonical SMILES, in as much detail as both sets are able to show."""

import re
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np
from rdkit import rdBase

from ...._utils.cache import Arrays
from .chunks import in_chunks, pack_text, unpack_text
from .sketches import have_charges
from .smiles import flat, parse
from .valence import as_drawn

# From most to least: all that SMILES can say; atoms with charges, and bonds; elements and bonds.
Detail = Literal["smiles", "charges", "elements"]

_STEREO = re.compile(r"[@/\\[](?:(?<!\[)|\d)")  # @, a slash or an isotope; one first class is searched for fastest
_BEYOND_ELEMENTS = re.compile(r"[/\\.]|\[(?!nH\])")


def shared_detail(*sketches: Sequence[str]) -> Detail:
    """The detail that all the sets show, from each one's sketches. A set that came as SMILES has none."""
    drawn = list(filter(None, sketches))
    if not drawn:
        return "smiles"
    return "charges" if all(map(have_charges, drawn)) else "elements"


def at_detail(smiles: np.ndarray, detail: Detail, *, keep: bool) -> np.ndarray:
    """Each canonical SMILES, or None, with no more than this detail."""
    if detail == "smiles":
        return smiles
    return _rewritten(smiles, _BEYOND_ELEMENTS, as_drawn, keep=keep, charges=detail == "charges")


def without_stereo(smiles: np.ndarray, *, keep: bool = False) -> np.ndarray:
    return _rewritten(smiles, _STEREO, _flattened, keep=keep)


def could_be(one: str, other: str) -> bool:
    """Whether two molecules with the same atoms and bonds differ only in stereochemistry that one leaves open."""
    a, b = parse(one), parse(other)
    isotopes = [sorted(atom.GetIsotope() for atom in molecule.GetAtoms() if atom.GetIsotope()) for molecule in (a, b)]
    matched = a.HasSubstructMatch(b, useChirality=True) or b.HasSubstructMatch(a, useChirality=True)
    return matched and isotopes[0] == isotopes[1]


def _flattened(smiles: list[str]) -> Arrays:
    with rdBase.BlockLogs():
        return {"smiles": pack_text(flat(molecule) if (molecule := parse(text)) else text for text in smiles)}


def _rewritten(
    smiles: np.ndarray, sign: re.Pattern[str], function: Callable[..., Arrays], **options: Any
) -> np.ndarray:
    """Only the strings that show the `sign` can change, so only they are read."""
    chosen = [i for i, text in enumerate(smiles) if text and sign.search(text)]
    chunks = in_chunks(function, smiles[chosen], "Simplifying molecules", **options)
    result = smiles.copy()
    result[chosen] = np.concatenate([unpack_text(chunk["smiles"]) for chunk in chunks])
    return result
