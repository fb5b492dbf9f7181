"""Text in rows and columns: edge tables, edge lists, columns of SMILES, DiGress dumps and TU folders."""

from __future__ import annotations

import ast
import csv
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from ..convert.arcs import Arcs, Options
from ..convert.labels import LABEL_NAMES
from ..errors import InputError
from ..graphs import Labels

COLUMNS = {
    "graph": r"(graph|g|sample|network)(id|idx|index|name|no|num|number)?",
    "source": r"(source|src|from)(node)?(id)?|u|node1",
    "target": r"(target|tgt|dst|dest|destination|to)(node)?(id)?|v|node2",
    "smiles": r"(canonical|isomeric|generated)?smiles?",
}
Rows = Iterator[tuple[int, list[str]]]


def _plain(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


def _line_error(number: int, options: Options, problem: str) -> InputError:
    return InputError(f"Line {number} of {options.name} {problem}")


def _table(text: str, options: Options, *needed: str) -> tuple[list[str], dict[str, int], Rows] | None:
    """The header that has the needed columns, where the known ones are, and the rows under it."""
    for number, line in enumerate(text[:20_000].split("\n")[:50], 1):
        for delimiter in ",;\t| ":
            header = [_plain(cell) for cell in next(_reader([line.lstrip("# ")], delimiter), [])]
            found = {
                role: [i for i, title in enumerate(header) if re.fullmatch(pattern, title)]
                for role, pattern in COLUMNS.items()
            }
            # A title such as "Edges from source to target" is not the header.
            if not all(map(found.get, needed)) or (delimiter == " " and not _heads(header, text, number)):
                continue
            for role in (*needed, "graph"):
                if len(found[role]) > 1 and role != "smiles":
                    raise _line_error(number, options, f"has several columns for the {role}. Keep one.")
            return header, {role: at[0] for role, at in found.items() if at}, _rows(text, number, delimiter)
    return None


def _heads(header: list[str], text: str, number: int) -> bool:
    """Whether the rows under a header that is split at spaces have as many cells."""
    rows = _rows("\n".join(text[:20_000].split("\n")[: number + 5]), number, " ")
    return all(len(row) == len(header) for _, row in rows)


def _reader(lines: list[str], delimiter: str) -> Any:
    return csv.reader(
        map(str.strip, lines) if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True
    )


def _rows(text: str, after: int, delimiter: str) -> Rows:
    lines = text.split("\n")[after - 1 :]
    reader = _reader(lines, delimiter)
    header = [cell.strip() for cell in next(reader)]
    for row in reader:
        row = [cell.strip() for cell in row]
        if any(row) and row != header and not row[0].startswith("# "):
            yield after - 1 + reader.line_num, row


@lru_cache(2**16)
def _value(cell: str) -> int | float | str:
    """A spreadsheet may write the same node as 7 or 7.0."""
    if re.fullmatch(r"[-+]?\d{1,30}(\.0*)?", cell):
        return int(cell.partition(".")[0])
    return float(cell) if re.fullmatch(r"[-+]?\d*\.\d+([eE][-+]?\d+)?|\d+[eE]-\d+", cell) else cell


def _graph(edges: list[Any], lone: list[Any]) -> dict[str, Any]:
    """The node-link form, with numbered nodes in order."""
    nodes = list(dict.fromkeys([*lone, *(end for edge in edges for end in edge[:2])]))
    return {"nodes": sorted(nodes) if all(isinstance(node, int) for node in nodes) else nodes, "edges": edges}


def read_edge_table(text: str, options: Options) -> list[Any] | None:
    if (table := _table(text, options, "source", "target")) is None:
        return None
    header, at, rows = table
    names = [options.edge_label] if options.edge_label else [*LABEL_NAMES["edge"], "weight"]
    extra = {name: header.index(_plain(name)) for name in names if _plain(name) in header}
    unknown = [title for i, title in enumerate(header) if title and i not in (*at.values(), *extra.values())]
    if "graph" not in at and unknown:
        raise InputError(
            f"{options.name} has no graph column, and one of {unknown} may be it. "
            "Name that column graph, or remove those columns if the table is one graph."
        )
    graphs: dict[Any, tuple[list[Any], list[Any]]] = {}
    width, numbered = max((*at.values(), *extra.values())) + 1, None
    for number, row in rows:
        if len(row) < width or any(row[len(header) :]):
            raise _line_error(number, options, f"does not have the header's {len(header)} cells. Correct it.")
        key = (
            _value(row[at["graph"]]) if "graph" in at else 0,
            _value(row[at["source"]]),
            _value(row[at["target"]]),
        )
        graph, u, v = key
        numbered = numbered or [isinstance(value, int) for value in key]
        if graph == "" or u == "":
            raise _line_error(number, options, "has no graph or no source. Fill it in, or remove the line.")
        for value, is_number in zip(key, numbered, strict=True):
            if isinstance(value, float) or (is_number and isinstance(value, str) and value):
                problem = f"has {value!r:.40} where a whole number is expected. Correct or remove the line."
                raise _line_error(number, options, problem)
        edges, lone = graphs.setdefault(graph, ([], []))
        if v == "":
            lone.append(u)
        else:
            edges.append((u, v, {name: _value(row[i]) for name, i in extra.items()}) if extra else (u, v))
    return [_graph(*parts) for parts in graphs.values()]


def read_edge_list(text: str, options: Options) -> dict[str, Any]:
    """Lines of two nodes, then perhaps a weight or the dict of attributes that networkx writes."""
    edges, numbers = [], []
    for number, line in enumerate(text.split("\n"), 1):
        line, brace, rest = line.strip().partition("{")
        cells = [_value(cell.strip('"')) for cell in re.findall(r"[^\s,;]+", line.partition("#")[0])]
        if not cells or line.startswith("%"):
            continue
        if len(cells) not in (2, 3) or any(isinstance(cell, float) for cell in cells[:2]):
            raise _line_error(number, options, f"is not an edge: {line[:40]!r}. Write two nodes a line.")
        if brace and rest != "}":
            cells[2:] = [ast.literal_eval(re.sub(r"np\.\w+\(", "(", brace + rest))]
        edges.append(cells)
        numbers.append(number)
    named = [i for i, edge in enumerate(edges) if isinstance(edge[0], str) and isinstance(edge[1], str)]
    if named == [0] and len(edges) > 1:
        raise _line_error(
            numbers[0], options, "could be a header or an edge. Remove it, or write source,target."
        )
    return _graph(edges, [])


def smiles_in(text: str, options: Options) -> list[str]:
    """The column called smiles, or else the first word of each line."""
    if table := _table(text, options, "smiles"):
        return ["".join(row[table[1]["smiles"] :][:1]) for _, row in table[2]]
    lines = (line.strip() for line in text.split("\n"))
    return [re.split(r"[\s,;]", line)[0].strip('"') for line in lines if line and not line.startswith("# ")]


def read_digress(text: str, options: Options) -> list[Any]:
    """Blocks of `N=`, the node types under `X:` and the matrix of edge types under `E:`."""
    graphs = []
    for g, block in enumerate(re.split(r"N ?=", text)[1:]):
        parts = re.fullmatch(r"\s*(\d{1,18})\s+X:([-\d\s.]*)E:([-\d\s.]*)", block)
        n = int(parts[1]) if parts else 0
        options.check_nodes((n,), g)
        x, e = (np.array(parts[i].split() if parts else [], np.float32) for i in (2, 3))
        if not parts or len(x) != n or len(e) != n * n:
            raise options.error(
                g, "is cut short or damaged: X needs N numbers and E needs N rows. Save it again."
            )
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
            data[f"{side}_labels"] = Labels.of(labels[index, 0])
        if (features := table(f"{side}_attributes", np.float64, len(index))) is not None:
            data[f"{side}_features"] = features[index]
    u, v = np.argsort(order)[ends].T
    return Arcs(np.unique(owners, return_counts=True)[1], u, v, "matrix", data)
