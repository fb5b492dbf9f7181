"""Householder's reduction of a small symmetric matrix to tridiagonal form.

A reflection I − τuuᵀ needs the product Au, and then subtracts vwᵀ + wvᵀ from A. LAPACK makes a BLAS call for each,
which on a small graph costs more than the arithmetic. Here one pass over the lower triangle does the subtraction
of one step together with the product of the next.
"""

import numpy as np

from .._utils.threads import REORDER, compiled


@compiled(fastmath=REORDER)
def tridiagonalise(matrix: np.ndarray, diagonal: np.ndarray, subdiagonal: np.ndarray) -> None:
    """Fill the two bands, from the last row up. The subdiagonal's signs, which move no eigenvalue, are dropped."""
    n = len(matrix)
    size = (n + 3) // 4 * 4
    a = np.zeros((size, size + 4 * (size % 32 == 0)))  # rows a power of two apart would compete for the cache
    for i in range(n):
        for j in range(n):
            a[i, j] = matrix[i, j]
    u, v, w, product = np.zeros(size), np.zeros(size), np.zeros(size), np.zeros(size)

    for m in range(n - 1, 0, -1):
        row, vm, wm, squares = a[m], v[m], w[m], 0.0
        for j in range(m):
            u[j] = row[j] - vm * w[j] - wm * v[j]
            squares += u[j] * u[j]
        norm = np.sqrt(squares)
        diagonal[m], subdiagonal[m - 1] = row[m] - 2 * vm * wm, norm
        tau = 1 / (squares + abs(u[m - 1]) * norm) if squares > 1e-100 else 0.0
        u[m - 1] += np.copysign(norm, u[m - 1])
        u[m] = 0

        for i in range(0, m, 4):  # four rows at a time, up to and including their block on the diagonal
            r0, r1, r2, r3 = a[i], a[i + 1], a[i + 2], a[i + 3]
            u0, u1, u2, u3 = u[i], u[i + 1], u[i + 2], u[i + 3]
            v0, v1, v2, v3 = v[i], v[i + 1], v[i + 2], v[i + 3]
            w0, w1, w2, w3 = w[i], w[i + 1], w[i + 2], w[i + 3]
            s0 = s1 = s2 = s3 = 0.0
            for j in range(i + 4):
                uj, vj, wj = u[j], v[j], w[j]
                a0, a1 = r0[j] - v0 * wj - w0 * vj, r1[j] - v1 * wj - w1 * vj
                a2, a3 = r2[j] - v2 * wj - w2 * vj, r3[j] - v3 * wj - w3 * vj
                r0[j], r1[j], r2[j], r3[j] = a0, a1, a2, a3
                s0, s1, s2, s3 = s0 + a0 * uj, s1 + a1 * uj, s2 + a2 * uj, s3 + a3 * uj
                product[j] += a0 * u0 + a1 * u1 + a2 * u2 + a3 * u3
            product[i], product[i + 1], product[i + 2], product[i + 3] = s0, s1, s2, s3

        overlap = 0.0
        for j in range(m):
            overlap += u[j] * product[j]
        for j in range(m):
            v[j], w[j] = u[j], tau * (product[j] - tau / 2 * overlap * u[j])
        v[m] = w[m] = 0
    diagonal[0] = a[0, 0] - 2 * v[0] * w[0]
