"""Text in rows and columns: edge tables, adjacency matrices and DiGress's dumps."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from ..._utils.text import quoted
from ...kinds.registry import notation
from ..objects.arcs import Options
from ..objects.tables import NAMING, names_edges, read_table, role

NUMBERS = re.compile(
    r"""[\s,;|"\[\]]*+(?:[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|nan|inf)(?:[\s,;|"\[\]]++|$))++""", re.I
)


def filled(text: str, options: Options, comments: tuple[str, ...] = ("#",)) -> Iterator[tuple[int, str]]:
    """The lines that hold something, with their numbers. The others are accounted for."""
    for number, line in enumerate(text.removesuffix("\n").split("\n") if text else (), 1):
        blank = not line.strip(' \t,;"')
        if blank or line.lstrip().startswith(comments):
            options.skip("lines", "blank" if blank else "comment")
        else:
            yield number, line.strip(" ") if "\t" in line.strip() else line.strip()


def _cells(line: str, delimiter: str) -> list[str]:
    """Each line is parsed alone, so that a stray quote cannot swallow the next."""
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


def _header(text: str) -> tuple[int, str, list[str]] | None:
    """The number, delimiter and cells of the first line that names a source and a target."""
    lines = [line.strip("# ") for line in text[:20_000].split("\n")[:50]]
    for number, line in enumerate(lines, 1):
        for delimiter in ",;\t| ":
            header = _cells(line, delimiter)
            # A title such as "Edges from source to target" is cut into more cells than the rows have.
            below = (len(_cells(row, delimiter)) for row in lines[number : number + 5] if row)
            if names_edges(header) and (delimiter != " " or next(below, len(header)) == len(header)):
                return number, delimiter, header
    return None


def read_edge_table(text: str, options: Options) -> dict[str, Any] | None:
    """The graphs by split, if a header names a source and a target."""
    if not (found := _header(text)):
        return None
    (start, delimiter, header), numbers, cells = found, [], []
    width, least = len(header), max(i for i, title in enumerate(header, 1) if role(title) in NAMING)
    for number, line in filled(text, options, comments=("# ",)):
        row = _cells(line, delimiter)
        if number < start and sum(map(str.isdigit, row)) > 1 and NUMBERS.fullmatch(line):
            raise options.line_error(number, "could be an edge, and stands above the header. Move or remove it.")
        if number <= start or row == header:
            options.skip("lines", "above the header" if number < start else "header")
        elif len(row) < least or any(row[width:]):
            raise options.line_error(number, f"does not have the header's {width} cells. Correct it.")
        else:
            numbers.append(number)
            cells += (row + [""] * width)[:width]
    return read_table(header, [cells[i::width] for i in range(width)], numbers, options)


def _without_margins(rows: tuple[list[str], ...]) -> tuple[int, tuple[list[str], ...]]:
    """How many rows are titles, and the rows without the index of a lone block."""
    n = len(rows[-1]) - 1
    # An index counts the rows, or the header repeats its names after a first cell that is empty or a word.
    header, names = rows[-n - 1] if n < len(rows) else [], [row[0] for row in rows[-n:]]
    repeated = len(set(names)) == n > 1 and header[-n:] == names
    counted = 3 < n >= len(rows) - 1 and any(names == [*map(str, range(first, first + n))] for first in (0, 1))
    if (repeated or counted) and not NUMBERS.fullmatch(" ".join(header[:-n] if repeated else header)):
        rows = (*rows[: -n - 1], *[["header"]] * bool(header), *(row[1:] for row in rows[-n:]))
    at = next((i for i, row in enumerate(rows) if NUMBERS.fullmatch(" ".join(row))), len(rows))
    numbered = len(rows) - at == n + 2 > 3 and rows[at] == list(map(str, range(n + 1)))  # as pandas titles columns
    return at + numbered, rows


def read_matrices(text: str, options: Options) -> list[np.ndarray] | None:
    """Square blocks of numbers, one below the other. Titles may come first, and a lone block may have an index."""
    own = replace(options, records=Counter())
    head = list(islice(lines := filled(text.replace("True", "1").replace("False", "0"), own), 20))
    if not any(NUMBERS.fullmatch(re.sub(r"^\w+", "", line)) for _, line in head):
        return None
    # Between semicolons, a comma is a decimal point.
    pointed = ((i, line.replace(",", ".") if re.search(r"\d;\d", line) else line) for i, line in (*head, *lines))
    numbers, rows = zip(*((i, re.findall(r'[^\s,;|"\[\]]+', line)) for i, line in pointed), strict=True)
    at, rows = _without_margins(rows)
    own.skip("lines", "header", at)
    matrices: list[np.ndarray] = []
    sure = False
    while at < len(rows):
        options.check_nodes((n := len(rows[at]),), len(matrices), dense=True)
        block = [row for row in rows[at : at + n] if len(row) == n and NUMBERS.fullmatch(" ".join(row))]
        matrix, sure = np.array(block, np.float64).reshape(-1, n), sure or n > 3
        if sure and len(block) < n:
            problem = f"starts a block of {n} column(s), which as a matrix needs {n} rows of numbers."
            raise options.line_error(numbers[at], f"{problem} Correct it, or put # before a title.")
        # Two or three columns could be edges.
        if len(block) < n or not (sure or matrix.max() <= 1 or (matrix == matrix.T).all() > matrix.diagonal().any()):
            return None
        matrices.append(matrix)
        at += n
    if len(rows) > 1 and len(matrices) == len(rows) - own.records["lines", "header"]:
        return None  # a column of numbers
    options.records.update(own.records)
    return matrices


def read_digress(text: str, options: Options) -> list[Any]:
    """Blocks of `N=`, the node types under `X:`, the matrix of edge types under `E:`, and perhaps more."""
    above, *blocks = re.split(r"N ?=", "".join(f"{line}\n" for _, line in filled(text, options)))
    options.skip("lines", "above the graphs", above.count("\n"))
    if "X:" in above:
        raise options.error(0, "has no line N= above its X. Add it.")
    graphs = []
    for g, block in enumerate(blocks):
        size, *cut = re.split(r"([A-Za-z_]+):", block)
        parts = {name: body.split() for name, body in zip(cut[::2], cut[1::2], strict=True)}
        n = int(size) if re.fullmatch(r"\s*\d{1,18}\s+", size) else -1
        options.check_nodes((n,), g, dense=True)
        x, e, charges = parts.get("X", []), parts.get("E", []), parts.get("charges", [0] * n)
        fits = (len(x), len(e), len(charges), 2 * len(parts)) == (n, n * n, n, len(cut))
        if not (fits and re.fullmatch(r"[-\d.]*", "".join(x + e))):
            raise options.error(g, "is cut short or damaged: X needs N numbers and E needs N rows. Save it again.")
        types = np.array(x, np.float32)
        if options.atoms and parts.pop("charges", None) and set(types) <= set(range(len(options.atoms))):
            types = notation().with_charges(types, charges, options)
        if ignored := [name for name in parts if name not in ("X", "E")]:
            options.note(f"ignored blocks: {quoted(ignored)}.")
        graphs.append([types, np.array(e, np.float32).reshape(n, n)])
    return graphs
