"""Whether a graph belongs to its family: DAG, planar, tree, lobster, grid or stochastic block model."""

from collections.abc import Callable
from dataclasses import dataclass

import networkx as nx
import numpy as np
import rustworkx
from scipy.linalg import eigh, qr
from scipy.special import chdtrc

from .._utils.errors import InputError, check_choice
from ..graphs import GraphSet, as_graphs
from .isomorphism import classes

Predicate = Callable[[nx.Graph], bool]


def _bare(graph: nx.Graph) -> nx.Graph:
    """The nodes and edges alone, without directions or data."""
    bare = nx.empty_graph(graph)
    bare.add_edges_from(graph.edges)
    return bare


@dataclass(frozen=True)
class OnEdges:
    """A predicate that needs only the number of nodes and the edges, so that `check` builds no networkx graph."""

    test: Callable[[int, np.ndarray], bool]

    def __call__(self, graph: nx.Graph) -> bool:
        return bool(self.each(as_graphs([_bare(graph)]))[0])

    def each(self, graphs: GraphSet) -> np.ndarray:
        once = graphs.sources < graphs.indices
        u, v = graphs.sources[once], graphs.indices[once]
        edges = np.split(np.column_stack((u, v)), u.searchsorted(graphs.offsets[1:-1]))
        parts = zip(graphs.n_nodes.tolist(), edges, graphs.offsets, strict=False)
        return np.array([self.test(n, own - start) for n, own, start in parts], bool)


def _compiled(n: int, edges: np.ndarray) -> rustworkx.PyGraph:
    """With networkx's own test, planarity would take most of an evaluation's time."""
    graph = rustworkx.PyGraph()
    graph.add_nodes_from(range(n))
    graph.add_edges_from_no_data([(u, v) for u, v in edges.tolist()])
    return graph


@OnEdges
def is_planar(n: int, edges: np.ndarray) -> bool:
    graph = _compiled(n, edges)
    return rustworkx.is_connected(graph) and rustworkx.is_planar(graph)


@OnEdges
def is_tree(n: int, edges: np.ndarray) -> bool:
    return len(edges) == n - 1 and rustworkx.is_connected(_compiled(n, edges))


def is_lobster(graph: nx.Graph) -> bool:
    if not nx.is_tree(graph):
        return False
    spine = graph.copy()
    for _ in range(2):
        spine.remove_nodes_from([v for v, degree in spine.degree if degree == 1])
    return all(degree <= 2 for _, degree in spine.degree)


def is_grid(graph: nx.Graph) -> bool:
    """Whether it is an a × b lattice with both sides at least 2. The counts of nodes and edges fix a and b."""
    n, edges = len(graph), graph.number_of_edges()
    for a in range(2, int(np.sqrt(n)) + 1):
        if n % a == 0 and edges == 2 * n - a - n // a:
            return bool(classes(as_graphs([nx.grid_2d_graph(a, n // a), _bare(graph)]))[0][1] == 0)
    return False


@OnEdges
def is_sbm(n: int, edges: np.ndarray) -> bool:
    """SPECTRE's rule on blocks found spectrally: 2 to 5 of 20 to 40 nodes, densities near 0.3 and 0.005."""
    if not 40 <= n <= 200:
        return False
    adjacency, (u, v) = np.zeros((n, n)), edges.T
    adjacency[u, v] = adjacency[v, u] = 1
    scale = 1 / np.sqrt(adjacency.sum(axis=1).clip(1))
    # Blocks give eigenvalues near 0.9; the rest stay below about 0.7.
    _, leading = eigh(adjacency * scale * scale[:, None], subset_by_value=(0.78, np.inf))
    if not 2 <= (count := leading.shape[1]) <= 5:
        return False
    pivots = qr(leading.T, pivoting=True, mode="r")[1][:count]
    u, _, vt = np.linalg.svd(leading[pivots].T)
    members = np.eye(count)[np.abs(leading @ u @ vt).argmax(axis=1)]  # Damle, Minden and Ying (2019)
    sizes = members.sum(axis=0)
    if sizes.min() < 20 or sizes.max() > 40:
        return False
    density = members.T @ adjacency @ members / (np.outer(sizes, sizes) - np.diag(sizes) + 1e-6)
    wald = (density - np.where(np.eye(count), 0.3, 0.005)) ** 2 / (density * (1 - density) + 1e-6)
    return bool(chdtrc(1, wald).mean() > 0.9)


# From the narrowest family to the widest. Only the first looks at directions.
RULES: dict[str, Predicate] = {
    "dag": nx.is_directed_acyclic_graph,
    "grid": is_grid,
    "lobster": is_lobster,
    "tree": is_tree,
    "planar": is_planar,
    "sbm": is_sbm,
}


def _rule(name: str, real: GraphSet) -> Predicate:
    rule = RULES[name]
    return (
        (lambda graph: rule(_bare(graph)))
        if real.directed and name != "dag" and not isinstance(rule, OnEdges)
        else rule
    )


def choose_rule(validity: str | Predicate | None, real: GraphSet) -> tuple[str, Predicate] | None:
    """The named rule. "auto" takes the narrowest that the real graphs keep, judging by up to 200.

    With node labels, validity is a matter of the labels more than of the shape, so "auto" tries only "dag".
    """
    if callable(validity):
        return getattr(validity, "__name__", "your predicate"), validity
    if validity is None or validity == "none":
        return None
    check_choice("validity", validity, ("auto", "none", *RULES))
    if validity == "dag" and not real.directed:
        raise InputError("validity='dag' needs arcs, and the reference is undirected. Read it with directed=True.")
    if validity != "auto":
        return validity, _rule(validity, real)
    names = [name for name in RULES if (real.directed if name == "dag" else real.node_labels is None)]
    probes = real if len(real) <= 200 else real[:: 1 + (len(real) - 1) // 200]
    for name in names:
        rule = _rule(name, real)
        # The block model's rule is statistical, so some real graphs fail it.
        least = 0.5 if name == "sbm" else 1
        if (least < 1 or check(probes[:3], rule, "reference").all()) and check(
            probes, rule, "reference"
        ).mean() >= least:
            return name, rule
    return None


def check(graphs: GraphSet, rule: Predicate, name: str) -> np.ndarray:
    """Which graphs keep the rule. The answer is kept with the set."""
    if (check, rule) not in graphs.memo:
        graphs.memo[check, rule] = rule.each(graphs) if isinstance(rule, OnEdges) else _asked(graphs, rule, name)
    return graphs.memo[check, rule]


def _asked(graphs: GraphSet, rule: Predicate, name: str) -> np.ndarray:
    valid = np.zeros(len(graphs), bool)
    for i, graph in enumerate(graphs):
        answer = rule(graph)
        if not isinstance(answer, bool | np.bool_):
            raise InputError(f"The validity predicate gave {answer!r} for graph {i} of {name}. Return True or False.")
        valid[i] = answer
    return valid
