"""A large set that was read from a file is kept in the cache, from which it loads much faster."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..._utils.cache import Arrays, remembered
from ..._utils.packing import packed, unpacked
from ...graphs import GraphSet, Labels

LEAST_GRAPHS = 100_000
CLASSES = (GraphSet, Labels)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def kept(read: Callable[[], GraphSet], path: Path, *options: Any) -> GraphSet:
    """What `read` gives, which may depend on the name and the content of this file, and on these options."""
    digest, fresh = _digest(path), list[GraphSet]()

    def compute() -> Arrays:
        fresh.append(graphs := read())
        if len(graphs) < LEAST_GRAPHS or _digest(path) != digest:  # the second, if it was written to meanwhile
            return {}
        return packed(graphs, dict.fromkeys(CLASSES, lambda value: value.__reduce__()[1]))

    arrays = remembered("graphs", compute, path.name, digest, options)
    return fresh[0] if fresh else unpacked(arrays, {each.__name__: each for each in CLASSES})
