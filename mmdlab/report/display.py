"""What every notebook of the suite shares: its set-up, computed sentences and tables."""

import platform
import re
from collections.abc import Callable, Mapping
from html import escape
from importlib.metadata import version
from itertools import pairwise

import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display

from ..evaluation.tables import MISSING, html_table, styled
from . import plots
from .parameters import check_names, literals, typed


def setup() -> None:
    """Set the plot style, and check what papermill injected, of which it would only warn."""
    plots.set_style()
    if (shell := get_ipython()) is None:
        return
    for before, cell in pairwise(shell.user_ns.get("In", [])):
        if cell.startswith("# Parameters\n") and before.strip():
            given, defaults = literals(cell), literals(before)
            check_names(given, defaults)
            shell.user_ns.update({name: typed(name, value, defaults[name]) for name, value in given.items()})


def _publish(markup: str, text: str) -> None:
    display({"text/html": styled(markup), "text/plain": text}, raw=True)


def say(text: str, *, markup: bool = True) -> None:
    """A computed paragraph. All of it stays text, except **bold** if `markup` is true."""
    content = re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", escape(text)) if markup else escape(text)
    _publish(f'<p class="said">{content}</p>', text)


def show(frame: pd.DataFrame, *, digits: int = 3, formats: Mapping[str, Callable[..., str]] | None = None) -> None:
    """A table, with floats rounded to `digits` significant digits unless `formats` names their column."""

    def text(value: object, column: str) -> str:
        if pd.isna(value):
            return MISSING
        if formats and column in formats:
            return formats[column](value)
        return f"{float(f'{value:.{digits}g}'):z,.{max(digits, 6)}g}" if isinstance(value, float) else str(value)

    flat = frame.reset_index(drop=frame.index.names == [None] and pd.api.types.is_integer_dtype(frame.index))
    names = [" ".join(map(str, c)).strip() if isinstance(c, tuple) else "" if c == "index" else str(c) for c in flat]
    rows = [
        [text(value, name) for value, name in zip(row, names, strict=True)] for row in flat.astype(object).to_numpy()
    ]
    table = pd.DataFrame(rows, columns=names, dtype=object)
    _publish(html_table(table), table.to_string(index=False))


def versions(*extra: str) -> None:
    names = ("mmdlab", "numpy", "scipy", "numba", "networkx", *extra)
    say(", ".join([f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in names)]))
