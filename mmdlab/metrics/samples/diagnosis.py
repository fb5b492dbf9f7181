"""What a model gets wrong, in graph terms, with one error rate for all the properties together."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ..._utils.cache import remembered
from ...descriptors import eigenvalues, node_clustering
from ...graphs import GraphSet, Labels
from ...identity import arrays_digest
from ...kinds.record import Properties
from ...kinds.registry import kinds_of
from ...mmd.permutation import N_RESAMPLES, labelings, pvalue
from ..context import Findings, Model, Real
from ..distance.kept import KEPT_FROM
from .repeats import families, repeats

MOST_REPEATS = 1.1  # samples that are worth one draw
MOST_LABELS = 12  # the commonest labels of each kind get rows of their own
MOST_GROUPS = 12  # of one kind's properties: all are tested, and those that differ most get rows
GRAPHS = 512  # whose groups are held as floats at a time


def _pairs(graphs: GraphSet) -> np.ndarray:
    """How many pairs of nodes are adjacent, in whichever direction."""
    return np.diff(graphs.indptr[graphs.offsets]) // 2


def assortativity(graphs: GraphSet) -> np.ndarray:
    """The correlation of the degrees at an edge's two ends; 0 where they do not vary."""
    here, there = graphs.degrees[graphs.sources], graphs.degrees[graphs.indices]
    owner, arcs = graphs.owners[graphs.indices], 2.0 * _pairs(graphs)
    total, squares, products = (np.bincount(owner, w, len(graphs)) for w in (here, here * here, here * there))
    spread = arcs * squares - total**2
    return (arcs * products - total**2) / np.where(spread > 0, spread, np.inf)


def structure(graphs: GraphSet) -> Properties:
    """One value a graph for each structural property."""
    owner, degree, nodes = graphs.owners, graphs.degrees, graphs.n_nodes
    components = np.bincount(owner[np.unique(graphs.components(), return_index=True)[1]])
    second = eigenvalues(graphs)[graphs.offsets[:-1] + (nodes > 1)]
    return {
        "nodes": nodes,
        "edges": graphs.n_edges,
        "components": components,
        "isolated nodes": np.bincount(owner, degree == 0),
        "triangles": np.bincount(owner, node_clustering(graphs) * degree * (degree - 1) / 6).round(),
        "undirected cycles" if graphs.directed else "cycles": _pairs(graphs) - nodes + components,
        "assortativity": assortativity(graphs),
        "spectral gap": second,
    }


def _commonest(labels: Labels) -> list[tuple[str, np.ndarray]]:
    counts = labels.counts()
    names = sorted(counts, key=lambda name: -counts[name])[:MOST_LABELS]
    return [(name, labels.codes == labels.names.index(name)) for name in names]


def labelling(graphs: GraphSet) -> Properties:
    """Label shares, and two kinds of property that change when the right labels sit in the wrong places."""
    owner, arcs = graphs.owners, np.maximum(2 * _pairs(graphs), 1)
    bounds = graphs.indptr[graphs.offsets]

    def share_of_arcs(mask: np.ndarray) -> np.ndarray:
        return np.diff(np.flatnonzero(mask).searchsorted(bounds)) / arcs

    def words(side: str, label: str) -> str:
        own = (kind.label_words(side, label) for kind in kinds_of(graphs))
        return next(filter(None, own), f"{side} label {label}")

    values = {}
    if graphs.node_labels is not None:
        codes = graphs.node_labels.codes
        values["share of edges between equal labels"] = share_of_arcs(codes[graphs.sources] == codes[graphs.indices])
        excess = graphs.degrees - (2 * _pairs(graphs) / graphs.n_nodes)[owner]
        for name, mask in _commonest(graphs.node_labels):
            count = np.bincount(owner, mask)
            nodes = words("node", name)
            values[f"share of {nodes}"] = count / graphs.n_nodes
            # A graph that lacks the label has no such degree.
            values[f"excess degree of {nodes}"] = np.bincount(owner, excess * mask) / np.where(count, count, np.nan)
    if graphs.edge_labels is not None:
        codes, source = graphs.edge_labels.codes, graphs.sources
        alike = np.unique(source.astype(np.int64) << 32 | codes, return_counts=True)
        pairs = np.bincount(owner, graphs.degrees * (graphs.degrees - 1)).clip(1)
        values["share of adjacent edges with equal labels"] = (
            np.bincount(owner[alike[0] >> 32], alike[1] * (alike[1] - 1), len(graphs)) / pairs
        )
        for name, mask in _commonest(graphs.edge_labels):
            values[f"share of {words('edge', name)}"] = share_of_arcs(mask)
    return values


def _welch(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    """|t| between groups 0 and 1, for each row of `groups` and each standardised column of `values`."""
    m, n = np.bincount(groups[0]).astype(float)
    runs = (slice(at, at + GRAPHS) for at in range(0, len(values), GRAPHS))
    totals = sum((1.0 - groups[:, run]) @ np.hstack((values[run], values[run] ** 2)) for run in runs)
    sums, squares = np.hsplit(totals, 2)
    gap = sums / m + sums / n  # each column sums to 0
    left, right = squares - sums**2 / m, np.einsum("ij,ij->j", values, values) - squares - sums**2 / n
    return np.abs(gap) / np.sqrt(left / (m * (m - 1)) + right / (n * (n - 1)) + 1e-6)


def _of_reference(graphs: GraphSet) -> Properties:
    if len(graphs) < KEPT_FROM:
        return structure(graphs)
    return remembered("graphs", lambda: structure(graphs), arrays_digest(graphs))


def _merged(groups: Iterable[Properties]) -> Properties:
    return {name: values for group in groups for name, values in group.items()}


def _unknown(values: np.ndarray) -> bool:
    return bool(np.isnan(values).all())


def _spreads(values: np.ndarray, m: int) -> np.ndarray:
    return np.concatenate([np.abs(side - np.median(side)) for side in np.split(values, [m])])


def diagnose(reference: GraphSet, samples: GraphSet, rng: np.random.Generator) -> pd.DataFrame:
    """A row a property: both means, their difference in pooled standard deviations, and a p-value.

    A spread is the mean distance from the set's own median. Each p-value compares the property's Welch
    statistic with the largest over all properties under permutation (Westfall and Young's single step).
    """
    m, n = len(reference), len(samples)
    both = GraphSet.join([reference, samples])
    groups = {kind: list(kind.properties(both)) for kind in kinds_of(reference)}
    sides = _of_reference(reference), structure(samples)
    columns = {name: np.concatenate([side[name] for side in sides]) for name in sides[0]}
    columns |= _merged(group for kind in groups if kind.spreads for group in groups[kind])
    columns |= {f"spread of {name}": _spreads(values, m) for name, values in columns.items()}
    columns |= {
        name: values for name, values in labelling(both).items() if not any(map(_unknown, np.split(values, [m])))
    }
    columns = {name: values.round(9) for name, values in columns.items()}
    columns |= _merged(group for kind in groups if not kind.spreads for group in groups[kind])

    values = np.stack(list(columns.values()), axis=1, dtype=float)
    means = [np.nanmean(rows, axis=0) for rows in (values[:m], values[m:], values)]
    np.copyto(values, means[2], where=np.isnan(values))  # which favours neither side
    spread = values.std(axis=0)
    varies = spread > 1e-8 * np.abs(values).max(axis=0)
    values -= values.mean(axis=0)
    values /= np.where(varies, spread, np.inf)
    statistics = _welch(labelings((m, n), N_RESAMPLES, rng), values)
    table = pd.DataFrame(
        {
            "property": list(columns),
            "reference": means[0],
            "generated": means[1],
            "effect": values[m:].mean(axis=0) - values[:m].mean(axis=0),
            "pvalue": pvalue(statistics[0], statistics[1:].max(axis=1)),
        }
    )
    size = dict(zip(columns, statistics[0], strict=True))
    ranked = [sorted(own, key=lambda group: -max(map(size.__getitem__, group))) for own in groups.values()]
    unlisted = [*_merged(group for own in ranked for group in own[MOST_GROUPS:])]
    return table[~table.property.isin(unlisted)].reset_index(drop=True)


def _distinct(graphs: GraphSet, family: np.ndarray) -> GraphSet:
    """A set of one graph keeps two of it, so that it has a variance."""
    first = np.sort(np.unique(family, return_index=True)[1])
    return graphs[first] if len(first) > 1 else graphs[:2]


def for_model(real: Real, model: Model) -> Findings:
    """Repeats are no new evidence, so where a model has many, each set is cut down to one graph of each family."""
    reference, samples = real.reference.graphs, model.pooled.graphs
    if repeats(real, model) > MOST_REPEATS:
        reference = _distinct(reference, families(real, Model("reference", [real.reference]))[0])
        samples = _distinct(samples, np.concatenate(families(real, model)))
    return Findings(tables={"diagnosis": diagnose(reference, samples, real.rng("diagnosis"))})
