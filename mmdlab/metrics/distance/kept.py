"""A reference whose rows and own kernel sums are kept on disk, where they take long."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ..._compiled.kernel_sums import MANY_PAIRS, Points
from ..._utils.cache import remembered
from ..._utils.workers import return_freed_memory
from ...mmd.estimator import Reference

KEPT_FROM = 50_000  # reference graphs


def kept_points(rows: Callable[[], np.ndarray], *key: Any) -> Points:
    """The distinct ones among the `rows`, which depend on nothing but the `key`."""

    def compute() -> dict[str, np.ndarray]:
        return_freed_memory()
        points = Points.of(rows())
        return {"rows": points.rows, "place": points.places, "counts": points.counts}

    return Points(**remembered("graphs", compute, rows.__qualname__, *key))


class Kept(Reference):
    @cached_property
    def own(self) -> np.ndarray:
        parts = self.points, self.metric, self.kernels
        if len(self.points.counts) ** 2 < MANY_PAIRS:
            return Reference(*parts).own
        return remembered("graphs", lambda: {"sums": Reference(*parts).own}, *parts)["sums"]


class Unheld(Kept):
    """One whose rows would take gigabytes. They are read from the disk whenever they are needed."""

    def __init__(self, read: Callable[[], Points], size: int, few: Reference) -> None:
        self._read, self.size, self.metric, self.kernels = read, size, few.metric, few.kernels

    @property
    def points(self) -> Points:  # type: ignore[override]
        return self._read()
