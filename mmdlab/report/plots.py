"""The suite's plot style, its colours, and drawings of graphs."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import matplotlib.pyplot as plt
import networkx as nx
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

REAL = "#444444"
PALETTE = ("#0173b2", "#de8f05", "#029e73", "#cc78bc", "#d55e00", "#56b4e9", "#ca9161", "#949494")  # colour-blind safe
REAL_NAMES = ("real", "real graphs", "reference", "train", "test", "training")


def set_style() -> None:
    rc = {
        "figure.dpi": 100,
        "figure.constrained_layout.use": True,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "grid.color": "#e8e8e8",
        "legend.frameon": False,
    }
    sns.set_theme(style="whitegrid", palette=PALETTE, font="DejaVu Sans", font_scale=0.85, rc=rc)


def colours(names: Iterable[str]) -> dict[str, str]:
    """One colour a name, in order. Real graphs are dark grey."""
    names = list(names)
    models = [name for name in names if name.lower() not in REAL_NAMES]
    return {name: PALETTE[models.index(name) % len(PALETTE)] if name in models else REAL for name in names}


def plain(text: object) -> str:
    """A user's text, safe from matplotlib, which reads $…$ as a formula and hides a label that starts with _."""
    return ("\u200b" if str(text).startswith("_") else "") + str(text).replace("$", r"\$")


def _layout(graph: nx.Graph) -> Any:
    if len(graph) > 499:  # force layouts take too long
        return nx.spectral_layout(graph) if nx.is_connected(graph) else nx.circular_layout(graph)
    if 1 < len(graph) <= 200 and nx.is_connected(graph):
        return nx.kamada_kawai_layout(graph, weight=None)
    return nx.spring_layout(graph, weight=None, seed=0)


def draw(graph: nx.Graph, ax: Axes, colour: str = REAL) -> None:
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    if not len(graph):
        ax.text(0.5, 0.5, "no nodes", ha="center", transform=ax.transAxes)
        return
    position = _layout(graph)
    lines = [(position[u], position[v]) for u, v in graph.edges]
    ax.add_collection(LineCollection(lines, colors="#999999", linewidths=0.6, zorder=1))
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
    """The first `count` graphs of each set, a row a set. `titles` head the columns."""
    palette = colours(sets) | dict(palette or {})
    figure, axes = plt.subplots(len(sets), count, figsize=(1.7 * count + 0.4, 1.55 * len(sets) + 0.1), squeeze=False)
    for row, (name, graphs) in zip(axes, sets.items(), strict=True):
        shown = list(islice(graphs, count))
        for ax, graph in zip(row, shown, strict=False):
            draw(graph, ax, palette[name])
        for ax in row[len(shown) :]:
            ax.set_axis_off()
        row[0].set_ylabel(plain(name), color=palette[name], fontweight="bold")
    for ax, title in zip(axes[0], titles, strict=False):
        ax.set_title(plain(title))
    return figure
