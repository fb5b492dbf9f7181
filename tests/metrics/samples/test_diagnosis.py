import networkx as nx
import numpy as np
import pytest
from scipy.stats import binom, ttest_ind

from mmdlab import as_graphs, perturb
from mmdlab.datasets import generate
from mmdlab.evaluation.conclusions import fault
from mmdlab.metrics.samples.diagnosis import GRAPHS, _welch, diagnose, structure
from mmdlab.mmd.permutation import labelings


def faults(reference, samples):
    table = diagnose(as_graphs(reference), as_graphs(samples), np.random.default_rng(0))
    return [fault(row).partition(" (")[0] for row in table[table.pvalue <= 0.05].itertuples()]


def test_properties_match_networkx():
    graphs = [nx.gnm_random_graph(12, edges, seed=edges) for edges in (6, 12, 20, 40)]
    slow = {
        "nodes": len,
        "edges": nx.number_of_edges,
        "components": nx.number_connected_components,
        "isolated nodes": nx.number_of_isolates,
        "triangles": lambda g: sum(nx.triangles(g).values()) / 3,
        "cycles": lambda g: len(nx.cycle_basis(g)),
        "assortativity": nx.degree_assortativity_coefficient,
        "spectral gap": lambda g: np.sort(nx.normalized_laplacian_spectrum(g))[1],
    }
    for name, values in structure(as_graphs(graphs)).items():
        assert np.allclose(values, [*map(slow[name], graphs)], atol=1e-8), name


def swapped(graphs):
    """Degrees stay as they are, and triangles break."""
    return [nx.double_edge_swap(graph, 5, 1000, seed=i) for i, graph in enumerate(graphs)]


@pytest.mark.parametrize(
    ("plant", "named"),
    [
        (lambda graphs: perturb(graphs, "add_edges", 0.002), "too many edges"),
        (swapped, "too few triangles"),
        (
            lambda graphs: [nx.disjoint_union(g, g) for g in generate("planar", 40, nodes=32)],
            "too many components",
        ),
        (lambda graphs: graphs[[0] * 40], "too little variety in assortativity"),
    ],
)
def test_a_planted_defect_is_named(plant, named):
    assert named in faults(generate("planar", 40, rng=1), plant(generate("planar", 40, rng=2)))


@pytest.mark.parametrize(
    ("kind", "named"),
    [
        ("node", "too low an excess degree of node label hub"),
        ("edge", "too low a share of adjacent edges with equal labels"),
    ],
)
def test_shuffled_labels_are_named_and_structure_is_not_blamed(kind, named):
    rng, sides = np.random.default_rng(0), [list(generate("tree", 40)) for _ in range(2)]
    for shuffled, graphs in enumerate(sides):
        for graph in graphs:
            if kind == "node":
                labels = {v: "hub" if graph.degree[v] > 2 else "other" for v in graph}
            else:
                labels = {e: 1 + (max(graph.degree[v] for v in e) > 3) for e in graph.edges}
            if shuffled:
                labels = dict(zip(labels, rng.permutation([*labels.values()]).tolist(), strict=True))
            getattr(nx, f"set_{kind}_attributes")(graph, labels, "label")
    found = faults(*sides)
    assert named in found
    assert all("label" in phrase for phrase in found)


@pytest.mark.parametrize(("family", "m"), [("planar", 40), ("tree", 40), ("erdos_renyi", 200)])
def test_a_perfect_model_is_rarely_blamed_for_anything(family, m):
    rng = np.random.default_rng(0)
    draws = ([generate(family, n, nodes=(15, 25), rng=rng) for n in (m, 40)] for _ in range(100))
    assert sum(bool(faults(*pair)) for pair in draws) <= binom.ppf(0.99, 100, 0.05)


def test_molecules_are_diagnosed_in_their_own_words_and_an_absent_atom_has_no_degree():
    pytest.importorskip("rdkit")

    real, samples = (as_graphs(["C" * n + end for n in range(1, 21)]) for end in ("c1ccccc1Cl", "O"))
    found = diagnose(real, samples, np.random.default_rng(0)).set_index("property")
    assert (found.pvalue[["share of Cl atoms", "share of aromatic bonds"]] <= 0.05).all()
    assert [name for name in found.index if name.startswith("excess degree")] == ["excess degree of C atoms"]


def test_the_statistic_is_welchs_on_more_graphs_than_are_held_at_once():
    rng = np.random.default_rng(0)
    values, groups = rng.normal(size=(2 * GRAPHS + 9, 3)), labelings((GRAPHS + 9, GRAPHS), 4, rng)
    slow = [ttest_ind(values[row == 0], values[row == 1], equal_var=False).statistic for row in groups]
    assert _welch(groups, values - values.mean(axis=0)) == pytest.approx(np.abs(slow), rel=1e-3)
