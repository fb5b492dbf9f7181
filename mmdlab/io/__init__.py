"""Reading graphs from the files that researchers have, and writing them."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._utils.errors import InputError, check_count
from .._utils.files import PathLike
from ..graphs import GraphSet
from ..graphs.arcs import MAX_EDGES, MAX_NODES, Options
from ..graphs.convert import convert, warned
from .contents import graphs_in
from .formats import MAX_BYTES, Reader, reading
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
    max_nodes: int = MAX_NODES,
    max_edges: int = MAX_EDGES,
    max_bytes: int = MAX_BYTES,
) -> GraphSet:
    """Read the graphs in a file or folder, telling its format from its content. No code in it is run.

    split: which of the file's sets to read; "planar.pkl:test" says the same.
    max_bytes: the limit on the size after decompression.

    The other options are those of `as_graphs`, and docs/formats.md lists the formats.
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
        max_nodes=max_nodes,
        max_edges=max_edges,
    )
    _, splits = _open(path, options, max_bytes)
    if split is None and len(splits) > 1:
        example = "test" if "test" in splits else next(iter(splits))
        raise InputError(
            f"{options.name} holds several sets of graphs: {_listed(splits)}. "
            f"Choose one with split={example!r}, or write {path.name}:{example}."
        )
    return warned(_read_split(splits, split, options), options)


def describe_file(path: PathLike, *, split: str | None = None, max_bytes: int = MAX_BYTES, **options: Any) -> str:
    """The format, and the counts, sizes, labels and cleaning of each split. Takes `read_graphs`'s options."""
    path, split = _locate(path, split)
    chosen = replace(Options(str(path)), **options)
    kind, splits = _open(path, chosen, max_bytes)
    lines = [f"{path}", f"format: {kind}"] + ([] if "" in splits else [f"splits: {_listed(splits)}"])
    for key in splits if split is None else [split]:
        empty = split is None and isinstance(splits[key], list) and not splits[key]
        facts = ["graphs: 0"] if empty else _facts(_read_split(splits, key, chosen))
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


def _open(path: Path, options: Options, max_bytes: int) -> tuple[str, dict[str, Any]]:
    check_count("max_bytes", max_bytes)
    with reading(options.name):
        return Reader(options, max_bytes).open(path)


def _read_split(splits: dict[str, Any], split: str | None, options: Options) -> GraphSet:
    if split is not None and split not in splits:
        remedy = "It has no splits: leave that out" if "" in splits else f"Choose one of: {_listed(splits)}"
        raise InputError(f"{options.name} has no split {split!r}. {remedy}.")
    if split:
        options = replace(options, name=f"{options.name}:{split}")
    with reading(options.name):
        items = splits[split or next(iter(splits))]
        return convert(items if isinstance(items, GraphSet) else graphs_in(items, options), options)


def _listed(names: Any) -> str:
    names = list(names)
    return ", ".join(names if len(names) <= 12 else [*names[:10], "...", names[-1]])


def _facts(graphs: GraphSet) -> list[str]:
    facts = [f"graphs: {len(graphs):,}"]
    for what, n in (("nodes", graphs.n_nodes), ("edges", graphs.n_edges)):
        facts.append(f"{what}: {n.sum():,} ({n.min():,} to {n.max():,} a graph, median {np.median(n):,g})")
    for what, lone in (("graphs with no nodes", graphs.n_nodes == 0), ("isolated nodes", graphs.degrees == 0)):
        facts += [f"{what}: {lone.sum():,}"] * bool(lone.any())
    for side, copies in (("node", 1), ("edge", 2)):
        labels, features = getattr(graphs, f"{side}_labels"), getattr(graphs, f"{side}_features")
        counts = sorted(labels.counts().items(), key=lambda item: -item[1]) if labels else []
        facts.append(f"{side} labels: {_listed(f'{k} ({n // copies:,})' for k, n in counts) or 'none'}")
        if features is not None:
            facts.append(f"{side} features: {features.shape[1]}")
    cleaned = ", ".join(f"{what} ({count:,})" for what, count in graphs.cleaned.items() if count)
    return [*facts, f"cleaned: {cleaned or 'nothing'}"]
