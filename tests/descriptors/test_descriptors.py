import subprocess
import sys
from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mmdlab
from mmdlab import InputError, as_graphs, descriptors
from mmdlab.datasets import generate
from mmdlab.descriptors.record import together
from mmdlab.descriptors.registry import in_use
from mmdlab.kernels import dense, padded
from mmdlab.mmd import mmd2

random_graphs = st.builds(nx.gnp_random_graph, st.integers(1, 11), st.floats(0, 1), seed=st.integers(0, 999))
ALL = [
    descriptors.degree,
    descriptors.clustering,
    descriptors.spectral,
    descriptors.orbit,
    descriptors.wavelet,
    descriptors.labels,
]

# A connected graphlet's sorted degrees name it, and a node's degree names its orbit.
ORBITS = {
    (1, 1): {1: 0},
    (1, 1, 2): {1: 1, 2: 2},
    (2, 2, 2): {2: 3},
    (1, 1, 2, 2): {1: 4, 2: 5},
    (1, 1, 1, 3): {1: 6, 3: 7},
    (2, 2, 2, 2): {2: 8},
    (1, 2, 2, 3): {1: 9, 2: 10, 3: 11},
    (2, 2, 3, 3): {2: 12, 3: 13},
    (3, 3, 3, 3): {3: 14},
}


def brute_force_orbits(graph):
    counts = np.zeros((len(graph), 15), int)
    active = [v for v in graph if graph.degree[v]]
    for nodes in (nodes for size in (2, 3, 4) for nodes in combinations(active, size)):
        degrees = [sum(graph.has_edge(u, v) for u in nodes) for v in nodes]
        if orbit := ORBITS.get(tuple(sorted(degrees))):
            for v, degree in zip(nodes, degrees, strict=True):
                counts[v, orbit[degree]] += 1
    return counts


def slow_spectrum(graph):
    return np.linalg.eigvalsh(nx.normalized_laplacian_matrix(graph, weight=None).toarray()).round(9).clip(0, 2)


@given(st.lists(random_graphs, min_size=1, max_size=3))
def test_orbits_match_brute_force(graphs):
    expected = [brute_force_orbits(graph) for graph in graphs]
    assert np.array_equal(descriptors.node_orbits(graphs), np.vstack(expected))
    assert np.allclose(descriptors.orbit(graphs), [counts.mean(axis=0) for counts in expected])


def test_orbits_across_the_words_of_a_bit_row():
    graph = nx.empty_graph(200)
    places = np.random.default_rng(0).choice(200, 16, replace=False)
    graph.add_edges_from((places[u], places[v]) for u, v in nx.gnp_random_graph(16, 0.55, seed=0).edges)
    assert np.array_equal(descriptors.node_orbits([graph]), brute_force_orbits(graph))


@pytest.mark.parametrize("density", [0, 0.02, 0.3, 0.9, 1])
def test_the_census_of_small_graphs_gives_the_mean_of_their_nodes_orbits(density):
    graphs = [nx.gnp_random_graph(n, density, seed=n) for n in (1, 4, 63, 64, 65, 128, 129, 200, 256, 257)]
    expected = [descriptors.node_orbits([graph]).sum(axis=0) / len(graph) for graph in graphs]
    assert np.array_equal(descriptors.orbit(graphs), expected)


def test_orbits_of_known_graphs():
    assert descriptors.node_orbits([nx.star_graph(2400)])[0, 7] == 2_301_120_800
    clique, cycle = descriptors.orbit([nx.complete_graph(4), nx.cycle_graph(4)])
    assert {k: v for k, v in enumerate(clique) if v} == {0: 3, 3: 3, 14: 1}
    assert {k: v for k, v in enumerate(cycle) if v} == {0: 2, 1: 2, 2: 1, 8: 1}


@given(st.lists(random_graphs, min_size=1, max_size=4), st.sampled_from([1, 7, 100, 200]))
def test_histograms_match_networkx_and_numpy(graphs, bins):
    rows = zip(
        graphs,
        descriptors.degree(graphs),
        descriptors.clustering(graphs, bins=bins),
        descriptors.spectral(graphs, bins=bins),
        strict=True,
    )
    for graph, degree, clustering, spectral in rows:
        n = len(graph)
        assert np.allclose(np.trim_zeros(degree, "b") * n, nx.degree_histogram(graph))
        assert np.allclose(clustering * n, np.histogram([*nx.clustering(graph).values()], bins, (0, 1))[0])
        assert np.allclose(spectral * n, np.histogram(slow_spectrum(graph), bins, (-1e-5, 2))[0])


@pytest.mark.parametrize("family", mmdlab.datasets.FAMILIES)
def test_spectrum_matches_lapack_on_every_family(family):
    graphs = generate(family, 4, rng=3)
    expected = [slow_spectrum(nx.Graph(graph)) for graph in graphs]
    assert np.allclose(descriptors.eigenvalues(graphs), np.concatenate(expected), atol=2e-9)
    counts = [np.histogram(values, 200, (-1e-5, 2))[0] for values in expected]
    assert np.allclose(descriptors.spectral(graphs) * graphs.n_nodes[:, None], counts)


@pytest.mark.parametrize("nodes", [1, 2, 3, 4, 5, 32, 299, 300, 301])
def test_spectrum_matches_lapack_on_both_sides_of_the_switch_to_it(nodes):
    graphs = [nx.empty_graph(nodes), nx.complete_graph(nodes), nx.star_graph(nodes - 1)]
    graphs.append(nx.gnm_random_graph(nodes, nodes, seed=0))
    assert np.allclose(descriptors.eigenvalues(graphs), np.concatenate([*map(slow_spectrum, graphs)]), 0, 2e-9)


@given(random_graphs)
def test_square_clustering_matches_networkx(graph):
    assert np.allclose(descriptors.node_square_clustering([graph]), [*nx.square_clustering(graph).values()])


@pytest.mark.parametrize("family", ["tree", "grid", "lobster", "star", "planar"])
def test_node_order_changes_nothing(family, reordered):
    graphs = [nx.star_graph(n) for n in range(3, 20)] if family == "star" else list(generate(family, 6))
    for describe in ALL:
        before, after = describe(graphs), describe(reordered(graphs))
        assert np.array_equal(before, after), describe.__name__
        assert abs(mmd2(before, after, unbiased=False)) < 1e-14


def test_the_spectrum_is_whole_above_500_nodes():
    a, b, c = (generate("planar", 3, nodes=n, rng=seed) for seed, n in enumerate((500, 500, 501)))
    assert len(descriptors.eigenvalues(c)) == 3 * 501
    same, larger = (mmdlab.score(a, other, protocol="gran")["spectral"] for other in (b, c))
    assert larger == pytest.approx(same, rel=0.5)


def test_label_counts_keep_their_inner_products():
    """The sketch is a random projection of subtree counts: here of depth 0, where they are label shares."""
    graphs = [nx.empty_graph(4) for _ in range(3)]
    for graph, labels in zip(graphs, ("CCCC", "NNNN", "CCNN"), strict=True):
        nx.set_node_attributes(graph, dict(enumerate(labels)), "label")
    carbon, nitrogen, mixed = descriptors.labels(graphs)[:, :128]
    assert np.allclose(mixed, (carbon + nitrogen) / 2)
    assert carbon @ carbon == pytest.approx(1)
    assert abs(carbon @ nitrogen) < 0.3
    assert np.array_equal(descriptors.labels(graphs[1:2])[0, :128], nitrogen)


def test_hash_seed_and_thread_count_change_nothing(monkeypatch):
    script = """
import hashlib, networkx as nx, mmdlab
from mmdlab import descriptors as d
graphs = list(mmdlab.datasets.generate("planar", 300, nodes=30))
for g in graphs:
    nx.set_node_attributes(g, {v: "CNO"[v % 3] for v in g}, "label")
print([hashlib.sha1(f(graphs).tobytes()).hexdigest() for f in (d.labels, d.spectral, d.orbit)])
print(mmdlab.score(graphs, graphs[::2], protocol="gran"))
"""
    outputs = set()
    for number in ("1", "3"):
        monkeypatch.setenv("PYTHONHASHSEED", number)
        monkeypatch.setenv("NUMBA_NUM_THREADS", number)
        outputs.add(subprocess.check_output([sys.executable, "-c", script]))
    assert len(outputs) == 1


def test_describe_in_chunks_equals_one_call():
    graphs = generate("barabasi_albert", 25)
    assert np.array_equal(descriptors.describe(graphs, descriptors.degree, chunk_size=7), descriptors.degree(graphs))


def test_bad_input_is_named():
    with pytest.raises(InputError, match="Graph 1 has no nodes"):
        descriptors.degree([nx.path_graph(2), nx.Graph()])
    with pytest.raises(InputError, match="bins"):
        descriptors.spectral([nx.path_graph(2)], bins=0)
    with pytest.raises(InputError, match="NaN"):
        descriptors.describe([nx.path_graph(2)], lambda graphs: [[np.nan]])


@pytest.mark.filterwarnings("ignore::mmdlab.InputWarning")
@pytest.mark.parametrize("kind", ["plain", "attributed", "directed", "weighted", "molecules"])
def test_sets_that_are_described_together_keep_their_own_rows(kind):
    rng = np.random.default_rng(0)

    def drawn(nodes):
        if kind == "molecules":
            return "C" * nodes + rng.choice(["O", "N", "c1ccccc1"]) * (nodes % 2)
        graph = nx.gnp_random_graph(nodes, 0.4, seed=nodes, directed=kind == "directed")
        for node in graph if kind == "attributed" else ():
            graph.nodes[node].update(label=int(rng.integers(nodes // 3)), x=rng.normal(size=2).tolist())
        for edge in graph.edges if kind == "weighted" else ():
            graph.edges[edge]["weight"] = rng.random() * nodes
        return graph

    sets = [as_graphs([*map(drawn, sizes)], directed=kind == "directed") for sizes in ((6, 7), (20, 9, 31), (8,))]
    apart = [graphs[:] for graphs in sets]
    together(sets)
    for descriptor in in_use(sets[1]):
        for graphs, alone in zip(sets, apart, strict=True):
            for bins in (descriptor.bins, *descriptor.candidates):
                found, expected = map(dense, padded(descriptor.rows(graphs, bins), descriptor.rows(alone, bins)))
                np.testing.assert_allclose(found, expected, atol=1e-12, err_msg=descriptor.name)
