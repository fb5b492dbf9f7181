"""Ordinary files are read, from a file and in memory alike, or else refused as what they are."""

import io
import json
import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
import torch
from torch_geometric import EdgeIndex
from torch_geometric import transforms as T
from torch_geometric.data import Batch, Data, InMemoryDataset
from torch_geometric.loader import DenseDataLoader

from mmdlab import InputError, as_graphs, read_graphs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X = [np.array(x) for x in ([0, 1, 2], [2, 0, 0, 1, 2], [1, 1, 0, 2])]
E = [nx.to_numpy_array(graph, dtype=int) for graph in (nx.complete_graph(3), nx.cycle_graph(5), nx.star_graph(3))]
for matrix, kind in zip(E, (2, 3, 2), strict=True):
    matrix[0, 1] = matrix[1, 0] = kind
SIZES = [len(x) for x in X]
MASK = torch.arange(6) < torch.tensor(SIZES)[:, None]
XS = torch.tensor(np.stack([np.pad(x, (0, 6 - len(x))) for x in X]))
ES = torch.tensor(np.stack([np.pad(e, (0, 6 - len(e))) for e in E]))
HOT_X, HOT_E = torch.eye(3)[XS] * MASK[..., None], torch.eye(4)[ES]
LIVE = (MASK[:, None] & MASK[..., None] & ~torch.eye(6, dtype=bool))[..., None]
DATAS = [
    Data(torch.eye(3)[x], torch.tensor(np.array(e.nonzero())), torch.eye(4)[e[e > 0]])
    for x, e in zip(X, E, strict=True)
]
TYPED = as_graphs(list(zip(X, E, strict=True)))
EXPECTED = {
    "both": TYPED,
    "node": replace(TYPED, edge_labels=None),
    "edge": replace(TYPED, node_labels=None),
    "none": TYPED.unlabelled(),
    "padded": as_graphs(ES.numpy()),
}


def dense_datas():
    return [T.ToDense(6)(data) for data in DATAS]


def spectre_qm9():
    spectra = [[torch.linalg.eigh(torch.tensor(e * 1.0))[i] for e in E] for i in (0, 1)]
    bonds, atoms = [torch.eye(4)[torch.tensor(e)][..., 1:] for e in E], [torch.eye(4)[x] for x in X]
    return [bonds, [torch.tensor(e > 0).float() for e in E], atoms, *spectra, SIZES, torch.tensor(2.0), 0, False, 9]


FORMS = {
    "padded one-hot": lambda: HOT_E,
    "padded one-hot, channels first": lambda: HOT_E.permute(0, 3, 1, 2),
    "padded one-hot, no edge last": lambda: HOT_E.roll(-1, 3),
    "padded one-hot, no channel for no edge": lambda: HOT_E[..., 1:],
    "edge one-hot, with nothing on the padding": lambda: HOT_E * LIVE,
    "edge one-hot, in a list": lambda: [np.eye(4)[e] for e in E],
    "padded channel first": lambda: ES[:, None],
    "padded channel last": lambda: ES[..., None],
    "padded sparse": lambda: ES.to_sparse(),
    "padded sparse in rows": lambda: ES.to_sparse(2),
    "edge sparse with counts": lambda: (ES.to_sparse(), SIZES),
    "padded uint16": lambda: ES.to(torch.uint16),
    "edge one at a time": lambda: [torch.tensor(e)[None] for e in E],
    "edge one at a time, channel last": lambda: [e[..., None] for e in E],
    "edge channel and mask": lambda: (ES[:, None], MASK),
    "both X, E, mask": lambda: (HOT_X, HOT_E * LIVE, MASK),
    "both mask, E, X": lambda: [MASK.float(), HOT_E, HOT_X],
    "both X, E with channels first": lambda: (HOT_X, HOT_E.roll(-1, 3).permute(0, 3, 1, 2)),
    "both with noise under the mask": lambda: (XS, torch.where(LIVE[..., 0], ES, 1 - torch.eye(6).long()), MASK),
    "both by name": lambda: {"X": HOT_X, "E": HOT_E, "node_mask": MASK},
    "both in two lists": lambda: (X, E),
    "both in named lists": lambda: {"x_list": X, "adj_list": E},
    "both in a dict each": lambda: [{"x": x, "adj": e} for x, e in zip(X, E, strict=True)],
    "none edge lists": lambda: [list(graph.edges) for graph in TYPED],
    "none edge lists in a split": lambda: {"test": [list(graph.edges) for graph in TYPED]},
    "none edge arrays by name": lambda: {f"g{g}": np.argwhere(np.triu(e)) for g, e in enumerate(E)},
    "none edge arrays, padded": lambda: np.stack([np.r_[np.argwhere(np.triu(e)), np.full((5, 2), -1)][:5] for e in E]),
    "none edges between pairs": lambda: [[((u, 0), (v, 0)) for u, v in sorted(g.edges, key=max)] for g in TYPED],
    "none edges and a count": lambda: [{"edges": list(g.edges), "num_nodes": len(g)} for g in TYPED],
    "none edge arrays": lambda: [np.argwhere(np.triu(e)) for e in E],
    "both bare edge_index and more": lambda: {key: [data[key] for data in DATAS] for key in DATAS[0].keys()},  # noqa: SIM118
    "none bare edge_index": lambda: [data.edge_index for data in DATAS],
    "node LayerDAG": lambda: {
        "src_list": [data.edge_index[0] for data in DATAS],
        "dst_list": [data.edge_index[1] for data in DATAS],
        "x_n_list": list(map(torch.tensor, X)),
        "y_list": [0.5, 1.5, 2.5],
    },
    "both adjacency data": lambda: [nx.adjacency_data(graph) for graph in TYPED],
    "both SPECTRE QM9": spectre_qm9,
    "both EdgeIndex": lambda: [Data(d.x, EdgeIndex(d.edge_index, sort_order="row"), d.edge_attr) for d in DATAS],
    "both ToDense": dense_datas,
    "both ToDense batch": lambda: Batch.from_data_list(dense_datas()),
    "both ToDense loader": lambda: list(DenseDataLoader(dense_datas(), 2)),
    "both ToDense collated": lambda: InMemoryDataset.collate(dense_datas()),
    "node ToSparseTensor": lambda: [T.ToSparseTensor()(Data(data.x, data.edge_index)) for data in DATAS],
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_is_read_in_memory_and_from_a_file(exactly, tmp_path, form):
    expected = exactly(EXPECTED[form.split()[0]])
    torch.save(content := FORMS[form](), tmp_path / "a.pt")
    assert exactly(as_graphs(content)) == expected
    assert exactly(read_graphs(tmp_path / "a.pt")) == expected


def test_batches_with_masks_are_joined_on_request(exactly, tmp_path):
    torch.save([(HOT_X[part], HOT_E[part], MASK[part]) for part in (slice(2), slice(2, 3))], tmp_path / "a.pt")
    assert exactly(read_graphs(tmp_path / "a.pt:all")) == exactly(TYPED)


def test_edge_views_and_generators(exactly):
    for graphs in ([graph.edges for graph in TYPED], (graph.edges for graph in TYPED)):
        assert exactly(as_graphs(graphs)) == exactly(EXPECTED["none"])
    assert exactly(as_graphs([graph.edges(data=True) for graph in TYPED])) == exactly(EXPECTED["edge"])


def test_an_edge_index_knows_its_size(tmp_path):
    torch.save(datas := [Data(edge_index=EdgeIndex([[0, 1], [1, 0]], sparse_size=(3, 3)))], tmp_path / "a.pt")
    assert as_graphs(datas).n_nodes.tolist() == read_graphs(tmp_path / "a.pt").n_nodes.tolist() == [3]


def test_a_sparse_stack_from_scipy(exactly, tmp_path):
    stack = sp.coo_array(ES.numpy())
    coords = {"coords": stack.coords, "data": stack.data, "shape": stack.shape, "format": b"coo"}
    np.savez(tmp_path / "a.npz", **coords)  # as scipy.sparse.save_npz writes it, from SciPy 1.16
    assert exactly(read_graphs(tmp_path / "a.npz")) == exactly(as_graphs(stack)) == exactly(EXPECTED["padded"])


def test_digraph6(read):
    # The example in McKay's description of the format.
    for text, name in (("&DI?AO?\n", "a.d6"), (">>digraph6<<&DI?AO?\n", "a.txt")):
        assert list(read(text, name, directed=True)[0].edges) == [(0, 2), (0, 4), (3, 1), (3, 4)]
    with pytest.raises(InputError, match="directed=True"):
        read("&DI?AO?\n")
    with pytest.raises(InputError, match="mixes"):
        read("&DI?AO?\nDhc\n")


@pytest.mark.parametrize("start", ["", 'Creator "a graph [ tool" Version 2.1 ', "# a comment\n"])
def test_gml_on_one_line(exactly, read, start):
    text = start + " ".join(nx.generate_gml(nx.path_graph(3)))
    assert exactly(read(text)) == exactly(as_graphs([nx.path_graph(3)]))


def test_gml_with_numpy_weights(read):
    text = "\n".join(nx.generate_gml(nx.Graph([(0, 1, {"weight": np.float64(0.25)})])))
    assert read(text, weighted=True).weights.tolist() == [0.25, 0.25]


def test_graphml_with_vector_keys(read):
    key = '<key id="k" for="node" attr.name="feat" attr.type="vector_float"/>'
    nodes = "".join(f'<node id="{v}"><data key="k">0x1.8p+1, 0.{v}5</data></node>' for v in (0, 1))
    graphs = read(
        f'<graphml>{key}<graph edgedefault="undirected">{nodes}<edge source="0" target="1"/></graph></graphml>'
    )
    assert graphs.node_features.tolist() == [[3, 0.05], [3, 0.15]]


@pytest.mark.parametrize("weight", [np.True_, np.float32(0.5), np.int64(2), torch.tensor(0.5), 0.5])
def test_edge_lists_with_printed_values(read, weight):
    graph = nx.Graph([(0, 1, {"weight": weight, "label": "f(x)", "other": np.array([np.nan, 1], np.float32)})])
    found = read("\n".join(nx.generate_edgelist(graph)), "a.edgelist", weighted=True)
    assert list(found[0].edges(data=True)) == [(0, 1, {"weight": float(weight), "label": "f(x)"})]


def test_edge_lists_with_printed_names(read):
    text = "0 2 {'type': rdkit.Chem.rdchem.BondType.SINGLE, 'weight': tensor(1.e-02, device='cuda:0'), 'far': -inf}"
    assert list(read(text, "a.edgelist")[0].edges(data=True)) == [(0, 1, {"label": "SINGLE", "weight": 0.01})]


def written(save, content):
    save(stream := io.BytesIO(), content)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("make", "remedy"),
    [
        (lambda: written(scipy.io.savemat, {"A": E[0]}), "loadmat"),
        (lambda: written(scipy.io.mmwrite, sp.coo_array(E[0])), "mmread"),
        (lambda: b"\x89HDF\r\n\x1a\n" + bytes(99), "h5py"),
        (lambda: b"PAR1" + bytes(99), "pandas"),
        (lambda: "graph,source,target\né,0,1\n".encode("latin1"), "UTF-8"),
        (lambda: written(lambda file, c: torch.save(c, file), torch.ones(2, 3, 3).to_sparse_csr()), "load it yourself"),
        (lambda: written(lambda file, c: torch.save(c, file), torch.ones(3, 3).cfloat()), "load it yourself"),
        (lambda: "<graphml><graph><hyperedge/></graph></graphml>", "plain nodes and edges"),
        (lambda: "graph [ node [ id 0 ] ] graph [ node [ id 0 ] ]", "file of its own"),
        (lambda: json.dumps({"nodes": [0, 1], "links": [{"from": 0, "to": 1}]}), "networkx graphs"),
        (lambda: pickle.dumps({"adj": np.zeros((2, 3, 3)), "n_nodes": [3]}), "one for each graph"),
    ],
)
def test_a_sound_file_is_not_called_damaged(read, make, remedy):
    with pytest.raises(InputError, match=f"not supported.*{remedy}") as error:
        read(make())
    assert "damaged" not in str(error.value).replace("called_damaged", "")
