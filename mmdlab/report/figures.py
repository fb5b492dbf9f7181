"""The figures of the evaluation report. Each draws results, and computes none."""

import math
import textwrap
from collections.abc import Callable, Collection, Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from .._utils.errors import InputError
from .._utils.text import listed, percent
from ..evaluation.comparison import Comparison
from ..evaluation.paper.columns import REAL as REAL_ROW
from ..evaluation.paper.columns import TRAIN, column
from ..evaluation.summary import ranked_by
from ..mmd.permutation import ALPHA
from ..selection.calibration import Calibration
from .paper import PALETTE, canvas, escaped, labels
from .plots import REAL, colours

Palette = Mapping[str, str]
BAND = "#d9d9d9"
FLAWS = {"size": "wrong size", "empty": "empty samples", "copying": "copies", "uniqueness": "repeats"}
MOST_PAIRS = 10
MOST_BESIDE = 6  # with more models, the verdict's figure has no room for the published scores

__all__ = ["BAND", "calibration_curves", "diagnosis", "gaps", "overlays", "pairs", "scores", "verdict"]


def plot(result: Comparison, name: str | None) -> Figure:
    """What `Evaluation.plot` returns. The first of a result's figures is its verdict's."""
    drawings = available(result)
    if name is not None and name not in list(drawings):
        raise InputError(f"This result has no figure {name!r}. It has {listed([*map(repr, drawings)])}.")
    return drawings[name or next(iter(drawings))]()


def available(result: Comparison) -> dict[str, Callable[[], Figure]]:
    """The figures that can be drawn from this result, by name."""
    palette = colours(dict.fromkeys([*result.settings["models"], *result.summary.index]))
    if result.calibration is None:
        return {"gaps": lambda: gaps(result.statistics, palette)}
    table = result.scores[result.scores.descriptor != "ranking"]
    own = table.protocol == result.settings["protocol"]
    drawings = {
        "verdict": lambda: verdict(result, palette),
        "pairs": lambda: pairs(leading_pairs(result), palette),
        "diagnosis": lambda: diagnosis(result.diagnosis, palette),
        "scores": lambda: scores(table[own], palette),
        "published": lambda: scores(table[~own], palette),
        "calibration": lambda: calibration_curves(result.calibration),
    }
    absent = {"pairs": result.pairs.empty, "scores": not own.any(), "published": own.all()}
    return {name: drawing for name, drawing in drawings.items() if not absent.get(name)}


def leading_pairs(result: Comparison) -> pd.DataFrame:
    """All pairs, or where they are many, those of the model with the lowest score."""
    table, leader = result.pairs, result.preferred or result.summary.index[0]
    return table if len(table) <= MOST_PAIRS else table[(table.a == leader) | (table.b == leader)]


def _height(texts: Collection[str], least: float = 0.18) -> float:
    """The inches that rows with these labels take."""
    return len(texts) * max(least, 0.02 + 0.14 * max(text.count("\n") + 1 for text in texts))


def _rows(ax: Axes, texts: Collection[str]) -> None:
    ax.set(yticks=range(len(texts)), yticklabels=list(texts), ylim=(len(texts) - 0.4, -0.6))


def _nth_use(model: str, palette: Palette) -> int:
    """Colours repeat among many models, which markers and dashes then tell apart."""
    return [name for name in palette if palette[name] == palette[model]].index(model)


def _legend(figure: Figure, handles: list[Any]) -> None:
    """Put it on top, in as many columns as fit, and make the figure taller by that much."""
    lines = [handle.get_label().split("\n") for handle in handles]
    columns = max(min(88 // (7 + max(len(line) for each in lines for line in each)), len(handles)), 1)
    figure.legend(handles=handles, loc="outside upper center", ncols=columns, columnspacing=1.2, handletextpad=0.4)
    figure.set_figheight(
        figure.get_figheight() + math.ceil(len(handles) / columns) * (0.05 + 0.11 * max(map(len, lines)))
    )


def _title(descriptor: str) -> str:
    return column("mmd2" if descriptor == "ranking" else descriptor).title


def _titles(descriptors: Collection[str], line: int = 16) -> dict[str, str]:
    short = labels([_title(name) for name in descriptors], line)
    return {name: short[_title(name)] for name in descriptors}


def verdict(result: Comparison, palette: Palette) -> Figure:
    """Draw each model's overall score with its flaws, and beside them, which model each published score favours.

    Parameters
    ----------
    result : Evaluation
        The comparison.
    palette : dict
        Each model's colour.

    Returns
    -------
    matplotlib.figure.Figure
    """
    summary, names, (score, error) = result.summary, labels(palette), ranked_by(result)
    usual = result.scores[(result.scores.protocol != "calibrated") & (len(summary) in range(2, MOST_BESIDE + 1))]
    # A score on its floor, or one that is the same for all, favours nobody.
    usual = usual.groupby("descriptor").filter(lambda rows: not rows.on_floor.all() and np.ptp(rows.mmd2) > 1e-12)
    texts = [f"{names[name]}\n{_flaws(result, name)}".strip() for name in summary.index]
    heights = [_height(texts, 0.24), *([0.17 * usual.descriptor.nunique()] if len(usual) else [])]
    beside = max(len(names[name]) for name in summary.index) <= 12
    with canvas(1.0 + max(heights) if beside else sum(heights) + 0.25 + 0.75 * len(heights)) as figure:
        grid: dict[str, Any] = {"ncols": len(heights)} if beside else {"nrows": len(heights), "height_ratios": heights}
        ax, *others = figure.subplots(squeeze=False, **grid).flat
        ax.use_sticky_edges = False
        for y, (name, row) in enumerate(summary.iterrows()):
            band = ax.barh(y, row.band_high - row.band_low, 0.6, left=row.band_low, color=BAND, linewidth=0)
            ax.errorbar(row[score], y, xerr=row[error], fmt="o", color=palette[name], zorder=3)
        _rows(ax, texts)
        ax.set(title=f"{column(score).title}: left is better", xlabel="score ± standard error")
        _scale(ax, (summary.band_high - summary.band_low).max(), summary[score].max())
        if result.preferred:
            ax.get_yticklabels()[summary.index.get_loc(result.preferred)].set_fontweight("bold")
        for other in others:
            _favourites(other, usual, palette)
        figure.legend([band], ["where a perfect model falls, 19 times in 20"], loc="outside lower left")
    return figure


def _scale(ax: Axes, band: float, highest: float) -> None:
    """One model that is far off would squeeze the band, and all the good models, into one dot."""
    ax.xaxis.set_major_locator(MaxNLocator(4))
    if 1e-6 < band < highest / 20:
        linear = 10.0 ** round(math.log10(band))
        left = ax.dataLim.x0 - 0.2 * linear
        ax.set_xscale("symlog", linthresh=linear)
        ax.set_xlim(left, 1.6 * ax.dataLim.x1)
        ax.xaxis.set_major_formatter("{x:g}")
        ax.set_xlabel(f"{ax.get_xlabel()}\n(logarithmic above {linear:g})")


def _flaws(result: Comparison, model: str) -> str:
    rows = result.checks[result.checks.flawed & (result.checks.model == model)]
    words = [
        f"{percent(1 - row.share)} valid" if row.check == "validity" else FLAWS.get(row.check, row.check)
        for row in rows.itertuples()
    ]
    return textwrap.fill(f"({', '.join(words)})", 24) if words else ""


def _favourites(ax: Axes, scores: pd.DataFrame, palette: Palette) -> None:
    names = labels(palette, 50)
    for y, (_, rows) in enumerate(scores.groupby("descriptor", sort=False)):
        shares = rows.mmd2 / rows.mmd2.abs().max()
        ax.scatter(shares, [y] * len(rows), c=[palette[model] for model in rows.model], zorder=3)
        best = rows.model.iloc[shares.argmin()]
        ax.text(1.03, y, names[best], color=palette[best], size=7, va="center", transform=ax.get_yaxis_transform())
    _rows(ax, _titles(scores.descriptor.unique(), 24).values())
    ax.set(title="The usual scores' favourites", xlabel=f"MMD² ÷ the highest\n(protocol “{scores.protocol.iloc[0]}”)")
    ax.set_xlim(left=min(ax.get_xlim()[0], 0))


def scores(table: pd.DataFrame, palette: Palette) -> Figure:
    """Draw a panel a descriptor: each model's MMD² over the real-against-real band, and the baseline.

    Parameters
    ----------
    table : pandas.DataFrame
        `Evaluation.scores`, or some of its rows.
    palette : dict
        Each model's colour.

    Returns
    -------
    matplotlib.figure.Figure
    """
    panels, models = table.groupby(["protocol", "descriptor"], sort=False), table.model.unique().tolist()
    names, titles = labels(palette), _titles(table.descriptor.unique())
    texts, columns = [names[model] for model in models], min(len(panels), 3)
    lines, mixed = math.ceil(len(panels) / columns), table.protocol.nunique() > 1
    with canvas(lines * (0.65 + 0.12 * mixed + _height(texts, 0.15))) as figure:
        axes = figure.subplots(lines, columns, sharey=True, squeeze=False)
        for ax, ((protocol, name), rows) in zip(axes.flat, panels, strict=False):
            y = rows.model.map(models.index)
            ax.use_sticky_edges = False
            ax.barh(y, rows.band_high - rows.band_low, 0.7, left=rows.band_low, color=BAND, linewidth=0)
            ax.axvline(rows.baseline.iloc[0], color=REAL, linestyle=":")
            ax.scatter(rows.mmd2, y, c=[palette[model] for model in rows.model], zorder=3)
            ax.set_title(titles[name] + f"\n({protocol})" * mixed, y=1)  # without y, each drawing measures the axes
            ax.set(xlabel="MMD²", xmargin=0.1)
            ax.xaxis.set_major_locator(MaxNLocator(2, min_n_ticks=2))
            ax.xaxis.set_major_formatter("{x:zg}")
        _rows(axes[0, 0], texts)
        for ax in axes.flat[len(panels) :]:
            ax.set_axis_off()
        baseline = [Line2D([], [], color=REAL, linestyle=":", label=TRAIN)] * bool(table.baseline.notna().any())
        _legend(figure, [Patch(color=BAND, label=f"{REAL_ROW}, 19 times in 20"), *baseline])
    return figure


def pairs(table: pd.DataFrame, palette: Palette) -> Figure:
    """Draw each pair's difference in the overall score, with its interval, in the colour of the preferred model.

    Parameters
    ----------
    table : pandas.DataFrame
        `Evaluation.pairs`.
    palette : dict
        Each model's colour.

    Returns
    -------
    matplotlib.figure.Figure
    """
    names = labels(dict.fromkeys([*palette, *table.a, *table.b]), 32)
    texts = [f"{names[a]} − {names[b]}" for a, b in zip(table.a, table.b, strict=True)]
    texts = [text.replace(" − ", "\n− ", 1) if len(text) > 32 else text for text in texts]
    with canvas(0.7 + _height(texts)) as figure:
        ax = figure.subplots()
        for y, row in enumerate(table.itertuples()):
            colour = palette.get(row.preferred, "#999999")
            ax.plot([row.low, row.high], [y, y], color=colour)
            ax.plot(row.difference, y, "o", color=colour)
        ax.axvline(0, color=REAL, linewidth=0.8)
        _rows(ax, texts)
        ax.locator_params("x", nbins=5)
        ax.set_xlabel("difference in the overall score\n(left of zero: the first model is better)")
    return figure


def _dots(figure: Figure, table: pd.DataFrame, palette: Palette) -> Axes:
    """A line for each `label`, with a dot at each model's `value`. It is hollow unless `filled`."""
    ax, names, handles = figure.subplots(), labels(palette), []
    texts, models = table.label.unique().tolist(), table.groupby("model", sort=False)
    for i, (model, rows) in enumerate(models):
        y = rows.label.map(texts.index) + 0.5 * ((i + 0.5) / len(models) - 0.5)
        colour, marker = palette[model], "os^Dv"[_nth_use(model, palette) % 5]
        faces = np.where(rows.filled, colour, "white")
        ax.scatter(rows.value, y, c=faces, edgecolors=colour, marker=marker, linewidths=0.7, zorder=3)
        handles.append(Line2D([], [], marker=marker, linestyle="", color=colour, label=names[model]))
    ax.axvline(0, color=REAL, linewidth=0.8)
    _rows(ax, texts := [escaped(textwrap.fill(text, 42)) for text in texts])
    figure.set_figheight(0.6 + _height(texts))
    _legend(figure, handles)
    return ax


def diagnosis(table: pd.DataFrame, palette: Palette) -> Figure:
    """Draw how far each model is off in each graph property. A filled dot is significant.

    Parameters
    ----------
    table : pandas.DataFrame
        `Evaluation.diagnosis`.
    palette : dict
        Each model's colour.

    Returns
    -------
    matplotlib.figure.Figure
    """
    # A set may have hundreds of labels and attributes, so those that no model gets wrong are left out.
    varying = table.property[(table.effect != 0) | (table.property == "edges")]
    shown = {*varying[~varying.str.contains("label|attribute|atom|bond")], *table.property[table.pvalue <= ALPHA]}
    table = table[table.property.isin(shown)]
    with canvas(1) as figure:
        ax = _dots(
            figure, table.assign(label=table.property, value=table.effect, filled=table.pvalue <= ALPHA), palette
        )
        reach = max(2.1, 1.05 * table.effect.abs().max())
        ax.set(xlim=(-reach, reach), xlabel="samples − real graphs, in standard deviations")
    return figure


def gaps(table: pd.DataFrame, palette: Palette) -> Figure:
    """Draw how far each model's mean statistics are from those of one real network.

    Parameters
    ----------
    table : pandas.DataFrame
        `Evaluation.statistics`.
    palette : dict
        Each model's colour.

    Returns
    -------
    matplotlib.figure.Figure
    """
    with canvas(1) as figure:
        ax = _dots(figure, table.assign(label=table.statistic, value=table.gap, filled=True), palette)
        ax.set_xlabel("gap (left of the line: less in the samples)")
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def overlays(means: Mapping[str, Mapping[str, np.ndarray]], real: Mapping[str, np.ndarray], palette: Palette) -> Figure:
    """Draw the mean degree, clustering, spectral and orbit descriptors of each model, over the real graphs'.

    Parameters
    ----------
    means : dict
        {model: {descriptor: its mean row}}.
    real : dict
        The same for the real graphs: {descriptor: its mean row}.
    palette : dict
        Each model's colour.

    Returns
    -------
    matplotlib.figure.Figure
    """
    panels = {
        "degree": (None, "degree", "share of nodes"),
        "clustering": (1.0, "clustering coefficient", "share of nodes"),
        "spectral": (2.0, "normalised Laplacian eigenvalue", "share of eigenvalues"),
        "orbit": (None, "orbit", "mean count for a node"),
    }
    names = labels(palette)
    with canvas(3.2) as figure:
        axes = figure.subplots(2, 2)
        for ax, (name, (span, xlabel, ylabel)) in zip(axes.flat, panels.items(), strict=True):
            for model, values in [(None, real[name]), *((model, mean[name]) for model, mean in means.items())]:
                edges = np.linspace(0, span, len(values) + 1) if span else np.arange(len(values) + 1) - 0.5
                if model is None:
                    ax.stairs(values, edges, fill=True, color=BAND, label=REAL_ROW)
                else:
                    dashes = ("-", "--", ":")[_nth_use(model, palette) % 3]
                    ax.stairs(values, edges, color=palette[model], linewidth=0.9, linestyle=dashes, label=names[model])
            ax.set(xlabel=xlabel, ylabel=ylabel)
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=not span, steps=[1, 2, 5, 10]))
        axes[1, 1].set_yscale("symlog", linthresh=1)
        axes[1, 1].yaxis.set_major_formatter("{x:,.0f}")  # exponents would be too small to read
        _legend(figure, axes[0, 0].get_legend_handles_labels()[0])
    return figure


def calibration_curves(calibration: Calibration) -> Figure:
    """Draw how the calibrated MMD, and each descriptor's own score, respond to each perturbation.

    Parameters
    ----------
    calibration : Calibration
        What `select` returned, or `Evaluation.calibration`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    curves = pd.concat([calibration.ranking_curves.assign(descriptor="ranking"), calibration.curves])
    panels, kinds = curves.groupby("descriptor", sort=False), curves.perturbation.unique()
    titles, lines, handles = _titles(curves.descriptor.unique()), math.ceil(len(panels) / 3), {}
    with canvas(1.45 * lines) as figure:
        for i, (name, panel) in enumerate(panels):
            ax = figure.add_subplot(lines, 3, i + 1)
            for kind, colour, marker in zip(kinds, cycle(PALETTE), cycle("os^Dv")):
                rows, unseen = panel[panel.perturbation == kind], kind in calibration.undetectable
                look: dict[str, Any] = {"color": colour, "marker": marker, "linestyle": ":" if unseen else "-"}
                label = kind.replace("_", " ") + " (undetectable)" * unseen
                (handles[kind],) = ax.plot(rows.level, rows.mmd2, linewidth=0.9, markersize=2, label=label, **look)
            ax.set(title=titles[name], xlabel="level of damage", ylabel="MMD²" * (i % 3 == 0))
            ax.locator_params(nbins=3)
        _legend(figure, list(handles.values()))
    return figure
