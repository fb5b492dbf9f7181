"""Tell a file's format, and decode it to plain objects within the limit on size."""

from __future__ import annotations

import gzip
import io
import json
import math
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.errors import InputError, check_count, require
from .._utils.text import quoted
from ..graphs.arcs import MAX_DENSE_NODES, Arcs, Options
from ..graphs.contents import find_splits
from ..graphs.convert import interpreting, no_graphs
from ..graphs.molecules import Molecules
from . import edge_lists, markup, molecules, six, stored, tables, unpickle

MAX_BYTES = 4 * 2**30
# Text costs far more to parse than to unpack, so a small archive may not turn into a great deal of it.
MOST_TEXT, MOST_GROWTH = 2**24, 300
PICKLES = {".pkl", ".pickle", ".p", ".gpickle"}
EDGE_LISTS = {".edgelist", ".edges", ".el"}
ONE_GRAPH = {".graphml", ".gexf", ".gml", ".net", ".adjlist", ".json", ".gpickle", ".g6", ".s6", ".d6", *EDGE_LISTS}
# Sound files that mmdlab does not read, by their first bytes: what each is, and the remedy.
UNSUPPORTED = {
    rb"BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd|7z\xbc\xaf|(?s:.{257})ustar[\0 ]": (
        "a tar, bzip2, xz, zstd or 7z archive",
        "Unpack it first",
    ),
    # One changed byte in such a file can crash SciPy's reader, and with it the process.
    rb"MATLAB ": ("a MATLAB file", "Load it with scipy.io.loadmat, and give its matrices to mmdlab.as_graphs"),
    rb"%%MatrixMarket": ("Matrix Market text", "Load it with scipy.io.mmread, and give the matrix to mmdlab.as_graphs"),
    rb"\x89HDF": ("an HDF5 file", "Load it with h5py, and give its matrices to mmdlab.as_graphs"),
    rb"PAR1|ARROW1": ("a Parquet or Arrow table", "Load it with pandas, and give the table to mmdlab.as_graphs"),
    rb"\xff\xfe|\xfe\xff": ("UTF-16 text", "Save it again as UTF-8"),
}
# Text formats that their beginning gives away: how to tell each, and how to read it.
MARKED: dict[str, tuple[Callable[[str], Any], Callable[[str, Options], Any]]] = {
    "SDF": (molecules.is_sdf, molecules.read_sdf),
    "GML": (markup.GML_START.match, partial(markup.read, "GML")),
    "Pajek": (re.compile(r"\*(network|vertices)", re.IGNORECASE).match, partial(markup.read, "Pajek")),
    "DiGress text": (re.compile(r"^[ \t]*N ?= ?\d+\s+X:", re.MULTILINE).search, tables.read_digress),
}


@dataclass
class Reader:
    options: Options
    max_bytes: int
    used: int = 0

    def __post_init__(self) -> None:
        check_count("max_bytes", self.max_bytes)

    def open(self, path: Path) -> tuple[str, dict[str, Any]]:
        """The name of the format, and each split's contents; the key is "" where there are no splits."""
        with self.decoding(self.options.name):
            if path.is_dir() or path.name.endswith("_A.txt"):
                kind, content = self._folder(path)
            else:
                kind, content = self._file(path, self.options, _suffix(path) in EDGE_LISTS)
            if kind.endswith(("GML", "GEXF")) and self.options.node_label is None:
                markup.forget_names(content)
            if "edge list" in kind:
                content = edge_lists.settled(content, self.options)
            with interpreting(self.options.name):
                splits = content if kind == "edge table" else find_splits(content, self.options)
                if not splits:
                    raise no_graphs(content, self.options, kind)
        return kind, splits

    @contextmanager
    def decoding(self, name: str) -> Iterator[None]:
        """Decoders fail on damaged data in every way there is, and to the user each way means the same."""
        try:
            yield
        except InputError:
            raise
        except MemoryError as error:
            asked = f" ({error})" if str(error) else ""
            raise InputError(
                f"There is not enough memory to read {name}{asked}. It unpacks to {self.used / 2**20:,.1f} MiB, and "
                "reading needs more than that. Free some memory, or save the graphs in parts or with write_graphs."
            ) from error
        except unpickle.Refused as error:
            raise InputError(
                f"{name} needs {error}, which is not supported, since a pickle can run code. If you trust "
                "the file, load it yourself and save its graphs with mmdlab.write_graphs."
            ) from None
        except Exception as error:
            if isinstance(error, OSError) and error.filename:
                raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check the path.") from error
            cause = f"{type(error).__name__}: {error!s:.150}"
            raise InputError(f"{name} is truncated or damaged ({cause}). Save or download it again.") from error

    def _spend(self, size: int) -> None:
        self.used += size
        if self.used > self.max_bytes:
            limit = f"{self.max_bytes:,} bytes"
            raise InputError(f"{self.options.name} unpacks to over {limit}. Raise max_bytes if that is right.")

    @contextmanager
    def _opened(self, path: Path) -> Iterator[tuple[Any, bytes, int]]:
        """A stream of the file's unpacked bytes, the first of them, and their number, which is within the limits."""
        if not path.is_file():
            raise InputError(f"Cannot read {path}: it is missing, or is not a regular file. Check the path.")
        with path.open("rb") as file:
            zipped, size = file.read(2) == b"\x1f\x8b", path.stat().st_size
        with gzip.open(path) if zipped else path.open("rb") as stream:
            start = stream.read(512)
            binary = start.startswith((b"PK\3\4", b"\x93NUMPY", b"\x80"))
            most = self.max_bytes if binary else max(MOST_TEXT, MOST_GROWTH * size)
            # Seeking measures a gzip stream without keeping it.
            size = stream.seek(min(self.max_bytes - self.used, most) + 1) if zipped else size
            self._spend(size)
            if size > most:
                raise InputError(
                    f"{path} unpacks to over {MOST_GROWTH} times its size, as text that holds graphs hardly does. "
                    "Unpack it first if that is right."
                )
            stream.seek(0)
            yield stream, start, size

    def _file(self, path: Path, options: Options, edge_list: bool) -> tuple[str, Any]:
        with self._opened(path) as (stream, start, size):
            if start.startswith(b"PK\3\4"):
                return self._zip(stream.read(size))
            if start.startswith(b"\x93NUMPY"):
                return "NumPy .npy", self._npy(stream, size)
            for magic, (what, remedy) in UNSUPPORTED.items():
                if re.match(magic, start):
                    raise InputError(f"{options.name} is {what}, which is not supported. {remedy}.")
            maybe_pickle = re.match(rb"[\x80(\]}c]", start)
            data = stream.read(size) if maybe_pickle or b"\0" not in start else start
        if data.startswith(b"\x80") or (maybe_pickle and (_suffix(path) in PICKLES or data.endswith(b"."))):
            return "pickle", unpickle.loads(data)
        return _text(_decoded(data, options.name), _suffix(path), options, edge_list)

    def _npy(self, stream: Any, size: int) -> Any:
        # NumPy allocates any length that a header claims, and only then refuses one of over 10,000 bytes.
        npy, start = np.lib.format, io.BytesIO(stream.read(2**14))
        header = npy.read_array_header_1_0 if npy.read_magic(start) == (1, 0) else npy.read_array_header_2_0
        shape, fortran, dtype = header(start)
        stream.seek(start.tell())
        if dtype.hasobject:
            return unpickle.loads(stream.read(size))
        # A stack may be padded beyond a small limit, so only what is large is refused unread.
        self.options.check_nodes([a for a, b in pairwise(shape) if a == b > MAX_DENSE_NODES][-1:], 0, dense=True)
        length = math.prod(shape) * dtype.itemsize
        require(0 <= length <= size, "an array is cut short")
        # In pieces, because unpacking all at once takes twice the memory.
        data = np.empty(length, np.uint8).data
        filled = sum(stream.readinto(data[at : at + 2**22]) for at in range(0, length, 2**22))
        require(filled == length, "an array is cut short")
        return unpickle.array_from(data, dtype, shape, "F" if fortran else "C")

    def _zip(self, data: bytes) -> tuple[str, Any]:
        archive = zipfile.ZipFile(io.BytesIO(data))
        members, names = archive.infolist(), archive.namelist()
        root = next((name.removesuffix("data.pkl") for name in names if name.endswith("/data.pkl")), None)
        # Only deflate stops at the size asked for.
        plain = all(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members)
        if not plain or (root is None and not all(name.endswith(".npy") for name in names)):
            remedy = "Save it as CSV" if "xl/workbook.xml" in names else "Unpack it first"
            raise InputError(
                f"{self.options.name} is a zip archive other than .npz or .pt, which is not supported. {remedy}."
            )
        self._spend(sum(member.file_size for member in members) - len(data))
        if root is not None:
            files = {member.filename: archive.open(member).read(member.file_size + 1) for member in members}
            if files.get(f"{root}byteorder", b"little") != b"little":
                raise unpickle.Refused("big-endian tensors")
            storages = {name.removeprefix(f"{root}data/"): content for name, content in files.items()}
            return "PyTorch .pt", unpickle.loads(files[f"{root}data.pkl"], storages)
        arrays = {m.filename.removesuffix(".npy"): self._npy(archive.open(m), m.file_size) for m in members}
        if stored.HEADER in arrays:
            return "mmdlab .npz", stored.read(arrays, self.options)
        if {"format", "shape", "data"} <= set(arrays):
            return "SciPy .npz", unpickle.Matrix.of(arrays["format"].astype(str).item(), arrays)
        return "NumPy .npz", arrays

    def _folder(self, folder: Path) -> tuple[str, Any]:
        name = self.options.name
        sets = [*folder.glob("[!.]*_A.txt"), *folder.glob("raw/*_A.txt")] if folder.is_dir() else [folder]
        if len(sets) > 1:
            raise InputError(f"{name} holds several TU data sets. Give the path of one's _A.txt file.")
        if sets:

            def part(what: str, needed: bool) -> str | None:
                path = sets[0].with_name(f"{sets[0].name.removesuffix('A.txt')}{what}.txt")
                if not (needed or path.exists()):
                    return None
                with self._opened(path) as (stream, _, size):
                    return _decoded(stream.read(size), str(path))

            return "TU folder", tables.read_tu(part, self.options)
        remarks = re.compile(r"\.|__|readme|licen[cs]e|thumbs\.db|desktop\.ini", re.IGNORECASE)
        entries = sorted(path for path in folder.iterdir() if not remarks.match(path.name))
        files = [path for path in entries if path.is_file()]
        chosen = [path for path in files if _suffix(path) in ONE_GRAPH] or files
        if not chosen:
            raise InputError(f"{name} has no graph files. Give a file, or a folder with one graph a file.")
        kinds, graphs = set(), []
        for path in sorted(chosen, key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(20), path.name)):
            options = replace(self.options, name=str(path), notes=[])
            with self.decoding(options.name):
                kind, content = self._file(path, options, edge_list=True)
                with interpreting(options.name):
                    graphs.append(_one_graph(content if kind == "edge table" else find_splits(content, options), path))
            kinds.add(kind)
            for note in options.notes:
                self.options.note(note.removeprefix(f"{path}: "))
        if ignored := sorted(path.name for path in set(entries) - set(chosen)):
            self.options.note(f"ignored in the folder: {quoted(ignored)}. Give the path of any that holds graphs.")
        if len(chosen) < len(files):
            none = np.empty(0, np.int64)
            graphs.append(Arcs(none, none, none, "edges", cleaned={"other files ignored": len(files) - len(chosen)}))
        return f"folder of {', '.join(sorted(kinds))}", graphs


def _one_graph(splits: dict[str, Any], path: Path) -> Any:
    items: Any = next(iter(splits.values())) if len(splits) == 1 else ()
    if len(items) != 1 or isinstance(items[0], Molecules) or len(getattr(items[0], "sizes", [0])) != 1:
        raise InputError(f"{path} does not hold just one graph. Give its own path, or move it.")
    return items[0]


def _decoded(data: bytes, name: str) -> str:
    try:
        if b"\0" not in data[:512]:
            return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        pass
    raise InputError(
        f"{name} is neither UTF-8 text nor a binary format that mmdlab knows, which is not supported. "
        "Save it again as UTF-8, or with mmdlab.write_graphs."
    )


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _text(text: str, suffix: str, options: Options, edge_list: bool) -> tuple[str, Any]:
    text, name = text.replace("\r\n", "\n").replace("\r", "\n"), options.name
    start = text.lstrip()[:100_000]
    head = [line.strip() for line in start.split("\n") if line.strip()][:200]
    if start.startswith("version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Run `git lfs pull` to fetch the file.")
    if start.startswith("<"):
        for kind in ("GraphML", "GEXF"):
            if f"<{kind.lower()}" in start and not re.search("<html", start, re.IGNORECASE):
                return kind, markup.read(kind, text, options)
        raise InputError(f"{name} is an HTML page, or XML with no graph. Download the raw file, or save GraphML.")
    for kind, (fits, read) in MARKED.items():
        if fits(start):
            return kind, read(text, options)
    if suffix in (".smi", ".smiles") and head:
        return "SMILES", molecules.read_smiles(text, options, certain=True)
    if head and (suffix in six.SUFFIXES or sum(map(six.fits, head)) > len(head) / 2):
        if suffix not in six.SUFFIXES and all(re.fullmatch("C[BCNOPSFI]", line) for line in head):
            raise InputError(f"{name} could be graph6 or SMILES. End its name with .g6 or .smi to say which.")
        return "sparse6" if ":" in head[0] else "digraph6" if "&" in head[0] else "graph6", six.read(text, options)
    if suffix == ".adjlist":
        return "adjacency list", markup.read("adjacency list", text, options)
    if head and (suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\{\s*["}]|\[\s*[\[{"\]]', start)):
        return "JSON", _json(text)
    if (graphs := tables.read_edge_table(text, options)) is not None:
        return "edge table", graphs
    if edge_list:
        return "edge list", [edge_lists.read(text, options)]
    if not head:
        raise InputError(f"{name} is empty. Save or download it again.")
    if found := molecules.read_smiles(text, options, certain=False):
        return "SMILES", found
    raise InputError(
        f"{name} holds no graphs in a known format; it starts with {head[0][:60]!r}. An edge table "
        "needs a header with graph, source and target, and a lone edge list a name that ends in .edgelist."
    )


def _json(text: str) -> Any:
    """One JSON value, or the list of several in a row, as in JSON Lines."""
    values, at, decoder, visible = [], 0, json.JSONDecoder(), re.compile(r"\S")
    while found := visible.search(text, at):
        value, at = decoder.raw_decode(text, found.start())
        values.append(value)
    return values[0] if len(values) == 1 else values
