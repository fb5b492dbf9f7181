"""MMD² between rows of features, with its cache and its tests. Nothing here sees a graph."""

from .estimator import mmd2

__all__ = ["mmd2"]
