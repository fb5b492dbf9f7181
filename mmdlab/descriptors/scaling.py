"""Affine maps that put features on one scale, without ever magnifying rounding noise."""

from dataclasses import dataclass

import numpy as np

from .._utils.errors import InputError

# Between the orbit counts of trees or triangulations there are nearly exact relations. Breaking one should count
# for much, though not without bound. The test takes this floor; the ranking kernel's is selected.
LEAST_SPREAD = 1e-3


@dataclass(frozen=True, eq=False)
class Affine:
    """x ↦ (x − centre) · scale, where `scale` is a vector (one factor a column) or a matrix."""

    centre: np.ndarray
    scale: np.ndarray

    def __call__(self, x: np.ndarray) -> np.ndarray:
        if x.shape[1] != len(self.centre):
            raise InputError(
                f"Features have {x.shape[1]} columns, but those they are compared with have {len(self.centre)}. "
                "Use a descriptor that gives the same columns for every set."
            )
        centred = x - self.centre
        # einsum, unlike BLAS, maps equal rows to exactly equal rows.
        return centred * self.scale if self.scale.ndim == 1 else np.einsum("ij,jk", centred, self.scale)


def standardiser(x: np.ndarray) -> Affine:
    """Zero mean and unit variance on x. A column that is constant up to rounding is divided by its size, or 1."""
    spread, size = x.std(axis=0), np.abs(x).max(axis=0)
    constant = spread <= np.maximum(1e-6 * size, 1e-12 * size.max())
    return Affine(x.mean(axis=0), 1 / np.where(constant, np.maximum(size, 1.0), spread))


def whitener(x: np.ndarray, floor: float = LEAST_SPREAD) -> Affine:
    """Zero mean and, down to a spread of `floor`, unit variance in every direction on x."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(x, rowvar=False, ddof=0)))
    return Affine(x.mean(axis=0), axes / np.sqrt(variances.clip(0) + floor**2) @ axes.T)
