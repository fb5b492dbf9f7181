"""`Outcome`: an evaluation, with the few graphs and mean descriptors that its report draws."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np

from .. import descriptors
from .._utils.errors import InputError
from .._utils.files import PathLike, write_text
from .._utils.randomness import subsample
from ..evaluation.results import Evaluation
from ..graphs import GraphSet

REAL = "real graphs"
SHOWN = 5
DRAWN_NODES = 1000
AVERAGED = 1000


@dataclass(frozen=True, eq=False)
class Outcome:
    """What the evaluation report shows. `evaluate_files` makes one.

    Attributes
    ----------
    result : Evaluation
        The results.
    graphs : dict
        Under "real" and "first", each set's first graphs. Under "typical", each model's most and then its least
        typical samples. Under "copy", its closest near copy and then the original. Each is {name: networkx graphs}.
    means : dict
        Under "real" and "models", {name: {descriptor: its mean row over at most 1,000 graphs}}.
    """

    result: Evaluation
    graphs: dict[str, dict[str, list[nx.Graph]]]
    means: dict[str, dict[str, dict[str, Any]]]

    @classmethod
    def _of(
        cls,
        result: Evaluation,
        reference: GraphSet,
        train: GraphSet | None,
        runs: Mapping[str, Sequence[GraphSet]],
        val: GraphSet | None = None,
    ) -> "Outcome":
        if result.calibration is None:  # one real network, which is too large to draw
            return cls(result, {}, {})
        samples = {
            name: GraphSet.join(runs[name]) if runs[name][1:] else runs[name][0] for name in result.summary.index
        }
        first = {name: list(each[:SHOWN]) for name, each in samples.items()}
        graphs: dict[str, Any] = {"real": {REAL: list(reference[:SHOWN])}, "first": first, "typical": {}, "copy": {}}
        for row in result.examples.itertuples():
            sample = samples[row.model][row.sample]
            if row.kind.endswith("typical"):
                graphs["typical"].setdefault(row.model, []).append(sample)
            else:
                source = {"copy of train": train, "copy of val": val}.get(row.kind) or reference
                graphs["copy"][row.model] = [sample, source[row.original]]
        for sets in graphs.values():
            sets |= {name: [*map(_drawable, each)] for name, each in sets.items()}
        means = {name: _mean_descriptors(each) for name, each in samples.items()}
        return cls(result, graphs, {"real": {REAL: _mean_descriptors(reference)}, "models": means})

    @classmethod
    def received(cls, folder: PathLike) -> "Outcome":
        """Read what `mmdlab evaluate` has computed for the notebook that it is rendering.

        Parameters
        ----------
        folder : path
            The scratch folder that the command has written.

        Returns
        -------
        Outcome
        """
        graphs, means = json.loads(Path(folder, "drawn.json").read_bytes())
        for sets in graphs.values():
            sets |= {name: [*map(nx.adjacency_graph, each)] for name, each in sets.items()}
        return cls(Evaluation.load(Path(folder, "results.json")), graphs, means)


@contextmanager
def handed_over(outcome: Outcome) -> Iterator[Path]:
    """A folder with what `Outcome.received` reads. It is a scratch one, so its format has no version."""
    with ExitStack() as stack:
        try:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            outcome.result.save(folder / "results.json")
            write_text(folder / "drawn.json", json.dumps([outcome.graphs, outcome.means], default=_as_json))
        except (OSError, InputError) as error:
            raise InputError("The report needs room in the temporary folder. Set TMPDIR to another one.") from error
        yield folder


def _drawable(graph: nx.Graph) -> nx.Graph:
    """The graph, or of a huge one, the part around its node of highest degree."""
    if len(graph) <= DRAWN_NODES:
        return graph
    centre = max(graph, key=graph.degree)
    around = islice(nx.bfs_edges(graph.to_undirected(as_view=True), centre), DRAWN_NODES // 5)
    part = graph.subgraph([centre, *(node for _, node in around)]).copy()
    part.graph["caption"] = f"part of {len(graph):,} nodes"
    return part


def _as_json(value: Any) -> Any:
    return nx.adjacency_data(value) if isinstance(value, nx.Graph) else value.tolist()


def _mean_descriptors(graphs: GraphSet) -> dict[str, np.ndarray]:
    graphs = subsample(graphs.nonempty(), AVERAGED, np.random.default_rng(0))
    return {
        "degree": descriptors.degree(graphs).mean(axis=0),
        "clustering": descriptors.clustering(graphs, bins=20).mean(axis=0),
        "spectral": descriptors.spectral(graphs, bins=40).mean(axis=0),
        "orbit": descriptors.orbit(graphs).mean(axis=0),
    }
