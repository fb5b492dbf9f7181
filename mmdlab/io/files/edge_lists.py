"""Text with an edge or a node's neighbours on each line, and no header that says what its columns are."""

import ast
import re
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from ..._utils.errors import InputError
from ..objects.arcs import Options
from ..objects.records import EdgeList, Record
from ..objects.tables import check_names, graphs_by_blank_lines, number_of, value_of
from .delimited import filled

# networkx writes attributes as Python prints them, such as np.float64(0.5), array([1], dtype=int8) or BondType.SINGLE.
# This finds a text, which is kept; a function or a keyword, which is dropped; or a name, which becomes a literal.
PRINTED = re.compile(
    r"""('(?:[^'\\]|\\.)*+'|"[^"]*+")|[\w.]++(?=\()|, \w+=[^)]*+|(?<![\w.])(?:[A-Za-z]\w*\.)*([A-Za-z]\w*)"""
)
NAMES = {"True": "True", "True_": "True", "False": "False", "False_": "False", "None": "None"}
NAMES |= {"nan": "None", "inf": "1e999"}
NUMBERING = ([0, 1], [0, 1, 2])  # the header that pandas gives to columns with no names
# A colon or an arrow may part a node from its neighbours. Elsewhere, a colon is part of a name.
AFTER_NODE = re.compile(r"^([^\s:]+) *(?::(?=\s|$)|->)|^(\d+):")
# Python prints a node's neighbours in brackets, and their names in quotes.
NAME = re.compile(r"""(?:[^\s,;"'\[\]{}]|\b'\b)+""")


class _Headless(EdgeList):
    """As against the edges under a table's header, of which there is no doubt."""


def read(text: str, options: Options) -> list[EdgeList]:
    """Lines of two nodes, then perhaps a weight or the dict of attributes that networkx writes."""
    rows, numbers = [], []
    for number, line in filled(text, options, comments=("#", "%")):
        line, brace, rest = line.partition("{")
        words = re.findall(r"\((?:[^()]|\([^()]*+\))*+\)|[^\s,;\"]+", line.partition("#")[0])
        rows.append([*map(value_of, words), *([_attributes(brace + rest, number, options)] if brace else [])])
        numbers.append(number)
    # pandas leaves the index's title empty, so its header is one cell short.
    indexed = (len(row) == len(rows[0]) + 1 and row[0] == i for i, row in enumerate(rows[1:]))
    if len(rows) > 1 and rows[0] in NUMBERING and all(indexed):
        rows, numbers = [row[1:] for row in rows[1:]], numbers[1:]
        options.skip("lines", "header")
    for row, number in zip(rows, numbers, strict=True):
        if len(row) == 3 and isinstance(row[2], str):
            row[2] = {"label": row[2]} if np.isnan(number_of(row[2])) and row[2].lower() != "nan" else number_of(row[2])
        if len(row) not in (2, 3) or any(isinstance(cell, float | dict) for cell in row[:2]):
            problem = f"is not an edge: {' '.join(map(str, row[:8]))!r:.40}."
            raise options.line_error(number, f"{problem} Write two nodes a line, and at most a weight.")
    first, later = {*rows[0][:2]} if rows else set(), {end for row in rows[1:] for end in row[:2]}
    if later and not first & later and all(isinstance(end, str) and end[0] != "(" for end in first):
        raise options.line_error(numbers[0], "could be a header or an edge. Put source,target in its place, or above.")
    check_names([end for row in rows for end in row[:2]], np.repeat(numbers, 2).tolist(), options)
    parts = groupby(zip(graphs_by_blank_lines(numbers, options), rows, strict=True), itemgetter(0))
    return [_Headless([row for _, row in part]) for _, part in parts] or [_Headless([])]


def read_adjacency(text: str, options: Options) -> list[Any]:
    """A node and its neighbours a line. It does not say whether it is directed, so it counts as a list of edges."""
    import networkx as nx

    numbered = list(filled(text, options))
    lines = [line for _, line in numbered]
    # The multiline form has attributes after each neighbour, and a count after each node.
    if re.search(r"(?m)^[^\s:]+ \{", text) or ("0 0" in lines and all(line.endswith(" 0") for line in lines)):
        graph = nx.parse_multiline_adjlist(iter(lines), create_using=nx.MultiDiGraph)
    else:
        rows = [NAME.findall(AFTER_NODE.sub(r"\1\2 ", line.partition("#")[0])) for line in lines]
        numbers = np.repeat([number for number, _ in numbered], [*map(len, rows)]).tolist()
        check_names([value_of(name) for row in rows for name in row], numbers, options)
        if "(" in "".join(lines) or (len({row[0] for row in rows}) < len(rows) and {*map(len, rows)} != {2}):
            problem = "has several lines for one node, or brackets in a name"
            raise InputError(f"{options.name} {problem}. Save each graph as an edge list in a file of its own.")
        graph = nx.parse_adjlist(map(" ".join, rows), create_using=nx.MultiDiGraph, nodetype=value_of)
    return [Record(list(graph), graph.edges(data=True))]


def _attributes(text: str, number: int, options: Options) -> Any:
    try:
        literal = PRINTED.sub(lambda part: part[1] or (part[2] and NAMES.get(part[2], repr(part[2]))) or "", text)
        return {} if text == "{}" else dict(ast.literal_eval(literal))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        problem = f"is cut short, or has attributes that are not supported: {text[:40]!r}. Save it with data=False."
        raise options.line_error(number, problem) from None


def settled(graphs: list[Any], options: Options) -> list[Any]:
    """Judge what may be no edge by all the lists of a folder, since one list in many may look odd by chance."""
    lists = [graph.edges for graph in graphs if isinstance(graph, _Headless) and graph.edges]
    remedy = "Remove it, or write a header such as `source target weight` above it."
    doubts = {
        "the first line could be the numbers of nodes and edges, or an edge": _starts_with_counts,
        "the first column could be an index, or nodes": _counts_rows,
    }
    for doubt, test in doubts.items():
        if sum(map(test, lists)) > len(graphs) / 2:
            raise InputError(f"In {options.name}, {doubt}. {remedy}")
    if not lists or any(rows[0] not in NUMBERING for rows in lists):
        return graphs
    if not any(row[:2] == [0, 1] for rows in lists for row in rows[1:]):
        options.note(f"the first line, 0 1, is read as an edge, and could be the header that pandas writes. {remedy}")
        return graphs
    options.note("the first line, 0 1, is read as the header that pandas writes, since that edge comes again.")
    options.skip("lines", "header", len(lists))
    return [EdgeList(graph.edges[1:]) if isinstance(graph, _Headless) else graph for graph in graphs]


def _starts_with_counts(rows: list[list[Any]]) -> bool:
    if rows[0][1:] != [len(rows) - 1]:
        return False
    numbers = [rows[0][0], *(end for row in rows[1:] for end in row[:2])]
    return all(isinstance(number, int) for number in numbers) and max(numbers) == numbers[0]


def _counts_rows(rows: list[list[Any]]) -> bool:
    """Whether three columns of whole numbers start with one that counts the lines, from 0 or 1."""
    counted = (len(row) == 3 and isinstance(row[2], int) and row[0] == i for i, row in enumerate(rows, rows[0][0] == 1))
    return len(rows) > 1 and all(counted)
