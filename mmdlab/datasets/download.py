"""Fetching a file once, with its checksum checked."""

import hashlib
import os
from pathlib import Path
from typing import NamedTuple

from .._utils.cache import root
from .._utils.errors import InputError
from .._utils.files import PathLike
from .._utils.progress import watched

PATIENCE = 30  # seconds without a byte


class Remote(NamedTuple):
    """A published file. `checksum` is "sha256:…", or "git:…" where only its name in Git is known."""

    folder: str
    name: str
    checksum: str


def _matches(path: Path, checksum: str) -> bool:
    kind, _, expected = checksum.partition(":")
    content = path.read_bytes()
    digest = hashlib.sha1(b"blob %d\0%b" % (len(content), content)) if kind == "git" else hashlib.sha256(content)
    return digest.hexdigest() == expected


def fetch(remote: Remote, cache: PathLike | None) -> Path:
    """The file's place in the cache. A copy that is missing or damaged is downloaded; a sound one needs no network."""
    import pooch
    import requests

    folder = Path(cache or root()).expanduser()
    path = folder / remote.name
    url = f"{(os.environ.get('MMDLAB_MIRROR') or remote.folder).rstrip('/')}/{remote.name}"
    by_hand = f"fetch it some other way and put it at {path}"

    def download(address: str, scratch: str, registry: object) -> None:
        # pooch cannot check a Git name. Raising here keeps a wrong file out of the cache all the same.
        pooch.HTTPDownloader(progressbar=watched(), timeout=PATIENCE)(address, scratch, registry)
        if not _matches(Path(scratch), remote.checksum):
            raise InputError(
                f"The file at {url} does not have the checksum {remote.checksum}, so it was not kept. "
                f"Try again, or {by_hand}."
            )

    try:
        if path.exists() and not _matches(path, remote.checksum):
            path.replace(path.with_name(f"{path.name}.damaged"))  # not deleted, as it may be the user's own
        pooch.Pooch(folder, "", {remote.name: None}, urls={remote.name: url}).fetch(remote.name, downloader=download)
    except requests.RequestException as error:
        if error.response is not None:
            cause = f"the server answered {error.response.status_code} {error.response.reason}"
        elif isinstance(error, requests.exceptions.ChunkedEncodingError):
            cause = "the connection was cut before the end"
        elif isinstance(error, requests.ConnectionError | requests.Timeout):
            cause = "there is no connection to the server, so this machine may be offline"
        else:
            cause = str(error)
        raise InputError(
            f"Cannot download {url}: {cause}. The cache holds no copy with the right checksum. Try again, or {by_hand}."
        ) from error
    except OSError as error:
        raise InputError(
            f"Cannot keep {remote.name} in {folder}: {error.strerror or error}. Set MMDLAB_CACHE to another folder."
        ) from error
    return path
