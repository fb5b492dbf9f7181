from dataclasses import replace

import numpy as np
import pytest

from mmdlab import GraphSet
from mmdlab.datasets import generate
from mmdlab.graphs import Labels


@pytest.fixture(scope="session")
def lobsters():
    return generate("lobster", 32, rng=0)


@pytest.fixture(scope="session")
def labelled():
    """Small graphs with every kind of attribute."""
    rng = np.random.default_rng(0)
    graphs = generate("erdos_renyi", 16, nodes=(6, 14), rng=rng)
    u, v, _ = graphs.edges()
    graphs = GraphSet.from_edges(
        graphs.n_nodes,
        u,
        v,
        edge_labels=Labels.of(rng.choice(["single", "double"], len(u))),
        edge_features=rng.normal(size=(len(u), 1)),
    )
    nodes = graphs.offsets[-1]
    labels = Labels.of(rng.choice(["C", "N", "O"], nodes))
    return replace(graphs, node_labels=labels, node_features=rng.normal(size=(nodes, 2)))
