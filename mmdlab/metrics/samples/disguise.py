"""Copies that are too disguised to find one by one, found as a set, after Meehan, Chaudhuri and Dasgupta (2020).

A graph's remoteness is its distance to the nearest known graph, over its mean distance to the next few. A copy is
near one graph alone, while a model that has collapsed onto the middle of the data is near many. The samples'
remoteness is compared with that of the known graphs themselves, by Mann and Whitney's test.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ..._utils.randomness import at_most
from ...descriptors import eigenvalues
from ...graphs import GraphSet
from ..context import Real, lasting

LEVEL = 0.005
KNOWN_LIMIT = 5000  # with more known graphs there is no test, as each would have to be measured
JUDGED = 200  # graphs a side
LEAST = 10
NEXT = 5
EIGENVALUES = np.arange(1, 7)
QUANTILES = np.linspace(0, 1, 9)


class Disguised(NamedTuple):
    """The share of copies if the test finds any, its variance, the p-value, and the samples most like copies."""

    share: float = 0.0
    variance: float = 0.0
    pvalue: float = 1.0
    suspects: np.ndarray = np.empty(0, int)


def _profiles(graphs: GraphSet) -> np.ndarray:
    """What survives moving a graph's edges: their number, the low eigenvalues, and the quantiles of degree.

    The number of nodes is left out, since honest models draw it from the training set.
    """
    starts, last = graphs.offsets[:-1, None], graphs.n_nodes[:, None] - 1
    degrees = graphs.degrees[np.lexsort((graphs.degrees, graphs.owners))]
    low = eigenvalues(graphs)[starts + np.minimum(EIGENVALUES, last)].round(9)
    return np.column_stack((graphs.n_edges, low, degrees[starts + (QUANTILES * last).round().astype(int)]))


def _remoteness(profiles: np.ndarray, known: np.ndarray, skip: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row: its remoteness, and its nearest known graph. `skip` is 1 for rows that are known themselves."""
    spread = known.std(axis=0)
    scale = np.where(spread > 1e-9, spread, np.inf)
    # The fourth root rewards exact agreement in a few columns.
    distances = np.array([np.sqrt(np.sqrt(np.abs(known - row) / scale)).sum(axis=1) for row in profiles])
    order = np.argsort(distances, axis=1, kind="stable")[:, skip : skip + 1 + NEXT]
    near = np.take_along_axis(distances, order, axis=1) + 1e-9
    return (near[:, 0] / near[:, 1:].mean(axis=1)).round(9), order[:, 0]


def _one_for_each(nearest: np.ndarray) -> np.ndarray:
    """Graphs that gather around one known graph are one piece of evidence."""
    return np.unique(nearest, return_index=True)[1]


@lasting
def _known(real: Real) -> tuple[list[list[float]], list[float]]:
    """The known graphs' profiles, in an order of their own, and the remoteness of real graphs."""
    known = np.concatenate([_profiles(graphs) for graphs in real.known])
    known = known[np.lexsort(known.T)]
    remoteness, nearest = _remoteness(known[at_most(len(known), JUDGED, real.rng("disguise"))], known, skip=1)
    return known.tolist(), remoteness[_one_for_each(nearest)].tolist()


def disguised(real: Real, graphs: GraphSet, unflagged: np.ndarray) -> Disguised:
    """Judge the graphs at these positions, which are no near copies."""
    if len(unflagged) < LEAST or not LEAST <= sum(map(len, real.known)) <= KNOWN_LIMIT:
        return Disguised()
    known, theirs = map(np.array, _known(real))
    judged = unflagged[at_most(len(unflagged), JUDGED, real.rng("disguise"))]
    remoteness, nearest = _remoteness(_profiles(graphs)[judged], known, skip=0)
    ours = remoteness[_one_for_each(nearest)]
    # Twice the area under the ROC curve, less 1: about the share of copies, if they are the nearest of all.
    share = np.sign(theirs - ours[:, None]).mean()
    error = np.sqrt((len(ours) + len(theirs) + 1) / (3 * len(ours) * len(theirs)))
    pvalue, part = float(ndtr(-share / error)), len(unflagged) / len(graphs)
    if pvalue > LEVEL:
        return Disguised(pvalue=pvalue)
    return Disguised(part * share, (part * error) ** 2, pvalue, judged[np.argsort(remoteness, kind="stable")])
