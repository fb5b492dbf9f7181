import gzip
import hashlib
import json
import pickle
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import networkx as nx
import pooch  # noqa: F401  (its logger keeps the first stderr that it sees)
import pytest
from click.testing import CliRunner

from mmdlab import Evaluation, InputError, datasets, write_graphs
from mmdlab.cli import main
from mmdlab.datasets import benchmarks, procedural

PATHS = {split: [nx.path_graph(n + i) for i in range(n)] for split, n in (("train", 5), ("val", 2), ("test", 3))}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if (content := self.server.files.get(self.path[1:])) is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if self.server.cut else content)

    def log_message(self, *arguments):
        pass


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """A mirror on this machine, which every download of these tests goes to, and an empty cache."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.asked, server.cut = {}, [], False

    def publish(name, content, checksum=None):
        server.files[name] = content
        monkeypatch.setitem(benchmarks.CHECKSUMS, name, checksum or f"sha256:{hashlib.sha256(content).hexdigest()}")

    def stop():
        server.shutdown()
        server.server_close()

    server.publish, server.stop = publish, stop
    monkeypatch.setenv("MMDLAB_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("MMDLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    stop()


def test_a_second_call_needs_no_network(server, monkeypatch, capsys):
    monkeypatch.setenv("MMDLAB_PROGRESS", "1")
    server.publish("planar.pkl", pickle.dumps(PATHS))
    first = datasets.load("planar")
    assert [len(first.train), len(first.val), len(first.test)] == [5, 2, 3]
    assert "100%" in capsys.readouterr().err
    server.stop()
    assert datasets.load("Planar").test.fingerprint() == first.test.fingerprint()
    assert server.asked == ["/planar.pkl"]


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda server: setattr(server, "cut", True), "connection was cut"),
        (lambda server: server.files.update({"tree.pkl": b"<html>Sign in</html>"}), "does not have the checksum"),
        (lambda server: server.files.clear(), "answered 404"),
        (lambda server: server.stop(), "may be offline"),
    ],
)
def test_a_failed_download_says_why_and_leaves_nothing(server, tmp_path, fault, message):
    server.publish("tree.pkl", pickle.dumps(PATHS))
    fault(server)
    with pytest.raises(InputError, match=message) as caught:
        datasets.load("tree")
    assert f"put it at {tmp_path / 'cache' / 'tree.pkl'}" in str(caught.value)
    assert not list((tmp_path / "cache").iterdir())


def test_a_damaged_copy_is_fetched_again(server, tmp_path):
    server.publish("sbm.pkl", pickle.dumps(PATHS))
    (tmp_path / "sbm.pkl").write_bytes(b"half")
    assert len(datasets.load("sbm", cache=tmp_path).test) == 3
    assert (tmp_path / "sbm.pkl.damaged").read_bytes() == b"half"


def test_a_bad_name_or_cache_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"Unknown dataset 'plannar'.*planar-l"):
        datasets.load("plannar")
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="MMDLAB_CACHE"):
        datasets.load("planar", cache=tmp_path / "file")


def test_the_command_takes_a_dataset_for_its_files(server, tmp_path, stored):
    sets = {name: datasets.generate("tree", 10, nodes=12, rng=i) for i, name in enumerate(("train", "test", "ours"))}
    server.publish("tree.pkl", pickle.dumps({name: list(graphs) for name, graphs in sets.items()}))
    write_graphs(sets["ours"], tmp_path / "ours.s6")
    given = ["evaluate", tmp_path / "ours.s6", "--dataset", "tree", "--out", tmp_path, "--no-report"]
    given += [
        "--calibration",
        stored / "calibration_v1.json",
        "--protocol",
        "spectre",
        "--ratio",
        "bergmeister",
        "--pgd",
    ]
    assert CliRunner().invoke(main, [*map(str, given)], catch_exceptions=False).exit_code == 0
    settings = Evaluation.load(tmp_path / "results.json").settings
    assert [settings[part]["fingerprint"] for part in ("reference", "train")] == [
        sets[name].fingerprint() for name in ("test", "train")
    ]
    assert all(word in (tmp_path / "table.tex").read_text() for word in ("Bergmeister", "PGD", "TabPFN"))
    assert "not both" in CliRunner().invoke(main, [*map(str, given), "--train", "x.pkl"]).output


def test_gdss_tests_on_the_first_fifth_without_labels(server):
    graphs = [nx.path_graph(n) for n in range(2, 16)]
    for graph in graphs:
        nx.set_node_attributes(graph, 3, "label")
    server.publish("ENZYMES.pkl", pickle.dumps(graphs))
    found = datasets.load("ENZYMES")
    assert (found.test.n_nodes.tolist(), found.train.n_nodes.tolist()) == ([2, 3], list(range(4, 16)))
    assert found.val is None
    assert found.train.node_labels is None


@pytest.mark.parametrize(
    ("name", "table", "git_name", "tested"),
    [
        (
            "qm9",
            b",SMILES1,SMILES2\n0,C,N\n1,CC,N\n2,CCO,N\n",
            "7240aba4090cbf7bcf6a4bb80674524eaf31519b",
            {"valid_idxs": ["000001"]},
        ),
        (
            "zinc250k",
            b',smiles,logP\n0,"C\n",1\n1,"CC\n",2\n2,"CCO\n",3\n',
            "708e0e0b6cbe370d45ace4dad3f1a699a479db62",
            [1],
        ),
    ],
)
def test_molecules_are_split_by_the_listed_rows(server, name, table, git_name, tested):
    pytest.importorskip("rdkit")
    server.publish(f"{name}.csv", table, f"git:{git_name}")  # as `git hash-object` prints it
    server.publish(f"valid_idx_{name}.json", json.dumps(tested).encode())
    found = datasets.load(name)
    assert (found.train.n_nodes.tolist(), found.test.n_nodes.tolist()) == ([1, 3], [2])


def test_moses_has_a_file_a_split(server):
    pytest.importorskip("rdkit")
    for name, smiles in (("train", "CCO"), ("test_scaffolds", "CCCO"), ("test", "CCCCO")):
        server.publish(f"{name}.csv.gz", gzip.compress(f"SMILES\n{smiles}\n".encode()))
    found = datasets.load("moses")
    assert [graphs.n_nodes[0] for graphs in (found.train, found.val, found.test)] == [3, 4, 5]


@pytest.mark.parametrize("name", ["planar", "sbm", "tree"])
def test_the_real_files_have_the_listed_checksums(server, data, name):
    server.files[f"{name}.pkl"] = (data / "reference" / f"{name}.pkl").read_bytes()
    found = datasets.load(name)
    assert [len(found.train), len(found.val), len(found.test)] == [128, 32, 40]


# Nodes, edges, least and most nodes, and largest degree of polygraph-benchmark 1.1.0's first 100 test graphs.
@pytest.mark.parametrize(
    ("name", "facts"),
    [
        ("planar-l", (6400, 17850, 64, 64, 12)),
        ("sbm-l", (10795, 52443, 48, 178, 23)),
        ("lobster-l", (5937, 5837, 10, 99, 21)),
    ],
)
def test_generated_sets_are_the_published_ones(server, monkeypatch, name, facts):
    assert procedural.SIZES == {"train": 8192, "val": 4096, "test": 4096}
    monkeypatch.setattr(procedural, "SIZES", {"test": 100})
    test = datasets.load(name).test
    assert (test.n_nodes.sum(), test.n_edges.sum(), test.n_nodes.min(), test.n_nodes.max(), test.degrees.max()) == facts
    assert not server.asked


def test_lobsters_are_those_of_networkx():
    draw = getattr(nx, "random_lobster_graph", None) or nx.random_lobster
    kept = 0
    for seed in range(150):
        parents, graph = procedural.lobster_parents(seed), draw(80, 0.7, 0.7, seed=seed)
        assert (len(parents) >= 100) == (len(graph) > 100)
        if len(graph) <= 100:
            assert sorted(graph.edges) == sorted((parent, child + 1) for child, parent in enumerate(parents))
            kept += 1
    assert kept > 5
