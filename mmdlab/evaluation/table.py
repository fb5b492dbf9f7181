"""`table`: the main table of a paper, from the results on one or more datasets."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

import numpy as np
import pandas as pd

from .._utils.errors import InputError
from ..metrics.protocols import PUBLISHED
from .caption import COPIES, FLOOR, REAL, TRAIN, caption
from .columns import COLUMNS, MOLECULE_DEFAULTS, Cell, Column, Group, Row, column
from .comparison import Comparison
from .latex import latex
from .readings import Readings

MOST_DECIMALS = 6
MISSING = "–"
STYLE = """<style>
div.mmdlab-paper {overflow-x: auto}
div.mmdlab-paper table {border-collapse: collapse; margin: .8em 0; font-size: .88em; font-variant-numeric: tabular-nums}
div.mmdlab-paper th, div.mmdlab-paper td {padding: .3em .55em; text-align: right; border-bottom: 1px solid #8884}
div.mmdlab-paper td {white-space: nowrap; vertical-align: top}
div.mmdlab-paper td small {display: block; opacity: .75}
div.mmdlab-paper thead th {border-bottom: 2px solid #8889; vertical-align: top}
div.mmdlab-paper th[colspan] {text-align: center}
div.mmdlab-paper th small {display: block; font-weight: normal; opacity: .75}
div.mmdlab-paper tr.real {font-style: italic}
div.mmdlab-paper tr > :first-child {position: sticky; left: 0; background: var(--jp-layout-color0, Canvas);
  text-align: left; white-space: normal; overflow-wrap: anywhere; min-width: 6.5em}
p.mmdlab-caption {font-size: .85em}
</style>"""


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """A paper's table, as `table` makes it.

    Attributes
    ----------
    frame : DataFrame
        The means, with a row for the training set, the real graphs and each model, and columns (dataset, title).
        Shares run from 0 to 1 here, and are printed in per cent.
    spread : DataFrame
        The standard deviations over runs, in the same shape. One run has none.
    caption : str
        What the columns, the bold and the footnotes mean.
    """

    frame: pd.DataFrame
    spread: pd.DataFrame
    caption: str
    _rows: list[Row]
    _groups: list[Group]

    def to_latex(self) -> str:
        """The table with its caption under it, as a box that is no wider than the text.

        It needs the booktabs package, and graphicx in order to shrink. It is no float: put it into one.
        """
        return latex(self._rows, self._groups, self.caption)

    def to_html(self) -> str:
        """The table and its caption, with each column's meaning under its title."""
        columns = [pair for group in self._groups for pair in group.cells.items()]
        spans = "".join(f'<th colspan="{len(cells)}">{escape(dataset)}</th>' for dataset, cells in self._groups)
        titles = "".join(_html_title(each) for each, _ in columns)
        head = f"<tr><th></th>{spans}</tr>" * any(group.dataset for group in self._groups)
        head += f"<tr><th>Model</th>{titles}</tr>"
        body = ""
        for i, row in enumerate(self._rows):
            line = "".join(map(_html, [Cell(row.name, bold=row.bold), *(cells[i] for _, cells in columns)]))
            body += f"<tr{' class=real' * row.real}>{line}</tr>\n"
        # The two classes keep JupyterLab from reading a dollar sign in a name as a formula.
        return (
            f'{STYLE}<div class="tex2jax_ignore mathjax_ignore"><div class="mmdlab-paper"><table class="mmdlab">'
            f"<thead>{head}</thead><tbody>\n{body}</tbody></table></div>"
            f'<p class="mmdlab-caption">{escape(self.caption)}</p></div>'
        )

    def _repr_html_(self) -> str:
        return self.to_html()

    def __repr__(self) -> str:
        names, parts = [row.name for row in self._rows], []
        for dataset, cells in self._groups:
            titles = [f"{each.title} {each.arrow}" for each in cells]
            shown = pd.DataFrame([[*map(_text, each)] for each in cells.values()], index=titles, columns=names)
            parts.append(shown.T.rename_axis(columns=dataset or None).to_string())
        return "\n\n".join([*parts, self.caption])


def _text(cell: Cell) -> str:
    return (cell.value or MISSING) + f" ± {cell.spread}" * bool(cell.spread) + cell.marks


def _html_title(column: Column) -> str:
    meaning = escape(column.meaning) + "&nbsp;(%)" * column.share
    return f"<th>{escape(column.title)}&nbsp;{column.arrow}<small>{meaning}</small></th>"


def _html(cell: Cell) -> str:
    value = f"<b>{escape(cell.value)}</b>" if cell.bold else escape(cell.value or MISSING)
    return f"<td>{value}{cell.marks}{f' <small>± {cell.spread}</small>' * bool(cell.spread)}</td>"


def _default_keys(readings: Readings) -> list[str]:
    """What papers print, and the user's own descriptors. Where V.U.N. cannot be had, those of its parts that can."""
    keys, molecules = readings.keys, readings.result.tables.get("molecules")
    printed = {measure.descriptor for protocol in PUBLISHED.values() for measure in protocol.measures}
    own = [key for key in readings.scores if key not in COLUMNS]
    wanted = {*readings.published, *own, "ratio" if readings.published else "mmd2", "pgd"}
    if molecules is None:
        wanted |= {*printed, "labels"} | ({"vun"} if "vun" in keys else {"valid", "unique", "novel"})
    else:  # without NSPDK, the user has chosen the metrics
        wanted |= {"valid", *(MOLECULE_DEFAULTS if "nspdk" in keys else molecules.metric)}
    return sorted(filter(wanted.__contains__, keys), key=lambda key: key != "mmd2" and key not in readings.scores)


def _plain(name: object) -> str:
    return "".join(filter(str.isalnum, str(name).casefold().replace("²", "2")))


def _chosen_keys(readings: Mapping[str, Readings], columns: Sequence[str]) -> dict[str, list[str]]:
    """A column is asked for by its key or its title, in any letter case. A dataset shows those that it has."""
    present = list(dict.fromkeys(key for each in readings.values() for key in each.keys))
    known = {_plain(name): key for key in present for name in (column(key).title, key)}
    asked = [name if name in present else known.get(_plain(name)) for name in columns]
    if None in asked:
        raise InputError(
            f"These results have no column {columns[asked.index(None)]!r}. Choose from: {', '.join(present)}. "
            "A ratio needs a published protocol and `train`, and pgd needs pgd=True."
        )
    chosen = {name: [key for key in dict.fromkeys(asked) if key in each.keys] for name, each in readings.items()}
    if bare := [name for name, keys in chosen.items() if not keys]:
        raise InputError(f"The result {bare[0]!r} has none of the columns asked for. Ask for one that it has.")
    return chosen


def _decimals(column: Column, values: pd.Series) -> int:
    """One count for a whole column: the usual one, or as many as show a digit of the smallest of the models' values."""
    smallest = values.abs()[values.abs() > 0.5 * 10**-MOST_DECIMALS].min()
    if column.share or pd.isna(smallest) or math.isinf(smallest):
        return column.decimals
    return min(max(column.decimals, -math.floor(math.log10(2 * smallest))), MOST_DECIMALS)


def _number(value: float, column: Column, decimals: int) -> str:
    if pd.isna(value):
        return ""
    if column.share:  # a share that is not all or none is never rounded to that
        value = 100 * (min(max(value, 0.001), 0.999) if 1e-12 < value < 1 - 1e-12 else value)
    return "∞" if value == math.inf else f"{value:z.{decimals}f}"


def _cells(readings: Readings, column: Column, means: pd.Series, spreads: pd.Series) -> list[Cell]:
    models, preferred = readings.models, readings.preferred
    decimals = _decimals(column, means[models])
    bold = preferred if preferred is not None and readings.leads(column, preferred) else None
    # Copying flatters every distance from the real graphs.
    flattered = [] if column.share else readings.copiers
    cells = []
    for name, mean in means.items():
        marks = FLOOR * (name in models and readings.on_floor(column.key, name)) + COPIES * (name in flattered)
        value, spread = (_number(x, column, decimals) for x in (mean, spreads[name]))
        cells.append(Cell(value, spread, name == bold, marks) if value else Cell())
    return cells


def _read(results: Mapping[str, Comparison] | Comparison) -> dict[str, Readings]:
    named = results if isinstance(results, Mapping) else {"": results}
    if not named or not all(isinstance(result, Comparison) for result in named.values()):
        raise InputError(
            "Give a result of `evaluate`, or a dict of them by dataset, such as {'Planar': result}. "
            "A saved one is opened with Evaluation.load('out/results.json')."
        )
    if any("scores" not in result.tables for result in named.values()):
        raise InputError("A comparison with one real network has no scores for this table. Use its `statistics`.")
    return {str(name): Readings(result) for name, result in named.items()}


def _unused(label: str, names: Sequence[str]) -> str:
    return _unused(f"{label} (data)", names) if label in names else label


def table(results: Mapping[str, Comparison] | Comparison, *, columns: Sequence[str] | None = None) -> Table:
    """The main table of a paper: a row a model, and a group of columns for each dataset.

    Values are means ± the standard deviation over runs. Rows for the training set and for fresh real graphs come
    first. Only the model in `result.preferred` is ever bold, and only in columns where a test puts it ahead of all.

    Parameters
    ----------
    results : dict of str to Evaluation, or one Evaluation
        The result on each dataset. Models are matched by name, and need not be in all of them.
    columns : list of str, optional
        Keys such as "degree", "ratio" and "vun", or their titles, in the order wanted. By default they are those that
        papers print under each result's protocol.

    Returns
    -------
    Table
        With `frame`, `spread`, `caption`, `to_latex()` and `to_html()`.

    Examples
    --------
    >>> print(mmdlab.table({"Planar": planar, "SBM": sbm}).to_latex())  # doctest: +SKIP
    """
    readings = _read(results)
    if columns is None:
        keys = {name: _default_keys(each) for name, each in readings.items()}
    else:
        keys = _chosen_keys(readings, [columns] if isinstance(columns, str) else list(columns))
    models = list(dict.fromkeys(model for each in readings.values() for model in each.models))
    train, real = _unused(TRAIN, models), _unused(REAL, models)
    means, spreads = {}, {}
    for dataset, each in readings.items():
        for key in keys[dataset]:
            means[dataset, key] = {train: each.of_train(key), real: each.of_real(key), **each.means(key)}
            spreads[dataset, key] = each.spreads(key)
    frame = pd.DataFrame(means, index=[train, real, *models], dtype=float)
    frame = frame.drop([label for label in (train, real) if np.isnan(frame.loc[label]).all()]).rename_axis("model")
    spread = pd.DataFrame(spreads, index=frame.index, dtype=float)

    groups = [
        Group(name, {column(k): _cells(each, column(k), frame[name, k], spread[name, k]) for k in keys[name]})
        for name, each in readings.items()
    ]
    preferred = {each.preferred for each in readings.values()}
    rows = [Row(name, real=name not in models, bold=preferred == {name}) for name in frame.index]
    titles = pd.MultiIndex.from_tuples([(name, column(key).title) for name, key in frame], names=["dataset", "column"])
    frame.columns = spread.columns = titles
    return Table(frame, spread, caption(readings, rows, groups), rows, groups)
