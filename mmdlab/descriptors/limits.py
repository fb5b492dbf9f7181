"""Refusing graphs that would take too long. The work is predicted from their arrays, so a refusal comes at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from .._compiled import work
from .._compiled.counts.graphlets import five_node_steps
from .._compiled.counts.orbits import orbit_costs
from .._compiled.spectrum.inertia import can_factorise
from .._utils.errors import InputError
from ..graphs import GraphSet


class TooLarge(InputError):
    """A graph past a limit on work: its numbers of nodes and edges, and what is wrong with it."""

    size: tuple[int, int]
    reason: str


def refusal(graphs: GraphSet, g: int, name: str, reason: str) -> TooLarge:
    size = f"{graphs.n_nodes[g]:,} nodes and {graphs.n_edges[g]:,} edges"
    remedy = f"set the environment variable {work.VARIABLE} to how many times more work you will wait for"
    where = f"{name} ({graphs.source})" if graphs.source else name
    error = TooLarge(f"Graph {g} of {where} has {size}, and {reason}. Graphs count from 0. Leave it out, or {remedy}.")
    error.size, error.reason = (graphs.n_nodes[g], graphs.n_edges[g]), reason
    return error


@contextmanager
def located(sets: Iterable[tuple[str, GraphSet]]) -> Iterator[None]:
    """Descriptors see sets that were reordered and thinned, so find a refused graph again in those that were given."""
    try:
        yield
    except TooLarge as error:
        for name, graphs in sets:
            for g in np.flatnonzero((graphs.n_nodes == error.size[0]) & (graphs.n_edges == error.size[1])).tolist():
                raise refusal(graphs, g, name, error.reason) from None
        raise


def check_dense(graphs: GraphSet, what: str, name: str = "the set") -> None:
    """Refuse graphs that are too large for `what`, which works on a full matrix."""
    if graphs.n_nodes.max(initial=0) > (most := work.most_dense_nodes()):
        reason = f"{what} would take a full matrix, for which the limit is {most:,} nodes"
        raise refusal(graphs, int(graphs.n_nodes.argmax()), name, reason)


def check_orbits(graphs: GraphSet, name: str = "the set") -> None:
    """Refuse graphs whose orbits would take too long to count."""
    costs = orbit_costs(graphs.offsets, graphs.indptr, graphs.indices)
    most = work.ORBIT_NANOSECONDS * work.work_factor()
    if costs.max(initial=0) > most:
        reason = f"is so dense that counting its orbits would take {costs.max() / most:.2g} times the work allowed"
        raise refusal(graphs, int(costs.argmax()), name, reason)


def check_five_node_orbits(graphs: GraphSet) -> np.ndarray:
    """Refuse a set whose five-node orbits would take too long to count, and give the steps for each graph."""
    steps = five_node_steps(graphs.offsets, graphs.indptr, graphs.indices)
    most = work.FIVE_NODE_STEPS * work.work_factor()
    if steps.sum() > most:
        worst = steps.argmax()
        raise InputError(
            f"Five-node orbits of these graphs take up to {steps.sum():.0e} steps, and the limit is {most:.0e}. "
            f"Graph {worst}, with {graphs.n_nodes[worst]:,} nodes and {graphs.n_edges[worst]:,} edges, takes the most "
            f"({steps[worst]:.0e}). Give fewer or sparser graphs, or count four-node orbits."
        )
    return steps


def check_spectra(graphs: GraphSet, dense: np.ndarray, name: str = "the set") -> None:
    """Refuse the first that is too large of the graphs at `dense`, whose spectra need a full matrix."""
    most = work.most_dense_nodes()
    for g in dense[graphs.n_nodes[dense] > most]:
        raise refusal(graphs, g, name, f"its spectrum needs a full matrix, for which the limit is {most:,} nodes")


def check_work(graphs: GraphSet, name: str) -> None:
    """Refuse a set that the usual descriptors would refuse, before any of them has spent time on it."""
    if check_work in graphs.memo:
        return
    check_orbits(graphs, name)
    width = graphs.degrees.max() if graphs.n_nodes.max(initial=0) > work.DENSE_NODES else 0
    if width >= work.DENSE_NODES and width * len(graphs) > work.DEGREE_ENTRIES * work.work_factor():
        reason = f"its node of degree {width:,} makes the degree histograms of {len(graphs):,} graphs too large to hold"
        raise refusal(graphs, graphs.owners[graphs.degrees.argmax()], name, reason)
    for g in np.flatnonzero(graphs.n_nodes > work.most_dense_nodes()).tolist():
        if not can_factorise(g, graphs.offsets, graphs.indptr, graphs.indices):
            check_spectra(graphs, np.array([g]), name)
    graphs.memo[check_work] = True
