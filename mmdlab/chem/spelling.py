"""Whether text is spelled like SMILES, judged without RDKit, so that other input never needs it."""

import re
from collections.abc import Sequence
from typing import Any

PROBES = 1_000
# What scripts write in the place of a molecule that failed.
FAILED = re.compile(r"|none|nan|n/?a|<na>|null|invalid|fail(ed)?|error", re.IGNORECASE)
_BRACKETED = re.compile(r"\[\w[^\[\]]*\]|Cl|Br")
_CHARACTERS = re.compile(r"[-=#$:/\\.()%\d*BCNOPSFIbcnops]+")
_TOKEN = re.compile(r"\[[^\[\]]+\]|Cl|Br|%\d\d|\S")


def is_rdkit_molecule(item: Any) -> bool:
    return hasattr(type(item), "GetNumHeavyAtoms")


def is_spelled(text: str) -> bool:
    plain = _BRACKETED.sub("C", text)
    return bool(_CHARACTERS.fullmatch(plain) and re.search("[a-zA-Z]", plain))


def spelled_share(texts: Sequence[str]) -> float:
    """The share that is spelled like SMILES, of the first texts that do not say that a sample failed."""
    tried = [text for text, _ in zip((t for t in texts if not FAILED.fullmatch(t)), range(PROBES), strict=False)]
    return sum(map(is_spelled, tried)) / max(len(tried), 1)


def is_tokenised(lines: Sequence[str]) -> bool:
    """Whether the lines are SMILES with spaces between their tokens, as against SMILES beside names or scores."""
    rows = [words for line in lines[:PROBES] if not FAILED.fullmatch(line) and (words := line.split())]
    spaced = [words for words in rows if len(words) > 1 and is_spelled("".join(words))]
    if len(spaced) <= len(rows) / 2:
        return False
    # Learned tokens may be several characters long. Then it is their varying number that tells them from columns.
    single = all(_TOKEN.fullmatch(word) for words in spaced for word in words)
    return single or len({len(words) for words in spaced}) > 2


def as_words(lines: Sequence[str]) -> list[str]:
    """One word a line: its tokens joined, or else its first word, since the rest is the molecule's name."""
    if is_tokenised(lines):
        return ["".join(line.split()) for line in lines]
    return [(line.split(maxsplit=1) or [""])[0] for line in lines]
