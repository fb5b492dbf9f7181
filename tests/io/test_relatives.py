"""What scripts and spreadsheets write beside or around their samples changes none of them."""

import datetime
import json
import pickle
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from mmdlab import Evaluator, InputError, InputWarning, as_graphs

WHEEL = nx.wheel_graph(5)
MATRIX = pd.DataFrame(nx.to_numpy_array(WHEEL))
NOW = datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC)
SMILES = ["CCO", "CCN", "CCCl"]


def is_wheel(graphs):
    return len(graphs) == 1 and nx.is_isomorphic(graphs.to_networkx()[0], WHEEL)


@pytest.mark.parametrize(
    "other",
    [
        [NOW, NOW],
        [{"time": NOW, "loss": 0.5}],
        np.array(["2020-01-01"], "datetime64[s]"),
        [Path("a"), Path("b")],
        {"smiles_file": "train.smi", "lr": 0.1},
        {"source": "a.pkl", "target": "b.pkl"},
    ],
)
def test_a_results_pickle_may_hold_times_paths_and_settings(read, other):
    assert is_wheel(read(pickle.dumps({"other": other, "pred_graphs": [WHEEL]}), "results.pkl"))


@pytest.mark.parametrize(
    "text",
    [
        MATRIX.to_csv(header=False),
        MATRIX.set_axis(range(1, 6)).add_prefix("V").to_csv(),
        MATRIX.to_csv(sep=";", decimal=","),
        MATRIX.to_csv(sep=";", decimal=",", header=False, index=False),
    ],
)
def test_a_matrix_may_have_an_index_or_decimal_commas(read, text):
    assert is_wheel(read(text, "matrix.csv"))


def test_a_square_matrix_keeps_a_first_column_that_counts(read):
    distances = nx.floyd_warshall_numpy(nx.path_graph(6)).astype(int)
    graphs = read(pd.DataFrame(distances).to_csv(header=False, index=False), "matrix.csv", weighted=True)
    assert (graphs.n_nodes.tolist(), graphs.n_edges.tolist()) == ([6], [15])


@pytest.mark.parametrize("container", [list, set])
@pytest.mark.parametrize("names", [range(5), ["a", "b", "c", "d", "e's"]])
def test_neighbours_may_be_as_python_prints_them(read, container, names):
    graph = nx.relabel_nodes(WHEEL, dict(enumerate(names)))
    assert is_wheel(read("".join(f"{node}: {container(graph[node])}\n" for node in graph), "g.adjlist"))


@pytest.mark.parametrize(
    "line", ["CO is toxic", "CCO would be my answer", "Cl isn't allowed", "SMILES: CCO", "B cannot", "C can't."]
)
@pytest.mark.parametrize("place", [0, 1])
def test_a_sentence_is_a_failed_sample(read, line, place):
    lines = [*SMILES[:place], line, *SMILES[place:]]
    expected = [*SMILES[:place], None, *SMILES[place:]]
    assert read("\n".join(lines)).to_smiles() == as_graphs(lines).to_smiles() == expected


@pytest.mark.parametrize("form", ["<|startoftext|>{}<|endoftext|>", "[START_SMILES]{}[END_SMILES]", "<|bos|>{}|0.5"])
def test_a_language_models_markers_are_removed(read, form):
    assert read("\n".join(map(form.format, SMILES))).to_smiles() == SMILES


@pytest.mark.parametrize("title", ["Random Seed", "global_step", "run_number"])
def test_runs_are_not_pooled_under_a_longer_title(read, title):
    text = pd.DataFrame({"smiles": SMILES, title: [1, 1, 2]}).to_csv()
    with pytest.raises(InputError, match="several sets"):
        read(text)
    assert read(text, split="1").to_smiles() == SMILES[:2]


@pytest.mark.parametrize(("key", "rest"), [("smiles", {"scores": {"qed": 0.5}, "tokens": [1, 2]}), ("generated", {})])
def test_json_records_of_smiles_may_hold_more(read, key, rest):
    assert read("\n".join(json.dumps({key: text} | rest) for text in SMILES), "a.jsonl").to_smiles() == SMILES


def test_graphs_under_a_title_that_smiles_could_have_are_no_column_of_text():
    assert as_graphs({"pred": [WHEEL, WHEEL], "seed": [0, 1]}).n_nodes.tolist() == [5, 5]
    with pytest.raises(InputError, match="several sets of graphs: smiles, adj"):
        as_graphs({"smiles": SMILES, "sample_id": [0, 1, 2], "adj": np.stack([MATRIX] * 3)})


def test_seeds_are_not_pooled_beside_several_sets(read):
    content = pickle.dumps({"smiles": SMILES, "seed": [0, 0, 1], "graphs": [WHEEL, None, WHEEL], "y": [4, 5, 6]})
    with pytest.raises(InputError, match=r"no split 'smiles'.*0/smiles, 1/smiles, all/smiles, 0/graphs"):
        read(content, split="smiles")
    assert read(content, split="0/smiles").to_smiles() == SMILES[:2]
    assert read(content, split="all/smiles").to_smiles() == SMILES
    assert is_wheel(graphs := read(content, split="1/graphs")) and graphs.conditions.tolist() == [6]


@pytest.mark.parametrize("graph", [WHEEL, MATRIX.to_numpy()])
def test_a_pandas_column_may_hold_graphs(graph):
    frame = pd.DataFrame({"id": [1, 2, 3], "graph": pd.Series([graph, None, graph], dtype=object)})
    for given in (frame, frame.graph, frame.graph.where(frame.id != 2)):
        assert as_graphs(given).n_nodes.tolist() == [5, 0, 5]
    with pytest.raises(InputError, match="several sets of graphs: a, b, all"):
        as_graphs(frame.assign(model=list("aab")))
    with pytest.raises(InputError, match="several sets of graphs: smiles, graph"):
        as_graphs(frame.assign(smiles=SMILES))
    assert is_wheel(as_graphs(frame.assign(model=list("aab")), split="b"))


def test_rows_and_tables_in_memory_are_not_pooled():
    records = pd.DataFrame({"smiles": SMILES, "seed": [0, 0, 1]}).to_dict("records")
    for given in (records, pd.concat([nx.to_pandas_edgelist(WHEEL)] * 2, keys=[0, 1])):
        with pytest.raises(InputError, match="several sets of graphs: 0, 1"):
            as_graphs(given)


def test_a_prompt_is_not_taken_for_the_samples_beside_it(read):
    with pytest.raises(InputError):
        read(json.dumps([{"smiles": text, "samples": SMILES} for text in SMILES]), "a.json")


@pytest.mark.parametrize("more", [{}, {"sample": [0, 1, 2]}])
def test_pairs_of_smiles_are_no_edges(read, more):
    frame = pd.DataFrame({"source": SMILES, "target": SMILES[::-1]} | more)
    for attempt in (lambda: read(frame.to_csv(index=False)), lambda: as_graphs(frame)):
        with pytest.raises(InputError, match=r"Call the column of samples smiles.*column graph"):
            attempt()
    assert read(frame.set_axis(["input", "smiles", *more], axis=1).to_csv(), split="smiles").to_smiles() == SMILES[::-1]
    assert as_graphs(frame[["source", "target"]].assign(graph=0)).n_nodes.tolist() == [3]


PADDED, MASK = np.pad(MATRIX.to_numpy(), (0, 2)), np.arange(7) < 5
EDGES = [list(edge) for edge in WHEEL.edges]


@pytest.mark.parametrize("count", [1, 2, 3, 12])
@pytest.mark.parametrize(
    ("item", "message", "corrected"),
    [
        ({"id": 0, "edges": EDGES}, "Add num_nodes", [{"id": 0, "edges": EDGES, "num_nodes": 5}]),
        (("CCO", 0.5), "a score or a mask. Give the samples alone", [WHEEL]),
        ((PADDED, MASK), r"a score or a mask.*\(stack, masks\)", (PADDED[None], MASK[None])),
    ],
)
def test_a_sample_in_a_form_that_is_not_read_gets_the_right_cause(read, count, item, message, corrected):
    for given in (as_graphs, lambda content: read(pickle.dumps(content), "a.pkl")):
        with pytest.raises(InputError, match=message):
            given([item] * count)
        assert is_wheel(given(corrected))


def test_a_graph_may_come_with_its_class_as_ogb_gives_it():
    graph = {"edge_index": np.array(WHEEL.to_directed().edges).T, "num_nodes": 5}
    graphs = as_graphs([(graph, np.array([label])) for label in (0, 1, 1)])
    assert is_wheel(graphs[:1]) and graphs.conditions.tolist() == [0, 1, 1]


def test_an_untrained_models_smiles_do_not_stop_a_training_loop():
    evaluator = Evaluator(["C" * length + end for length in range(1, 7) for end in "NOF"], protocol="spectre")
    with pytest.warns(InputWarning, match="Fewer than 2"):
        scores = evaluator.score(["C(", "C1CC", "CC)("], rates=True)
    assert (scores["overall"], scores["valid"]) == (np.inf, 0)
