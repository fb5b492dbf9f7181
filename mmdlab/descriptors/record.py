"""The record that every descriptor is: built-in, learned or a user's."""

import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._utils.errors import InputError
from ..graphs import GraphSet, pointers
from ..kernels import as_matrix, stack
from .scaling import Affine

Function = Callable[..., Any]
_ONE_AT_A_TIME = threading.RLock()  # a user's function may not be safe to call from two threads


def always(real: GraphSet) -> bool:
    return True


def never(real: GraphSet) -> bool:
    return False


def name_of(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__.lower())


def shares(counts: np.ndarray, epsilon: float = 0.0) -> np.ndarray:
    return counts / (counts.sum(axis=1, keepdims=True) + epsilon)


@dataclass(frozen=True, eq=False)
class Descriptor:
    """A function from graphs to rows, and how those rows are compared. Records are pickled, so hold no lambda.

    Attributes
    ----------
    name : str
        What protocols, tables and calibrations call it.
    function : callable
        From a `GraphSet` of graphs with nodes, and `bins` where it has any, to a dense or sparse matrix.
    histogram : bool
        Whether the rows are counts over ordered bins. They are then divided by their sum, and the calibrated MMD
        compares their cumulative sums, which hardly depend on the number of bins. Other rows are points in
        Euclidean space.
    transform, scaling : callable, optional
        For the calibrated MMD and the test: a fixed map of the rows, and then one that is fitted on real graphs.
    bins : int, optional
        The number of bins in the calibrated MMD and the test.
    candidates : tuple
        The numbers of bins for which selection tries every kernel; `(None,)` if bins are no choice. With no
        candidates, the descriptor's own score is its part of the calibrated MMD.
    split : int, optional
        Makes it a joint descriptor: the columns before this one describe one thing, the rest another, and the
        calibrated MMD and the test compare how the two go together.
    applies : callable
        Whether it joins the calibrated MMD and the test, given the real graphs.
    built_in : bool
        False for a user's, which may be slow, may fail on damaged graphs, and may give one number a graph.
    """

    name: str
    function: Function
    histogram: bool = False
    transform: Function | None = None
    scaling: Callable[..., Affine] | None = None
    bins: int | None = None
    candidates: tuple[int | None, ...] = ()
    split: int | None = None
    applies: Callable[[GraphSet], bool] = always
    built_in: bool = True

    @property
    def metric(self) -> str:
        return "cramer" if self.histogram else "euclidean"

    def rows(self, graphs: GraphSet, bins: int | None = None, epsilon: float = 0.0) -> np.ndarray:
        """The rows as protocols take them. `epsilon` is added to a histogram's divisor."""
        if self.built_in and together in graphs.memo:
            whole, index = graphs.memo[together]
            if (self, bins, epsilon) not in whole.memo:
                whole.memo[self, bins, epsilon] = self.rows(whole, bins, epsilon)
            return whole.memo[self, bins, epsilon][index]
        if self.built_in:
            output = self.function(graphs) if bins is None else self.function(graphs, bins)
        else:
            with _ONE_AT_A_TIME:
                if (key := (self, "output")) not in graphs.memo:
                    graphs.memo[key] = self.function(graphs)
                output = graphs.memo[key]
        values = as_matrix(output, f"The output of descriptor {self.name!r}", column=True)
        if (count := values.shape[0]) != len(graphs):
            raise InputError(f"Descriptor {self.name!r} gave {count} rows for {len(graphs)} graphs. Return one each.")
        return shares(values, epsilon) if self.histogram else values

    def features(self, graphs: GraphSet) -> np.ndarray:
        """The rows as the calibrated MMD and the test take them."""
        values = self.rows(graphs, self.bins)
        return self.transform(values) if self.transform else values


def together(sets: Sequence[GraphSet]) -> None:
    """Let built-in descriptors take these sets as one, which needs fewer calls and fills the compiled loops' lanes."""
    whole, bounds = GraphSet.join(sets), pointers([*map(len, sets)])
    for part, (start, stop) in zip(sets, pairwise(bounds), strict=True):
        part.memo[together] = whole, slice(start, stop)


def part_of(whole: GraphSet, index: np.ndarray) -> GraphSet:
    """Some graphs of a set, whose rows built-in descriptors take from those of the whole."""
    part = whole[index]
    part.memo[together] = whole, index
    return part


class Measure(NamedTuple):
    """One score: a descriptor's name, its bins where they are a choice, and a kernel. EMD bandwidths are in bins."""

    descriptor: str
    bins: int | None
    kernel: str
    bandwidth: float


Features = dict[Descriptor, np.ndarray]


def features_of(descriptors: Iterable[Descriptor], graphs: GraphSet) -> Features:
    return {descriptor: descriptor.features(graphs) for descriptor in descriptors}


def surviving(descriptors: Iterable[Descriptor], damaged: Collection[GraphSet]) -> list[Descriptor]:
    """Those that can describe all these sets. A user's need not expect mmdlab's damage, such as a tree in pieces."""

    def survives(descriptor: Descriptor) -> bool:
        try:
            return all(descriptor.rows(graphs) is not None for graphs in damaged)
        except Exception:
            return False

    return [descriptor for descriptor in descriptors if descriptor.built_in or survives(descriptor)]


def size_of(features: Features) -> int:
    return next(iter(features.values())).shape[0]


def taken(features: Features, index: np.ndarray | slice) -> Features:
    return {descriptor: values[index] for descriptor, values in features.items()}


def stacked(*parts: Features) -> Features:
    """Several sets' features as one, for the descriptors that all have. Only histograms may differ in width."""
    shared = [descriptor for descriptor in parts[0] if all(descriptor in part for part in parts)]
    for descriptor in shared:
        widths = sorted({part[descriptor].shape[1] for part in parts})
        if len(widths) > 1 and not descriptor.histogram:
            raise InputError(f"Descriptor {descriptor.name!r} gave {widths} columns on different sets. Give the same.")
    return {descriptor: stack([part[descriptor] for part in parts]) for descriptor in shared}
