"""exp(x) − 1 for x ≤ 0, on vector lanes. Without AVX-512, NumPy calls the C library for each value."""

import math
from typing import Any

import numpy as np

from . import compiled
from .lanes import filled, load, power_of_two, store

WIDTH = 32
SERIES = tuple(1 / math.factorial(k) for k in range(13, 1, -1))
LN2_HIGH = float(np.float32(math.log(2)))  # its small multiples are exact
LN2_LOW = -1.904654299957768e-09  # the rest of ln 2
ROUNDER = 1.5 * 2**52  # adding this leaves the nearest integer in the low bits


@compiled(inline="always")
def _decayed(d: Any, slope: float, curvature: float) -> Any:
    """With x = k ln 2 + r and |r| ≤ ½ ln 2, exp(x) − 1 is 2ᵏ(exp(r) − 1) + 2ᵏ − 1."""
    x = d * (filled(-slope, WIDTH) - filled(curvature, WIDTH) * d)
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
    rest, start = np.zeros(WIDTH), len(distance) // WIDTH * WIDTH
    for i in range(start, len(distance)):
        rest[i - start] = distance[i]
    return rest


@compiled
def decay(distance: np.ndarray, slope: float, curvature: float) -> np.ndarray:
    """exp(x) − 1 for x = −d (slope + curvature · d), good to two units in the last place."""
    whole, rest = len(distance) // WIDTH, _rest(distance)
    out = np.empty((whole + 1) * WIDTH)
    for i in range(whole + 1):
        store(out, i, _decayed(load(distance, i, WIDTH) if i < whole else load(rest, 0, WIDTH), slope, curvature))
    return out[: len(distance)]


@compiled
def decay_sums(distance: np.ndarray, rates: np.ndarray) -> np.ndarray:
    """For each row of `rates`, a slope and a curvature, some partial sums that add up to the sum of `decay`."""
    whole, rest, totals = len(distance) // WIDTH, _rest(distance), np.empty((len(rates), WIDTH))
    for k in range(len(rates)):
        total, slope, curvature = filled(0.0, WIDTH), rates[k, 0], rates[k, 1]
        for i in range(whole + 1):
            total = total + _decayed(load(distance, i, WIDTH) if i < whole else load(rest, 0, WIDTH), slope, curvature)
        store(totals, k, total)
    return totals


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
