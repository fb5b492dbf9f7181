"""Whether a graph belongs to its family: DAG, planar, tree, lobster, grid or stochastic block model."""

from collections.abc import Callable

import networkx as nx
import numpy as np
import rustworkx
from scipy.linalg import qr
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


def _numbered_edges(graph: nx.Graph) -> list[tuple[int, int]]:
    number = {node: i for i, node in enumerate(graph)}
    return [(number[u], number[v]) for u, v in graph.edges()]


def is_planar(graph: nx.Graph) -> bool:
    compiled = rustworkx.PyGraph()  # networkx's own test would take most of an evaluation's time
    compiled.add_nodes_from(range(len(graph)))
    compiled.add_edges_from_no_data(_numbered_edges(graph))
    return rustworkx.is_connected(compiled) and rustworkx.is_planar(compiled)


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


def is_sbm(graph: nx.Graph) -> bool:
    """SPECTRE's rule on blocks found spectrally: 2 to 5 of 20 to 40 nodes, densities near 0.3 and 0.005."""
    if not 40 <= len(graph) <= 200:
        return False
    adjacency, (u, v) = np.zeros((len(graph),) * 2), np.array(_numbered_edges(graph), int).reshape(-1, 2).T
    adjacency[u, v] = adjacency[v, u] = 1
    scale = 1 / np.sqrt(adjacency.sum(axis=1).clip(1))
    values, vectors = np.linalg.eigh(adjacency * scale * scale[:, None])
    count = int((values > 0.78).sum())  # blocks give eigenvalues near 0.9; the rest stay below about 0.7
    if not 2 <= count <= 5:
        return False
    leading = vectors[:, -count:]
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
    "tree": nx.is_tree,
    "planar": is_planar,
    "sbm": is_sbm,
}


def _rule(name: str, real: GraphSet) -> Predicate:
    rule = RULES[name]
    return (lambda graph: rule(_bare(graph))) if real.directed and name != "dag" else rule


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
        if (least < 1 or all(map(rule, probes[:3]))) and check(probes, rule, "reference").mean() >= least:
            return name, rule
    return None


def check(graphs: GraphSet, rule: Predicate, name: str) -> np.ndarray:
    """Which graphs keep the rule. The answer is kept with the set."""
    if (check, rule) in graphs.memo:
        return graphs.memo[check, rule]
    valid = np.zeros(len(graphs), bool)
    for i, graph in enumerate(graphs):
        answer = rule(graph)
        if not isinstance(answer, bool | np.bool_):
            raise InputError(f"The validity predicate gave {answer!r} for graph {i} of {name}. Return True or False.")
        valid[i] = answer
    graphs.memo[check, rule] = valid
    return valid
