"""Tell a file's format, and decode it to plain objects within the limit on size."""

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

from ..._utils.errors import InputError, check_count, require
from ...kinds.registry import notation
from ..objects.arcs import MAX_DENSE_NODES, Options
from ..objects.contents import find_splits
from ..objects.convert import interpreting, no_graphs
from ..objects.written import Written
from . import delimited, edge_lists, folders, networkx_formats, six, stored, unpickle
from .folders import EDGE_LISTS, suffix_of

MAX_BYTES = 4 * 2**30
# Text costs far more to parse than to unpack, so a small archive may not turn into a great deal of it.
MOST_TEXT, MOST_GROWTH = 2**24, 300
PICKLES = {".pkl", ".pickle", ".p", ".gpickle"}
JSON_START = re.compile(r'(?!\[+ *[\d.]+ +\d)(\{\s*["}]|\[\s*[\[{"\]])')  # but not an array as NumPy prints it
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
    rb"\x3f\xa1\xb4\x46\xf0\x4f\x2e\xdd": ("a DGL file", "Give dgl.load_graphs(path)[0] to mmdlab.as_graphs"),
    rb"\xff\xfe|\xfe\xff": ("UTF-16 text", "Save it again as UTF-8"),
}
# Text formats that their beginning gives away: how to tell each, and how to read it.
MARKED: dict[str, tuple[Callable[[str], Any], Callable[[str, Options], Any]]] = {
    "SDF": (re.compile(r"V[23]000[ \t]*$|^M  END", re.MULTILINE).search, lambda *given: notation().read_sdf(*given)),
    "GML": (networkx_formats.GML_START.match, partial(networkx_formats.read, "GML")),
    "Pajek": (re.compile(r"\*(network|vertices)", re.IGNORECASE).match, partial(networkx_formats.read, "Pajek")),
    "DiGress text": (re.compile(r"^[ \t]*N ?= ?\d+\s+X:", re.MULTILINE).search, delimited.read_digress),
}


def is_folder(path: Path) -> bool:
    """The file of arcs in a TU data set stands for the folder that holds it."""
    return path.is_dir() or path.name.endswith("_A.txt")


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
            if is_folder(path):
                return self._folder(path)
            kind, content = self._file(path, self.options, suffix_of(path) in EDGE_LISTS)
            content = _settled({kind}, content, self.options)
            if not (splits := _splits(kind, content, self.options)):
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
        if data.startswith(b"\x80") or (maybe_pickle and (suffix_of(path) in PICKLES or data.endswith(b"."))):
            return "pickle", unpickle.loads(data)
        text = _decoded(data, options.name).replace("\r\n", "\n").replace("\r", "\n")
        kind, content = _text(text, suffix_of(path), options, edge_list)
        if kind not in ("JSON", "SDF", *networkx_formats.PARSERS):
            options.skip("lines", "", text.count("\n") + (text[-1:] not in "\n"))
        return kind, content

    def _npy(self, stream: Any, size: int) -> Any:
        # NumPy allocates any length that a header claims, and only then refuses one of over 10,000 bytes.
        npy, start = np.lib.format, io.BytesIO(stream.read(2**14))
        header = npy.read_array_header_1_0 if npy.read_magic(start) == (1, 0) else npy.read_array_header_2_0
        shape, _, dtype = header(start)
        stream.seek(start.tell() if dtype.hasobject else 0)
        if dtype.hasobject:
            return unpickle.loads(stream.read(size))
        # A stack may be padded beyond a small limit, so only what is large is refused unread.
        self.options.check_nodes([a for a, b in pairwise(shape) if a == b > MAX_DENSE_NODES][-1:], 0, dense=True)
        unpickle.check_shape(shape, count := math.prod(shape))
        require(dtype.itemsize and count * dtype.itemsize <= size, "an array is cut short")
        return npy.read_array(stream, allow_pickle=False)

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

    def _folder(self, folder: Path) -> tuple[str, dict[str, Any]]:
        def text(path: Path) -> str:
            with self._opened(path) as (stream, _, size):
                return _decoded(stream.read(size), str(path))

        if found := folders.read_data_set(folder, text, self.options):
            return found[0], {"": found[1]}
        series = folders.series_in(folder, self.options)
        return "folder", {name: partial(self._series, paths) for name, paths in series.items()}

    def _series(self, paths: list[Path], options: Options) -> list[Any]:
        kinds, graphs = set(), []
        for path in paths:
            own = replace(options, name=str(path), notes=[])
            with self.decoding(own.name):
                kind, content = self._file(path, own, edge_list=True)
                items: Any = next(iter(splits.values())) if len(splits := _splits(kind, content, own)) == 1 else ()
            if len(items) != 1 or isinstance(items, Written) or len(getattr(items[0], "sizes", [0])) != 1:
                raise InputError(f"{path} does not hold just one graph. Give its own path, or move it.")
            if kind == "edge list" and len(items[0].edges) < 2 and not re.search(r"\d|\.e(l|dge)", path.name):
                raise InputError(f"{path} has at most one edge, and may be no graph. Move it, or name it .edgelist.")
            kinds.add(kind)
            graphs.append(items[0])
            for note in own.notes:
                options.note(note.removeprefix(f"{path}: "))
        return _settled(kinds, graphs, options)


def _splits(kind: str, content: Any, options: Options) -> dict[str, Any]:
    with interpreting(options.name):
        return content if kind in ("edge table", "SMILES") else find_splits(content, options)


def _settled(kinds: set[str], graphs: Any, options: Options) -> Any:
    """Decide what one graph cannot show by all the graphs of a file or folder."""
    if kinds & {"GML", "GEXF"} and options.node_label is None:
        networkx_formats.forget_names(graphs)
    return edge_lists.settled(graphs, options) if "edge list" in kinds else graphs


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


def _text(text: str, suffix: str, options: Options, edge_list: bool) -> tuple[str, Any]:
    name, start = options.name, text.lstrip()[:100_000]
    head = [line.strip() for line in start.split("\n") if line.strip()][:200]
    if start.startswith("version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Run `git lfs pull` to fetch the file.")
    if re.match(r"<([!?]|html|head|body|graphml|gexf)", start, re.IGNORECASE):
        for kind in ("GraphML", "GEXF"):
            if f"<{kind.lower()}" in start and not re.search("<html", start, re.IGNORECASE):
                return kind, networkx_formats.read(kind, text, options)
        raise InputError(f"{name} is an HTML page, or XML with no graph. Download the raw file, or save GraphML.")
    for kind, (fits, read) in MARKED.items():
        if fits(start):
            return kind, read(text, options)
    if suffix in (".smi", ".smiles") and head:
        return "SMILES", notation().read_smiles(text, options, certain=True)
    if head and (suffix in six.SUFFIXES or sum(map(six.fits, head)) > len(head) / 2):
        if suffix not in six.SUFFIXES and all(re.fullmatch("C[BCNOPSFI]", line) for line in head):
            raise InputError(f"{name} could be graph6 or SMILES. End its name with .g6 or .smi to say which.")
        return "sparse6" if ":" in head[0] else "digraph6" if "&" in head[0] else "graph6", six.read(text, options)
    if suffix == ".adjlist":
        return "adjacency list", edge_lists.read_adjacency(text, options)
    if head and (suffix in (".json", ".jsonl", ".ndjson") or JSON_START.match(start)):
        return _json(text, options)
    if (graphs := delimited.read_edge_table(text, options)) is not None:
        return "edge table", graphs
    if suffix not in EDGE_LISTS and (matrices := delimited.read_matrices(text, options)):
        return "adjacency matrices", matrices
    if edge_list:
        return "edge list", edge_lists.read(text, options)
    if not head:
        raise InputError(f"{name} is empty. Save or download it again.")
    if found := notation().read_smiles(text, options, certain=False):
        return "SMILES", found
    raise InputError(
        f"{name} holds no graphs in a known format; it starts with {head[0][:60]!r}. An edge table "
        "needs a header with graph, source and target, a lone edge list a name that ends in .edgelist, and an "
        "adjacency matrix as many rows as columns."
    )


def _json(text: str, options: Options) -> tuple[str, Any]:
    """One JSON value, or the list of several in a row, as in JSON Lines."""
    values, at, decoder, visible = [], 0, json.JSONDecoder(), re.compile(r"\S")
    while found := visible.search(text, at):
        value, at = decoder.raw_decode(text, found.start())
        values.append(value)
    if len(values) == 1:
        return "JSON", values[0]
    options.skip("lines", "blank", sum(not line.strip() for line in text.removesuffix("\n").split("\n")))
    return "JSON Lines", values
