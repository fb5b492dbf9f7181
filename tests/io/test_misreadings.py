"""Input with two sensible readings gets the right one, a warning or a refusal, and never the wrong one in silence."""

import json
import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import Data, InMemoryDataset
from torch_geometric.datasets import TUDataset

from mmdlab import InputError, InputWarning, as_graphs, evaluate, read_graphs

pytestmark = pytest.mark.filterwarnings("error::mmdlab.InputWarning")

TREES = [nx.random_labeled_tree(9, seed=seed) for seed in range(12)]
CYCLES = [nx.cycle_graph(9)] * 12


def same(packed, graphs):
    """Graph by graph, since a set's fingerprint is blind to their order."""
    ours, theirs = ([each[[g]].fingerprint() for g in range(len(each))] for each in (packed, as_graphs(graphs)))
    return ours == theirs


def table(graphs, **columns):
    rows = [(g, u, v) for g, graph in enumerate(graphs) for u, v in graph.edges]
    return pd.DataFrame(rows, columns=["graph", "source", "target"]).assign(**columns)


@pytest.mark.parametrize("shuffled", [False, True])
@pytest.mark.parametrize(
    ("column", "values"), [("model_name", "ab"), ("Algorithm", "ab"), ("step", (10, 20)), ("temperature", (0.5, 1.5))]
)
def test_two_models_in_one_table_are_not_overlaid(read, column, values, shuffled):
    frame = pd.concat([table(graphs, **{column: value}) for graphs, value in zip((TREES, CYCLES), values, strict=True)])
    frame = frame.sample(frac=1, random_state=0) if shuffled else frame
    for attempt in (lambda: read(frame.to_csv()), lambda: as_graphs(frame)):
        with pytest.raises(InputError, match=f"several sets.*{column}"):
            attempt()
    with pytest.warns(InputWarning, match=column):
        assert read(frame.to_csv(), split=values[1]).n_edges.tolist() == [9] * 12


def test_models_and_runs_both_make_splits(read):
    frame = pd.concat([table(TREES, who=who, rep=rep) for who in "ab" for rep in (1, 2)])
    with pytest.raises(InputError, match="a/1, a/2, b/1, b/2"):
        read(frame.to_csv(index=False))


def test_other_columns_are_named_and_make_no_splits(read):
    frame = table(TREES)
    frame = frame.assign(bond=np.arange(len(frame)) % 2, length=np.arange(len(frame)) / 7, z=frame.graph % 2)
    with pytest.warns(InputWarning, match="ignored on the edges: 'bond', 'length' and 'z'"):
        assert same(read(frame.to_csv()), TREES)
    with pytest.warns(InputWarning, match="ignored on the edges: 'length' and 'z'"):
        assert read(frame.to_csv(), edge_label="bond").edge_labels.names == ("0", "1")
    assert same(as_graphs(table(TREES)), TREES)
    assert same(as_graphs([nx.to_pandas_edgelist(tree) for tree in TREES]), TREES)


def test_merging_in_bulk_is_said(read):
    twice = pd.concat([table(TREES)] * 2)
    with pytest.raises(InputError, match=r"Line 98 .*earlier block.*sort the rows by graph"):
        read(twice.to_csv())
    with pytest.warns(InputWarning, match="96 repeated edges"):
        assert same(read(twice.sort_values("graph").to_csv()), TREES)
    with pytest.warns(InputWarning, match="both directions.*directed=True"):
        read("graph,source,target\n0,0,1\n0,1,0\n0,1,2\n")
    with pytest.warns(InputWarning, match="isolated nodes"):
        read("graph,source,target\n0,0,1\n0,1,3\n")


@pytest.mark.parametrize("sep", [",", " ", "\t", ";"])
def test_edge_lists_from_pandas(read, sep):
    def folder(graphs, name, **options):
        frames = [pd.DataFrame(graph.edges) for graph in graphs]
        return read({f"{g}.csv": frame.to_csv(sep=sep, **options) for g, frame in enumerate(frames)}, name)

    assert same(folder(TREES, "both"), TREES)
    assert same(folder(TREES, "neither", index=False, header=False), TREES)
    with pytest.warns(InputWarning, match="read as the header"):
        assert same(folder(TREES, "header", index=False), TREES)
    with pytest.warns(InputWarning, match="could be the header"):
        folder([nx.star_graph([2, 0, 1, 3])], "doubt", index=False)
    with pytest.raises(InputError, match="first column could be an index"):
        folder(TREES, "index", header=False)


@pytest.mark.parametrize(
    ("column", "values", "options"),
    [
        ("weight", (0, 1), {}),
        ("Weight", (False, True), {}),
        ("connected", (0, 1), {"threshold": 0.5}),
        ("label", (0, 1), {"no_edge": 0}),
        ("weight", (0.2, 0.9), {"threshold": 0.5}),
        ("p", (1e-5, 0.9), {"threshold": 0.5}),
    ],
)
def test_a_table_of_all_pairs(read, recwarn, column, values, options):
    graphs = [nx.compose(tree, nx.empty_graph(10)) for tree in TREES]
    frame = table([nx.complete_graph(10)] * len(graphs))
    frame[column] = [values[graphs[g].has_edge(u, v)] for g, u, v in frame.to_numpy()]
    assert same(read(frame.to_csv(index=False), **options).unlabelled(), graphs)


@pytest.mark.parametrize("option", [{"threshold": 0.5}, {"node_label": "kind"}, {"edge_label": "kind"}])
def test_an_option_is_applied_or_warned_of(read, option):
    with pytest.warns(InputWarning, match=f"{next(iter(option))} has no effect"):
        assert read("Dhc\n", "a.g6", **option).notes
    with pytest.warns(InputWarning, match="has no effect"):
        as_graphs(as_graphs(TREES), **option)


@pytest.mark.parametrize("least", [0, 1])
def test_a_tu_folder_and_pyg(read, tmp_path, recwarn, least):
    files = {"A": "1, 2\n2, 1\n3, 4\n4, 3\n", "graph_indicator": "1\n1\n2\n2\n2\n", "graph_labels": "0\n1\n"}
    files |= {"node_labels": "".join(f"{least + x}\n" for x in (0, 1, 2, 1, 0)), "node_attributes": "0.5\n" * 5}
    (tmp_path / "T").mkdir()
    raw = read({f"T_{name}.txt": text for name, text in files.items()}, "T/raw")
    dataset = as_graphs(TUDataset(str(tmp_path), "T"))
    processed = read_graphs(tmp_path / "T/processed/data.pt")
    assert same(replace(processed, node_features=None), dataset) and processed.node_features.tolist() == [[0.5]] * 5
    assert same(raw, processed) == (not least) == (not raw.notes)
    assert all("start at 1" in note and "data.pt" in note for note in raw.notes)


@pytest.mark.parametrize("key", ["node_type", "node_label", "nodes_of_mine", "n_id", "feat", "pos"])
def test_pyg_nodes_are_counted_as_pyg_counts_them(tmp_path, recwarn, key):
    datas = [Data(edge_index=torch.tensor([[0, 1], [1, 0]]), **{key: torch.arange(n) % 2}) for n in (3, 5)]
    collated, slices = InMemoryDataset.collate(datas)
    for content in (datas, (collated, slices), (collated.to_dict(), slices, Data)):
        torch.save(content, tmp_path / "a.pt")
        for found in (read_graphs(tmp_path / "a.pt"), as_graphs(content)):
            assert found.n_nodes.tolist() == [data.num_nodes for data in datas] == [3, 5]


@pytest.mark.parametrize("names", [[3, 1, 0, 2], [1, 2, 3, 4], list("dcba")])
def test_node_links_by_position_and_by_name(read, recwarn, names):
    graph = nx.Graph()
    graph.add_nodes_from((name, {"type": kind}) for name, kind in zip(names, "aabc", strict=True))
    graph.add_edges_from((names[u], names[v]) for u, v in [(0, 1), (1, 2), (1, 3), (2, 3)])
    new = nx.node_link_data(graph, edges="links")
    old = new | {"links": [{end: names.index(link[end]) for end in link} for link in new["links"]]}
    assert same(found := read(json.dumps(new)), [graph]) and not found.notes
    assert same(found := read(json.dumps(old)), [graph])
    assert bool(found.notes) == (set(names) == {0, 1, 2, 3})


def test_a_nested_graph_is_not_dropped(read):
    inner = '<graph><node id="b"/><node id="c"/><edge source="b" target="c"/></graph>'
    text = f'<graphml><graph edgedefault="undirected"><node id="a">{inner}</node></graph></graphml>'
    with pytest.raises(InputError, match=r"not supported.*nested"):
        read(text)
    assert read(text.replace('"a"', '"a" yfiles.foldertype="group"')).n_nodes.tolist() == [3]


def test_what_is_guessed_or_ignored_is_said():
    blocks = nx.stochastic_block_model([5, 5], [[0.9, 0.1], [0.1, 0.9]], seed=0)
    for graph, key in ((blocks, "block"), (nx.complete_bipartite_graph(2, 3), "bipartite")):
        with pytest.warns(InputWarning, match=f"ignored on the nodes: '{key}'"):
            assert as_graphs([graph]).node_labels is None
        assert as_graphs([graph], node_label=key).node_labels.names == ("0", "1")
    with pytest.warns(InputWarning, match="'club' is taken for the label"):
        as_graphs([nx.karate_club_graph()], weighted=True)
    typed = nx.path_graph(2)
    nx.set_node_attributes(typed, "a", "type")
    for graphs in ([typed, nx.path_graph(2)], [nx.path_graph(2), typed]):
        with pytest.warns(InputWarning, match="ignored on the nodes: 'type'"):
            as_graphs(graphs)
    with pytest.warns(InputWarning, match="ignored on the nodes: 'pos'"):
        as_graphs([Data(edge_index=torch.tensor([[0, 1], [1, 0]]), pos=torch.rand(2, 3))])


def test_networkx_block_models_are_judged_and_their_notes_reach_the_result(recwarn):
    chances = [[0.3, 0.005], [0.005, 0.3]]
    graphs = [nx.stochastic_block_model([25, 25], chances, seed=seed) for seed in range(24)]
    result = evaluate(graphs[:12], {"ours": graphs[12:]})
    assert result.summary["valid"].notna().all()
    assert sum("'block'" in warning for warning in result.warnings) == 2


def test_what_is_left_out_of_a_file_is_said(read):
    with pytest.warns(InputWarning, match="hold no graph are ignored: 'b'"):
        assert len(read(pickle.dumps({"a": TREES[0], "b": None, "c": TREES[1]}))) == 2
    with pytest.warns(InputWarning, match="ignored beside the matrices: 'colours'"):
        as_graphs({"adj": np.ones((2, 3, 3)), "colours": np.full((2, 3), 7)})
    with pytest.warns(InputWarning, match=r"ignored in the folder: 'b\.pkl'"):
        read({"a.g6": "Dhc\n", "b.pkl": pickle.dumps(TREES[0])}, "folder")


def test_no_graph_vanishes_or_appears(read):
    assert as_graphs([Data(edge_index=torch.tensor([[0, 1], [1, 0]])), None]).failed.tolist() == [False, True]
    with pytest.raises(InputError, match="no edge_index"):
        as_graphs([{"x": np.ones(2), "A": 1 - np.eye(2)}])
    with pytest.warns(InputWarning, match="ignored: 1"):
        as_graphs([np.zeros((2, 3, 3)), None])
    assert as_graphs({"A": 1 - np.eye(3), "X": np.eye(3)}).n_edges.tolist() == [3]
    with pytest.raises(InputError, match="header or an edge"):
        read("left,right\nx,y\ny,z\n", "a.edgelist")


@pytest.mark.parametrize("count", [2, 3, 4])
def test_lists_of_arcs_are_not_matrices(read, count):
    arcs = [(0, 1), (1, 2), (0, 2), (2, 3)][:count]
    sources, targets = map(list, zip(*arcs, strict=True))
    for content in ({"src_list": [sources] * count, "dst_list": [targets] * count}, [arcs] * count):
        for found in (as_graphs(content, symmetrize=True), read(json.dumps(content), symmetrize=True)):
            assert same(found, [nx.Graph(arcs)] * count)
    weighted = [[(u, v, 2) for u, v in arcs]] * count
    assert list(as_graphs(weighted, directed=True, weighted=True)[0].edges) == sorted(arcs)


def test_repeated_sparse_entries_add_up_as_in_scipy():
    from scipy.sparse import coo_array

    matrix = coo_array(([0.5, 0.25, 0.75, 1, -1], ([0, 0, 1, 1, 1], [1, 1, 0, 2, 2])), shape=(3, 3))
    assert same(as_graphs([matrix], weighted=True), as_graphs([matrix.toarray()], weighted=True))
