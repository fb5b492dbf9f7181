"""Graphs saved in each way that a library offers, against what that library reads back."""

import json
import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from torch_geometric import transforms as T
from torch_geometric.data import Batch, Data, InMemoryDataset

from mmdlab import as_graphs, read_graphs

pytestmark = pytest.mark.filterwarnings("ignore")


@st.composite
def typed_graphs(draw, least=0):
    """With isolated nodes, and with names that are in no order."""
    rng, directed = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.booleans())
    graphs = []
    for n in draw(st.lists(st.integers(least, 9), min_size=1, max_size=4)):
        graph = nx.DiGraph() if directed else nx.Graph()
        graph.add_nodes_from((v, {"type": int(rng.integers(2))}) for v in rng.permutation(n).tolist())
        edges = nx.gnp_random_graph(n, rng.random(), seed=int(rng.integers(999)), directed=directed).edges
        graph.add_edges_from(
            (u, v, {"type": int(rng.integers(1, 4)), "weight": int(rng.integers(1, 9)) / 8}) for u, v in edges
        )
        graphs.append(graph)
    return graphs


def facts(graph, key, order=None):
    """Nodes, edges, labels and weights, with the nodes numbered in order."""
    number = {node: i for i, node in enumerate(order or graph)}

    def label(attributes):
        return None if attributes.get(key) is None else str(attributes[key])

    ends = tuple if graph.is_directed() else frozenset
    edges = {ends((number[u], number[v])): (label(d), d.get("weight", 1)) for u, v, d in graph.edges(data=True)}
    return {number[node]: label(d) for node, d in graph.nodes(data=True)}, edges


def through_json(dump, load):
    return lambda g, path: path.write_text(json.dumps(dump(g))), lambda path, kind: load(json.loads(path.read_text()))


def with_kind(load):
    return lambda path, kind: load(path, create_using=kind, nodetype=int)


def plain(load):
    return lambda path, kind: load(path)


NETWORKX = {
    "a.gml": (nx.write_gml, plain(nx.read_gml)),
    "a.gml.gz": (nx.write_gml, plain(nx.read_gml)),
    "a.graphml": (nx.write_graphml, plain(nx.read_graphml)),
    "a.gexf": (nx.write_gexf, plain(nx.read_gexf)),
    "a.net": (nx.write_pajek, plain(nx.read_pajek)),
    "a.adjlist": (nx.write_adjlist, with_kind(nx.read_adjlist)),
    "multiline.adjlist": (nx.write_multiline_adjlist, with_kind(nx.read_multiline_adjlist)),
    "a.edgelist": (nx.write_edgelist, with_kind(nx.read_edgelist)),
    "weighted.edgelist": (nx.write_weighted_edgelist, with_kind(nx.read_weighted_edgelist)),
    "a.g6": (nx.write_graph6, plain(nx.read_graph6)),
    "a.s6": (nx.write_sparse6, plain(nx.read_sparse6)),
    "links.json": through_json(
        lambda g: nx.node_link_data(g, edges="links"), lambda data: nx.node_link_graph(data, edges="links")
    ),
    "edges.json": through_json(
        lambda g: nx.node_link_data(g, edges="edges"), lambda data: nx.node_link_graph(data, edges="edges")
    ),
    "adjacency.json": through_json(nx.adjacency_data, nx.adjacency_graph),
    "cytoscape.json": through_json(nx.cytoscape_data, nx.cytoscape_graph),
    "a.pkl": (lambda g, path: path.write_bytes(pickle.dumps(g)), lambda path, kind: pickle.loads(path.read_bytes())),
    "dicts.pkl": (
        lambda g, path: path.write_bytes(pickle.dumps(nx.to_dict_of_dicts(g))),
        lambda path, kind: nx.from_dict_of_dicts(pickle.loads(path.read_bytes()), kind),
    ),
    "lists.pkl": (
        lambda g, path: path.write_bytes(pickle.dumps(nx.to_dict_of_lists(g))),
        lambda path, kind: nx.from_dict_of_lists(pickle.loads(path.read_bytes()), kind),
    ),
}


@settings(max_examples=25, phases=[Phase.generate])
@given(typed_graphs(least=2))
def test_networkx(tmp_path_factory, graphs):
    graph, folder = graphs[0], tmp_path_factory.mktemp("networkx")
    for name, (save, load) in NETWORKX.items():
        if name.endswith("6") and graph.is_directed():
            continue
        save(graph, folder / name)
        theirs = load(folder / name, type(graph))
        ours = read_graphs(folder / name, directed=graph.is_directed(), weighted=True)[0]
        assert facts(ours, "label") == facts(theirs, "type", sorted(theirs) if "edgelist" in name else None), name


@settings(max_examples=25, phases=[Phase.generate])
@given(typed_graphs(least=1))
def test_pyg(tmp_path_factory, graphs):
    directed, path, datas = graphs[0].is_directed(), tmp_path_factory.mktemp("pyg") / "a.pt", []
    for graph in graphs:
        types = torch.tensor(nx.to_numpy_array(graph, weight="type", dtype=int))
        x = torch.eye(2)[[x for _, x in graph.nodes("type")]]
        datas.append(Data(x, types.nonzero().T, torch.eye(4)[types[types > 0]]))
    expected = []
    for data in datas:
        graph = nx.DiGraph() if directed else nx.Graph()
        graph.add_nodes_from((v, {"type": int(data.x[v].argmax())}) for v in range(data.num_nodes))
        graph.add_weighted_edges_from(
            zip(*data.edge_index.tolist(), data.edge_attr.argmax(1).tolist(), strict=True), "type"
        )
        expected.append(facts(graph, "type"))
    ways = {
        "list": lambda: torch.save(datas, path),
        "legacy": lambda: torch.save(datas, path, _use_new_zipfile_serialization=False),
        "pickle": lambda: path.write_bytes(pickle.dumps(datas)),
        "dicts": lambda: torch.save([data.to_dict() for data in datas], path),
        "batch": lambda: torch.save(Batch.from_data_list(datas), path),
        "collated": lambda: torch.save(InMemoryDataset.collate(datas), path),
        "dataset": lambda: InMemoryDataset.save(datas, str(path)),
        "dense": lambda: torch.save([T.ToDense(9)(data) for data in datas], path),
    }
    for way, save in ways.items():
        save()
        loaded = datas if way == "pickle" else torch.load(path, weights_only=False)
        for found in (read_graphs(path, directed=directed), as_graphs(loaded, directed=directed)):
            assert [facts(graph, "label") for graph in found] == expected, way


@settings(max_examples=15, phases=[Phase.generate])
@given(typed_graphs(least=1), st.sampled_from([bool, np.int8, np.uint16, np.float32, np.float64]))
def test_scipy(tmp_path_factory, graphs, dtype):
    folder, options = tmp_path_factory.mktemp("scipy"), {"directed": graphs[0].is_directed(), "weighted": True}
    dense = nx.to_numpy_array(graphs[0], weight="type").astype(dtype)
    layouts = ("bsr", "coo", "csc", "csr", "dia", "dok", "lil")
    matrices = [getattr(sp, f"{layout}_{kind}")(dense) for layout in layouts for kind in ("array", "matrix")]
    for matrix in [*matrices, sp.bsr_array(dense, blocksize=(1, len(dense)))]:
        (folder / "a.pkl").write_bytes(pickle.dumps([matrix]))
        found = [as_graphs([matrix], **options), read_graphs(folder / "a.pkl", **options)]
        if matrix.format not in ("dok", "lil"):
            sp.save_npz(folder / "a.npz", matrix)
            found.append(read_graphs(folder / "a.npz", **options))
        for packed in found:
            assert np.array_equal(nx.to_numpy_array(packed[0]), matrix.toarray()), type(matrix)
