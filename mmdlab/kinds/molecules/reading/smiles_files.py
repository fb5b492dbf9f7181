"""Files of molecules: SMILES a line, tables with columns of SMILES, and SD files."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

from ...._utils.errors import InputError
from ....io.objects.arcs import Options
from ....io.objects.tables import distinct_titles, in_columns, plain, role
from ....io.objects.written import Written
from ..chemistry.libraries import require_rdkit
from .objects import NO_TEXT, OUTPUT_TITLE, SMILES_TITLE, in_table
from .spelling import FAILED, PROBES, PROSE, as_words, is_organic, is_spelled, is_tokenised, probes, unwrapped

DELIMITERS = "\t;,|"
OTHER_TITLE = re.compile(r"(gen(erated)?)?(mol(ecule)?|sample|structure|compound|sequence|string|text|output|selfie)s?")
# A line that speaks of SMILES with one of these words, or gives one after a colon, is a sample, and no header.
COMPLAINT = re.compile(r"\b(no|not|cannot|unable|invalid|bad|empty|fail\w*|error)(\b|_)|smiles *[:=] *\S", re.I)
COUNTS_LINE = re.compile(r"^(?=[ \d]{6}.*V[23]000[ \t]*$)", re.MULTILINE)
Row = tuple[str, ...]  # which the garbage collector need not search, unlike a list


def read_sdf(text: str, options: Options) -> Written:
    """RDKit gets each record on its own, from its line of counts. One that it cannot read is a failed sample."""
    require_rdkit(options.name)
    from ..chemistry.smiles import in_mol_block

    records = re.split(r"^\$\$\$\$.*\n?", text, flags=re.MULTILINE)
    blocks = (
        block
        for record in (records if records[-1].strip() else records[:-1])
        for block in ["\n\n\n" + table for table in COUNTS_LINE.split(record)[1:]] or [record]
    )
    smiles, atoms, bonds = zip(*map(in_mol_block, blocks), strict=True)
    if max(atoms) > 2 and not any(bonds):
        raise InputError(
            f"{options.name} has atoms and no bonds, so it does not say which molecules they are. Find the bonds "
            "first, as RDKit's rdDetermineBonds.DetermineBonds does from coordinates."
        )
    return Written(smiles)


def read_smiles(text: str, options: Options, *, certain: bool) -> dict[str, Any] | None:
    """The molecules by split. Unless it is `certain` to hold SMILES, other text gives None."""
    text = re.sub(r"<\|\w+\|>", "<s>", text.removesuffix("\n")) + "\n"  # a marker's bars part no cells
    delimiter = _delimiter(re.sub(r'\n"(?=[,;\t|])', '"', text).split("\n"))  # ZINC250k's cells end in a line break
    lines = _one_line_a_row(text, delimiter).split("\n")[:-1]
    start, header = _header(lines, delimiter)
    body = [_cells(line, delimiter) for line in lines[start:] if not _is_comment(line)]
    samples = [row for row in body if not header or row != header]
    head = list(islice((row for row in samples if not all(map(FAILED.fullmatch, row))), PROBES))
    widths = Counter(map(len, head))
    width = max(widths, key=lambda width: (widths[width], width == len(header)), default=1)
    titles = distinct_titles([*header, *[""] * (width - len(header))])
    chosen = in_table(_columns(titles, [row for row in head if len(row) == width]))  # a damaged row has no say
    if not chosen and not certain:
        return None
    filled = _without_blanks(samples, options)
    skipped = {
        "above the header": start - bool(header),
        "header": bool(header) + len(body) - len(samples),
        "comment": len(lines) - start - len(body),
        "blank": len(samples) - len(filled),
        "within a quoted cell": text.count("\n") - len(lines),
    }
    for why, count in skipped.items():
        options.skip("lines", why, count)
    _note_margins(header, filled, options)
    columns = _columns(titles, filled)
    return in_columns({title: Written(columns[title]) for title in chosen or titles[:1]}, columns, options)


def _columns(titles: list[str], rows: list[Row]) -> dict[str, list[str]]:
    return {title: [row[i] if i < len(row) else "" for row in rows] for i, title in enumerate(titles)}


def _note_margins(header: Row, rows: list[Row], options: Options) -> None:
    """An unknown header, units or totals cannot be told from a failed sample, so they are counted and named."""
    for place, row in zip(("first", "last"), rows[:1] + rows[-1:], strict=False):
        words = [cell for cell in as_words(row) if cell and not NO_TEXT.fullmatch(cell)]
        sample = not words or any(is_spelled(word) or FAILED.fullmatch(word) for word in words)
        if not sample and (len(row) > 1 or (place == "first" and not header)):
            options.note(
                f"the {place} line, {' '.join(row)!r:.40}, counts as a failed sample. "
                "If it holds titles, units or totals, remove it, or call the column smiles if it is the header."
            )


def _is_comment(line: str) -> bool:
    """A Markdown fence, as around a language model's answer, counts as one."""
    return line.startswith(("# ", "#\t", "```")) or line == "#"


def _delimiter(lines: list[str]) -> str:
    """What most of the lines with SMILES have between their cells, or "" if each line is one cell."""
    pieces = {line: re.split(r'[\s,;|"]+', unwrapped(line)) for line in probes(lines) if not _is_comment(line)}
    telling = [line for line, words in pieces.items() if any(map(is_organic, words))] or list(pieces)
    header = [line for line in pieces if "smi" in line.lower()][:1]  # which tells a decimal comma from a delimiter
    mark = max(DELIMITERS, key=lambda mark: sum(mark in line for line in telling + header))
    if sum(mark in line for line in telling) > len(telling) / 2:
        return mark
    spaced = sum(" " in line.strip() for line in telling) > len(telling) / 2
    return " " if spaced and not is_tokenised(pieces) else ""


def _one_line_a_row(text: str, delimiter: str) -> str:
    """A quoted cell may hold line breaks, but not from one whole row to another: those are two stray quotes."""
    mark = re.escape(delimiter)

    def joined(cell: re.Match[str]) -> str:
        if "\n" not in cell[0]:
            return cell[0]
        before = text[text.rfind("\n", 0, cell.start()) + 1 : cell.start()]
        after = text[cell.end() : text.index("\n", cell.end())]
        first, *inner, last = cell[0].split("\n")
        alike = delimiter in first + last and (before + first).count(delimiter) == (last + after).count(delimiter)
        rows = (alike or not delimiter) and "".join([*inner, last]).strip() != '"'
        return cell[0] if rows else cell[0].replace("\n", " ")

    return re.sub(rf'"(?<![^\n{mark}]")(?:[^"]++|"")*+"(?![^\n{mark}])', joined, text)


def _cells(line: str, delimiter: str) -> Row:
    """A blank line has no cell, and pandas's "" has an empty one. A quote that is not closed stays in its cell."""
    line = line.strip() if delimiter in ("", " ") or delimiter not in line else line
    if not (line and (delimiter or '"' in line)) or (delimiter == " " and PROSE.match(line)):
        return (line,) * bool(line)
    cells = line.split() if delimiter == " " else line.split(delimiter or "\n")
    if '"' in line:
        with suppress(csv.Error):
            cells = next(csv.reader([line], delimiter=delimiter or "\x1f", skipinitialspace=True, strict=True))
    return tuple(map(str.strip, cells))


def _header(lines: list[str], delimiter: str) -> tuple[int, Row]:
    """The line after the header, and its titles. It is the last line of titles that comes before any sample."""
    found: tuple[int, Row] = (0, ())
    for number, line in enumerate(lines[:50]):
        cells, comment = _cells(line.lstrip("# "), delimiter), _is_comment(line)
        sample = any(cell and (FAILED.fullmatch(cell) or is_spelled(cell)) for cell in cells)
        if any(map(is_organic, as_words(cells))) and not comment:
            break
        # Spaces cut a sentence into more cells than the rows have.
        fits = delimiter != " " or any(len(below.split()) >= len(cells) for below in lines[number + 1 : number + 21])
        titles = _names_smiles(cells, delimiter) or (not sample and not comment and _names_columns(cells))
        if fits and titles:
            found = number + 1, cells
        elif sample and len(cells) == 1 and not comment:
            break
    return found


def _names_smiles(cells: Row, delimiter: str) -> bool:
    """A sentence that mentions SMILES is no title, and still less one that complains of them."""
    most = 2 if len(cells) == 1 else 4
    titles = [cell for cell in cells if SMILES_TITLE.fullmatch(plain(cell)) and len(cell.split()) <= most]
    said = " ".join(cells if delimiter == " " else titles[:1])
    return bool(titles) and not COMPLAINT.search(said)


def _names_columns(cells: Row) -> bool:
    """pandas numbers the columns that have no name."""
    named = cells[1:] if cells[:1] == ("",) else cells
    known = (role(x) == "group" or OTHER_TITLE.fullmatch(plain(x)) or OUTPUT_TITLE.fullmatch(plain(x)) for x in named)
    return any(known) or (bool(named) and named == tuple(map(str, range(len(named)))))


def _without_blanks(rows: list[Row], options: Options) -> list[Row]:
    """A blank line may be layout, or the empty string that a model wrote: only its owner knows."""
    rule = options.take("blank_lines")
    if rule == "invalid":
        return rows
    filled = [i for i, row in enumerate(rows) if any(row) or len(row) == 1]
    if rule == "skip":
        return [rows[i] for i in filled]
    end = filled[-1] + 1 if filled else 0
    # A row of empty cells is a failed sample, unless such rows only trail the table, as a spreadsheet leaves them.
    among = sum(map(bool, rows[:end])) > len(filled)
    kept = [row for row in (rows if among else rows[:end]) if row]
    blank, trailing = rows[:end].count(()), sum(map(bool, rows)) - len(kept)
    if blank or trailing:
        double_spaced = len(filled) > 2 and filled[0] < 2 and all(b - a == 2 for a, b in pairwise(filled))
        options.ask(
            "blank_lines" * bool(trailing or not double_spaced),
            f"has {blank + trailing:,} blank line(s) or row(s). If they are failed samples, read it with "
            'blank_lines="invalid" (--blank-lines invalid), and if they are layout, with blank_lines="skip".',
        )
    return kept
