"""The one cache on disk: arrays under a hash of all that they were computed from. An entry only ever saves time."""

import json
import os
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
from numpy.typing import ArrayLike

from . import source
from .errors import InputError
from .files import replacing
from .keys import Key, environment
from .source import Unknown

Arrays = dict[str, np.ndarray]

# Each folder, and the most entries in it. A simulation calibrates thousands of times, and pruning lists every entry.
FOLDERS = {"calibrations": 500, "graphs": np.inf, "molecules": np.inf}
DEFAULT_GB = 10
# An entry of this release or an earlier one, or the scratch file of a process that was killed as it wrote one.
OURS = re.compile(r"(\.\w+\.)?[0-9a-f]{32}\.(mmdlab|v1)\.npz")


def root() -> Path:
    return Path(os.path.expanduser(os.environ.get("MMDLAB_CACHE") or platformdirs.user_cache_dir("mmdlab")))


def entry(folder: Path, key: Key) -> Path:
    return folder / f"{key.digest[:32]}.mmdlab.npz"


def load(file: Path) -> Arrays | None:
    """None for an entry that is missing or cannot be read, which is then computed again."""
    try:
        with file.open("rb") as stream, np.load(stream) as stored:
            arrays = dict(stored)
    except MemoryError:
        raise
    except Exception:  # a damaged archive fails in every way there is
        return None
    with suppress(OSError):
        os.utime(file)  # pruning goes by the last use
    return arrays or None


def store(file: Path, arrays: Arrays) -> str | None:
    """Why the entry could not be kept, or None if it was."""
    try:
        source.package()  # the work may have imported files that are newer than its key
        # `np.savez` would take an array called "file" or "allow_pickle" for its own argument.
        with replacing(file) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            for name, values in arrays.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.lib.format.write_array(member, values, allow_pickle=False)
    except (ValueError, Unknown) as error:  # the disk is full or read-only, or an array holds objects
        return str(getattr(error.__cause__, "strerror", None) or error)
    return None


def _most_bytes() -> float:
    text = os.environ.get("MMDLAB_CACHE_GB") or DEFAULT_GB
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    raise InputError(f"MMDLAB_CACHE_GB is {text!r}. Set it to a number of gigabytes, such as {DEFAULT_GB}.")


def prune() -> None:
    """Delete the entries that were used longest ago, until the rest fit. No other file is counted or touched."""
    room, entries, counts = _most_bytes(), [], Counter[str]()
    for name in FOLDERS:
        with suppress(OSError), os.scandir(root() / name) as files:
            for file in files:
                with suppress(FileNotFoundError):  # another process is pruning
                    if OURS.fullmatch(file.name) and not file.is_symlink():
                        entries.append((file.stat(), name, file.path))
    for status, name, path in sorted(entries, key=lambda entry: -entry[0].st_mtime_ns):
        room -= status.st_size
        counts[name] += 1
        if room < 0 or counts[name] > FOLDERS[name]:
            with suppress(OSError):
                os.unlink(path)


def remembered(name: str, compute: Callable[[], Mapping[str, ArrayLike]], *key: Any) -> Arrays:
    """What `compute` gives, from the cache's folder `name` if it was computed before. `key` is all that it reads."""

    def computed() -> Arrays:
        return {label: np.asarray(values) for label, values in compute().items()}

    try:
        file = entry(root() / name, Key(environment(), compute.__qualname__, key))
    except Unknown:
        return computed()
    if stored := load(file):
        return stored
    prune()  # makes room on a full disk, and refuses a mistyped limit before the long work
    if found := computed():
        store(file, found)
        prune()
    return found


def remembered_json(name: str, compute: Callable[[], Any], *key: Any) -> Any:
    """`remembered` for a value that JSON can hold. It comes back as JSON gives it, the first time too."""
    stored = remembered(name, lambda: {"json": json.dumps(compute()).encode()}, compute.__qualname__, key)
    return json.loads(stored["json"].item())
