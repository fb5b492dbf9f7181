"""Work on many molecules in chunks: on all cores, with a progress bar, and for large sets with a cache on disk."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ...._utils.cache import Arrays, remembered
from ...._utils.progress import progress
from ...._utils.sweep import cached_sweep, sweep
from ...._utils.workers import return_freed_memory
from .libraries import rdkit_version

CHUNK = 1_000
MOST_CHUNKS = 200  # each is a file of the cache, which takes milliseconds to open
# Below this many molecules, starting the worker processes takes as long as the work that they would share.
PARALLEL_FROM = 8_000
CACHE_FROM = 10_000


def pack_text(lines: Iterable[str]) -> np.ndarray:
    """Lines of text as bytes, which need no pickle and no padding."""
    return np.frombuffer("\n".join([*lines, ""]).encode(), np.uint8)


def unpack_text(packed: np.ndarray) -> np.ndarray:
    return np.array(packed.tobytes().decode().split("\n")[:-1], object)


def in_chunks(
    function: Callable[..., Arrays], lines: Sequence[str] | np.ndarray, label: str, *, keep: bool, **options: Any
) -> list[Arrays]:
    """`function(lines, **options)` for each chunk of `lines`, in order. A large set's results are cached if `keep`."""
    size = CHUNK * (1 + len(lines) // (MOST_CHUNKS * CHUNK))
    starts = range(0, max(len(lines), 1), size)
    if len(lines) < PARALLEL_FROM:
        return [function(list(lines[at : at + size]), **options) for at in progress(starts, label)]
    shared = {"function": function, "options": options, "rdkit": rdkit_version()}
    cells = [{"packed": pack_text(lines[at : at + size]), **shared} for at in starts]
    if keep and len(lines) >= CACHE_FROM:
        return cached_sweep(_on_chunk, cells, label=label, name="molecules")
    return sweep(_on_chunk, cells, label=label, prefer="processes")


def of_all(
    compute: Callable[[], Mapping[str, Any]], lines: Sequence[str] | np.ndarray, *name: Any, keep: bool
) -> Mapping[str, Any]:
    """A statistic of all these `lines`, which `name` tells from any other. A large set's is cached if `keep`."""
    if not keep or len(lines) < CACHE_FROM:
        return compute()
    return_freed_memory()
    return remembered("molecules", compute, name, pack_text(lines), rdkit_version())


def _on_chunk(packed: np.ndarray, function: Callable[..., Arrays], options: dict[str, Any], rdkit: str) -> Arrays:
    """`rdkit` is here to be part of the key, as a build from source has no metadata that gives its version."""
    return function(unpack_text(packed).tolist(), **options)
