"""Folders: the data sets of TU and OGB, and which files of any other hold one graph each."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ..._utils.errors import InputError
from ..._utils.text import quoted
from ...graphs import Labels, pointers
from ..objects.arcs import Arcs, Options, is_whole
from ..objects.conditions import from_values
from ..objects.geometric import read_data, uncollated

EDGE_LISTS = {".edgelist", ".edges", ".el"}
ONE_GRAPH = {".graphml", ".gexf", ".gml", ".net", ".adjlist", ".json", ".gpickle", ".g6", ".s6", ".d6", *EDGE_LISTS}
REMARKS = re.compile(r"\.|__|readme|licen[cs]e|thumbs\.db|desktop\.ini|.*\.(png|jpe?g|svg|pdf)$", re.IGNORECASE)
GRAPH_TABLES = ("graph_labels", "graph_attributes", "graph-label")
Table = Callable[..., Any]


def suffix_of(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _grouped(paths: Iterable[Path], key: Callable[[Path], str]) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for path in paths:
        groups[key(path)].append(path)
    return groups


def series_in(folder: Path, options: Options) -> dict[str, list[Path]]:
    """The files of each split. Those whose names differ only in their numbers are a series, and belong together."""
    entries = sorted(folder.iterdir(), key=lambda path: re.sub(r"\d+", lambda m: m[0].zfill(20), path.name))
    files = [path for path in entries if path.is_file() and not REMARKS.match(path.name)]
    by_name = _grouped(files, lambda path: re.sub(r"\d+", "N", path.stem) + path.suffix)
    series = {name: paths for name, paths in by_name.items() if len(paths) > 1}
    # A few names may look alike by chance.
    series = series if 2 * sum(map(len, series.values())) >= len(files) else {}
    # A lone JSON file beside a series holds its settings.
    lone = {paths[0] for paths in by_name.values() if series and len(paths) == 1 and suffix_of(paths[0]) == ".json"}
    known = {path for path in files if suffix_of(path) in ONE_GRAPH} - lone
    series = {name: paths for name, paths in series.items() if paths[0] in known or len(paths) > len(known)}
    wanted = known.union(*series.values()) or set(files)
    if not (chosen := [path for path in files if path in wanted]):
        raise InputError(f"{options.name} has no graph files. Give a file, or a folder with one graph a file.")
    skipped = sorted(path.name for path in set(entries) - wanted)
    options.account("files", len(entries), skipped)
    if ignored := [name for name in skipped if not REMARKS.match(name)]:
        options.note(f"ignored in the folder: {quoted(ignored)}. Give the path of any that holds graphs.")
    by_suffix = _grouped(chosen, lambda path: path.suffix or "no suffix")
    twice = len({Path(path.name.removesuffix(".gz")).stem for path in chosen}) < len(chosen)
    splits = series if len(series) > 1 else by_suffix if twice or known != wanted else {}
    return {**splits, "all": chosen} if len(splits) > 1 else {"": chosen}


def read_data_set(folder: Path, text: Callable[[Path], str], options: Options) -> tuple[str, list[Arcs]] | None:
    """The format and the graphs, if the folder or its raw/ is TU's or OGB's. `text` reads a file."""
    patterns = ("[!.]*_A.txt", "raw/*_A.txt", "num-node-list.csv*", "raw/num-node-list.csv*")
    found = [path for pattern in patterns for path in folder.glob(pattern)] if folder.is_dir() else [folder]
    if len(found) > 1:
        raise InputError(f"{options.name} holds several data sets. Give the path of one's folder or _A.txt file.")
    if not found:
        return None
    start, own, end = re.split(r"(A(?=\.txt$)|num-node-list)", found[0].name)
    read = set()

    def table(what: str, dtype: Any, length: int | None = None) -> Any:
        if not (path := found[0].with_name(f"{start}{what}{end}")).exists() and length is not None:
            return None
        read.add(path)
        lines = text(path).replace(",", " ").strip().splitlines()
        values = np.loadtxt(lines, dtype, ndmin=2) if lines else np.empty((0, 2), dtype)
        if length not in (None, len(values)):
            raise InputError(f"{path} has {len(values):,} lines, where {length:,} are needed. Download it again.")
        return values

    kind, arcs = ("TU folder", [_tu(table, options)]) if own == "A" else ("OGB folder", _ogb(table, options))
    # Only on request, since PyG numbers the classes anew, and models learn its numbers.
    name = options.condition_name
    if name in GRAPH_TABLES and (values := table(name, np.float64, len(arcs[0].sizes))) is not None:
        arcs[0].data |= from_values(values, options)
    skipped = sorted(path.name for path in set(found[0].parent.iterdir()) - read)
    options.account("files", len(read) + len(skipped), skipped)
    return kind, arcs


def _ogb(table: Table, options: Options) -> list[Arcs]:
    """Each edge is listed once, with the nodes of each graph numbered from 0."""
    sizes, counts, ends = (table(what, np.int64) for what in ("num-node-list", "num-edge-list", "edge"))
    fields = {"edge_index": ends.T, "num_nodes": sizes.ravel()}
    for key, what, length in (("x", "node-feat", sizes.sum()), ("edge_attr", "edge-feat", len(ends))):
        values = table(what, np.float64, length)
        fields[key] = values.astype(np.int64) if values is not None and is_whole(values) else values
    return [
        replace(arcs, kind="edges")
        for arcs in read_data([uncollated(fields, {"edge_index": pointers(counts)})], options, 0)
    ]


def _tu(table: Table, options: Options) -> Arcs:
    owners, ends = table("graph_indicator", np.int64)[:, 0], table("A", np.int64) - 1
    numbers, sizes = np.unique(owners, return_counts=True)
    inside = ((ends >= 0) & (ends < len(owners))).all() and (owners[ends[:, 0]] == owners[ends[:, 1]]).all()
    overlaid = len(sizes) > 1 and ends.max(initial=0) < sizes.max() and len(np.unique(ends, axis=0)) < len(ends)
    if overlaid or not inside:
        raise InputError(
            f"{options.name} has edges that do not fit its graph_indicator, as when each graph numbers its own nodes. "
            "Number the nodes from 1 through the whole set."
        )
    order = np.argsort(owners, kind="stable")
    data = {}
    for side, index in (("node", order), ("edge", np.arange(len(ends)))):
        if (labels := table(f"{side}_labels", np.int64, len(index))) is not None:
            rows = labels[index]
            names = rows[:, 0] if rows.shape[1] == 1 else (",".join(map(str, row)) for row in rows.tolist())
            data[f"{side}_labels"] = Labels.of(names)
            if len(rows) and (least := rows.min(0)).any():
                options.note(
                    f"its {side} labels start at {least[least != 0][0]}, and PyG's TUDataset shifts them to 0. "
                    "To compare it with graphs that came through PyG, read the data set's processed/data.pt."
                )
        if (features := table(f"{side}_attributes", np.float64, len(index))) is not None:
            data[f"{side}_features"] = features[index]
    u, v = np.argsort(order)[ends].T
    sizes = np.insert(sizes, np.searchsorted(numbers, options.missing(numbers.tolist())), 0)
    return Arcs(sizes, u, v, "matrix", data | {"failed": sizes == 0})
