"""Text in rows and columns: edge tables, DiGress dumps and TU folders."""

from __future__ import annotations

import csv
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .._utils.errors import InputError
from ..graphs import Labels
from ..graphs.arcs import Arcs, Options
from ..graphs.edge_table import ROLES, plain, read_table

Rows = Iterator[tuple[int, list[str]]]


def _table(text: str, *needed: str) -> tuple[list[str], Rows] | None:
    """The first header with a title for each of the `needed` patterns, and the rows under it."""
    for number, line in enumerate(text[:20_000].split("\n")[:50], 1):
        for delimiter in ",;\t| ":
            header = [cell.strip() for cell in next(_reader([line.lstrip("# ")], delimiter), [])]
            found = all(any(re.fullmatch(pattern, plain(title)) for title in header) for pattern in needed)
            # A title such as "Edges from source to target" is not the header.
            if found and (delimiter != " " or _heads(header, text, number)):
                return header, _rows(text, number, delimiter)
    return None


def _heads(header: list[str], text: str, number: int) -> bool:
    """Whether the rows under a header that is split at spaces have as many cells."""
    rows = _rows("\n".join(text[:20_000].split("\n")[: number + 5]), number, " ")
    return all(len(row) == len(header) for _, row in rows)


def _reader(lines: list[str], delimiter: str) -> Any:
    return csv.reader(map(str.strip, lines) if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True)


def _rows(text: str, after: int, delimiter: str) -> Rows:
    lines = text.split("\n")[after - 1 :]
    reader = _reader(lines, delimiter)
    header = [cell.strip() for cell in next(reader)]
    for row in reader:
        row = [cell.strip() for cell in row]
        if any(row) and row != header and not row[0].startswith("# "):
            yield after - 1 + reader.line_num, row


def read_edge_table(text: str, options: Options) -> dict[str, Any] | None:
    """The graphs by split, if a header names a source and a target."""
    table = _table(text, ROLES["source"], ROLES["target"])
    return table and read_table(*table, options)


def read_digress(text: str, options: Options) -> list[Any]:
    """Blocks of `N=`, the node types under `X:` and the matrix of edge types under `E:`."""
    graphs = []
    for g, block in enumerate(re.split(r"N ?=", text)[1:]):
        parts = re.fullmatch(r"\s*(\d{1,18})\s+X:([-\d\s.]*)E:([-\d\s.]*)", block)
        n = int(parts[1]) if parts else 0
        options.check_nodes((n,), g, dense=True)
        x, e = (np.array(parts[i].split() if parts else [], np.float32) for i in (2, 3))
        if not parts or len(x) != n or len(e) != n * n:
            raise options.error(g, "is cut short or damaged: X needs N numbers and E needs N rows. Save it again.")
        graphs.append([x, e.reshape(n, n)])
    return graphs


def read_tu(part: Callable[[str, bool], str | None], options: Options) -> Arcs:
    """`part` gives the text of one of the folder's files, in which nodes are numbered through from 1."""

    def table(what: str, dtype: Any, length: int | None = None) -> Any:
        text = part(what, length is None)
        if text is None:
            return None
        lines = text.replace(",", " ").splitlines()
        values = np.loadtxt(lines, dtype, ndmin=2) if text.strip() else np.empty((0, 2), dtype)
        if length not in (None, len(values)):
            problem = f"has {len(values):,} lines of {what}, where {length:,} are needed"
            raise InputError(f"{options.name} {problem}. Download it again.")
        return values

    owners, ends = table("graph_indicator", np.int64)[:, 0], table("A", np.int64) - 1
    if ((ends < 0) | (ends >= len(owners))).any() or (owners[ends[:, 0]] != owners[ends[:, 1]]).any():
        raise InputError(f"{options.name} has edges that do not fit its graph_indicator. Download it again.")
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
    numbers, sizes = np.unique(owners, return_counts=True)
    if len(numbers) and numbers[-1] > len(numbers):
        options.note("its graph numbers skip some, which are left out. PyG reads each as a graph with no nodes.")
    return Arcs(sizes, u, v, "matrix", data)
