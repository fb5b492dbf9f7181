"""Files of code as this process loaded them. One that was edited since says nothing of the code that runs."""

import hashlib
import os
import time
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
STARTED = time.time()  # `import mmdlab` loads this file before any other of its own


class Unknown(Exception):
    """Something that a value depends on cannot be identified, so the value cannot be cached."""


def loaded(file: str | Path) -> str:
    """A hash of the file, which must be as it was when mmdlab was imported."""
    try:
        status = os.stat(file)
        # A copy can keep the original's `st_mtime`, and an archive can hold one in the future.
        if any(STARTED < moment <= time.time() for moment in (status.st_mtime, status.st_ctime)):
            raise Unknown(f"{file} has changed since mmdlab was imported")
        return _hash(file)
    except OSError as error:
        raise Unknown(f"{file} cannot be read") from error


@cache
def _hash(file: str | Path) -> str:
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()


def package() -> list[str]:
    """The hashes of all of mmdlab's source."""
    return [*map(loaded, _files())]


@cache
def _files() -> list[Path]:
    return sorted({Path(__file__), *PACKAGE.rglob("*.py")})
