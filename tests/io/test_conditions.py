"""Conditions come from wherever a set's form holds them, and stay with their graphs."""

import io
import json
import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from mmdlab import GraphSet, InputError, InputWarning, as_graphs, perturb, read_graphs, write_graphs

VALUES = [2, 0.5, 2]


def paths(name="y", values=VALUES):
    return [nx.Graph(nx.path_graph(4 + i).edges, **{name: value}) for i, value in enumerate(values)]


def table(name):
    rows = [(g, u, v, graph.graph[name]) for g, graph in enumerate(paths(name)) for u, v in graph.edges]
    return pd.DataFrame(rows, columns=["graph", "source", "target", name])


def stacked(name):
    buffer = io.BytesIO()
    np.savez(buffer, adj=[nx.to_numpy_array(nx.path_graph(5))] * 3, **{name: VALUES})
    return buffer.getvalue()


FILES = {
    "a.pkl": lambda name: pickle.dumps(paths(name)),
    "a.json": lambda name: json.dumps([nx.node_link_data(g, edges="edges") for g in paths(name)]).encode(),
    "a.csv": lambda name: table(name).rename(columns=str.upper).to_csv(index=False, sep=";", decimal=",").encode(),
    "a.npz": stacked,
    "pairs.pkl": lambda name: pickle.dumps([(nx.Graph(graph.edges), graph.graph[name]) for graph in paths(name)]),
}


@pytest.mark.parametrize("option", [None, "goal"])
@pytest.mark.parametrize("file", FILES)
def test_a_file_gives_y_by_itself_and_another_name_on_request(file, option, tmp_path):
    (tmp_path / file).write_bytes(FILES[file](option or "y"))
    assert read_graphs(tmp_path / file, condition=option).conditions.tolist() == VALUES


def test_a_tu_folder_gives_its_classes_on_request(tmp_path):
    for name, text in {"A": "1, 2\n2, 1\n3, 4\n4, 3", "graph_indicator": "1\n1\n2\n2", "graph_labels": "-1\n1"}.items():
        (tmp_path / f"T_{name}.txt").write_text(text)
    assert read_graphs(tmp_path).conditions is None
    assert read_graphs(tmp_path, condition="graph_labels").conditions.tolist() == [-1, 1]


def test_pyg_graphs_and_batches():
    torch, data = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")

    def made(values):
        return [data.Data(edge_index=torch.tensor([[0, 1], [1, 0]]), num_nodes=2, y=torch.tensor(y)) for y in values]

    graphs = made([[value] for value in VALUES])
    for given in (graphs, data.Batch.from_data_list(graphs)):
        assert as_graphs(given).conditions.tolist() == VALUES
    assert as_graphs(made([[[]]] * 3)).conditions is None
    for given in (made([[[1.0, 2.0]]] * 3), data.Batch.from_data_list(made([[1, 2]] * 3))):
        with pytest.warns(InputWarning, match="not one class or number"):
            assert as_graphs(given).conditions is None
        with pytest.raises(InputError, match="argmax"):
            as_graphs(given, condition="y")


def test_a_column_beside_smiles_follows_its_rows(tmp_path):
    pytest.importorskip("rdkit")
    (tmp_path / "a.csv").write_text("smiles,logP,split\nCCO,1.5,test\nCCC,7,train\nC(C,2,test\nCCN,3,test\n")
    graphs = read_graphs(tmp_path / "a.csv", split="test", condition="logp")
    assert graphs.conditions.tolist() == [1.5, 2, 3] and graphs.failed.tolist() == [False, True, False]
    assert as_graphs(pd.DataFrame({"smiles": ["CCO", "CCN"], "y": ["a", "b"]})).conditions.tolist() == ["a", "b"]


@pytest.mark.parametrize("values", [VALUES, ["tree", "3", "ä b"]])
def test_a_set_keeps_them(values, tmp_path):
    graphs = as_graphs([*paths(values=values), None])
    assert graphs[[2, 0]].conditions.tolist() == [values[2], values[0]]
    write_graphs(graphs, tmp_path / "a.npz")
    kept = [read_graphs(tmp_path / "a.npz"), as_graphs(graphs.to_networkx()), GraphSet.join([graphs[:1], graphs[1:]])]
    kept += [
        perturb(graphs, "add_nodes", 0.5),
        as_graphs(graphs, largest_component=True),
        pickle.loads(pickle.dumps(graphs)),
    ]
    for each in kept:
        assert each.conditions[:3].tolist() == values and each.failed.tolist() == [False] * 3 + [True]
    with pytest.warns(InputWarning, match="conditions"):
        write_graphs(graphs, tmp_path / "a.s6")


def test_an_array_gives_them_and_false_drops_them():
    assert as_graphs(paths(), condition=pd.Series([True, False, True], [7, 8, 9])).conditions.tolist() == [1, 0, 1]
    assert as_graphs(paths(), condition=False).conditions is None
    assert GraphSet.join([as_graphs(paths()), as_graphs(paths(values="a"))]).conditions.tolist() == [
        "2",
        "0.5",
        "2",
        "a",
    ]


@pytest.mark.parametrize(
    ("graphs", "condition", "message"),
    [
        (paths(), "goal", "Graph 0 of graphs has no condition 'goal'"),
        (paths(values=[1, np.nan]), "y", "Graph 1 of graphs has no condition 'y'"),
        (paths(), [1, 2], "2 conditions for the 3 graphs"),
        (paths(), [1, 2, np.inf], "finite"),
        (paths(), np.eye(3), "argmax"),
        (paths(), 3, "must be a name"),
        (table("goal").assign(goal=range(12)), "goal", "not one class or one finite number a graph"),
    ],
)
def test_bad_conditions_are_refused(graphs, condition, message):
    with pytest.raises(InputError, match=message):
        as_graphs(graphs, condition=condition)


def test_what_is_not_taken_is_named():
    with pytest.warns(InputWarning, match="graph 1 has none"):
        assert as_graphs(paths(values=[1, None])).conditions is None
    with pytest.warns(InputWarning, match="Set condition='class'"):
        as_graphs(paths("class"))
