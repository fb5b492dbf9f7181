"""The four perturbations of O'Bray et al. (2022), on the packed arrays."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from ._utils.errors import InputError, check_choice
from ._utils.randomness import Seed, generator
from ._utils.threads import compiled
from .graphs import GraphSet, as_graphs, pointers, ranges

PERTURBATIONS = ("add_edges", "remove_edges", "rewire_edges", "add_nodes")

Rng = np.random.Generator


def perturb(graphs: Any, kind: str, level: float, *, p_connect: float = 0.15, rng: Seed = 0) -> GraphSet:
    """Damage each graph at random; `level` 0 changes nothing and 1 is the most.

    add_edges     Join each pair of non-adjacent nodes with probability `level`.
    remove_edges  Delete each edge with probability `level`.
    rewire_edges  With probability `level`, keep one end of an edge, by a fair coin, and move the other to a
                  uniformly drawn node that makes neither a self-loop nor a duplicate edge.
    add_nodes     Add ⌈level · nodes⌉ nodes, and join each to each old node with probability `p_connect`.

    A moved edge keeps its label. New nodes and edges copy the label of a random one in the set.
    """
    check_choice("perturbation", kind, PERTURBATIONS)
    for name, value in (("level", level), ("p_connect", p_connect)):
        if not isinstance(value, Real) or not 0 <= float(value) <= 1:
            raise InputError(f"{name} must be a number from 0 to 1 (0.1 for 10%), not {value!r}.")
    packed, source = as_graphs(graphs), generator(rng)
    if kind == "add_nodes":
        return _add_nodes(packed, level, p_connect, source)
    change: dict[str, Callable[[GraphSet, float, Rng], tuple[np.ndarray, np.ndarray, np.ndarray]]] = {
        "add_edges": _add_edges,
        "remove_edges": _remove_edges,
        "rewire_edges": _rewire_edges,
    }
    u, v, arcs = change[kind](packed, level, source)
    return _assemble(packed, packed.n_nodes, slice(None), u, v, arcs, source)


def applicable(graphs: GraphSet) -> tuple[str, ...]:
    """The perturbations that mean something for these graphs."""
    return PERTURBATIONS


def damage(graphs: GraphSet, kind: str, share: float, rng: np.random.Generator) -> GraphSet:
    """Perturb `share` of the edges or nodes. Additions follow the set's own density, whatever its size."""
    pairs = max((graphs.n_nodes * (graphs.n_nodes - 1) // 2).sum(), 1)
    density = float(np.clip(graphs.n_edges.sum() / pairs, 1e-4, 1 - 1e-4))
    level = share * min(density / (1 - density), 1.0) if kind == "add_edges" else share
    return perturb(graphs, kind, level, p_connect=density, rng=rng)


def _assemble(
    old: GraphSet, sizes: np.ndarray, nodes: Any, u: np.ndarray, v: np.ndarray, arcs: np.ndarray, rng: Rng
) -> GraphSet:
    """The first edges take their data from `arcs`, and the rest are new."""
    if not len(old.indices):  # there is no edge data to copy
        data = {name: value for name, value in old.data_at(nodes, arcs).items() if name.startswith("node")}
    else:
        data = old.data_at(nodes, np.concatenate((arcs, rng.integers(len(old.indices), size=len(u) - len(arcs)))))
    return GraphSet.from_edges(sizes, u, v, **data)


def _successes(trials: np.ndarray, p: float, rng: Rng) -> tuple[np.ndarray, np.ndarray]:
    """The group and the place in it of each success, when group g has trials[g] Bernoulli(p) trials.

    Drawing the gaps between successes costs time in the successes, not in the trials.
    """
    bounds = pointers(trials)
    hits = np.array([-1])
    while p > 0 and hits[-1] < bounds[-1]:
        gaps = rng.geometric(p, int(1.1 * p * bounds[-1]) + 16).clip(max=bounds[-1] + 1)
        hits = np.concatenate((hits, hits[-1] + gaps.cumsum()))
    hits = hits[(hits >= 0) & (hits < bounds[-1])]
    group = np.searchsorted(bounds, hits, "right") - 1
    return group, hits - bounds[group]


def _add_edges(graphs: GraphSet, level: float, rng: Rng) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    u, v, arcs = graphs.edges()
    first = graphs.offsets[graphs.owners]
    # Every pair is tried once; drawing an existing edge again changes nothing.
    node, earlier = _successes(np.arange(len(first)) - first, level, rng)
    return np.concatenate((u, node)), np.concatenate((v, first[node] + earlier)), arcs


def _remove_edges(graphs: GraphSet, level: float, rng: Rng) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    u, v, arcs = graphs.edges()
    kept = rng.random(len(u)) >= level
    return u[kept], v[kept], arcs[kept]


@compiled
def _move_ends(offsets: np.ndarray, bounds: np.ndarray, u: np.ndarray, v: np.ndarray, picks: np.ndarray) -> None:
    """Move v[e] to the free node at quantile picks[e] wherever that is not negative, one edge after another."""
    for g in range(len(offsets) - 1):
        start, n = offsets[g], offsets[g + 1] - offsets[g]
        taken = np.zeros((n, n), np.bool_)
        free = np.full(n, n - 1)
        for e in range(bounds[g], bounds[g + 1]):
            a, b = u[e] - start, v[e] - start
            taken[a, b] = taken[b, a] = taken[a, a] = taken[b, b] = True
            free[a] -= 1
            free[b] -= 1
        for e in range(bounds[g], bounds[g + 1]):
            a, b = u[e] - start, v[e] - start
            if picks[e] < 0 or free[a] == 0:
                continue
            c, left = -1, int(picks[e] * free[a])
            while left >= 0:
                c += 1
                left -= not taken[a, c]
            taken[a, b] = taken[b, a] = False
            taken[a, c] = taken[c, a] = True
            free[b] += 1
            free[c] -= 1
            v[e] = start + c


def _rewire_edges(graphs: GraphSet, level: float, rng: Rng) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    u, v, arcs = graphs.edges()
    chosen, coin, picks = rng.random((3, len(u)))
    u, v = np.where(coin < 0.5, u, v), np.where(coin < 0.5, v, u)
    _move_ends(graphs.offsets, pointers(graphs.n_edges), u, v, np.where(chosen < level, picks, -1.0))
    return u, v, arcs


def _add_nodes(graphs: GraphSet, level: float, p_connect: float, rng: Rng) -> GraphSet:
    old = graphs.n_nodes
    added = np.ceil(np.round(level * old, 9)).astype(np.int64)
    starts = pointers(old + added)[:-1]
    moved = ranges(starts, old)
    origin = rng.integers(max(len(moved), 1), size=len(moved) + added.sum())
    origin[moved] = np.arange(len(moved))
    u, v, arcs = graphs.edges()
    g, pair = _successes(old * added, p_connect, rng)
    u = np.concatenate((moved[u], starts[g] + pair % old[g]))
    v = np.concatenate((moved[v], starts[g] + old[g] + pair // old[g]))
    return _assemble(graphs, old + added, origin, u, v, arcs, rng)
