"""SMILES and RDKit molecules as graphs. RDKit is imported only once they are met."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from ...._utils.errors import InputError
from ....graphs import FAILED, Labels
from ....io.objects.arcs import Arcs, Options
from ....io.objects.tables import plain
from ....io.objects.written import Written, is_missing, is_written
from ..chemistry import elements
from ..chemistry.libraries import require_rdkit
from . import spelling

# Even a poor model spells this share of its samples like SMILES.
FAIR_SHARE = 0.25
SMILES_TITLE = re.compile(r".*smiles.*|smi|smile")
OUTPUT_TITLE = re.compile(r"generat(ed|ion)|gen|output|pred(icted|iction)?|completion|response|decoded|recon\w*")
# The cells of a column such as smiles_length.
NO_TEXT = re.compile(r"[-+]?[\d.,]+(e[-+]?\d+)?|true|false", re.IGNORECASE)
# A canonical SMILES takes seconds at this size, and the time grows with its square.
MAX_ATOMS = 10_000


def find(items: Any) -> dict[str, Any]:
    """The sets of molecules in a list of them, or in a list of batches. There may be none."""
    batches = [items] if is_written(items) else [*map(list, items)]
    pooled, widths = list(chain.from_iterable(batches)), set(map(len, batches))
    # Many short lists of one length are rows, such as a molecule and its name, unless every column holds SMILES.
    narrow = len(widths) == 1 and 1 < max(widths) < min(len(batches), 5)
    rows = narrow and (isinstance(items[0], tuple) or not all(map(is_smiles, zip(*batches, strict=True))))
    if rows or not is_smiles(pooled):
        return {}
    named = {str(i): Written(batch) for i, batch in enumerate(batches)} | {"all": Written(pooled)}
    return named if len(batches) > 1 else {"": named["all"]}


def is_smiles(items: Sequence[Any]) -> bool:
    """Whether there are RDKit molecules among these, or text of which a fair share is spelled like SMILES."""
    texts = (item for item in items if isinstance(item, str))
    objects = (not isinstance(item, str) and not is_missing(item) for item in items)
    return spelling.spelled_share(texts) > FAIR_SHARE or any(objects)


def in_table(columns: dict[str, list[str]]) -> dict[str, Written]:
    """Every column that may hold the samples, by its title or its first cells. To choose would be a guess."""
    cells = {title: spelling.as_words(spelling.probes(column)) for title, column in columns.items()}
    named = [title for title in cells if SMILES_TITLE.fullmatch(plain(title))]
    spelled = [title for title, words in cells.items() if spelling.spelled_share(words) > FAIR_SHARE]
    # Under a title such as generated, all may have failed.
    worded = [title for title, words in cells.items() if not words or not all(map(NO_TEXT.fullmatch, words))]
    likely = [t for t in worded if is_title(plain(t)) or sum(map(spelling.is_organic, cells[t])) > len(cells[t]) / 10]
    return {title: Written(columns[title]) for title in ((likely or named or spelled[:1]) if named or spelled else [])}


def is_title(title: str) -> bool:
    return bool(SMILES_TITLE.fullmatch(title) or OUTPUT_TITLE.fullmatch(title))


def strings(molecules: Written, options: Options) -> list[str]:
    """One word of SMILES for each sample, within the limit on size."""
    require_rdkit(options.name)
    from ..chemistry.smiles import count_atoms, written

    lines = [item if isinstance(item, str) else "" if is_missing(item) else written(item) for item in molecules]
    if spelling.is_tokenised(lines):
        options.note("its SMILES have spaces between their tokens, which are removed.")
    words = spelling.as_words(lines)
    if spelling.is_selfies(words):
        raise InputError(f"{options.name} holds SELFIES, not SMILES. Turn each into SMILES with selfies.decoder first.")
    limited = replace(options, max_nodes=options.max_nodes or MAX_ATOMS)
    for position in np.flatnonzero(np.fromiter(map(len, words), int) > limited.most_nodes()).tolist():
        limited.check_nodes([count_atoms(words[position])], position)
    return words


def read_molecules(molecules: Written, options: Options, _: int) -> Iterator[Arcs]:
    """An entry for each sample, a chunk at a time."""
    words = strings(molecules, options)
    from ..chemistry.chunks import in_chunks
    from ..chemistry.features import as_arcs

    chunks = in_chunks(as_arcs, words, f"Reading {options.name}", keep=True)
    # In memory, an untrained model's samples must not stop a training loop.
    if options.source and not any(chunk["valid"].any() for chunk in chunks):
        raise InputError(f"None of the {len(words):,} lines of {options.name} is valid SMILES. Check the file.")
    while chunks:  # each is let go once it is packed
        yield _entries(chunks.pop(0))


def _entries(chunk: dict[str, np.ndarray]) -> Arcs:
    from ..chemistry.chunks import unpack_text

    valid = chunk["valid"]
    sizes, smiles, ends = np.zeros(len(valid), np.int64), np.full(len(valid), None), np.empty((2, 0), np.int64)
    data: dict[str, Any] = {"smiles": smiles, "decoded": np.full(len(valid), None), "failed": ~valid}
    if valid.any():
        sizes[valid], smiles[valid] = chunk["n_atoms"], unpack_text(chunk["smiles"])
        ends = np.add(chunk["bonds"].T[:2], (sizes.cumsum() - sizes)[valid].repeat(chunk["n_bonds"]), order="C")
        data |= labels_of(chunk)
    return Arcs(sizes, ends[0], ends[1], "simple", data, {FAILED: int((~valid).sum())}, undirected=True)


def labels_of(chunk: dict[str, np.ndarray]) -> dict[str, Any]:
    """The labels of the atoms and bonds in RDKit's tables."""
    from ..chemistry.smiles import bond_label

    numbers, charges = chunk["atoms"].astype(np.int64).T
    return {
        "node_labels": _named(256 * numbers + charges + 128, lambda n: elements.atom_label(n // 256, n % 256 - 128)),
        "edge_labels": _named(chunk["bonds"][:, 2], bond_label),
    }


def _named(keys: np.ndarray, name: Callable[[int], str]) -> Labels:
    present = np.bincount(keys) > 0
    return Labels.of(map(name, np.flatnonzero(present).tolist()))[(present.cumsum() - 1)[keys]]
