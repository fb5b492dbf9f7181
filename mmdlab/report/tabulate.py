"""One `mmdlab table`: from the folders that `mmdlab evaluate` left, to a file for the paper."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from .._utils.errors import InputError
from .._utils.files import write_text
from ..evaluation import tables
from ..evaluation.results import Evaluation
from ..evaluation.table import Table, table
from . import paths

RESULTS = "results.json"


def from_folders(specs: Sequence[str], columns: Sequence[str]) -> Table:
    """Each of `specs` is "FOLDER" or "NAME=FOLDER", named as models' files are; a saved result will do for a folder."""
    results = {}
    for name, (first, *others) in paths.model_files(specs).items():
        if others:
            raise InputError(f"{first} and {others[0]} are both named {name}. Give each dataset its own NAME=FOLDER.")
        path = Path(first).expanduser()
        if path.is_dir() and not (path / RESULTS).exists():
            raise InputError(f"{first} holds no {RESULTS}. Name the folder that was --out of `mmdlab evaluate`.")
        results[name] = Evaluation.load(path / RESULTS if path.is_dir() else path)
    listed = [name.strip() for text in columns for name in text.split(",") if name.strip()]
    return table(results, columns=listed or None)


def write(made: Table, out: str) -> None:
    """LaTeX, unless the file's name ends in .html or .csv."""
    suffix = Path(out).suffix.lower()
    if suffix == ".csv":
        numbers = pd.DataFrame({"mean": made.frame.unstack(), "spread": made.spread.unstack()})
        write_text(out, tables.csv(numbers.dropna(subset="mean").reset_index()))
    elif suffix == ".html":
        write_text(out, f'<!DOCTYPE html><meta charset="utf-8"><title>Results</title>\n{made.to_html()}\n')
    else:
        write_text(out, made.to_latex())
