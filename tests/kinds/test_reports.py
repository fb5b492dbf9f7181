"""From files to the report."""

import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

from mmdlab import Evaluation, perturb, read_graphs, write_graphs
from mmdlab.cli import main
from mmdlab.datasets import generate
from mmdlab.report import plots


def evaluated(folder, reported, reference, *arguments):
    arguments = ["evaluate", "--reference", reference, *arguments, "--out", folder / "out"]
    run = CliRunner().invoke(main, [*map(str, arguments), *["--no-report"] * (not reported)], catch_exceptions=False)
    assert run.exit_code == 0, run.output
    result = Evaluation.load(folder / "out" / "results.json")
    if reported:
        assert all(name in (folder / "out" / "report.html").read_text() for name in result.summary.index)
    return result


@pytest.mark.slow
def test_a_file_of_directed_graphs(data, tmp_path):
    graphs = read_graphs(data / "formats" / "directed.dat", directed=True)
    write_graphs(perturb(graphs, "reverse_arcs", 0.5), tmp_path / "reversed.npz")
    result = evaluated(tmp_path, True, data / "formats" / "directed.dat", tmp_path / "reversed.npz", "--directed")
    assert result.summary.pvalue["reversed"] <= 0.05
    assert "reverse_arcs" in result.sensitivity.perturbation.tolist() and "directo" in set(result.scores.protocol)


@pytest.mark.parametrize("reported", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_weighted_edge_tables(tmp_path, reported):
    for seed, (name, factor) in enumerate({"real": 1, "right": 1, "heavy": 1000}.items()):
        graphs = generate("weighted_planar", 20, nodes=12, rng=seed)
        table = pd.concat(nx.to_pandas_edgelist(graph).assign(graph=i) for i, graph in enumerate(graphs))
        table.assign(weight=factor * table.weight).to_csv(tmp_path / f"{name}.csv", index=False)
    result = evaluated(tmp_path, reported, *(tmp_path / f"{n}.csv" for n in ("real", "right", "heavy")), "--weighted")
    assert result.preferred == "right" and re.search(r"too high a mean weight \(3\d\d against 0\.3\d\)", repr(result))


@pytest.mark.slow
def test_pyg_data_with_continuous_attributes(tmp_path):
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.data")
    rng = np.random.default_rng(0)
    for name, shift in {"real": 0, "right": 0, "shifted": 2}.items():
        arcs = [torch.tensor([*graph.to_directed().edges]).T for graph in generate("planar", 20, nodes=12, rng=rng)]
        values = torch.tensor(rng.normal([0, shift], 1, (20, 12, 2)), dtype=torch.float32)
        torch.save([pyg.Data(x=x, edge_index=e) for x, e in zip(values, arcs, strict=True)], tmp_path / f"{name}.pt")
    result = evaluated(tmp_path, True, *(tmp_path / f"{name}.pt" for name in ("real", "right", "shifted")))
    assert result.preferred == "right" and "too high a mean of node attribute 1" in " ".join(result.conclusion)


@pytest.mark.slow
def test_one_network(tmp_path):
    network = generate("planar", 1)
    write_graphs(network, tmp_path / "real.s6")
    write_graphs(perturb(network[[0, 0, 0]], "rewire_edges", 0.2), tmp_path / "rewired.s6")
    evaluated(tmp_path, True, tmp_path / "real.s6", tmp_path / "rewired.s6")
    page = (tmp_path / "out" / "report.html").read_text()
    assert "edge overlap" in page and "SystemExit" not in page and "calibration.json" not in page


def test_drawings_show_directions_and_weights():
    ax = Figure().subplots()
    plots.draw(nx.DiGraph([(0, 1, {"weight": 1}), (2, 1, {"weight": 3})]), ax)
    lines, arrows, _ = ax.collections
    assert lines.get_linewidths()[1] == pytest.approx(3 * lines.get_linewidths()[0])
    for (tail, head), direction in zip(lines.get_segments(), np.column_stack((arrows.U, arrows.V)), strict=True):
        assert np.allclose(direction, (head - tail) / np.linalg.norm(head - tail))
