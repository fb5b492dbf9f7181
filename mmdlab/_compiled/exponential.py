"""exp(x) − 1 for x ≤ 0, on vector lanes. Without AVX-512, NumPy calls the C library for each value."""

import math
from typing import Any

import numpy as np

from . import compiled
from .lanes import aligned_zeros, filled, load, power_of_two, store

WIDTH = 32
SERIES = tuple(1 / math.factorial(k) for k in range(13, 1, -1))
LN2_HIGH = float(np.float32(math.log(2)))  # its small multiples are exact
LN2_LOW = -1.904654299957768e-09  # the rest of ln 2
ROUNDER = 1.5 * 2**52  # adding this leaves the nearest integer in the low bits


@compiled(inline="always")
def exponent(d: Any, slope: float, curvature: float) -> Any:
    """x = −d (slope + curvature · d), for a vector of distances."""
    return d * (filled(-slope, WIDTH) - filled(curvature, WIDTH) * d)


@compiled(inline="always")
def _exponent_at(distance: np.ndarray, rest: np.ndarray, i: int, slope: float, curvature: float) -> Any:
    """That of vector number i of the distances and then of their `_rest`."""
    whole = len(distance) // WIDTH
    d = load(distance, i, WIDTH) if i < whole else load(rest, i - whole, WIDTH)
    return exponent(d, slope, curvature)


@compiled(inline="always")
def decayed(x: Any) -> Any:
    """With x = k ln 2 + r and |r| ≤ ½ ln 2, exp(x) − 1 is 2ᵏ(exp(r) − 1) + 2ᵏ − 1."""
    x = max(filled(-40.0, WIDTH), x)  # from there down, the result rounds to −1
    shifted = x * filled(1 / math.log(2), WIDTH) + filled(ROUNDER, WIDTH)
    k = shifted - filled(ROUNDER, WIDTH)
    r = x - k * filled(LN2_HIGH, WIDTH) - k * filled(LN2_LOW, WIDTH)
    power, tail = power_of_two(shifted), filled(0.0, WIDTH)
    for coefficient in SERIES:
        tail = tail * r + filled(coefficient, WIDTH)
    return power * (r + r * r * tail) + (power - filled(1.0, WIDTH))


@compiled
def _rest(distance: np.ndarray) -> np.ndarray:
    """The values beyond the last whole vector, filled up with zeros."""
    rest, start = np.zeros(2 * WIDTH), len(distance) // WIDTH * WIDTH
    for i in range(start, len(distance)):
        rest[i - start] = distance[i]
    return rest


@compiled
def decay(distance: np.ndarray, slope: float, curvature: float) -> np.ndarray:
    """exp(x) − 1 for x = −d (slope + curvature · d), good to two units in the last place."""
    whole, rest = len(distance) // WIDTH, _rest(distance)
    out = np.empty((whole + 1) * WIDTH)
    for i in range(whole + 1):
        store(out, i, decayed(_exponent_at(distance, rest, i, slope, curvature)))
    return out[: len(distance)]


@compiled
def decay_sums(
    distances: np.ndarray, bounds: np.ndarray, rates: np.ndarray, variable: tuple[float, float], powers: int
) -> np.ndarray:
    """Partial sums within the bounds: of `decay` for each row of `rates`, and of x, x², … at the `variable`'s rates."""
    count = len(rates)
    totals = aligned_zeros((len(bounds) - 1) * (count + powers) * WIDTH)
    for block in range(len(bounds) - 1):
        distance, at = distances[bounds[block] : bounds[block + 1]], block * (count + powers)
        whole, rest = len(distance) // WIDTH, _rest(distance)
        for k in range(count):
            total, slope, curvature = filled(0.0, WIDTH), rates[k, 0], rates[k, 1]
            for i in range(whole + 1):
                total = total + decayed(_exponent_at(distance, rest, i, slope, curvature))
            store(totals, at + k, total)
        for i in range(0, whole + 1, 2):  # two vectors at a time, as storing takes longest
            first = x = _exponent_at(distance, rest, i, variable[0], variable[1])
            second = y = _exponent_at(distance, rest, i + 1, variable[0], variable[1])
            for k in range(at + count, at + count + powers):
                store(totals, k, load(totals, k, WIDTH) + (first + second))
                first, second = first * x, second * y
    return totals.reshape(-1, count + powers, WIDTH)


@compiled
def mean_of_four(widest: np.ndarray) -> None:
    """From exp(−t) − 1, in place, the mean of it and of exp(−4t) − 1, exp(−16t) − 1 and exp(−64t) − 1."""
    for i in range(len(widest)):
        term = total = widest[i]
        for _ in range(3):
            term *= 2 + term
            term *= 2 + term
            total += term
        widest[i] = total / 4
