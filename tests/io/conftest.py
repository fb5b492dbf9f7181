"""One small set of typed graphs, saved in every format by the format's own library."""

import gzip
import json
import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch_geometric import EdgeIndex
from torch_geometric.data import Batch, Data, InMemoryDataset
from torch_geometric.transforms import ToDense

from mmdlab import as_graphs, read_graphs, write_graphs

TYPES = [np.array(x) for x in ([0, 1, 1], [2, 0, 0, 1, 2], [1, 1, 0, 2])]
EDGES = [
    [(0, 1, 1), (1, 2, 2)],
    [(0, 1, 1), (0, 4, 3), (1, 2, 1), (2, 3, 2), (2, 4, 1)],
    [(0, 3, 2), (1, 2, 1)],
]


def typed_graphs():
    graphs = [nx.Graph() for _ in TYPES]
    for graph, types, edges in zip(graphs, TYPES, EDGES, strict=True):
        graph.add_nodes_from((v, {"type": x}) for v, x in enumerate(types.tolist()))
        graph.add_weighted_edges_from(edges, "type")
    return graphs


class Old:
    """Pickles as a networkx 1.x graph does."""

    def __init__(self, graph):
        adj = nx.to_dict_of_dicts(graph)
        self.state = {"adj": adj, "edge": adj, "node": dict(graph.nodes(data=True)), "graph": {}}

    def __reduce__(self):
        return nx.Graph, (), self.state


def write_binary(folder):
    graphs = typed_graphs()
    dense = [nx.to_numpy_array(graph, weight="type", dtype=int) for graph in graphs]
    pairs = [[torch.tensor(x), torch.tensor(e)] for x, e in zip(TYPES, dense, strict=True)]
    datas = [Data(x, e.nonzero().T, e[e > 0]) for x, e in pairs]
    sizes = np.array([len(x) for x in TYPES])
    stack = np.stack([np.pad(e, (0, 6 - len(e))) for e in dense])
    x = np.stack([np.pad(x, (0, 6 - len(x))) for x in TYPES])
    mask = np.arange(6) < sizes[:, None]
    ragged = np.array([None] * 3)
    ragged[:] = dense
    larger = [nx.compose(graph, nx.Graph([(0, 9)])) for graph in graphs]
    numbered = [nx.relabel_nodes(graph, np.int64) for graph in graphs]
    pickles = {f"both-{protocol}.pkl": (numbered, protocol) for protocol in range(6)}
    pickles |= {f"edge-dense{p}.p": ([np.asfortranarray(e.astype(">f4")) for e in dense], p) for p in (0, 2, 5)}
    pickles |= {
        f"edge-{form.__name__}.pickle": (list(map(form, dense)), 4)
        for form in (
            sp.csr_matrix,
            sp.csc_array,
            sp.coo_matrix,
            sp.lil_matrix,
            sp.dok_matrix,
            sp.bsr_array,
            sp.dia_array,
        )
    }
    pickles |= {
        "both-old.dat": (list(map(Old, graphs)), 2),
        "both-views.dat": ([graph.subgraph(range(9)) for graph in larger], 4),
        "both-multi.gpickle": ([nx.MultiDiGraph(graph) for graph in graphs], 4),
        "both-pairs.pkl": (pairs, 4),
        "both-data.pkl": (datas, 4),
        "both-by-name.pkl": (dict(zip("abc", graphs, strict=True)), 4),
        "both-with-classes.pkl": ((graphs, [0, 1, 0]), 4),
        "both-with-notes.pkl": ({"epoch": 3, "loss": [0.1], "graphs": graphs}, 4),
        "edge-masked.pkl": ((stack, mask), 4),
        "edge-mask-first.pkl": ((mask, stack), 4),
        "edge-counted.pkl": ((stack, sizes.tolist()), 4),
        "both-dense.pkl": ((np.eye(3)[x], np.eye(4)[stack], mask), 4),
        "both-zero-rows.pkl": ((np.eye(3)[x] * mask[..., None], stack), 4),
        "both-one-channel.pkl": ([(x, e[..., None]) for x, e in zip(TYPES, dense, strict=True)], 4),
        "both-each-with-class.pkl": ([(graph, 1) for graph in graphs], 4),
    }
    for name, (content, protocol) in pickles.items():
        (folder / name).write_bytes(pickle.dumps(content, protocol))
    (folder / "both-in-a-row.pkl").write_bytes(b"".join(map(pickle.dumps, graphs)))
    (folder / "both.pkl.gz").write_bytes(gzip.compress(pickle.dumps(graphs), mtime=0))
    old = pickle.dumps(list(map(sp.csr_matrix, dense)), 2)
    (folder / "edge-old-paths.pkl").write_bytes(old.replace(b"._csr", b".csr").replace(b"._core", b".core"))
    np.save(folder / "edge-ragged.npy", ragged)
    np.save(folder / "both-dict.npy", {"graphs": graphs})
    np.savez(folder / "edge-each.npz", *dense)
    np.savez(folder / "edge-ragged.npz", graphs=ragged, n_nodes=sizes)
    np.savez_compressed(folder / "edge-counts.npz", adjs=stack, num_nodes=sizes, y=[1, 1, 2])
    np.savez(folder / "both-mask.npz", E=np.eye(4)[stack], X=np.eye(3)[x], node_mask=mask)
    np.savez(folder / "edge-square-mask.npz", adj=stack, mask=mask[:, None] & mask[:, :, None])
    np.savez(folder / "edge-unnamed-counts.npz", stack, sizes)
    np.savez(folder / "edge-unnamed-mask.npz", adj=stack, valid=mask)
    np.savez(folder / "edge-padding-mask.npz", adj=stack, padding_mask=~mask)
    write_graphs(graphs, folder / "both-own.npz")
    tensors = [e.float() for _, e in pairs]
    collated, slices = InMemoryDataset.collate(datas)
    bare, bare_slices = InMemoryDataset.collate([Data(edge_index=d.edge_index, num_nodes=len(d.x)) for d in datas])
    spectra = [[torch.linalg.eigh(e)[i] for e in tensors] for i in (0, 1)]
    for name, content in {
        "edge-list.pt": [
            torch.nn.Parameter(tensors[0]),
            tensors[1].bfloat16().T,
            torch.tensor(stack)[2, :4, :4],
        ],
        "edge-sparse.pt": [e.to_sparse() for e in tensors],
        "edge-counts.pt": {"adj": torch.tensor(stack), "n_nodes": sizes.tolist()},
        "edge-spectre.pt": [
            tensors,
            *spectra,
            sizes.tolist(),
            torch.tensor(2.0),
            torch.tensor(0.0),
            False,
            5,
        ],
        "both-stacks.pt": (torch.tensor(np.where(mask, x, -1)), torch.tensor(stack)),
        "edge-sparse-stack.pt": (torch.tensor(stack).to_sparse(), sizes.tolist()),
        "edge-uint16.pt": [e.to(torch.uint16)[None] for _, e in pairs],
        "both-data.pt": datas,
        "both-edge-index.pt": [Data(d.x, EdgeIndex(d.edge_index), d.edge_attr) for d in datas],
        "both-to-dense.pt": list(map(ToDense(5), datas)),
        "both-batch.pt": Batch.from_data_list(datas),
        "both-dataset.pt": (collated, slices),
        "both-saved.pt": (collated.to_dict(), slices, Data),
        "both-tu.pt": (collated.to_dict(), slices, {"num_node_labels": 3}, Data),
        "none-dataset.pt": (bare, bare_slices),
        "none-saved.pt": (bare.to_dict(), bare_slices, Data),
    }.items():
        torch.save(content, folder / name)
    torch.save(pairs, folder / "both-legacy.pt", _use_new_zipfile_serialization=False)


def write_text(folder):
    graphs = typed_graphs()
    rows = [(g, *edge) for g, edges in enumerate(EDGES) for edge in edges]
    linked = [nx.node_link_data(graph, edges="links") for graph in graphs]
    dump = ""
    for x, graph in zip(TYPES, graphs, strict=True):
        lines = [" ".join(map(str, row)) for row in (x, *nx.to_numpy_array(graph, weight="type", dtype=int))]
        dump += f"N={len(x)}\nX: \n{lines[0]}\nE: \n" + "\n".join(lines[1:]) + "\n\n"
    union = nx.disjoint_union_all(graphs).to_directed()
    texts = {
        "both-digress.txt": dump,
        "both.json": json.dumps(linked, indent=1),
        "both.jsonl": "\n".join(json.dumps(nx.node_link_data(graph, edges="edges")) for graph in graphs),
        "both-adjacency.json": json.dumps(list(map(nx.adjacency_data, graphs))),
        "edge-matrices.json": json.dumps([nx.to_numpy_array(graph, weight="type").tolist() for graph in graphs]),
        "edge.csv": "graph,source,target,type\n" + "".join(",".join(map(str, row)) + "\n" for row in rows),
        "none.tsv": "dst\tsrc\tgraph_id\n" + "".join(f"{v}\t{u}\tg{g}\n" for g, u, v, _ in rows),
        "both-tu/T_A.txt": "".join(f"{u + 1}, {v + 1}\n" for u, v in union.edges),
        "both-tu/T_edge_labels.txt": "".join(f"{t}\n" for *_, t in union.edges(data="type")),
        "both-tu/T_node_labels.txt": "".join(f"{t}\n" for _, t in union.nodes("type")),
        "both-tu/T_graph_indicator.txt": "".join(f"{g + 1}\n" * len(x) for g, x in enumerate(TYPES)),
    }
    for header in (False, True):
        for form, write in (("g6", nx.to_graph6_bytes), ("s6", nx.to_sparse6_bytes)):
            texts[f"none-{form}-{header}.txt"] = b"".join(write(g, header=header) for g in graphs).decode()
    for i, graph, data in zip((2, 10, 11), graphs, linked, strict=True):
        texts[f"both-gml/g{i}.gml"] = "\n".join(nx.generate_gml(graph))
        texts[f"both-graphml/g{i}.graphml"] = "\n".join(nx.generate_graphml(graph))
        texts[f"both-json/g{i}.json"] = json.dumps(data)
        texts[f"none-savetxt/g{i}.txt"] = "".join(f"{u:.18e} {v:.18e}\n" for u, v in graph.edges)
        texts[f"edge-lists/g{i}.txt"] = "\n".join(nx.generate_edgelist(graph))
    for name, text in texts.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture(scope="session")
def typed():
    return as_graphs(typed_graphs())


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """The files and folders of each kind. A name starts with the labels kept: both, edge or none."""
    found = {}
    for kind, write in (("binary", write_binary), ("text", write_text)):
        write(folder := tmp_path_factory.mktemp(kind))
        found[kind] = sorted(folder.iterdir())
    return found


@pytest.fixture
def read(tmp_path):
    """Reads text or bytes as a file, or a dict of them as a folder."""

    def read(content, name="file.txt", **options):
        files = (
            {f"{name}/{key}": part for key, part in content.items()} if isinstance(content, dict) else {name: content}
        )
        for path, part in files.items():
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_bytes(part.encode() if isinstance(part, str) else part)
        return read_graphs(tmp_path / name, **options)

    return read
