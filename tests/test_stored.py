"""What earlier releases wrote. Never regenerate these files: a new format version adds one."""

import json

import networkx as nx
import pytest

from mmdlab import Calibration, Evaluation, Evaluator


def labelled(graphs):
    for graph in graphs:
        nx.set_node_attributes(graph, {v: "CN"[degree % 2] for v, degree in graph.degree}, "label")
    return graphs


REFERENCE = labelled([nx.barbell_graph(3 + n % 3, n) for n in range(14)])
SAMPLES = labelled([nx.lollipop_graph(3 + n % 4, 2 + n) for n in range(14)])


def test_a_version_1_evaluation_opens_whole(stored, tmp_path):
    result = Evaluation.load(stored / "evaluation_v1.json")
    assert result.conclusion[0]
    assert "lollipops" in result.to_latex()
    result.save(tmp_path / "again.json")
    before, after = (json.loads(path.read_bytes()) for path in (stored / "evaluation_v1.json", tmp_path / "again.json"))
    assert after == before


def test_a_version_1_calibration_gives_the_scores_that_it_gave(stored):
    scores = Evaluation.load(stored / "evaluation_v1.json").scores
    expected = scores[(scores.model == "lollipops") & (scores.protocol == "calibrated")].mmd2.tolist()
    evaluator = Evaluator(REFERENCE, calibration=Calibration.load(stored / "calibration_v1.json"))
    assert [*evaluator.score(SAMPLES).values()] == pytest.approx(expected, rel=1e-6)
