"""exp(x) − 1 for x ≤ 0, in a form that vectorises. Without AVX-512, NumPy calls the C library for each value."""

import math

import numpy as np

from .threads import compiled

SERIES = tuple(1 / math.factorial(k) for k in range(13, 1, -1))
LN2_HIGH = float(np.float32(math.log(2)))  # its small multiples are exact
LN2_LOW = -1.904654299957768e-09  # the rest of ln 2
ROUNDER = 1.5 * 2**52  # adding this leaves the nearest integer in the low bits


@compiled(fastmath={"contract"})
def expm1(x: float) -> float:
    """With x = k ln 2 + r and |r| ≤ ½ ln 2, this is 2ᵏ(exp(r) − 1) + 2ᵏ − 1, good to two units in the last place."""
    x = max(x, -40.0)  # from there down, the result rounds to −1
    shifted = x * (1 / math.log(2)) + ROUNDER
    k = shifted - ROUNDER
    r = x - k * LN2_HIGH - k * LN2_LOW
    power = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    tail = 0.0
    for coefficient in SERIES:
        tail = tail * r + coefficient
    return power * (r + r * r * tail) + (power - 1)
