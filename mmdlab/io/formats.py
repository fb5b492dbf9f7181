"""Tell a file's format, and decode it to plain objects within the limit on size."""

from __future__ import annotations

import gzip
import io
import json
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.errors import InputError
from ..graphs.arcs import Arcs, Options
from . import records, six, stored, tables, unpickle
from .contents import find_splits, is_graph
from .molecules import Molecules, is_smiles

MAX_BYTES = 4 * 2**30
PICKLES = {".pkl", ".pickle", ".p", ".gpickle"}
EDGE_LISTS = {".edgelist", ".edges", ".el"}
ONE_GRAPH = {".graphml", ".gml", ".json", ".gpickle", ".g6", ".s6", *EDGE_LISTS}


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Decoders fail on damaged data in every way there is, and to the user each way means the same."""
    try:
        yield
    except InputError:
        raise
    except unpickle.Refused as error:
        raise InputError(
            f"{name} needs {error}, which mmdlab does not load, since a pickle can run code. If you trust "
            "the file, load it yourself and save its graphs with mmdlab.write_graphs."
        ) from None
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is damaged, or is neither UTF-8 text nor a binary format that mmdlab reads. "
            "Save it again as UTF-8, or with mmdlab.write_graphs."
        ) from error
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}. Check the path.") from error
        cause = f"{type(error).__name__}: {error!s:.150}"
        raise InputError(f"{name} is truncated or damaged ({cause}). Save or download it again.") from error


@dataclass
class Reader:
    options: Options
    max_bytes: int
    used: int = 0

    def open(self, path: Path) -> tuple[str, dict[str, Any]]:
        """The name of the format, and each split's contents; the key is "" where there are no splits."""
        if path.is_dir() or path.name.endswith("_A.txt"):
            kind, content = self._folder(path)
        else:
            kind, content = self._file(path, self.options, _suffix(path) in EDGE_LISTS)
        if kind.endswith("GML") and self.options.node_label is None:
            records.forget_names(content)
        if "edge list" in kind:
            tables.check_first_lines(content if path.is_dir() else [content], self.options)
        splits = find_splits(content)
        if not splits:
            raise InputError(
                f"{self.options.name} holds no graphs: it is {kind} data with {_outline(content)}. "
                "Give the file in which the graphs themselves were saved."
            )
        return kind, splits

    def _spend(self, size: int) -> None:
        self.used += size
        if self.used > self.max_bytes:
            limit = f"{self.max_bytes:,} bytes"
            raise InputError(f"{self.options.name} unpacks to over {limit}. Raise max_bytes if that is right.")

    def _bytes(self, path: Path) -> bytes:
        if not path.is_file():
            raise InputError(f"Cannot read {path}: it is missing, or is not a regular file. Check the path.")
        with path.open("rb") as file:
            zipped = file.read(2) == b"\x1f\x8b"
        with gzip.open(path) if zipped else path.open("rb") as stream:
            # Seeking measures a gzip stream without keeping it.
            self._spend(stream.seek(self.max_bytes - self.used + 1) if zipped else path.stat().st_size)
            stream.seek(0)
            return stream.read()

    def _file(self, path: Path, options: Options, edge_list: bool) -> tuple[str, Any]:
        data, suffix = self._bytes(path), _suffix(path)
        if data.startswith(b"PK\3\4"):
            return self._zip(data)
        if re.match(rb"BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd|7z\xbc\xaf|(?s:.{257})ustar[\0 ]", data):
            raise InputError(f"{options.name} is a tar, bzip2, xz, zstd or 7z archive. Unpack it first.")
        if data.startswith(b"\x93NUMPY"):
            return "NumPy .npy", self._npy(data)
        old_pickle = re.match(rb"[(\]}c]", data) and (suffix in PICKLES or data.endswith(b"."))
        if data.startswith(b"\x80") or old_pickle:
            return "pickle", unpickle.loads(data)
        return _text(data.decode("utf-8-sig"), suffix, options, edge_list)

    def _npy(self, data: bytes) -> Any:
        stream, npy = io.BytesIO(data), np.lib.format
        header = npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
        shape, fortran, dtype = header(stream)
        if dtype.hasobject:
            return unpickle.loads(stream.read())
        return unpickle.array_from(memoryview(data)[stream.tell() :], dtype, shape, "F" if fortran else "C")

    def _zip(self, data: bytes) -> tuple[str, Any]:
        archive = zipfile.ZipFile(io.BytesIO(data))
        members, names = archive.infolist(), archive.namelist()
        root = next((name.removesuffix("data.pkl") for name in names if name.endswith("/data.pkl")), None)
        # Only deflate stops at the size asked for.
        plain = all(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members)
        if not plain or (root is None and not all(name.endswith(".npy") for name in names)):
            raise InputError(f"{self.options.name} is a zip archive, but not .npz or .pt. Unpack it first.")
        self._spend(sum(member.file_size for member in members) - len(data))
        files = {member.filename: archive.open(member).read(member.file_size + 1) for member in members}
        if root is not None:
            if files.get(f"{root}byteorder", b"little") != b"little":
                raise unpickle.Refused("big-endian tensors")
            storages = {name.removeprefix(f"{root}data/"): content for name, content in files.items()}
            return "PyTorch .pt", unpickle.loads(files[f"{root}data.pkl"], storages)
        arrays = {name.removesuffix(".npy"): self._npy(content) for name, content in files.items()}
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
                return self._bytes(path).decode("utf-8-sig") if needed or path.exists() else None

            return "TU folder", tables.read_tu(part, self.options)
        notes = re.compile(r"\.|readme|licen[cs]e|thumbs\.db|desktop\.ini", re.IGNORECASE)
        files = [path for path in folder.iterdir() if path.is_file() and not notes.match(path.name)]
        chosen = [path for path in files if _suffix(path) in ONE_GRAPH] or files
        if not chosen:
            raise InputError(f"{name} has no graph files. Give a file, or a folder with one graph a file.")
        kinds, graphs = set(), []
        for path in sorted(chosen, key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(20), path.name)):
            with reading(str(path)):
                kind, content = self._file(path, replace(self.options, name=str(path)), edge_list=True)
                content = content[0] if isinstance(content, list) and len(content) == 1 else content
                if not is_graph(content) or (isinstance(content, Arcs) and len(content.sizes) != 1):
                    raise InputError(f"{path} does not hold just one graph. Give its own path, or move it.")
            kinds.add(kind)
            graphs.append(content)
        if len(chosen) < len(files):
            none = np.empty(0, np.int64)
            graphs.append(Arcs(none, none, none, "edges", cleaned={"other files ignored": len(files) - len(chosen)}))
        return f"folder of {', '.join(sorted(kinds))}", graphs


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _outline(content: Any) -> str:
    if isinstance(content, dict):
        return f"the keys {', '.join(f'{key!s:.30}' for key in list(content)[:8]) or '(none)'}"
    if isinstance(content, np.ndarray):
        return f"an array of shape {content.shape}, where square adjacency matrices are needed"
    if isinstance(content, list | tuple):
        return f"a list of {len(content):,} items" + (f", the first {_outline(content[0])}" if content else "")
    return f"a value of type {type(content).__name__}"


def _text(text: str, suffix: str, options: Options, edge_list: bool) -> tuple[str, Any]:
    text, name = text.replace("\r\n", "\n").replace("\r", "\n"), options.name
    start = text.lstrip()[:100_000]
    head = [line.strip() for line in start.split("\n") if line.strip()][:200]
    if start.startswith("version https://git-lfs"):
        raise InputError(f"{name} is a Git LFS pointer, not the data. Run `git lfs pull` to fetch the file.")
    if start.startswith("<"):
        if "<graphml" in start and not re.search("<html", start, re.IGNORECASE):
            return "GraphML", records.read_graphml(text)
        raise InputError(f"{name} is an HTML page, or XML other than GraphML. Download the raw file, or save GraphML.")
    if suffix in (".smi", ".smiles") and head:
        return "SMILES", _molecules(tables.smiles_in(text, options))
    if head and (suffix in six.SUFFIXES or sum(map(six.fits, head)) > len(head) / 2):
        if suffix not in six.SUFFIXES and all(re.fullmatch("C[BCNOPSFI]", line) for line in head):
            raise InputError(f"{name} could be graph6 or SMILES. End its name with .g6 or .smi to say which.")
        return "sparse6" if ":" in head[0] else "graph6", six.read(text, options)
    if re.search(r"^[ \t]*graph\s*\[", start, re.MULTILINE):
        return "GML", records.read_gml(text)
    if re.search(r"^[ \t]*N ?= ?\d+\s+X:", start, re.MULTILINE):
        return "DiGress text", tables.read_digress(text, options)
    if head and (suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\{\s*["}]|\[\s*[\[{"\]]', start)):
        return "JSON", _json(text)
    if (graphs := tables.read_edge_table(text, options)) is not None:
        return "edge table", graphs
    if edge_list:
        return "edge list", tables.read_edge_list(text, options)
    if not head:
        raise InputError(f"{name} is empty. Save or download it again.")
    if any(map(is_smiles, (found := tables.smiles_in(text, options)).values())):
        return "SMILES", _molecules(found)
    raise InputError(
        f"{name} holds no graphs in a known format; it starts with {head[0][:60]!r}. An edge table "
        "needs a header with graph, source and target, and a lone edge list a name that ends in .edgelist."
    )


def _molecules(splits: dict[str, list[str]]) -> Any:
    sets = {name: Molecules(smiles) for name, smiles in splits.items()}
    return sets[""] if list(sets) == [""] else sets


def _json(text: str) -> Any:
    """One JSON value, or the list of several in a row, as in JSON Lines."""
    values, at, decoder, visible = [], 0, json.JSONDecoder(), re.compile(r"\S")
    while found := visible.search(text, at):
        value, at = decoder.raw_decode(text, found.start())
        values.append(value)
    return values[0] if len(values) == 1 else values
