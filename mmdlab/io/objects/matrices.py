"""Adjacency matrices, and pairs of node types and edge types, as `Arcs`."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np

from ..._utils.errors import InputError, check_choice, require
from ...graphs import pointers
from ...kinds.registry import notation
from .arcs import Arcs, Options
from .arrays import Sparse, among, as_array, as_matrix, channels_last, is_list
from .attributes import from_array, joined

# How many graphs show which channel of one-hot edge types means no edge.
WITNESSES = 50


def read_matrices(items: Iterable[Any], options: Options, first: int) -> list[Arcs]:
    sizes, entries, types, nodes, count = [], [], [], 0, 0
    for x, matrix in _typed(items, options, first):
        n = matrix.shape[0]
        if isinstance(matrix, Sparse):
            options.check_totals(nodes + n, (count + len(matrix.data) - nodes - n) // 2)
            entries.append(_summed(matrix))
        else:
            present = matrix != 0
            if options.threshold:
                present &= ~(matrix <= options.threshold) | np.isinf(matrix)
            options.check_totals(nodes + n, (count + np.count_nonzero(present) - nodes - n) // 2)
            entries.append((np.flatnonzero(present), matrix[present]))
        sizes.append(n)
        types.append(x)
        nodes, count = nodes + n, count + len(entries[-1][0])
    places, values = (np.concatenate(part) for part in zip(*entries, strict=True))
    counts = [len(entry[0]) for entry in entries]
    u, v = np.divmod(places, np.repeat(sizes, counts)) + np.repeat(pointers(sizes)[:-1], counts)
    data = from_array("node", joined(types)) | {"weights": values}
    if len(data) == 1 and any(x is not None and x.size for x in types):
        options.note("the node types are ignored, since some graphs lack them or have another number of columns.")
    return [Arcs(np.array(sizes), u, v, "matrix", data)]


def _summed(matrix: Sparse) -> tuple[np.ndarray, np.ndarray]:
    """The flat positions and values of the entries that are not 0. Repeated ones add up, as in SciPy and torch."""
    places, values = matrix.coords[0] * matrix.shape[0] + matrix.coords[1], matrix.data
    if (places[1:] <= places[:-1]).any():
        places, inverse = np.unique(places, return_inverse=True)
        values = np.bincount(inverse, values).astype(bool if values.dtype == bool else np.float64)
    return (places, values) if values.all() else (places[values != 0], values[values != 0])


def _typed(items: Iterable[Any], options: Options, first: int) -> Iterator[tuple[np.ndarray | None, Any]]:
    """For each graph its node types, if it has any, and its square matrix, without the padding that they mark."""
    pairs = (_pair(item, options, g) for g, item in enumerate(items, first))
    head = list(islice(pairs, WITNESSES))
    empty = _empty_channel([matrix for _, matrix in head if matrix.ndim == 3], options)
    for g, (x, matrix) in enumerate(chain(head, pairs), first):
        real = None
        if matrix.ndim == 3:
            matrix, covered = _edge_types(matrix, empty, options, g)
            real = covered if x is None and empty is not None and covered.any() else None
        if x is not None and x.dtype.kind in "if" and x.ndim == 1:
            real = x != -1  # how diffusion models mark padding
        if real is not None and not real.all():
            x, matrix = None if x is None else x[real], among(matrix, np.flatnonzero(real))
        options.check_nodes(matrix.shape[:1], g, dense=not isinstance(matrix, Sparse))
        yield x, matrix


def _pair(item: Any, options: Options, g: int) -> tuple[np.ndarray | None, Any]:
    matrix: Any
    try:
        paired = is_list(item) and len(item) == 2 and (matrix := as_matrix(item[1])).ndim >= 2
        x, matrix = (as_array(item[0]), matrix) if paired else (None, as_matrix(item))
        matrix = channels_last(matrix) if isinstance(matrix, np.ndarray) and matrix.ndim == 3 else matrix
        if x is not None:
            square = x.shape == matrix.shape and len(x) > 1 and not options.atoms
            require(not (square and (x.sum(1) != 1).any() and (x == x.T).all()), "two adjacency matrices")
            require(matrix.shape[:2] == (len(x), len(x)), "node and edge types differ in length")
        shape, sparse = matrix.shape, isinstance(matrix, Sparse)
        require(shape and (matrix.data if sparse else matrix).dtype.kind in "biuf", "no numbers")
    except (ValueError, TypeError, IndexError):
        wanted = "networkx graphs, adjacency matrices, edge lists, PyG Data or [node types, edge types] pairs"
        raise options.error(g, f"is of type {type(item).__name__}, which is not a graph. Give {wanted}.") from None
    if len(shape) not in ((2,) if sparse else (2, 3)) or shape[0] != shape[1]:
        raise options.error(g, f"has shape {shape}. Give a square adjacency matrix for each graph.")
    if options.atoms and x is not None and x.dtype.kind in "biuf" and not sparse:
        return notation().from_tensors(x, matrix, options, g)
    return x, matrix


def _filled(one_hot: np.ndarray) -> Any:
    filled = one_hot.any(2)
    return filled | filled.T


def _has_holes(filled: np.ndarray) -> bool:
    """Whether two nodes that are not padding have no channel set between them."""
    n = np.count_nonzero(filled.any(1))
    return bool(np.count_nonzero(filled) - np.count_nonzero(filled.diagonal()) < n * (n - 1))


def _empty_channel(matrices: list[np.ndarray], options: Options) -> int | None:
    """The channel that means no edge: the first (DiGress), the last (MoFlow) or none (PyG's `to_dense_adj`)."""
    if matrices and (given := options.take("no_edge")) is not None:
        channels = {"0": 0, "-1": -1, str(matrices[0].shape[2] - 1): -1, "none": None}
        check_choice("no_edge", str(given), channels)
        return channels[str(given)]
    diagonal = any(matrix.diagonal().any() for matrix in matrices)
    if not diagonal and any(_has_holes(_filled(matrix)) for matrix in matrices):
        options.note("no channel of its one-hot edges means no edge, so channel 0 is edge type 1, and so on.")
        return None
    first, last = (sum(np.count_nonzero(matrix[..., c : c + 1 or None]) for matrix in matrices) for c in (0, -1))
    if last > first and not diagonal:
        raise InputError(
            f"The one-hot edges of {options.name} set their last channel more often than their first. "
            "Say which means no edge, with no_edge=0 or no_edge=-1."
        )
    return -1 if any(matrix.diagonal()[1:][-1:].any() for matrix in matrices) else 0


def _edge_types(one_hot: np.ndarray, empty: int | None, options: Options, g: int) -> tuple[np.ndarray, np.ndarray]:
    """The matrix of types, with 0 for no edge, and which nodes have any channel set."""
    if one_hot.shape[2] and ((one_hot == 0) | (one_hot == 1)).all() and (one_hot.sum(2) <= 1).all():
        numbers = np.arange(one_hot.shape[2]) + (empty != 0)
        types, filled = (one_hot @ (numbers % len(numbers) if empty else numbers)).astype(np.int64), _filled(one_hot)
        covered, loops = filled.any(1), np.count_nonzero(types.diagonal())
        if empty is None or not (_has_holes(filled) or 0 < loops == covered.sum()):
            return types, covered
    problem = f"has edge types of shape {one_hot.shape} that are not one-hot with one channel for no edge."
    raise options.error(g, f"{problem} Give a matrix of whole-number types, with 0 for no edge, as argmax does.")
