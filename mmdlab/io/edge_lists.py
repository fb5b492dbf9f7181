"""Text with an edge on each line, and no header that says what its columns are."""

from __future__ import annotations

import ast
import re
from typing import Any

from .._utils.errors import InputError
from ..graphs.arcs import Options
from ..graphs.edge_table import line_error, number_of, value_of
from ..graphs.records import EdgeList

# How NumPy and Python print values that are no literals.
NAMES = {"True_": True, "False_": False, "nan": float("nan"), "inf": float("inf")}


class _Headless(EdgeList):
    """As against the edges under a table's header, of which there is no doubt."""


class _Literals(ast.NodeTransformer):
    """networkx writes attributes as Python prints them, such as np.float64(0.5), np.True_ or array([1, 2])."""

    def visit_Call(self, node: ast.Call) -> Any:
        return self.visit(node.args[0]) if node.args else ast.Constant(None)

    def visit_Attribute(self, node: ast.Attribute) -> Any:
        return ast.Constant(NAMES.get(node.attr, node.attr))

    def visit_Name(self, node: ast.Name) -> Any:
        return ast.Constant(NAMES.get(node.id, node.id))


def read(text: str, options: Options) -> EdgeList:
    """Lines of two nodes, then perhaps a weight or the dict of attributes that networkx writes."""
    rows, numbers = [], []
    for number, line in enumerate(text.split("\n"), 1):
        line, brace, rest = line.strip().partition("{")
        words = re.findall(r"\((?:[^()]|\([^()]*+\))*+\)|[^\s,;\"]+", line.partition("#")[0])
        if words and not line.startswith("%"):
            rows.append([*map(value_of, words), *([_attributes(brace + rest, number, options)] if brace else [])])
            numbers.append(number)
    if _has_index(rows):
        rows, numbers = [row[1:] for row in rows[1:]], numbers[1:]
    for row, number in zip(rows, numbers, strict=True):
        if len(row) not in (2, 3) or any(isinstance(cell, float | dict) for cell in row[:2]):
            shown = " ".join(map(str, row[:8]))[:40]
            raise line_error(
                number, options, f"is not an edge: {shown!r}. Write two nodes a line, and at most a weight."
            )
        if len(row) == 3 and isinstance(row[2], str):
            row[2] = number_of(row[2])
    named = [i for i, row in enumerate(rows) if isinstance(row[0], str) and isinstance(row[1], str)]
    if named == [0] and len(rows) > 1:
        raise line_error(numbers[0], options, "could be a header or an edge. Remove it, or write source,target.")
    if named[:1] == [0] and len(rows) > 1 and not {*rows[0][:2]} & {end for row in rows[1:] for end in row[:2]}:
        options.note("a first line whose names never come again is read as an edge. Remove it if it is a header.")
    return _Headless(rows)


def _attributes(text: str, number: int, options: Options) -> Any:
    try:
        return {} if text == "{}" else dict(ast.literal_eval(_Literals().visit(ast.parse(text, mode="eval"))))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        problem = f"is cut short, or has attributes that are not supported: {text[:40]!r}. Save it with data=False."
        raise line_error(number, options, problem) from None


def _is_numbering(row: list[Any]) -> bool:
    """Whether this could be the header that pandas gives to columns with no names."""
    return row in ([0, 1], [0, 1, 2])


def _has_index(rows: list[list[Any]]) -> bool:
    """pandas leaves the index's title empty, so its header is one cell short."""
    longer = (len(row) == len(rows[0]) + 1 and not isinstance(row[-1], dict) for row in rows[1:])
    return len(rows) > 1 and _is_numbering(rows[0]) and all(longer)


def settled(graphs: list[Any], options: Options) -> list[Any]:
    """Judge what may be no edge by all the lists of a folder, since one list in many may look odd by chance."""
    lists = [graph["edges"] for graph in graphs if isinstance(graph, _Headless) and graph["edges"]]
    doubts = {
        "the first line could be the numbers of nodes and edges, or an edge": _starts_with_counts,
        "the first column could be an index, or nodes": _counts_rows,
    }
    for doubt, test in doubts.items():
        if sum(map(test, lists)) > len(graphs) / 2:
            raise InputError(
                f"In {options.name}, {doubt}. Remove it, or write a header such as `source target weight` above it."
            )
    if not lists or not all(_is_numbering(rows[0]) for rows in lists):
        return graphs
    if not any(row[:2] == [0, 1] for rows in lists for row in rows[1:]):
        options.note(
            "the first line, 0 1, is read as an edge, and could be the header that pandas writes. "
            "Put the header `source target` in its place, or above it."
        )
        return graphs
    options.note("the first line, 0 1, is read as the header that pandas writes, since that edge comes again.")
    return [EdgeList(graph["edges"][1:]) if isinstance(graph, _Headless) else graph for graph in graphs]


def _starts_with_counts(rows: list[list[Any]]) -> bool:
    if rows[0][1:] != [len(rows) - 1]:
        return False
    numbers = [rows[0][0], *(end for row in rows[1:] for end in row[:2])]
    return all(isinstance(number, int) for number in numbers) and max(numbers) == numbers[0]


def _counts_rows(rows: list[list[Any]]) -> bool:
    """Whether three columns of whole numbers start with one that counts the lines, from 0 or 1."""
    if len(rows) < 2 or not all(len(row) == 3 and isinstance(row[2], int) for row in rows):
        return False
    return any(all(row[0] == i for i, row in enumerate(rows, start)) for start in (0, 1))
