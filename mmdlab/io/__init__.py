"""Reading graphs from the files that researchers have, and writing them."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.errors import InputError, InputWarning
from .._utils.files import PathLike
from .._utils.text import abridged
from ..graphs import GraphSet
from ..graphs.arcs import MAX_EDGES, Options
from ..graphs.convert import convert, interpreting, several_sets
from .formats import MAX_BYTES, Reader
from .stored import write_graphs

__all__ = ["describe_file", "read_graphs", "write_graphs"]


def read_graphs(
    path: PathLike,
    *,
    split: str | None = None,
    name: str | None = None,
    directed: bool = False,
    weighted: bool = False,
    symmetrize: bool = False,
    threshold: float | None = None,
    drop_isolated: bool = False,
    largest_component: bool = False,
    node_label: str | None = None,
    edge_label: str | None = None,
    atoms: str | Sequence[str] | None = None,
    bonds: str = "digress",
    stereo: bool = True,
    blank_lines: str | None = None,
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
    directed, weighted, symmetrize, threshold, drop_isolated, largest_component, node_label, edge_label
        As in `as_graphs`.
    atoms, bonds, stereo, max_nodes, max_edges
        As in `as_graphs`.
    blank_lines
        In a file of SMILES, "invalid" counts them as failed samples, and "skip" skips them without a warning.
    max_bytes
        The limit on the size after decompression.

    Returns
    -------
    GraphSet
        Its `notes` say what was ignored or guessed, and each of them is also an `InputWarning`.
    """
    path, split = _locate(path, split)
    options = Options(
        name=name or str(path),
        directed=directed,
        weighted=weighted,
        symmetrize=symmetrize,
        threshold=threshold,
        drop_isolated=drop_isolated,
        largest_component=largest_component,
        node_label=node_label,
        edge_label=edge_label,
        atoms=atoms,
        bonds=bonds,
        stereo=stereo,
        blank_lines=blank_lines,
        max_nodes=max_nodes,
        max_edges=max_edges,
    )
    reader = Reader(options, max_bytes)
    _, splits = reader.open(path)
    if split is None and len(splits) > 1:
        example = "test" if "test" in splits else next(iter(splits))
        raise several_sets(splits, f"Choose one with split={example!r}, or write {path.name}:{example}.", options)
    graphs = _read_split(splits, split, reader)
    for note in graphs.notes:
        warnings.warn(note, InputWarning, stacklevel=2)
    return graphs


def describe_file(path: PathLike, *, split: str | None = None, max_bytes: int = MAX_BYTES, **options: Any) -> str:
    """The format, and the counts, sizes, labels and cleaning of each split. Takes `read_graphs`'s options."""
    path, split = _locate(path, split)
    reader = Reader(replace(Options(str(path)), **options), max_bytes)
    kind, splits = reader.open(path)
    lines = [f"{path}", f"format: {kind}"] + ([] if "" in splits else [f"splits: {abridged(splits)}"])
    for key in splits if split is None else [split]:
        empty = split is None and isinstance(splits[key], list) and not splits[key]
        facts = ["graphs: 0"] if empty else _facts(_read_split(splits, key, reader))
        lines += ["", key, *(f"  {fact}" for fact in facts)] if key else facts
    # A file's own text must not steer the terminal.
    return "\n".join("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)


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


def _read_split(splits: dict[str, Any], split: str | None, reader: Reader) -> GraphSet:
    name = reader.options.name
    if split is not None and split not in splits:
        remedy = "It has no splits: leave that out" if "" in splits else f"Choose one of: {abridged(splits)}"
        raise InputError(f"{name} has no split {split!r}. {remedy}.")
    options = replace(reader.options, name=f"{name}:{split}" if split else name, notes=list(reader.options.notes))
    with reader.decoding(options.name), interpreting(options.name):
        return convert(splits[split or next(iter(splits))], options)


def _facts(graphs: GraphSet) -> list[str]:
    facts = [f"graphs: {len(graphs):,}"]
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
    cleaned = ", ".join(f"{what} ({count:,})" for what, count in graphs.cleaned.items() if count)
    return [*facts, f"cleaned: {cleaned or 'nothing'}", *(f"note: {note}" for note in graphs.notes)]
