"""The calibrated MMD of large sets from some of their pairs: an incomplete U-statistic (Blom, 1976).

Most of what a kernel sees is linear in the squared Euclidean distance, whose sums over all pairs have a closed form.
Only the rest is sampled: both sets are cut into random groups, and each group meets one other. That is unbiased, and
keeps every graph. It is done twice, and the gap between the two shows the error that it adds. More pairs are taken
until that is small beside the samples' own error.

What each graph contributes carries the same noise, so the standard errors, which come from those, include it.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..._compiled.distances import block_distances
from ..._compiled.kernel_sums import BLOCK, MANY_PAIRS, Points, kernel_sums
from ..._utils.cache import remembered
from ..._utils.threads import thread_map
from ...mmd.estimator import Estimate, Reference
from ...mmd.relative import Side, standard_error
from ...selection.ranking import combined

FIRST_WORK = 2**33  # products that a sum may take at first
KERNEL_WORK = 100  # products that take as long as one value of a kernel
LARGEST_STEP = 256  # by which the work grows at once
LEAST_GROUP = 8


def is_large(m: int, n: int) -> bool:
    return (m + n) ** 2 / 2 >= MANY_PAIRS


def _squares(x: Points, y: Points) -> tuple[np.ndarray, np.ndarray]:
    """Σ_j ‖x_i − y_j‖² for each i, and Σ_i for each j."""
    sides = [(each, np.vecdot(each.rows, each.rows)) for each in (x, y)]
    across, down = (
        (b.counts.sum() * a_norms + b.counts @ b_norms - 2 * (a.rows @ (b.counts @ b.rows)))[a.place]
        for (a, a_norms), (b, b_norms) in (sides, sides[::-1])
    )
    return across, down


class Sampled(Reference):
    """A reference under one kernel. Its sums have two rows, which are independent draws.

    `partners` gains, for each sum that would take more than `work`, how many graphs each one met at most.
    """

    def __init__(self, whole: Reference, work: float, seed: int) -> None:
        super().__init__(whole.points, whole.metric, whole.kernels)
        self.work, self.seed, self.partners = float(work), seed, list[int]()

    @cached_property
    def own(self) -> np.ndarray:
        def compute() -> dict[str, np.ndarray]:
            (x,) = self._with()
            return {"sums": self._sums(x, x)[0], "partners": np.array(self.partners, int)}

        kept = remembered("graphs", compute, self.points, self.metric, self.kernels, self.work, self.seed)
        self.partners = kept["partners"].tolist()
        return kept["sums"]

    def _sums(self, x: Points, y: Points) -> tuple[np.ndarray, np.ndarray]:
        m, n = int(x.counts.sum()), int(y.counts.sum())
        share = (x.rows.shape[1] + KERNEL_WORK) / self.work / (2 if y is x else 1)  # of the work, for each pair
        groups = min(math.ceil(2 * m * n * share), min(m, n) // LEAST_GROUP)
        if len(x.counts) * len(y.counts) * share <= 1 or groups <= 2 or not isinstance(x.rows, np.ndarray):
            across, down = super()._sums(x, y)
            return across.repeat(2, axis=0), down.repeat(2, axis=0)
        self.partners.append(2 * math.ceil(max(m, n) / groups))
        # No two sums may share their groups, as the errors of both would then go together.
        rng = np.random.default_rng([self.seed, m, n, y is x, len(self.partners)])
        slope = self._slope(x, y)
        sides = zip(*(self._rest(x, y, slope, groups, rng) for _ in range(2)), _squares(x, y), strict=True)
        across, down = (np.array(draws) + slope * squares for *draws, squares in sides)
        return across, down

    def _slope(self, x: Points, y: Points) -> float:
        """Of the kernel against the squared distance. It comes from fixed rows, so that it brings no bias."""
        a, b = (each.rows[each.places[:: math.ceil(each.counts.sum() / BLOCK)]] for each in (x, y))
        (values,) = self.kernels(block_distances(a, b, self.metric).ravel())
        squares = block_distances(a, b, "euclidean").ravel() ** 2
        return float(np.cov(values, squares, ddof=0)[0, 1] / squares.var()) if squares.var() > 1e-18 else 0.0

    def _rounded(self, a: Points, b: Points) -> tuple[Points, Points]:
        """In single precision, if the reference is kept so. Products then take half as long."""
        if self.points.rows.dtype != np.float32:
            return a, b
        first = a._replace(rows=a.rows.astype(np.float32))
        return first, first if b is a else b._replace(rows=b.rows.astype(np.float32))

    def _rest(
        self, x: Points, y: Points, slope: float, groups: int, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """One draw of the sums of k(d) − slope · d², for each graph of x and of y."""
        x_places, y_places, itself = x.places, y.places, int(y is x)
        x_groups = np.array_split(rng.permutation(len(x_places)), groups)
        y_groups = x_groups if y is x else np.array_split(rng.permutation(len(y_places)), groups)

        def meet(group: int) -> tuple[np.ndarray, np.ndarray]:
            ours, theirs = x_places[x_groups[group]], y_places[y_groups[group]]
            a = Points(x.rows[ours], slice(None), np.ones(len(ours)))
            b = a if y is x else Points(y.rows[theirs], slice(None), np.ones(len(theirs)))
            (across,), (down,) = kernel_sums(*self._rounded(a, b), self.metric, self.kernels)
            a_squares, b_squares = _squares(a, b)
            across = (across - slope * a_squares) * (len(y_places) - itself) / (len(theirs) - itself)
            return across, (down - slope * b_squares) * (len(x_places) - itself) / (len(ours) - itself)

        across, down = np.empty(len(x_places)), np.empty(len(y_places))
        for ours, theirs, sums in zip(x_groups, y_groups, thread_map(meet, range(groups)), strict=True):
            across[ours], down[theirs] = sums
        return across, down


class Part(NamedTuple):
    """One kernel of a weighted mean, with the samples' rows."""

    side: Reference
    rows: np.ndarray
    weight: float = 1.0


def _drawn(part: Part, work: float, seed: int) -> tuple[Estimate, Estimate, list[int]]:
    """The mean of two draws, the noise in that mean, and the `partners`."""
    side = Sampled(part.side, work, seed)
    both = side.estimates(part.rows)
    noise = Estimate._make((first - second) / 2 for first, second in zip(*both, strict=True))  # type: ignore[operator]
    return combined(both, [1, 1]), noise, side.partners


def _added(noise: Estimate) -> float:
    """The error of the total, at most. Each pair's noise is in both its graphs' sums, and would count twice."""
    return standard_error(Side([noise])) / math.sqrt(2)


def estimated(parts: Sequence[Part], tolerance: float, seed: int) -> tuple[list[Estimate], int]:
    """Each part's estimate, and the most graphs that one met in a sum that is not exact, or 0.

    The error that this adds to their weighted mean is at most `tolerance` times that which the samples bring. The
    reference's share of the standard error does not count, since it cancels between two models.
    """
    weights, work = np.array([part.weight for part in parts]), np.full(len(parts), FIRST_WORK, float)
    found = [_drawn(part, FIRST_WORK, seed) for part in parts]
    while True:
        means, noises, partners = zip(*found, strict=True)
        allowed = tolerance * math.sqrt(Side([combined(means, weights.tolist())]).sampling.variance)
        if _added(combined(noises, weights.tolist())) <= allowed:
            return list(means), max(chain(*partners), default=0)
        # The variance falls as the work grows, so the cheapest remedy gives each part work in proportion to its noise.
        added = np.array([*map(_added, noises)]) * weights / weights.sum()
        noise = added * np.sqrt(work)
        factors = (
            (noise * noise.sum() / work).clip(max=LARGEST_STEP * allowed**2) / allowed**2 if allowed else added > 0
        )
        for i in {*np.flatnonzero(factors > 1), added.argmax()}:
            work[i] *= 2 ** math.ceil(math.log2(max(factors[i], 2)))  # so that models share the reference's own sums
            found[i] = _drawn(parts[i], work[i], seed)
