"""Reduce networkx graphs, matrices and PyG data to `Arcs`, importing none of their libraries."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from operator import methodcaller
from typing import Any

import numpy as np

from .._utils.errors import InputError
from .arcs import Arcs, Options, is_whole
from .attributes import LABEL_NAMES, VECTOR_NAMES, WEIGHT_NAMES, from_array, from_attributes, note_ignored, weight_name
from .graphset import Labels, pointers

Source = Callable[[Iterable[Any], Options, int], Iterable[Arcs]]
_values = methodcaller("values")
flat = chain.from_iterable
NOT_COLUMNS = {"edge_index", "batch", "ptr", "y", "num_nodes", "_num_nodes"}


@dataclass
class Adjacency:
    """The state of a networkx graph as a file gave it, which may be inconsistent."""

    _adj: Any
    _node: Any
    directed: bool
    multi: bool

    def is_directed(self) -> bool:
        return self.directed

    def is_multigraph(self) -> bool:
        return self.multi


@dataclass
class Sparse:
    """The entries of a sparse matrix."""

    shape: tuple[int, ...]
    row: np.ndarray
    col: np.ndarray
    data: np.ndarray


def source_of(item: Any) -> Source:
    """The function that converts a run of items like this one."""
    if isinstance(item, np.ndarray):
        return _matrices
    if hasattr(item, "_adj"):
        return _NETWORKX[item.is_directed(), item.is_multigraph()]
    if isinstance(item, Arcs):
        return _ready
    return _geometric if isinstance(item, Mapping) or hasattr(item, "edge_stores") else _matrices


def is_single(item: Any) -> bool:
    """Whether this is one graph rather than a collection of them."""
    if isinstance(item, Mapping):
        return "edge_index" in item
    if isinstance(item, Sparse | Arcs) or hasattr(item, "_adj") or hasattr(type(item), "edge_stores"):
        return True
    return getattr(item, "ndim", None) == 2 and getattr(item, "dtype", None) != np.dtype(object)


def as_array(value: Any) -> np.ndarray:
    if hasattr(value, "detach"):
        value = value.detach().cpu()
        # NumPy has no bfloat16.
        return (value.float() if value.is_floating_point() and value.element_size() < 4 else value).numpy()
    return np.asarray(value)


def _ready(items: Iterable[Arcs], options: Options, first: int) -> Iterable[Arcs]:
    return items


def _networkx(directed: bool, multi: bool, items: Iterable[Any], options: Options, first: int) -> list[Arcs]:
    # Every loop over nodes or arcs here runs in C: this is the path that most callers wait for.
    graphs = list(items)
    tables = [graph._adj for graph in graphs]
    sizes = np.fromiter(map(len, tables), np.int64)
    options.check_nodes(sizes, first)
    offsets = pointers(sizes)
    options.check_totals(offsets[-1], 0)
    rows = list(flat(map(_values, tables)))
    degrees = np.fromiter(map(len, rows), np.int64, len(rows))
    counts = np.diff(pointers(degrees)[offsets])
    options.check_totals(0, (counts.sum() - offsets[-1]) // 2)
    numbers = list(range(sizes.max()))

    def neighbours(table: Any) -> Iterator[int]:
        named = flat(table.values())
        if list(table) == numbers[: len(table)]:
            return named
        return map(dict(zip(table, numbers, strict=False)).__getitem__, named)

    v = np.fromiter(flat(map(neighbours, tables)), np.int32, counts.sum())
    trusted = not any(isinstance(graph, Adjacency) for graph in graphs)
    if not trusted and ((v < 0) | (v >= np.repeat(sizes, counts))).any():
        raise ValueError("an edge leads to a node that its graph lacks")
    v += np.repeat(offsets[:-1].astype(np.int32), counts)
    u = np.repeat(np.arange(len(rows), dtype=np.int32), degrees)

    plain = all(type(rows[start]) is dict for start in offsets[:-1][sizes > 0].tolist())
    values: Any = dict.values if plain else _values

    def nodes() -> Iterator[Any]:
        return flat(map(graph._node.__getitem__, graph._adj) for graph in graphs)

    def edges() -> Iterator[Any]:
        records = flat(map(values, rows))
        return flat(map(_values, records)) if multi else records

    if multi:
        repeats = np.fromiter(map(len, flat(map(_values, rows))), np.int64)
        options.check_totals(0, repeats.sum() // 2)
        u, v, counts = u.repeat(repeats), v.repeat(repeats), np.diff(pointers(repeats)[pointers(counts)])
    data = from_attributes("node", nodes, sizes, 1, options)
    data |= from_attributes("edge", edges, counts, 1 if directed else 2, options)
    kind: Any = "directed" if directed else "simple" if trusted and not multi else "paired"
    return [Arcs(sizes, u, v, kind, data, undirected=not directed)]


_NETWORKX = {(d, m): partial(_networkx, d, m) for d in (False, True) for m in (False, True)}


def _matrices(items: Iterable[Any], options: Options, first: int) -> list[Arcs]:
    sizes, entries, types, nodes, count = [], [], [], 0, 0
    for g, item in enumerate(items, first):
        try:
            x, matrix = _typed_matrix(item)
        except (ValueError, TypeError, IndexError):
            x, matrix = None, np.empty(0, object)
        if x is not None and len(matrix.shape) == 3:
            matrix = _edge_types(matrix, options, g)
        if x is not None and x.dtype.kind in "if" and x.ndim == 1 and isinstance(matrix, np.ndarray):
            real = x != -1  # how diffusion models mark padding
            x, matrix = x[real], matrix[real][:, real]
        shape, dense = matrix.shape, isinstance(matrix, np.ndarray)
        if (matrix if dense else matrix.data).dtype.kind not in "biuf" or not shape:
            wanted = "networkx graphs, adjacency matrices, PyG Data or [node types, edge types] pairs"
            raise options.error(g, f"is of type {type(item).__name__}, which is not a graph. Give {wanted}.")
        if len(shape) != 2 or shape[0] != shape[1]:
            raise options.error(g, f"has shape {shape}. Give a square adjacency matrix for each graph.")
        options.check_nodes(shape[:1], g)
        if dense:
            present = matrix != 0
            if options.threshold:
                present &= ~(matrix <= options.threshold) | np.isinf(matrix)
        count += int(np.count_nonzero(present)) if dense else len(matrix.data)
        options.check_totals(nodes + shape[0], (count - nodes - shape[0]) // 2)
        if dense:
            entries.append((*np.divmod(np.flatnonzero(present), shape[0] or 1), matrix[present]))
        else:
            entries.append((matrix.row, matrix.col, matrix.data))
        sizes.append(shape[0])
        types.append(x)
        nodes += shape[0]
    u, v, values = (np.concatenate(part) for part in zip(*entries, strict=True))
    shift = np.repeat(pointers(sizes)[:-1], [len(entry[0]) for entry in entries])
    arcs = Arcs(np.array(sizes), u + shift, v + shift, "matrix", _stacked("node", types) | {"weights": values})
    if not values.all():
        arcs = arcs.at(values != 0)  # a sparse matrix may store zeros
    if all(x is not None for x in types) and not options.weighted and is_whole(values) and (values > 1).any():
        # Beside node types, whole numbers are edge types and no guess.
        arcs.data["edge_labels"] = Labels.of(arcs.data["weights"])
        arcs.data["weights"] = arcs.data["weights"] if options.threshold is not None else np.sign(arcs.data["weights"])
    return [arcs]


def _typed_matrix(item: Any) -> tuple[np.ndarray | None, Any]:
    """The node types, if any, and the dense or sparse matrix of one graph."""
    is_list = isinstance(item, list | tuple) or (isinstance(item, np.ndarray) and item.dtype == object)
    if not is_list or len(item) != 2 or len((matrix := _matrix(item[1])).shape) < 2:
        return None, _matrix(item)
    x = as_array(item[0])
    if x.shape == matrix.shape and len(x) > 1 and (x.sum(1) != 1).any() and (x == x.T).all():
        raise ValueError("two adjacency matrices")
    if matrix.shape[:2] != (len(x), len(x)):
        raise ValueError("node and edge types differ in length")
    return x, matrix


def _edge_types(one_hot: Any, options: Options, g: int) -> np.ndarray:
    """Models differ in which channel means no edge, so any but the first is refused."""
    if one_hot.shape[2] == 1:
        return one_hot[:, :, 0]
    if one_hot.shape[2] and np.isin(one_hot, (0, 1)).all() and (one_hot.sum(2) <= 1).all():
        types, filled = one_hot.argmax(2), one_hot.any(2)
        real = filled.any(1)
        complete = (filled | np.eye(len(real), dtype=bool))[real][:, real].all()
        if complete and not (real.any() and types.diagonal()[real].all()):
            return types
    problem = "has edge types that are not one-hot with the first channel for no edge."
    raise options.error(g, f"{problem} Give a matrix of whole-number types, with 0 for no edge.")


def _matrix(item: Any) -> Any:
    if isinstance(item, Sparse):
        return item
    if hasattr(item, "tocoo"):
        coo = item.tocoo()
        return Sparse(coo.shape, coo.row, coo.col, coo.data)
    if "sparse" in str(getattr(item, "layout", "")):
        coo = item.detach().to_sparse_coo().coalesce()
        row, col = as_array(coo.indices())
        return Sparse(tuple(coo.shape), row, col, as_array(coo.values()))
    if isinstance(item, list | tuple) and len(item) and hasattr(item[0], "_adj"):
        raise TypeError("a set of graphs, which NumPy would read as rows")
    array = as_array(item)
    return np.array(array.tolist()) if array.dtype == object and array.ndim == 2 else array


def _stacked(side: str, parts: list[np.ndarray | None]) -> dict[str, Any]:
    """The labels or features in one array for each graph, if every graph has one and they fit together."""
    arrays = [part for part in parts if part is not None and len(part)]
    if any(part is None for part in parts) or len({part.size // len(part) for part in arrays}) != 1:
        return {}
    return from_array(side, np.concatenate([part.reshape(-1, *arrays[0].shape[1:]) for part in arrays]))


def _geometric(items: Iterable[Any], options: Options, first: int) -> list[Arcs]:
    sizes: list[int] = []
    indices, nodes, count = [], 0, 0
    columns: dict[str, dict[str, list[np.ndarray]]] = {"node": {}, "edge": {}}
    for item in items:
        g = first + len(sizes)
        fields = item if isinstance(item, Mapping) else item.to_dict()
        fields = {key: value for key, value in fields.items() if value is not None}
        if "edge_index" not in fields and (not {"x", "num_nodes"} & set(fields) or {"adj", "adj_t"} & set(fields)):
            raise options.error(g, f"has no edge_index, only {list(fields)[:8]}. Give graphs.")
        index = as_array(fields.get("edge_index", ()))
        index = index if index.size else np.empty((2, 0), np.int64)
        if index.ndim != 2 or len(index) != 2 or index.dtype.kind not in "iuf" or not is_whole(index):
            raise options.error(g, f"has an edge_index of shape {index.shape}. Give two rows of node numbers.")
        count += index.shape[1]
        own = _node_counts(fields, index)
        if len(own) == 1 and any(np.prod(np.shape(fields.get(key, 0))) > 1 for key in ("num_nodes", "n_nodes")):
            raise options.error(g, "has one edge_index for several node counts. Add `batch` or `ptr`, as PyG does.")
        options.check_nodes(own, g)
        n = sum(own)
        options.check_totals(nodes + n, (count - nodes - n) // 2)
        index = index.astype(np.int64)
        owners = np.searchsorted(pointers(own), index, "right") if len(own) > 1 else np.zeros(2)
        if min(own) < 0 or index.min(initial=0) < 0 or index.max(initial=-1) >= n or (owners[0] != owners[1]).any():
            raise options.error(g, "has an edge to a node that it lacks. Check edge_index and num_nodes.")
        for key in fields.keys() - NOT_COLUMNS if n else ():
            shape = getattr(fields[key], "shape", (len(fields[key]),) if isinstance(fields[key], list) else ())
            on_edges = "edge" in str(key) or "weight" in str(key) or tuple(shape[:1]) != (n,)
            side, length = ("edge", index.shape[1]) if on_edges else ("node", n)
            if length and tuple(shape[:1]) == (length,):
                columns[side].setdefault(key, []).append(fields[key])
        indices.append(index + nodes)
        sizes += own
        nodes += n
    data = _from_columns("node", columns["node"], nodes, options) | _from_columns(
        "edge", columns["edge"], count, options
    )
    u, v = np.concatenate(indices, axis=1)
    return [Arcs(np.array(sizes), u, v, "paired", data)]


def _from_columns(side: str, columns: dict[str, list[Any]], length: int, options: Options) -> dict[str, Any]:
    """Labels, features and weights from PyG's fields, each given as its parts. Only a whole column counts."""
    covered = {key: sum(map(len, columns[key])) for key in sorted(columns, key=str)}
    unused = [key for key, count in covered.items() if count == length]
    chosen = options.take(f"{side}_label")
    if length and chosen is not None and chosen not in unused:
        raise InputError(f"Not every {side} of {options.name} has {chosen!r}. Set {side}_label to one of {unused}.")
    data: dict[str, Any] = {}
    if side == "edge":
        firsts = {key: as_array(columns[key][0][0]) for key in unused if key != chosen}
        sample = {key: value.item() for key, value in firsts.items() if value.size == 1}
        if key := weight_name([key for key in covered if key in sample or key in WEIGHT_NAMES], sample, options):
            whole = key in sample
            parts = [as_array(part).ravel() for part in columns[key]] if whole else [np.full(length, np.nan)]
            data["weights"] = np.concatenate(parts).astype(np.float64)
            del covered[key]
    # In PyG, `label` and `edge_label` are targets of prediction.
    for names in (VECTOR_NAMES[side], [chosen] if chosen else LABEL_NAMES[side][3:]):
        key = next((key for key in names if covered.get(key) == length), None)
        if key and (found := _stacked(side, list(map(as_array, columns[key])))):
            data |= found
            del covered[key]
    # A field of the whole graph is as long as a column where a graph has one node or arc.
    note_ignored(side, [key for key in covered if any(len(part) > 1 for part in columns[key])], options)
    return data


def _node_counts(fields: dict[str, Any], index: np.ndarray) -> list[int]:
    """The number of nodes in a PyG graph, or in each graph of a batch."""
    if "ptr" in fields:
        return np.diff(as_array(fields["ptr"])).tolist()
    if "batch" in fields:
        return np.unique(as_array(fields["batch"]), return_counts=True)[1].tolist()
    if "num_nodes" in fields:
        return [int(as_array(fields["num_nodes"]).sum())]
    for key in (*VECTOR_NAMES["node"][:3], "pos", "z", "node_type"):
        if key in fields:
            return [len(fields[key])]
    return [int(index.max()) + 1 if index.size else 0]
