"""Where two readings would give different scores, the message names an option, and following it gives the truth."""

import ast
import gzip
import pickle
import re
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import torch
from torch_geometric.data import Data

from mmdlab import Evaluator, InputError, InputWarning, as_graphs, evaluate, read_graphs, score, select, two_sample_test
from mmdlab.io.questions import looks_padded
from mmdlab.jobs.options import READING

pytestmark = pytest.mark.filterwarnings("ignore::mmdlab.InputWarning")

TREES = [nx.random_labeled_tree(9, seed=seed) for seed in range(12)]
REAL = [nx.random_labeled_tree(9, seed=seed) for seed in range(12, 24)]
STACK = np.stack([nx.to_numpy_array(tree, range(9)) for tree in TREES])
PADDED = np.pad(STACK, ((0, 0), (0, 3), (0, 3)))
WITH_ISOLATED = [nx.relabel_nodes(nx.compose(tree, nx.empty_graph(10)), {4: 9, 9: 4}) for tree in TREES]
HALF = [tree if g % 2 == 0 else None for g, tree in enumerate(TREES[:11])]
PAIRS = np.array(np.nonzero(1 - np.eye(9)))


def facts(graphs):
    """What is left of a set when its nodes are renumbered."""
    graphs = as_graphs(graphs)
    return graphs.failed.tolist(), [sorted(sorted(map(g.degree, g[v])) for v in g) for g in graphs]


def rows(graphs, name=str):
    edges = [(name(g), u, v) for g, graph in enumerate(graphs) if graph for u, v in graph.edges]
    return pd.DataFrame(edges, columns=["graph", "source", "target"])


def lines(graph):
    return "".join(f"{u} {v}\n" for u, v in graph.edges)


def all_pairs(absent, present):
    hot = [np.eye(2)[np.where(matrix[tuple(PAIRS)], present, absent)] for matrix in STACK]
    return [Data(edge_index=torch.tensor(PAIRS), edge_attr=torch.tensor(each), num_nodes=9) for each in hot]


def with_weights(graphs, scale=1, seed=0):
    rng = np.random.default_rng(seed)
    graphs = [graph.copy() for graph in graphs]
    for graph in graphs:
        nx.set_edge_attributes(graph, {edge: scale * int(rng.integers(1, 50)) for edge in graph.edges}, "weight")
    return graphs


def tu(graphs, numbers):
    union = nx.disjoint_union_all(graphs).to_directed()
    owners = "".join(f"{number}\n" * len(graph) for number, graph in zip(numbers, graphs, strict=True))
    return {"T_A.txt": "".join(f"{u + 1}, {v + 1}\n" for u, v in union.edges), "T_graph_indicator.txt": owners}


SOFT = [nx.from_numpy_array((0.1 + 0.8 * matrix) * (1 - np.eye(9))) for matrix in STACK]
TWICE = {f"g{g}.edgelist": lines(tree) for g, tree in enumerate(TREES)}
TWICE |= {f"g{g}.gml": "\n".join(nx.generate_gml(tree)) for g, tree in enumerate(TREES)}
TWO_SERIES = {f"{who}_{g}.txt": lines(graphs[g]) for who, graphs in (("a", TREES), ("b", REAL)) for g in range(12)}
COMPLETE = [nx.complete_graph(9)] * 12
ONE_HOT = np.eye(2)[1 - STACK.astype(int)] * (1 - np.eye(9))[..., None]

# What is in the file, its name, and what each option that the message advises makes of it.
QUESTIONS = {
    "graph numbers with gaps": (
        rows(HALF).to_csv(),
        "a.csv",
        {'missing_graphs="invalid"': HALF, 'missing_graphs="skip"': TREES[::2]},
    ),
    "graph names with gaps": (rows(HALF, "g{}".format).to_csv(), "a.csv", {'missing_graphs="invalid"': HALF}),
    "TU numbers with gaps": (tu(TREES[::2], range(1, 12, 2)), "tu", {'missing_graphs="invalid"': HALF}),
    "node numbers with gaps": (
        rows(WITH_ISOLATED).to_csv(),
        "a.csv",
        {"drop_isolated=False": WITH_ISOLATED, "drop_isolated=True": TREES},
    ),
    "lists between blank lines": ("\n".join(map(lines, TREES)), "a.edgelist", {'blank_lines="split"': TREES}),
    "lists between comments": ("# next\n".join(map(lines, TREES)), "a.edges", {'blank_lines="split"': TREES}),
    "tables one below the other": (
        "".join(f"source target\n{lines(tree)}" for tree in TREES),
        "a.txt",
        {'blank_lines="split"': TREES},
    ),
    "a blank line in a list": ("0 1\n1 2\n\n2 3\n", "a.el", {'blank_lines="skip"': [nx.path_graph(4)]}),
    "each graph in two formats": (TWICE, "folder", {"split='gN.edgelist'": TREES}),
    "two series of files": (TWO_SERIES, "folder", {"split='a_N.txt'": TREES}),
    "all pairs with types": (pickle.dumps(all_pairs(0, 1)), "a.pkl", {"no_edge=0": TREES, 'no_edge="none"': COMPLETE}),
    "one-hot with no diagonal": (pickle.dumps(ONE_HOT), "a.pkl", {"no_edge=-1": TREES}),
    "probabilities as weights": (pickle.dumps(SOFT), "a.pkl", {"threshold=0.5": TREES, "weighted=False": COMPLETE}),
    "probabilities in a table": (
        pd.concat(nx.to_pandas_edgelist(graph).assign(graph=g) for g, graph in enumerate(SOFT)).to_csv(),
        "a.csv",
        {"threshold=0.5": TREES},
    ),
    "all pairs with an unknown column": (
        pd.concat(nx.to_pandas_edgelist(graph).assign(graph=g) for g, graph in enumerate(SOFT))
        .rename(columns={"weight": "p"})
        .to_csv(),
        "a.csv",
        {"threshold=0.5": TREES, 'no_edge="none"': COMPLETE},
    ),
    "all pairs with an unknown attribute": (
        pickle.dumps([nx.from_numpy_array(nx.to_numpy_array(graph), edge_attr="p") for graph in SOFT]),
        "a.pkl",
        {"threshold=0.5": TREES, 'no_edge="none"': COMPLETE},
    ),
    "probabilities in a stack": (pickle.dumps(STACK * 0.8 + 0.1), "a.pkl", {"threshold=0.5": TREES}),
    "logits in a stack": (pickle.dumps(STACK * 4 - 2), "a.pkl", {"threshold=0": TREES}),
    "padding": (
        pickle.dumps(PADDED),
        "a.pkl",
        {"drop_isolated=True": TREES, "drop_isolated=False": [*map(nx.from_numpy_array, PADDED)]},
    ),
    "one-way arcs": (pickle.dumps([nx.DiGraph(tree.edges) for tree in TREES]), "a.pkl", {"symmetrize=True": TREES}),
    "splits": (pickle.dumps({"train": REAL, "test": TREES}), "a.pkl", {"split='test'": TREES}),
}


@pytest.mark.parametrize("case", QUESTIONS)
def test_each_remedy_works_when_it_is_followed(read, case):
    content, name, remedies = QUESTIONS[case]
    with pytest.raises(InputError) as error:
        score(REAL, read(content, name), protocol="gran")
    for remedy, truth in remedies.items():
        option, value = remedy.split("=")
        assert re.search(rf"{option}\b.*{re.escape(value)}", str(error.value))
        assert option in {"split", *(flag.name for flag in READING)}
        graphs = read(content, name, **{option: ast.literal_eval(value)})
        assert facts(graphs) == facts(truth), remedy
        assert score(REAL, graphs, protocol="gran")


@pytest.mark.parametrize(
    ("content", "name", "message", "corrected"),
    [
        ("left,right\n0,1\n1,2\n", "a.el", "Put source,target in its place", "source,target\n0,1\n1,2\n"),
        ("3 2\n0 1\n1 2\n", "a.el", "Remove it", "0 1\n1 2\n"),
        ("0 1\nepoch 1\n1 2\n", "a.el", "Line 2.*remove the line", "0 1\n1 2\n"),
        ("Graph 1\n0 1\n1 2\n", "a.adjlist", "Line 1.*remove the line", "0 1\n1 2\n"),
        ("0 1\n1 2\n2\n0 1 2\n", "a.adjlist", "file of its own", "0 1\n1 2\n"),
        ("0,0,1\ngraph,source,target\n0,1,2\n", "a.csv", "Line 1.*Move", "graph,source,target\n0,0,1\n0,1,2\n"),
        ("run,source,target\n0,0,1\n0,1,2\n", "a.csv", "Name that column graph", "graph,source,target\n0,0,1\n0,1,2"),
        ("Bg\nB\n", "a.g6", "Line 2.*Remove it", "Bg\n"),
    ],
)
def test_a_file_that_is_corrected_as_advised_is_read(read, content, name, message, corrected):
    with pytest.raises(InputError, match=message):
        read(content, name)
    assert facts(read(corrected, name)) == facts([nx.path_graph(3)])


@pytest.mark.parametrize("sizes", [(9, 9, 9), (4, 5, 4)])
def test_a_tu_folder_that_numbers_each_graph_from_1(read, sizes):
    graphs = [nx.cycle_graph(n) for n in sizes]
    arcs = "".join(f"{u + 1}, {v + 1}\n" for graph in graphs for u, v in graph.to_directed().edges)
    with pytest.raises(InputError, match="Number the nodes from 1 through the whole set"):
        read(tu(graphs, (1, 2, 3)) | {"T_A.txt": arcs}, "tu")
    assert facts(read(tu(graphs, (1, 2, 3)), "tu")) == facts(graphs)


@pytest.mark.parametrize("suffix", ["txt", "edgelist"])
@pytest.mark.parametrize(
    ("name", "text"), [("log.txt", "epoch 1"), ("log.txt", ""), ("args.yaml", "lr: 1\n"), ("run.log", "")]
)
def test_a_stray_file_is_no_graph(read, suffix, name, text):
    with pytest.warns(InputWarning, match=f"ignored in the folder: '{name}'"):
        graphs = read({f"g{g}.{suffix}": lines(tree) for g, tree in enumerate(TREES)} | {name: text}, "numbered")
    assert facts(graphs) == facts(TREES)
    with pytest.raises(InputError, match=r"log\.txt|several sets"):
        read({"a.txt": lines(TREES[0]), "b.txt": lines(TREES[1]), name: text}, "named")


@pytest.mark.parametrize("form", ["{},{}", "{}: {}", "{}:{}", "{}: [{}]", "{}\t{}", "{} -> {}"])
def test_adjacency_lists_as_people_write_them(read, form):
    between = "," if "," in form else ", " if "[" in form else " "
    text = "".join(form.format(v, between.join(map(str, TREES[0][v]))) + "\n" for v in TREES[0])
    assert facts(read(text, "a.adjlist")) == facts(TREES[:1])


def test_adjacency_matrices_as_text(read, tmp_path):
    frame, graphs = pd.DataFrame(STACK[0].astype(int)), [nx.path_graph(n) for n in (3, 2, 5, 1, 4)]
    named = frame.set_axis(list("abcdefghi")).set_axis(list("abcdefghi"), axis=1)
    texts = [each.to_csv(index=index, sep=sep) for each in (frame, named) for index in (0, 1) for sep in ",\t; "]
    np.savetxt(tmp_path / "a.txt", STACK[0])
    for text in [
        *texts,
        "My graph\n" + texts[0],
        str(STACK[0]),
        (frame > 0).to_csv(),
        frame.to_json(),
        (tmp_path / "a.txt").read_text(),
    ]:
        assert facts(read(text)) == facts(TREES[:1]), text
    blocks = [pd.DataFrame(nx.to_numpy_array(graph)).to_csv(header=False, index=False) for graph in graphs]
    for content in ("\n".join(blocks), "".join(blocks), {f"{g}.csv": block for g, block in enumerate(blocks)}):
        assert facts(read(content, str(len(content)))) == facts(graphs)


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table", "lines"])
def test_json_from_pandas(read, orient):
    options = {"orient": "records", "lines": True} if orient == "lines" else {"orient": orient}
    assert facts(read(rows(TREES, int).to_json(**options), "a.json")) == facts(TREES)
    molecules = read(pd.DataFrame({"id": [1, 2, 3], "smiles": [None, "CCO", "C("]}).to_json(**options), "a.json")
    assert molecules.to_smiles() == [None, "CCO", None]


def test_numbered_samples_keep_their_failures(read):
    assert read(pd.Series(["CCO", None, "CCN"]).to_json()).to_smiles() == ["CCO", None, "CCN"]
    assert facts(read(pickle.dumps(dict(enumerate(HALF))))) == facts(HALF)


def test_batches_and_columns_of_smiles():
    assert as_graphs([["CCO", "C("], [None, "xx"], ["CCN"]]).to_smiles() == ["CCO", None, None, None, "CCN"]
    with pytest.raises(InputError, match="several sets of graphs: 0, 1, all"):
        as_graphs({"smiles": ["CCO", "CCN", "CCC"], "seed": [0, 0, 1]})
    assert facts(rows(TREES, int).to_dict("list")) == facts(TREES)


def test_names_that_look_alike_by_chance_cost_no_file(read):
    names = ["a1f.txt", "b22.txt", "a3f.txt", "9c.txt", "dd.txt"]
    assert len(read(dict(zip(names, map(lines, TREES), strict=False)) | {"a1f.png": ""}, "folder")) == 5


def test_digress_text_with_more_blocks(read):
    text = "N=2\nX: \n0 2\ncharges: \n0 -1\npos: \n0.0 0.1 -1e-05\n1.4 0.0 0.0\nE: \n0 1\n1 0\n\n"
    with pytest.warns(InputWarning, match="ignored blocks: 'charges' and 'pos'"):
        assert facts(read(text * 2)) == facts([nx.path_graph(2)] * 2)
    assert read(text * 2, atoms=["C", "N", "O"]).to_smiles() == ["C[O-]"] * 2


def test_an_ogb_folder(read, tmp_path):
    columns = {"num-node-list": ["9"] * 12, "num-edge-list": ["8"] * 12, "graph-label": ["1"] * 12}
    columns["edge"] = [f"{u},{v}" for tree in TREES for u, v in tree.edges]
    (tmp_path / "ogb").mkdir()
    raw = read({f"{name}.csv.gz": gzip.compress("\n".join(each).encode()) for name, each in columns.items()}, "ogb/raw")
    assert facts(raw) == facts(read_graphs(tmp_path / "ogb")) == facts(TREES)


class DGLGraph:
    """The methods by which DGL shows a graph or a batch."""

    is_homogeneous = True

    def __init__(self, *graphs):
        self.sizes, self.union = [len(graph) for graph in graphs], nx.disjoint_union_all(graphs).to_directed()
        self.ndata = {"feat": torch.arange(len(self.union)) % 9 % 2}
        self.edata = {"feat": torch.ones(self.union.size(), dtype=int) * 3}

    def batch_num_nodes(self):
        return torch.tensor(self.sizes)

    def edges(self):
        return tuple(torch.tensor(list(self.union.edges)).T)


def test_dgl(read):
    for given in (map(DGLGraph, TREES), DGLGraph(*TREES), [DGLGraph(*TREES[:5]), DGLGraph(*TREES[5:])]):
        assert facts(graphs := as_graphs(given)) == facts(TREES)
        assert (graphs.node_labels.counts(), graphs.edge_labels.names) == ({"0": 60, "1": 48}, ("3",))
    with pytest.raises(InputError, match=r"a DGL file.*dgl\.load_graphs"):
        read((0xDD2E4FF046B4A13F).to_bytes(8, "little") + bytes(99), "a.bin")


@pytest.fixture(scope="module")
def evaluator():
    return Evaluator(REAL, calibration=select(REAL, perturbations="add_nodes"))


def test_batches_and_options_are_the_same_everywhere(evaluator):
    mask = torch.arange(12).expand(12, 12) < 9
    parts = (slice(5), slice(5, 10), slice(10, 12))
    forms = [
        ([STACK[part] for part in parts], {}),
        ([STACK[part] for part in parts], {"split": "all"}),
        ([(torch.tensor(PADDED[part]), mask[part]) for part in parts], {}),
        ([(PADDED[part], mask[part].float()) for part in (slice(6), slice(6, 12))], {}),
        ([(PADDED, mask)], {}),
        ([torch.tensor(STACK[part] * 0.8 + 0.1) for part in parts], {"threshold": 0.5}),
        ({"a": STACK, "b": PADDED}, {"split": "a"}),
        (PADDED, {"drop_isolated": True}),
        (all_pairs(1, 0), {"no_edge": 1}),
    ]
    expected = evaluator.score(TREES)
    for samples, options in forms:
        assert facts(as_graphs(samples, **options)) == facts(TREES)
        assert evaluator.score(samples, **options) == pytest.approx(expected)
    assert evaluator.score([TREES[:6], TREES[6:]]) == evaluator.score([as_graphs(TREES[:6]), as_graphs(TREES[6:])])
    result = evaluate(REAL, {"soft": forms[5][0], "plain": TREES}, threshold=0.5, calibration=evaluator.calibration)
    assert len({runs[0]["graphs"] for runs in result.settings["models"].values()}) == 1
    assert "On reading soft: threshold=0.5" in result.methods() and "On reading plain" not in result.methods()
    assert not any("no effect" in warning for warning in result.warnings)
    with pytest.raises(TypeError, match="'treshold'"):
        evaluator.score(TREES, treshold=0.5)


def test_score_gives_the_distances_alone():
    scores = score(REAL, [*TREES, None])
    assert "overall" not in scores and scores.items() < Evaluator(REAL).score(TREES).items()


def test_padding_is_asked_about_only_beside_a_reference_without_isolated_nodes(evaluator):
    with pytest.raises(InputError, match="drop_isolated=True"):
        evaluator.score(PADDED)
    assert evaluator.score(as_graphs(PADDED), drop_isolated=False)["mmd2"] > evaluator.score(STACK)["mmd2"]
    assert score(WITH_ISOLATED, PADDED, protocol="gran") and score(PADDED, PADDED, protocol="gran")
    with pytest.raises(InputError, match=r"reference end in a run"):
        score(PADDED, TREES, protocol="gran")


def test_an_untrained_models_sparse_graphs_do_not_look_padded():
    rng = np.random.default_rng(0)
    for count, n, degree in np.ndindex(3, 3, 60):
        shape = (2 * 4**count, 5 * 2**n, 5 * 2**n)
        upper = np.triu(rng.random(shape) < degree / 30 / shape[1], 1)
        assert not looks_padded(as_graphs(upper))
    assert looks_padded(as_graphs(np.pad(np.tile(STACK, (3, 1, 1)), ((0, 0), (0, 1), (0, 1)))))


@pytest.mark.parametrize("scale", [10, 10.5])
def test_weights_count_by_default(scale):
    real, model = with_weights(REAL), with_weights(TREES, scale, seed=1)
    weighted = Evaluator(real, calibration=select(real, perturbations="jitter_weights"))
    assert weighted.score(model)["weights"] > 10 * abs(weighted.score(with_weights(TREES, seed=1))["weights"])
    with pytest.raises(InputError, match=r"unlike samples. Read it with weighted=True"):
        score(real, [nx.to_numpy_array(graph).round() for graph in model])


def test_what_a_third_model_lacks_is_refused_and_what_all_lack_is_left_out(evaluator):
    def having(graphs, field):
        graphs = as_graphs(with_weights(graphs) if field == "weights" else graphs)
        labels, features = as_graphs([(np.arange(9) % 2, STACK[0])] * 12).node_labels, np.arange(108.0)[:, None] / 7
        return replace(graphs, **{field: {"node_labels": labels, "node_features": features}.get(field, graphs.weights)})

    options = {"calibration": evaluator.calibration}
    for field, remedy in (("node_labels", "labels"), ("node_features", "attributes"), ("weights", "weighted")):
        real, models = having(REAL, field), {"a": having(TREES, field), "bare": TREES}
        with pytest.raises(InputError, match=f"bare.*{remedy}=False"):
            evaluate(real, models, **options)
        without = Evaluator(real, **options, **{remedy: False})
        assert without.score(models["a"]) == without.score(TREES) == evaluator.score(TREES)
        with pytest.warns(InputWarning, match="o model has"):
            assert two_sample_test(real, TREES).statistic == two_sample_test(REAL, TREES).statistic


def test_a_limit_names_the_file_and_the_place_in_it(read, monkeypatch):
    monkeypatch.setenv("MMDLAB_WORK_FACTOR", "1e-6")  # 100 nodes in a full matrix
    monkeypatch.setattr("mmdlab.evaluation.numbers_only.check_work", lambda *_: None)
    monkeypatch.setattr("mmdlab._compiled.work.ORBIT_NANOSECONDS", np.inf)
    samples = read(pickle.dumps([None, nx.Graph(), *TREES[:5], nx.path_graph(120), *TREES]), "ours.pkl")
    with pytest.raises(InputError, match=r"Graph 7 of samples \(ours\.pkl\) has 120 nodes"):
        score(REAL, samples, protocol="spectre")
