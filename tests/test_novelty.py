from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from mmdlab import InputError, as_graphs, perturb
from mmdlab.datasets import generate
from mmdlab.metrics.isomorphism import classes
from mmdlab.metrics.novelty import binomial_interval
from mmdlab.metrics.validity import RULES, check, choose_rule, is_planar


def rook_and_shrikhande():
    """Two strongly regular graphs with the same parameters: no count of neighbourhoods separates them."""
    steps = {(0, 1), (0, 3), (1, 0), (3, 0), (1, 1), (3, 3)}
    cells = [(a, b) for a in range(4) for b in range(4)]
    shrikhande = [(u, v) for u, v in combinations(cells, 2) if ((u[0] - v[0]) % 4, (u[1] - v[1]) % 4) in steps]
    return nx.cartesian_product(nx.complete_graph(4), nx.complete_graph(4)), nx.Graph(shrikhande)


@given(st.integers(0, 999), st.booleans())
def test_classes_match_networkx(seed, labelled):
    rng = np.random.default_rng(seed)
    graphs = [nx.gnm_random_graph(4 if labelled else 6, 5, seed=rng) for _ in range(14)]
    graphs += [nx.random_regular_graph(3, 10, seed=rng) for _ in range(6 * (not labelled))]
    for graph in graphs if labelled else ():
        nx.set_node_attributes(graph, {v: int(rng.random() < 0.2) for v in graph}, "label")
        nx.set_edge_attributes(graph, {e: 1 + int(rng.random() < 0.1) for e in graph.edges}, "label")
    expected = [
        next(i for i, g in enumerate(graphs) if nx.is_isomorphic(g, graph, dict.__eq__, dict.__eq__))
        for graph in graphs
    ]
    first, undecided = classes(as_graphs(graphs))
    assert first.tolist() == expected
    assert not undecided.any()


def test_equal_hashes_are_not_taken_for_isomorphism(reordered):
    def cycles(*sizes):
        return nx.disjoint_union_all(map(nx.cycle_graph, sizes))

    graphs = [cycles(6), cycles(3, 3), cycles(12), cycles(6, 6), *rook_and_shrikhande()]
    assert classes(as_graphs(graphs + reordered(graphs)))[0].tolist() == [*range(6)] * 2


def test_a_search_that_runs_long_is_undecided_and_no_copy():
    rook, shrikhande = rook_and_shrikhande()
    graphs = [nx.disjoint_union_all([rook] * 3 + [last]) for last in (rook, shrikhande)]
    first, undecided = classes(as_graphs(graphs))
    assert (first.tolist(), undecided.tolist()) == ([0, 1], [False, True])


@given(st.integers(1, 12), st.integers(0, 20), st.integers(0, 999))
def test_planarity_matches_networkx(nodes, edges, seed):
    graph = nx.gnm_random_graph(nodes, edges, seed=seed)
    assert is_planar(graph) == (nx.is_connected(graph) and nx.is_planar(graph))


def test_planarity_matches_networkx_on_triangulations_with_one_edge_moved():
    graphs = list(perturb(generate("planar", 150, nodes=(10, 40)), "rewire_edges", 0.015))
    expected = [nx.is_connected(graph) and nx.is_planar(graph) for graph in graphs]
    assert [*map(is_planar, graphs)] == expected
    assert 30 < sum(expected) < 120


@pytest.mark.parametrize("family", RULES)
def test_a_family_keeps_its_rule_and_damaged_graphs_do_not(family):
    graphs = generate(family, 30)
    name, rule = choose_rule("auto", graphs)
    assert name == family
    assert check(graphs, rule, "real").mean() >= (0.8 if family == "sbm" else 1)
    assert not check(perturb(graphs, "rewire_edges", 0.5), rule, "damaged").any()


def test_a_predicate_must_answer_yes_or_no():
    with pytest.raises(InputError, match="True or False"):
        check(generate("tree", 2), nx.check_planarity, "ours")


@pytest.mark.parametrize("count", [0, 1, 34, 40])
def test_intervals_match_scipy(count):
    assert binomial_interval(count, 40) == pytest.approx(tuple(binomtest(count, 40).proportion_ci()))
