"""Text in rows and columns: edge tables, edge lists, columns of SMILES, DiGress dumps and TU folders."""

from __future__ import annotations

import ast
import csv
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from .._utils.errors import InputError
from ..graphs import Labels
from ..graphs.arcs import Arcs, Options
from ..graphs.attributes import LABEL_NAMES

COLUMNS = {
    "graph": r"(graph|g|sample|network)(id|idx|index|name|no|num|number)?",
    "source": r"(source|src|from)(node)?(id)?|u|node1",
    "target": r"(target|tgt|dst|dest|destination|to)(node)?(id)?|v|node2",
    "smiles": r"(canonical|isomeric|generated)?smiles?",
}
GROUPS = {"split", "set", "subset", "dataset", "model", "method", "run", "seed", "epoch"}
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
    return csv.reader(map(str.strip, lines) if delimiter == " " else lines, delimiter=delimiter, skipinitialspace=True)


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
    if re.fullmatch(r"\d\.\d{18}e\+0\d", cell) and float(cell).is_integer():  # as numpy.savetxt writes
        return int(float(cell))
    return float(cell) if re.fullmatch(r"[-+]?\d*\.\d+([eE][-+]?\d+)?|\d+[eE]-\d+", cell) else cell


def _graph(edges: list[Any], lone: list[Any]) -> dict[str, Any]:
    """The node-link form, with numbered nodes in order."""
    nodes = list(dict.fromkeys([*lone, *(end for edge in edges for end in edge[:2])]))
    return {"nodes": sorted(nodes) if all(isinstance(node, int) for node in nodes) else nodes, "edges": edges}


def _check_names(names: list[Any], numbers: list[int], options: Options) -> None:
    """Text among numbers is a total, a unit or a missing value, and a fraction names nothing."""
    odd = [i for i, name in enumerate(names) if not isinstance(name, int) and name != ""]
    numbered = 2 * len(odd) <= len(names) - names.count("")
    for i in odd:
        if numbered or isinstance(names[i], float):
            problem = f"has {names[i]!r:.40} where a whole number is expected. Correct or remove the line."
            raise _line_error(numbers[i], options, problem)


def read_edge_table(text: str, options: Options) -> list[Any] | dict[str, list[Any]] | None:
    """The graphs; by split if a column is called split, or tells graphs of the same name apart."""
    if (table := _table(text, options, "source", "target")) is None:
        return None
    header, at, rows = table
    names = [options.edge_label] if options.edge_label else [*LABEL_NAMES["edge"], "weight"]
    extra = {name: header.index(_plain(name)) for name in names if _plain(name) in header}
    known = (at["source"], at["target"], *extra.values())
    unknown = [title for i, title in enumerate(header) if title and i not in known]
    groups = [i for i, title in enumerate(header) if title in GROUPS]
    if "graph" not in at and unknown:
        raise InputError(
            f"{options.name} has no graph column, and one of {unknown} may be it. "
            "Name that column graph, or remove those columns if the table is one graph."
        )
    graphs: dict[Any, tuple[list[Any], list[Any]]] = {}
    keys: list[Any] = []
    width, numbers = max((*at.values(), *extra.values(), *groups)) + 1, []
    for number, row in rows:
        if len(row) < width or any(row[len(header) :]):
            raise _line_error(number, options, f"does not have the header's {len(header)} cells. Correct it.")
        key = (_value(row[at["graph"]]) if "graph" in at else 0, _value(row[at["source"]]), _value(row[at["target"]]))
        graph, u, v = key
        keys += key
        numbers.append(number)
        if graph == "" or u == "":
            raise _line_error(number, options, "has no graph or no source. Fill it in, or remove the line.")
        edges, lone = graphs.setdefault(("/".join([row[i] for i in groups]), graph), ([], []))
        if v == "":
            lone.append(u)
        else:
            edges.append((u, v, {name: _value(row[i]) for name, i in extra.items() if row[i]}) if extra else (u, v))
    for column in range(3):
        _check_names(keys[column::3], numbers, options)
    if "split" not in header and len({graph for _, graph in graphs}) == len(graphs):
        return [_graph(*parts) for parts in graphs.values()]
    splits: dict[str, list[Any]] = {}
    for (split, _), parts in graphs.items():
        splits.setdefault(split or "unnamed", []).append(_graph(*parts))
    return splits


def read_edge_list(text: str, options: Options) -> dict[str, Any]:
    """Lines of two nodes, then perhaps a weight or the dict of attributes that networkx writes."""
    edges, numbers = [], []
    for number, line in enumerate(text.split("\n"), 1):
        line, brace, rest = line.strip().partition("{")
        cells = [_value(cell.strip('"')) for cell in re.findall(r"\(.*?\)(?=\s|$)|[^\s,;]+", line.partition("#")[0])]
        if line.startswith("%%MatrixMarket"):
            raise InputError(f"{options.name} is Matrix Market text. Save it with scipy.sparse.save_npz.")
        if not cells or line.startswith("%"):
            continue
        if len(cells) not in (2, 3) or line[0] in ",;" or any(isinstance(cell, float) for cell in cells[:2]):
            raise _line_error(number, options, f"is not an edge: {line[:40]!r}. Write two nodes a line.")
        if brace and rest != "}":
            cells[2:] = [ast.literal_eval(re.sub(r"np\.\w+\(", "(", brace + rest))]
        edges.append(cells)
        numbers.append(number)
    named = [i for i, edge in enumerate(edges) if isinstance(edge[0], str) and isinstance(edge[1], str)]
    if named == [0] and len(edges) > 1:
        raise _line_error(numbers[0], options, "could be a header or an edge. Remove it, or write source,target.")
    ends = [end for edge in edges for end in edge[:2]]
    numbered = bool(ends) and all(isinstance(end, int) for end in ends)
    return _graph(edges, []) | {"counted": numbered and ends[:2] == [max(ends[::2] + ends[3::2]), len(edges) - 1]}


def check_first_lines(graphs: list[Any], options: Options) -> None:
    """Refuse edge lists that start with their counts. One file in many may look so by chance."""
    if sum(isinstance(graph, dict) and graph.get("counted", False) for graph in graphs) > len(graphs) / 2:
        raise InputError(
            f"In {options.name}, the first line could be the numbers of nodes and edges, or an edge. "
            "Remove it, or write `source target` above it."
        )


def smiles_in(text: str, options: Options) -> dict[str, list[str]]:
    """By split, the column called smiles, or else the first word of each line."""
    if table := _table(text, options, "smiles"):
        header, at, rows = table
        splits: dict[str, list[str]] = {}
        for _, row in rows:
            row += [""] * len(header)
            split = (row[header.index("split")] or "unnamed") if "split" in header else ""
            splits.setdefault(split, []).append(row[at["smiles"]])
        return splits
    lines = (line.strip() for line in text.split("\n"))
    return {"": [re.split(r"[\s,;]", line)[0].strip('"') for line in lines if line and not line.startswith("# ")]}


def read_digress(text: str, options: Options) -> list[Any]:
    """Blocks of `N=`, the node types under `X:` and the matrix of edge types under `E:`."""
    graphs = []
    for g, block in enumerate(re.split(r"N ?=", text)[1:]):
        parts = re.fullmatch(r"\s*(\d{1,18})\s+X:([-\d\s.]*)E:([-\d\s.]*)", block)
        n = int(parts[1]) if parts else 0
        options.check_nodes((n,), g)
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
        if (features := table(f"{side}_attributes", np.float64, len(index))) is not None:
            data[f"{side}_features"] = features[index]
    u, v = np.argsort(order)[ends].T
    return Arcs(np.unique(owners, return_counts=True)[1], u, v, "matrix", data)
