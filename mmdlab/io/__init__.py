"""Reading graphs from the files that researchers have, and writing them."""

import os
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.errors import InputError, InputWarning
from .._utils.files import PathLike
from .._utils.text import abridged
from ..graphs import FAILED, GraphSet, as_text
from .files.formats import MAX_BYTES, Reader, is_folder
from .files.stored import write_graphs
from .objects.arcs import MAX_EDGES, Options
from .objects.convert import chosen_split, convert, interpreting

__all__ = ["describe_file", "read_graphs", "write_graphs"]

KEPT_BYTES = 5_000_000  # a smaller file is not looked for in the cache


def read_graphs(
    path: PathLike,
    *,
    split: str | None = None,
    name: str | None = None,
    directed: bool = False,
    weighted: bool | None = None,
    symmetrize: bool = False,
    threshold: float | None = None,
    drop_isolated: bool | None = None,
    largest_component: bool = False,
    node_label: str | None = None,
    edge_label: str | None = None,
    condition: Any = None,
    no_edge: int | str | None = None,
    missing_graphs: str | None = None,
    blank_lines: str | None = None,
    atoms: str | Sequence[str] | None = None,
    bonds: str = "digress",
    stereo: bool = True,
    max_nodes: int | None = None,
    max_edges: int = MAX_EDGES,
    max_bytes: int = MAX_BYTES,
) -> GraphSet:
    """Read the graphs in a file or folder, telling its format from its content. No code in it is run.

    Parameters
    ----------
    path
        A file or folder in one of the formats of docs/formats.md.
    split
        Which of the file's sets to read. The path "planar.pkl:test" says the same.
    name
        What messages call the set; by default its path.
    directed, weighted, symmetrize, threshold, drop_isolated, largest_component, node_label, edge_label, no_edge
        As in `as_graphs`.
    condition, missing_graphs, blank_lines, atoms, bonds, stereo, max_nodes, max_edges
        As in `as_graphs`.
    max_bytes
        The limit on the size after decompression.

    Returns
    -------
    GraphSet
        Its `notes` say what was ignored or guessed, and each of them is also an `InputWarning`.
    """
    graphs = _read(*_reader(**locals()))
    for note in graphs.notes:
        warnings.warn(note, InputWarning, stacklevel=2)
    return graphs


def describe_file(path: PathLike, **options: Any) -> str:
    """The format, what became of its records, and the sizes and labels of each split. Takes `read_graphs`'s options."""
    reader, path = _reader(path, **options)
    (kind, splits), split = reader.open(path), reader.options.split
    lines = [f"{path}", f"format: {kind}", *_accounts(reader.options.records)]
    lines += [] if "" in splits else [f"splits: {abridged(splits)}"]
    for key in splits if split is None else [split]:
        empty = split is None and isinstance(splits[key], list) and not splits[key]
        facts = ["graphs: 0"] if empty else _facts(*_read_split(splits, key, reader))
        lines += ["", key, *(f"  {fact}" for fact in facts)] if key else facts
    # A file's own text must not steer the terminal.
    return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)


def _reader(
    path: PathLike, split: str | None = None, name: str | None = None, max_bytes: int = MAX_BYTES, **options: Any
) -> tuple[Reader, Path]:
    path, split = _locate(path, split)
    return Reader(Options(name or str(path), split=split, source=path.absolute().name, **options), max_bytes), path


def _read(reader: Reader, path: Path) -> GraphSet:
    def read() -> GraphSet:
        return _read_split(reader.open(path)[1], reader.options.split, reader)[0]

    with reader.decoding(reader.options.name):
        if is_folder(path) or not KEPT_BYTES <= path.stat().st_size <= reader.max_bytes:
            return read()
        from .files.kept import kept  # a small file need not wait for the cache

        return kept(read, path, reader)


def _locate(path: PathLike, split: str | None) -> tuple[Path, str | None]:
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise InputError(f"Expected a path, not {path!r:.60}. For graphs in memory, use mmdlab.as_graphs.")
    text, split = os.path.expanduser(path), None if split in (None, "") else str(split)
    if os.path.exists(text):
        return Path(text), split
    drive, rest = os.path.splitdrive(text)
    stem, _, suffix = rest.rpartition(":")
    if not stem or not os.path.exists(drive + stem):
        raise InputError(f"Cannot read {text}: there is no such file or folder. Check the path.")
    if suffix and split not in (None, suffix):
        raise InputError(f"{text} names the split {suffix!r}, but split is {split!r}. Give one of them.")
    return Path(drive + stem), suffix or split


def _read_split(splits: dict[str, Any], split: str | None, reader: Reader) -> tuple[GraphSet, Options]:
    key, name = chosen_split(splits, split, reader.options), reader.options.name
    own: dict[str, Any] = {"notes": list(reader.options.notes), "records": Counter(), "failures": []}
    options = replace(reader.options, name=f"{name}:{key}" if split and key else name, **own)
    with reader.decoding(options.name), interpreting(options.name):
        # A folder's files are opened only for the split that is wanted.
        return convert(splits[key](options) if callable(splits[key]) else splits[key], options), options


def _accounts(records: Counter[tuple[str, str]]) -> list[str]:
    """For each kind of record, how many there are, and how many of them were skipped, and why."""
    lines = []
    for unit in dict.fromkeys(unit for unit, _ in records):
        skipped = {why: n for (kind, why), n in records.items() if kind == unit and why and n}
        total, count = records[unit, ""], sum(skipped.values())
        reasons = f" ({', '.join(f'{why}: {n:,}' for why, n in skipped.items())})" * bool(count)
        lines.append(f"{unit}: {total:,} = {total - count:,} read + {count:,} skipped{reasons}")
    return lines


def _facts(graphs: GraphSet, options: Options) -> list[str]:
    failed, cleaned = graphs.failed.sum(), {what: n for what, n in graphs.cleaned.items() if n and what != FAILED}
    read = len(graphs) - failed
    facts = [*_accounts(options.records), f"samples: {len(graphs):,} = {read:,} read + {failed:,} failed"]
    facts.append(f"graphs: {read:,}")
    graphs = graphs[~graphs.failed] if read and failed else graphs
    for what, n in (("nodes", graphs.n_nodes), ("arcs" if graphs.directed else "edges", graphs.n_edges)):
        facts.append(f"{what}: {n.sum():,} ({n.min():,} to {n.max():,} a graph, median {np.median(n):,g})")
    for what, lone in (("graphs with no nodes", graphs.n_nodes == 0), ("isolated nodes", graphs.degrees == 0)):
        facts += [f"{what}: {lone.sum():,}"] * bool(lone.any())
    for side, once in (("node", slice(None)), ("edge", graphs.edges()[2])):
        labels, features = getattr(graphs, f"{side}_labels"), getattr(graphs, f"{side}_features")
        counts = sorted(labels[once].counts().items(), key=lambda item: -item[1]) if labels else []
        facts.append(f"{side} labels: {abridged(f'{k} ({n:,})' for k, n in counts) or 'none'}")
        if features is not None:
            facts.append(f"{side} features: {features.shape[1]}")
    if graphs.weights is not None and len(graphs.weights):
        facts.append(f"weights: {graphs.weights.min():.4g} to {graphs.weights.max():.4g}")
    if graphs.conditions is not None:
        distinct = as_text(np.unique(graphs.conditions))
        facts.append(f"conditions: {len(distinct):,} distinct ({abridged(f'{name:.12}' for name in distinct)})")
    facts.append(f"cleaned: {', '.join(f'{what} ({n:,})' for what, n in cleaned.items()) or 'nothing'}")
    return [*facts, *(f"note: {note}" for note in graphs.notes), *(f"question: {q}" for q in graphs.questions.values())]
