"""Arrays kept on disk under a hash of what they were computed from. An entry only ever saves time."""

import os
import pickle
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError
from .files import PathLike, replacing
from .version import __version__

Arrays = dict[str, np.ndarray]

FORMAT_VERSION = 1


def root() -> Path:
    import pooch

    return Path(os.environ.get("MMDLAB_CACHE") or pooch.os_cache("mmdlab")).expanduser()


def folder(name: str) -> Path | None:
    """A folder of the cache, or None if it cannot be written to."""
    path = root() / name
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return path if os.access(path, os.W_OK) else None


def entry(parent: PathLike, *key: Any) -> Path:
    return Path(parent).expanduser() / f"{_digest((__version__, *key))}.v{FORMAT_VERSION}.npz"


def _digest(key: Any) -> str:
    import joblib

    try:
        try:
            return joblib.hash(key)
        except pickle.PicklingError:
            # A lambda or a local function has no name to be known by, so its code and the values it uses stand in.
            return joblib.hash(joblib.wrap_non_picklable_objects(key))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(
            f"A checkpoint knows a descriptor by its pickle, and this one has none ({error!s:.100}). "
            "Define it as a function in a module, or leave checkpoint out."
        ) from error


def load(file: Path) -> Arrays | None:
    """None for an entry that is missing or cannot be read, which is then computed again."""
    try:
        with file.open("rb") as stream, np.load(stream) as stored:
            return dict(stored) or None
    except MemoryError:
        raise
    except Exception:  # a damaged archive fails in every way there is
        return None


def store(file: Path, arrays: Mapping[str, ArrayLike]) -> None:
    with replacing(file) as scratch:
        np.savez(scratch, **cast(Any, arrays))


def remembered(name: str, compute: Callable[[], Mapping[str, Any]], *key: Any) -> Mapping[str, Any]:
    """What `compute` gives, from the cache's folder `name` if it was computed for this key before.

    Let the key hold a small result of the same code beside the data, so that a change in either makes a new entry.
    """
    if not (parent := folder(name)):
        return compute()
    file = entry(parent, *key)
    if stored := load(file):
        return stored
    found = compute()
    with suppress(InputError):  # the disk is full
        store(file, found)
    return found
