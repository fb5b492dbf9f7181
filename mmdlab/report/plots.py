"""The suite's plot style, its colours, and drawings of graphs."""

import logging
import textwrap
import warnings
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names

from .molecules import draw_molecule, is_drawable

REAL = "#444444"
PALETTE = ("#0173b2", "#de8f05", "#029e73", "#cc78bc", "#d55e00", "#56b4e9", "#ca9161", "#949494")  # colour-blind safe
REAL_NAMES = ("real", "real graphs", "reference", "train", "test", "training")
LABEL_LENGTH = 28
# Chinese, Japanese and Korean names take their glyphs from those of these fonts that are installed.
CJK_FONTS = ("Noto Sans CJK JP", "WenQuanYi Micro Hei", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")

__all__ = ["PALETTE", "REAL", "colours", "gallery", "plain"]


def set_style() -> None:
    # Matplotlib warns of each fallback font that has no bold face.
    logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)
    rc = {
        "figure.dpi": 100,
        "figure.constrained_layout.use": True,
        "font.family": ["DejaVu Sans", *filter(get_font_names().__contains__, CJK_FONTS)],
        "font.size": 10.2,
        "axes.titlesize": "medium",
        "axes.prop_cycle": f"cycler(color={list(PALETTE)})",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e8e8e8",
        **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "legend.fontsize"), 9.35),
    }
    plt.style.use(["seaborn-v0_8-whitegrid", rc])
    warnings.filterwarnings("ignore", "Glyph .* missing from font")  # the tables still show such a name in full


def description(figure: Figure) -> str:
    """A figure's titles and axis labels as one sentence, for readers who cannot see it."""
    titles = [figure.get_suptitle(), *(ax.get_title() for ax in figure.axes)]
    labels = [label for ax in figure.axes for label in (ax.get_ylabel(), ax.get_xlabel())]
    parts = {"Figure": titles, "Axes": labels} if any(titles) else {"Figure of": labels}
    said = (f"{kind}: {'; '.join(dict.fromkeys(filter(None, texts)))}." for kind, texts in parts.items() if any(texts))
    return " ".join(" ".join(said).split()) or "A drawing of graphs."


def colours(names: Iterable[str]) -> dict[str, str]:
    """Give each name a colour.

    Parameters
    ----------
    names : iterable of str
        They take the colours of `PALETTE` in order, but a name such as "real graphs" or "test" takes `REAL`.

    Returns
    -------
    dict
        Each name's colour.
    """
    names = list(names)
    models = [name for name in names if name.lower() not in REAL_NAMES]
    return {name: PALETTE[models.index(name) % len(PALETTE)] if name in models else REAL for name in names}


def plain(text: object) -> str:
    """Make a user's text safe from matplotlib, which reads $…$ as a formula and hides a label that starts with _.

    Parameters
    ----------
    text : object
        A name. A long one loses its middle, or it would squeeze the axes out of the figure.

    Returns
    -------
    str
    """
    text, half = str(text), LABEL_LENGTH // 2
    text = text if len(text) <= LABEL_LENGTH else f"{text[: half - 1]}…{text[-half:]}"
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def _layout(graph: nx.Graph) -> Any:
    graph = nx.Graph(graph) if graph.is_directed() else graph
    if len(graph) > 499:  # force layouts take too long
        return nx.spectral_layout(graph, weight=None) if nx.is_connected(graph) else nx.circular_layout(graph)
    if 1 < len(graph) <= 200 and nx.is_connected(graph):
        return nx.kamada_kawai_layout(graph, weight=None)
    return nx.spring_layout(graph, weight=None, seed=0)


def _draw_edges(graph: nx.Graph, position: Any, ax: Axes) -> None:
    """A line is as wide as its weight, relative to the graph's mean. An arc has an arrowhead near its end."""
    lines = np.array([(position[u], position[v]) for u, v in graph.edges]).reshape(-1, 2, 2)
    weights = np.abs([weight for *_, weight in graph.edges(data="weight", default=1.0)])
    widths = (0.6 * weights / weights.mean()).clip(0.15, 2.5) if weights.any() else 0.6
    ax.add_collection(LineCollection(list(lines), colors="#999999", linewidths=widths, zorder=1))
    if graph.is_directed() and len(lines):
        along = lines[:, 1] - lines[:, 0]
        units = along / np.linalg.norm(along, axis=1, keepdims=True).clip(1e-12)
        size: dict[str, Any] = {
            "units": "inches",
            "scale_units": "inches",
            "scale": 20,
            "width": 0.01,
            "headwidth": 3.5,
        }
        ax.quiver(*(lines[:, 0] + 0.75 * along).T, *units.T, angles="xy", pivot="middle", color="#777777", **size)


def draw(graph: nx.Graph, ax: Axes, colour: str = REAL) -> None:
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    if not len(graph):
        ax.text(0.5, 0.5, "no nodes", ha="center", transform=ax.transAxes)
        return
    if is_drawable(graph):
        return draw_molecule(graph, ax, colour)
    ax.text(0.5, 0, graph.graph.get("caption", ""), size="x-small", ha="center", transform=ax.transAxes)
    position = _layout(graph)
    _draw_edges(graph, position, ax)
    labels = nx.get_node_attributes(graph, "label") if len(graph) <= 40 else {}
    size = 60 if labels else min(max(600 / len(graph), 2), 24)
    xs, ys = zip(*position.values(), strict=True)
    ax.scatter(xs, ys, s=size, color="white" if labels else colour, linewidths=0)
    for node, label in labels.items():
        x, y = position[node]
        ax.text(x, y, plain(label[:3]), color=colour, fontsize=7, ha="center", va="center")


def gallery(
    sets: Mapping[str, Iterable[nx.Graph]],
    *,
    count: int = 5,
    palette: Mapping[str, str] | None = None,
    titles: Sequence[str] = (),
) -> Figure:
    """Draw the first graphs of some sets, a row a set.

    Parameters
    ----------
    sets : dict
        {name: networkx graphs, or a `GraphSet`}.
    count : int
        The graphs in a row.
    palette : dict, optional
        Colours for some of the names.
    titles : sequence of str
        They head the columns.

    Returns
    -------
    matplotlib.figure.Figure
    """
    palette = colours(sets) | dict(palette or {})
    left, top = 0.55, 0.3 if titles else 0.05  # inches for the names and titles; fitting a layout costs a second
    width, height = 1.7 * count + left, 1.5 * len(sets) + top
    figure, axes = plt.subplots(len(sets), count, figsize=(width, height), squeeze=False, layout="none")
    figure.subplots_adjust(left / width, 0.01, 0.995, 1 - top / height, wspace=0.06, hspace=0.08)
    for row, (name, graphs) in zip(axes, sets.items(), strict=True):
        shown = list(islice(graphs, count))
        for ax, graph in zip(row, shown, strict=False):
            draw(graph, ax, palette[name])
        for ax in row[len(shown) :]:
            ax.set_axis_off()
        row[0].set_ylabel(textwrap.fill(plain(name), 15), color=palette[name], fontweight="bold")
    for ax, title in zip(axes[0], titles, strict=False):
        ax.set_title(plain(title))
    return figure
