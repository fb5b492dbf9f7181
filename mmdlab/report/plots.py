"""The suite's plot style, its colours, and drawings of graphs."""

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

from ..kinds.registry import notation
from .paper import PALETTE, canvas, escaped, labels, shortened, style

REAL = "#444444"
REAL_NAMES = ("real", "real graphs", "reference", "train", "test", "training")
LABEL_LENGTH = 28

__all__ = ["PALETTE", "REAL", "colours", "gallery", "plain"]


def set_style() -> None:
    plt.style.use([*style(10.2, 9.35), {"figure.dpi": 100, "figure.constrained_layout.use": True}])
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
    return escaped(shortened(str(text), LABEL_LENGTH))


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
    # Lines of one width are drawn and saved much faster as a few paths with gaps. One path could be too long for Agg.
    gapped = np.array_split(np.insert(lines, 2, np.nan, axis=1), len(lines) // 1000 + 1)
    paths = list(lines) if np.ptp(widths) else [part.reshape(-1, 2) for part in gapped]
    ax.add_collection(LineCollection(paths, colors="#999999", linewidths=widths, zorder=1))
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
    if "smiles" in graph.graph and notation().draw(graph, ax, colour):
        return
    ax.text(0.5, 0, graph.graph.get("caption", ""), size=7, ha="center", transform=ax.transAxes)
    position = _layout(graph)
    _draw_edges(graph, position, ax)
    marks = nx.get_node_attributes(graph, "label") if len(graph) <= 40 else {}
    size = 60 if marks else min(max(600 / len(graph), 2), 24) * min(ax.bbox.width / ax.figure.dpi / 1.6, 1) ** 2
    xs, ys = zip(*position.values(), strict=True)
    ax.scatter(xs, ys, s=size, color="white" if marks else colour, linewidths=0)
    for node, label in marks.items():
        x, y = position[node]
        ax.text(x, y, plain(label[:3]), color=colour, fontsize=7, ha="center", va="center")


def gallery(
    sets: Mapping[str, Iterable[nx.Graph]],
    *,
    count: int = 5,
    palette: Mapping[str, str] | None = None,
    titles: Sequence[str] = (),
    width: float | None = None,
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
    width : float, optional
        The inches that it may take in print. By default it is drawn for a screen, at 1.7 inches a graph.

    Returns
    -------
    matplotlib.figure.Figure
    """
    palette = colours(sets) | dict(palette or {})
    size, dpi = (7, 150) if width else (10, 100)
    width, names = min(width or np.inf, 1.7 * count + 0.55), labels(sets, 14)
    # Inches for the names and titles, since fitting a layout costs a second.
    left, top = (2 + max(name.count("\n") for name in names.values())) * size / 60, 0.3 if titles else 0.05
    height = min((width - left) / count, 1.5) * len(sets) + top
    with canvas(height, width, dpi=dpi, layout="none") as figure:
        axes = figure.subplots(len(sets), count, squeeze=False)
        figure.subplots_adjust(left / width, 0.01, 0.995, 1 - top / height, wspace=0.06, hspace=0.08)
        for row, (name, graphs) in zip(axes, sets.items(), strict=True):
            shown = list(islice(graphs, count))
            for ax, graph in zip(row, shown, strict=False):
                draw(graph, ax, palette[name])
            for ax in row[1 if shown else 0 :]:  # even an axis without ticks takes time to draw
                ax.set_axis_off()
            row[0].set_ylabel(names[name], color=palette[name], fontweight="bold", size=size)
        for ax, title in zip(axes[0], titles, strict=False):
            ax.set_title(plain(title), size=size)
    return figure
