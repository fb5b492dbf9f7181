"""Files of molecules: SMILES a line, tables with columns of SMILES, and SD files."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from ..chem import require_rdkit
from ..chem.spelling import FAILED, PROBES, as_words, is_spelled, is_tokenised, spelled_share
from ..graphs.arcs import Options
from ..graphs.edge_table import plain
from ..graphs.molecules import FAIR_SHARE, SMILES_TITLE, Molecules, in_columns

DELIMITERS = ",;\t| "
# Titles that are safe to take for a header: pandas numbers the columns that have no name.
OTHER_TITLE = re.compile(r"\d+|(generated|gen)?(mol(ecule)?|sample|structure|compound|sequence|string|text|output)?s?")
Row = list[str]


def is_sdf(text: str) -> bool:
    return bool(re.search(r"V[23]000[ \t]*$|^M  END", text, re.MULTILINE))


def read_sdf(text: str, options: Options) -> Molecules:
    """A record that RDKit cannot read is a failed sample."""
    require_rdkit(options.name)
    from ..chem.smiles import in_sdf

    return Molecules(in_sdf(text))


def read_smiles(text: str, options: Options, *, certain: bool) -> Molecules | dict[str, Molecules] | None:
    """The molecules, by split if there are several. Unless it is `certain` to hold SMILES, other text gives None."""
    lines = text.split("\n", PROBES)[:PROBES]
    if found := _named_columns(lines):
        start, delimiter, header = found
        rows = _rows(text, start + 1, delimiter)
        columns = [i for i, title in enumerate(header) if SMILES_TITLE.fullmatch(plain(title))]
    else:
        delimiter, columns = _unnamed_columns(lines)
        if not columns and not certain:
            return None
        if len(columns) > 1:
            options.note(
                f"columns {', '.join(str(i + 1) for i in sorted(columns))} all look like SMILES, and column "
                f"{columns[0] + 1} is read. To choose, add a header that calls one of them smiles."
            )
        columns, rows = columns[:1] or [0], _rows(text, 0, delimiter)
        header = _unnamed_header(rows, columns[0], options)
    rows = _without_blanks([row for row in rows if not header or row != header], options)
    splits = in_columns(header, partial(_column, rows), columns)
    return splits[""] if list(splits) == [""] else splits


def _cells(lines: Iterator[str], delimiter: str) -> Iterator[Row]:
    """The cells of each line that is no comment. A blank line has none, and pandas's "" has an empty one."""
    lines = (line.strip() + "\n" if delimiter == " " or line.isspace() else line for line in lines)
    for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True):
        cells = [cell.strip() for cell in row]
        if not cells or not (cells[0] == "#" or cells[0].startswith("# ")):
            yield cells if any(cells) or len(cells) == 1 else []


def _rows(text: str, start: int, delimiter: str) -> list[Row]:
    return list(_cells(islice(io.StringIO(text), start, None), delimiter))


def _named_columns(lines: list[str]) -> tuple[int, str, Row] | None:
    """The line, delimiter and cells of a header that names a column of SMILES. Titles may stand above it."""
    found = None
    for number, line in enumerate(lines[:50]):
        if found and any(map(is_spelled, re.split(r'[\s,;|"]+', line))):
            break
        if "smi" not in line.lower():
            continue
        for delimiter in DELIMITERS:
            header = next(_cells(iter([line.lstrip("# ")]), delimiter), [])
            below = [row for row in _cells(iter(lines[number + 1 : number + 21]), delimiter) if row]
            named = any(SMILES_TITLE.fullmatch(plain(title)) for title in header)
            # A sentence that mentions SMILES is cut into more cells than the rows have, or leaves their delimiter in.
            fits = not below or max(map(len, below)) == len(header) or (delimiter != " " and len(header) > 1)
            if named and fits and (len(header) > 1 or _is_one_column(header[0], below)):
                found = number, delimiter, header
                break
    return found


def _is_one_column(title: str, below: list[Row]) -> bool:
    """Whether a line that a delimiter does not cut is a whole title, as against a header with another delimiter."""
    if re.search(r"[,;\t|]", title):
        return False
    cells = [row[0] for row in below]
    return " " not in title or is_tokenised(cells) or not any(" " in cell for cell in cells)


def _unnamed_columns(lines: list[str]) -> tuple[str, list[int]]:
    """The delimiter that most lines have, and the columns that look like SMILES, the likeliest first."""
    filled = [line.strip() for line in lines if line.strip() and not line.startswith("# ")]
    filled = [line for line in filled if not FAILED.fullmatch(line)]
    spaced = is_tokenised(filled)
    used = (mark for mark in ",;\t" if sum(mark in line for line in filled) > len(filled) / 2)
    delimiter = next(used, "," if spaced else " ")
    rows = [row for row in _cells(iter(lines), delimiter) if row]
    columns = [as_words(_column(rows, i)) for i in range(max(map(len, rows), default=0))]
    likely = [i for i, cells in enumerate(columns) if spelled_share(cells) > FAIR_SHARE]
    # Names such as S1 are spelled like SMILES, but leave a ring open.
    closed = [i for i in likely if sum(map(_closes_rings, filter(None, columns[i]))) > len(rows) * FAIR_SHARE]
    return delimiter, closed or likely[:1]


def _closes_rings(text: str) -> bool:
    digits = re.findall(r"\d", re.sub(r"\[.*?\]", "", text))
    return all(digits.count(digit) % 2 == 0 for digit in digits)


def _column(rows: list[Row], at: int) -> list[str]:
    return [row[at] if at < len(row) else "" for row in rows]


def _unnamed_header(rows: list[Row], column: int, options: Options) -> Row:
    """The first row, if it is a header that does not speak of SMILES."""
    first = next((row for row in rows if row), [])
    cell = as_words(_column([first], column))[0]
    if is_spelled(cell) or FAILED.fullmatch(cell):
        return []
    if plain(cell) and OTHER_TITLE.fullmatch(plain(cell)):
        return first
    options.note(
        f"the first line, {' '.join(first)!r:.40}, counts as a failed sample. "
        "If it is a header, remove it or call the column smiles."
    )
    return []


def _without_blanks(rows: list[Row], options: Options) -> list[Row]:
    """A blank line may be layout, or the empty string that a model wrote: only its owner knows."""
    rule = options.take("blank_lines")
    if rule == "invalid":
        return rows
    filled = [i for i, row in enumerate(rows) if row]
    blank = len(rows) - len(filled)
    if rule is None and filled and (filled[-1] - filled[0] >= len(filled) or blank > 2):
        options.note(
            f'{blank:,} blank line(s) are skipped. If they are failed samples, set blank_lines="invalid" '
            '(--blank-lines invalid) to count them; "skip" silences this.'
        )
    return [rows[i] for i in filled]
