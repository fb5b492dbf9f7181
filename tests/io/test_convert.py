import subprocess
import sys

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch_geometric.data import Batch, Data, InMemoryDataset

from mmdlab import InputError, as_graphs

PATH = nx.to_numpy_array(nx.path_graph(3))
CYCLE_ARCS = np.roll(np.eye(3), 1, axis=1)


def typed(seed):
    """Pairs of node types and edge types; the first graph has every type."""
    rng = np.random.default_rng(seed)
    pairs = [(np.arange(3), np.array([[0, 1, 2], [1, 0, 3], [2, 3, 0]]))]
    for n in rng.integers(0, 10, 4):
        upper = np.triu(rng.integers(0, 4, (n, n)) * (rng.random((n, n)) < 0.5), 1)
        pairs.append((rng.integers(0, 3, n), upper + upper.T))
    return pairs


def to_networkx(x, e, edge_attr="label"):
    graph = nx.from_numpy_array(e, edge_attr=edge_attr)
    nx.set_node_attributes(graph, dict(enumerate(x)), "label")
    return graph


def to_pyg(x, e, one_hot=False):
    x, types = (np.eye(3)[x], np.eye(4)[e[e > 0]]) if one_hot else (x[:, None], e[e > 0])
    return Data(torch.tensor(x), torch.tensor(np.array(e.nonzero())), torch.tensor(types))


@given(st.integers(0, 10**6))
def test_every_form_of_a_typed_graph_gives_the_same_set(exactly, seed):
    pairs = typed(seed)
    graphs = [to_networkx(*pair) for pair in pairs]
    expected = as_graphs(graphs)
    for found, graph in zip(expected, graphs, strict=True):
        assert dict(found.nodes("label")) == {v: str(x) for v, x in graph.nodes("label")}
        assert sorted(found.edges(data="label")) == [(u, v, str(t)) for u, v, t in graph.edges(data="label")]
    dataset = InMemoryDataset()
    dataset.data, dataset.slices = InMemoryDataset.collate([to_pyg(*pair) for pair in pairs])
    forms = {
        "generator": (pair for pair in pairs),
        "weights": [to_networkx(x, e.astype(float), "weight") for x, e in pairs],
        "directed": [graph.to_directed() for graph in graphs],
        "multi": [nx.MultiGraph(graph) for graph in graphs],
        "renamed": [nx.relabel_nodes(graph, lambda v: (v, "x")) for graph in graphs],
        "views": [nx.subgraph_view(graph) for graph in graphs],
        "sparse": [(x, sp.csr_array(e)) for x, e in pairs],
        "triangular": [(x, np.tril(e)) for x, e in pairs],
        "one-hot": [(np.eye(3)[x], np.eye(4)[e]) for x, e in pairs],
        "padded": [(np.pad(x, (0, 2), constant_values=-1), np.pad(e, (0, 2), constant_values=-1)) for x, e in pairs],
        "tensors": [(torch.tensor(x), torch.tensor(e * 1.0, requires_grad=True)) for x, e in pairs],
        "bfloat16": [(x, torch.tensor(e).bfloat16()) for x, e in pairs],
        "sparse tensors": [(x, torch.tensor(e).to_sparse()) for x, e in pairs],
        "pyg": [to_pyg(*pair) for pair in pairs],
        "pyg one-hot": [to_pyg(*pair, one_hot=True) for pair in pairs],
        "batch": Batch.from_data_list([to_pyg(*pair) for pair in pairs]),
        "dataset": dataset,
        "mixed": [pairs[0], *graphs[1:3], *(to_pyg(*pair) for pair in pairs[3:])],
    }
    for form, given_graphs in forms.items():
        assert exactly(as_graphs(given_graphs)) == exactly(expected), form
    assert as_graphs([e for _, e in pairs]).edge_labels.counts() == expected.edge_labels.counts()


@given(st.integers(0, 10**6))
def test_reordering_nodes_and_edges_only_renumbers(exactly, seed):
    rng = np.random.default_rng(seed)
    graphs, expected = [], []
    for x, e in typed(seed):
        graph, order, shuffled = to_networkx(x, e), rng.permutation(len(x)), nx.Graph()
        shuffled.add_nodes_from((v, graph.nodes[v]) for v in order.tolist())
        edges = list(graph.edges(data=True))
        shuffled.add_edges_from(edges[i] for i in rng.permutation(len(edges)))
        graphs.append(shuffled)
        expected.append((x[order], e[np.ix_(order, order)]))
    assert exactly(as_graphs(graphs)) == exactly(as_graphs(expected))


def test_stacks_and_nested_lists(exactly):
    expected = exactly(as_graphs([nx.path_graph(3)] * 2))
    stack = np.stack([PATH, PATH])
    for graphs in (stack, stack > 0, torch.tensor(stack), stack.tolist(), map(sp.coo_matrix, stack)):
        assert exactly(as_graphs(graphs)) == expected


def test_a_set_comes_back_as_it_is():
    packed = as_graphs([nx.path_graph(5), nx.Graph()])
    assert packed.n_nodes.tolist() == [5, 0]
    assert as_graphs(packed, max_nodes=2, symmetrize=True) is packed
    assert packed.cleaned == {}


def test_cleaning_is_counted(exactly):
    multi = nx.MultiGraph([(0, 1), (0, 1), (1, 0), (1, 2), (2, 2)])
    cases = [
        (multi, {"self-loops removed": 1, "parallel edges merged": 2}),
        (nx.path_graph(3).to_directed(), {"pairs of opposite arcs merged": 2}),
        (np.triu(PATH), {"triangular matrices mirrored": 1}),
        (PATH + 2 * np.eye(3), {"self-loops removed": 3}),
        (
            Data(edge_index=torch.tensor([[0, 1, 0, 1, 1, 2], [1, 0, 1, 0, 2, 1]]), num_nodes=3),
            {"parallel edges merged": 1},
        ),
    ]
    for graph, cleaned in cases:
        packed = as_graphs([graph])
        assert (exactly(packed), packed.cleaned) == (exactly(as_graphs([PATH])), cleaned)


@pytest.mark.parametrize(
    "graph",
    [
        CYCLE_ARCS,
        sp.csr_array(CYCLE_ARCS),
        nx.DiGraph([(0, 1), (1, 2), (0, 2)]),
        Data(edge_index=torch.tensor([[0, 1, 2], [1, 2, 0]]), num_nodes=3),
        np.array([[0, 1, 1], [2, 0, 1], [1, 1, 0]]),
    ],
)
def test_direction_needs_symmetrize(graph):
    with pytest.raises(InputError, match=r"Graph 1 of ours .*symmetrize"):
        as_graphs([PATH, graph], name="ours")
    packed = as_graphs([graph], symmetrize=True)
    assert packed.n_edges.tolist() == [3]
    assert packed.cleaned


def test_conflicting_labels_do_not_depend_on_order():
    edges = [(0, 1, {"label": "a"}), (0, 1, {"label": "b"})]
    for order in (edges, edges[::-1]):
        assert as_graphs([nx.MultiGraph(order)]).edge_labels.counts() == {"b": 2}


@pytest.mark.parametrize("form", [np.asarray, sp.csr_array])
def test_probabilities_need_a_threshold(exactly, form):
    soft = form(PATH * 0.6 + 0.2)
    with pytest.raises(InputError, match=r"Graph 1 .*threshold"):
        as_graphs([PATH, soft])
    expected = exactly(as_graphs([PATH]))
    assert exactly(as_graphs([soft], threshold=0.5)) == expected
    assert exactly(as_graphs([form(PATH * 5.5 - 2)], threshold=0)) == expected
    with pytest.raises(InputError, match="NaN"):
        as_graphs([form(np.where(PATH, np.nan, 0))], threshold=0.5)


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        ([], "no graphs"),
        (nx.path_graph(3), "single graph"),
        (PATH, "single graph"),
        (Data(num_nodes=2), "single graph"),
        ("planar.pkl", "read_graphs"),
        ({"train": [PATH], "test": [PATH]}, "several sets of graphs: train, test"),
        ({"loss": 0.1}, "no graphs.*loss"),
        (None, "NoneType"),
        ([None, PATH, None, "x"], "Graph 3 .* not a graph"),
        ([0.5], "not a graph"),
        (["some text"], "not a graph"),
        ([[[0, 1], [1]]], "not a graph"),
        ([PATH, PATH, [PATH, PATH]], "not a graph"),
        ([PATH, [nx.path_graph(3)] * 2], "not a graph"),
        ([np.ones((2, 3))], "square"),
        ([(np.zeros(3), np.eye(3)[1 - PATH.astype(int)])], "one channel for no edge"),
        ([(np.zeros(3), np.full((3, 3, 2), 0.5))], "not one-hot.*argmax"),
        ([PATH * np.nan], "NaN"),
        ([-PATH], "negative"),
        ([{"loss": 1}], "edge_index"),
        ([Data(edge_index=torch.tensor([[0], [5]]), num_nodes=2)], "node that it lacks"),
        ([Data(edge_index=torch.zeros(3, 2, dtype=int))], "two rows"),
        ([Data(num_nodes=10**12)], "max_nodes"),
        ([sp.coo_array((10**9, 10**9))], "max_nodes"),
    ],
)
def test_bad_input_is_named(graphs, message):
    with pytest.raises(InputError, match=message):
        as_graphs(graphs)


@pytest.mark.parametrize("graph", [nx.complete_graph(6), 1 - np.eye(6), to_pyg(np.zeros(6, int), 1 - np.eye(6))])
def test_limits_are_exact_and_can_be_raised(graph):
    assert len(as_graphs([graph] * 2, max_nodes=6, max_edges=30)) == 2
    for limit in ({"max_nodes": 5}, {"max_edges": 29}):
        with pytest.raises(InputError, match=next(iter(limit))):
            as_graphs([graph] * 2, **limit)


@given(st.integers(0, 10**6))
def test_dropping_nodes_agrees_with_networkx(seed):
    graphs = [nx.gnp_random_graph(n, 0.15, seed=seed + n) for n in (0, 1, 9, 14, 0)]
    packed = as_graphs(graphs, drop_isolated=True)
    assert packed.n_nodes.tolist() == [len(graph) - nx.number_of_isolates(graph) for graph in graphs]
    assert packed.cleaned == {"isolated nodes dropped": sum(map(nx.number_of_isolates, graphs))}
    packed = as_graphs(as_graphs(graphs), largest_component=True)
    for found, graph in zip(packed, graphs, strict=True):
        parts = [(len(nodes), graph.subgraph(nodes).size()) for nodes in nx.connected_components(graph)]
        assert (len(found), found.size()) == max(parts, default=(0, 0))


def test_names_that_look_alike_are_distinct_nodes():
    assert as_graphs([nx.Graph([(1, "1"), ("1", (1,))])]).degrees.tolist() == [1, 2, 1]


def with_nodes(**columns):
    graph = nx.path_graph(10)
    for key, values in columns.items():
        nx.set_node_attributes(graph, dict(enumerate(values)), key)
    return graph


@pytest.mark.parametrize(
    ("columns", "names"),
    [
        ({"label": "ab" * 5, "colour": "xy" * 5}, ("a", "b")),
        ({"colour": "xy" * 5, "pos": np.ones((10, 2)), "size": np.arange(10) / 3}, ("x", "y")),
        ({"label": range(10), "colour": "xy" * 5}, ("x", "y")),
        ({"x": np.eye(2)[[0, 1] * 5]}, ("0", "1")),
        ({"label": "abcdefghij"}, None),
        ({"label": "ab"}, None),
        ({"colour": "xy" * 5, "shape": "uv" * 5}, None),
        ({"x": [0, 1] * 5, "y": [0, 0, 1, 1, 2] * 2}, None),
    ],
)
def test_which_attribute_is_the_label(columns, names):
    labels = as_graphs([with_nodes(**columns)]).node_labels
    assert (labels and labels.names) == names


def test_a_label_can_be_named():
    graph = with_nodes(label="ab" * 5, index=range(10))
    assert len(as_graphs([graph], node_label="index").node_labels.names) == 10
    with pytest.raises(InputError, match=r"'kind'.*'label', 'index'.*node_label"):
        as_graphs([graph], node_label="kind")
    data = Data(kind=torch.tensor([4, 7]), num_nodes=2)
    assert as_graphs([data], node_label="kind").node_labels.names == ("4", "7")


@pytest.mark.parametrize("weights", [(1.0, 1.0), (0.3, 0.0), (2, None), (2, 0.5), (2, [1])])
def test_unwanted_weights_change_nothing(exactly, weights):
    graphs = [nx.Graph([(0, 1, {} if weight is None else {"weight": weight})]) for weight in weights]
    assert exactly(as_graphs(graphs, weighted=False)) == exactly(as_graphs([nx.path_graph(2)] * 2))


def test_features_follow_their_nodes_and_arcs():
    x, attr = torch.tensor([[0.5, 1], [2, 3], [4, 5]]), torch.tensor([0.25, 0.25, 0.75, 0.75])
    packed = as_graphs([Data(x, torch.tensor([[2, 1, 1, 0], [1, 2, 0, 1]]), attr)])
    assert packed.node_labels is packed.edge_labels is None
    assert packed.node_features.tolist() == x.tolist()
    assert packed.edge_features.tolist() == [[0.75], [0.75], [0.25], [0.25]]


def test_the_input_is_left_alone():
    x = np.full((3, 2), 0.5)
    packed = as_graphs([(x, PATH)])
    x[0] = 9
    assert packed.node_features.max() == 0.5


def test_converting_and_reading_import_nothing_heavy():
    code = (
        "import sys, numpy, mmdlab.graphs, mmdlab.io; mmdlab.as_graphs([numpy.zeros((2, 2))]);"
        "print(sorted({'torch', 'pandas', 'scipy', 'networkx', 'numba'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_node_may_go_by_a_whole_number_and_by_its_float():
    graph = nx.path_graph(3)
    graph.add_edge(0.0, 2.0)
    assert as_graphs([nx.path_graph(2), graph]).indices.tolist() == [1, 0, 3, 4, 2, 4, 2, 3]
