"""PyG's `Data`, its batches and its collated data sets, as `Arcs`. A dict of the same fields will do."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..._utils.errors import require
from ...graphs import pointers
from ...kinds.registry import notation
from .arcs import Arcs, Options, is_whole
from .arrays import Sparse, as_array, as_matrix, shape_of
from .attributes import MISSING, from_columns, joined
from .conditions import UNFIT, from_values

NOT_COLUMNS = {"edge_index", "batch", "ptr", "y", "num_nodes", "_num_nodes", "n_nodes"}


def fields_of(item: Any) -> dict[str, Any]:
    fields = item if isinstance(item, Mapping) else item.to_dict()
    return {key: value for key, value in fields.items() if value is not None}


def read_data(items: Iterable[Any], options: Options, first: int) -> list[Arcs]:
    sizes, indices, texts, asked = list[int](), [], list[Any](), list[Any]()
    columns: dict[str, dict[str, list[Any]]] = {"node": {}, "edge": {}}
    kind: Any = "paired"
    nodes = count = 0
    for item in items:
        g, fields = first + len(sizes), fields_of(item)
        if "edge_index" not in fields and fields.keys() & {"adj", "adj_t"}:
            fields, kind = _from_dense(fields), "matrix"
        # PyG needs no edge_index for a graph with no edges. A dict may have its edges under another name.
        trusted = hasattr(item, "edge_stores") or all(map(_is_node_field, fields))
        if "edge_index" not in fields and not (trusted and fields.keys() & {"x", "num_nodes"}):
            problem = f"has no edge_index, only {list(fields)[:8]}."
            raise options.error(g, f"{problem} Name its edges that, or its matrix adj.")
        index, own = _edges_and_sizes(fields, options, g)
        n, m = sum(own), index.shape[1]
        options.check_totals(nodes + n, (count + m - nodes - n) // 2)
        for key in fields.keys() - NOT_COLUMNS - {options.condition_name}:
            rows = (len(fields[key]),) if isinstance(fields[key], list) else shape_of(fields[key])[:1]
            side, length = ("edge", m) if "edge" in str(key) or "weight" in str(key) or rows != (n,) else ("node", n)
            if length and rows == (length,):
                columns[side].setdefault(key, []).append(fields[key])
        indices.append(index + nodes)
        texts += _each_of(fields.get("smiles"), len(own))
        asked += _each_of(fields.get(options.condition_name or ""), len(own))
        sizes += own
        nodes, count = nodes + n, count + m
    u, v = np.concatenate(indices, axis=1)
    data = notation().from_columns(columns, pointers(sizes), u, v, texts, options) if columns["node"] else {}
    data = data or _data("node", columns["node"], nodes, options) | _data("edge", columns["edge"], count, options)
    return [Arcs(np.array(sizes), u, v, kind, data | from_values(asked, options))]


def _edges_and_sizes(fields: dict[str, Any], options: Options, g: int) -> tuple[np.ndarray, list[int]]:
    index = as_array(fields.get("edge_index", ()))
    index = index if index.size else np.empty((2, 0), np.int64)
    if index.ndim != 2 or len(index) != 2 or index.dtype.kind not in "iuf" or not is_whole(index):
        raise options.error(g, f"has an edge_index of shape {index.shape}. Give two rows of node numbers.")
    index, sizes = index.astype(np.int64), _node_counts(fields, index)
    if len(sizes) == 1 and any(np.prod(np.shape(fields.get(key, 0))) > 1 for key in ("num_nodes", "n_nodes")):
        raise options.error(g, "has one edge_index for several node counts. Add `batch` or `ptr`, as PyG does.")
    options.check_nodes(sizes, g)
    across = len(sizes) > 1 and np.diff(np.searchsorted(pointers(sizes), index, "right"), axis=0).any()
    if across or min(*sizes, index.min(initial=0)) < 0 or index.max(initial=-1) >= sum(sizes):
        raise options.error(g, "has an edge to a node that it lacks. Check edge_index and num_nodes.")
    return index, sizes


def _each_of(value: Any, count: int) -> list[Any]:
    """The values of `count` graphs, from the one field that a batch has for them all."""
    if count == 1 or value is None:
        return [value[0] if isinstance(value, list) and len(value) == 1 else value] * count
    values = list(value) if isinstance(value, list | tuple) else np.atleast_1d(as_array(value)).tolist()
    return values if len(values) == count else [UNFIT if values else None] * count


def _is_node_field(key: Any) -> bool:
    return key in NOT_COLUMNS | {"x", "pos", "z", "smiles", "name", "idx"} or "node" in str(key)


def _node_column(fields: Mapping[str, Any]) -> str | None:
    """The field whose length is the number of nodes: as PyG finds it, or else one that holds atoms."""
    keys = [key for key in fields if key not in NOT_COLUMNS and shape_of(fields[key])]
    known = [key for key in ("x", "feat", "pos", "node_type", "n_id") if key in keys]
    named = [key for key in keys if "node" in str(key) and "index" not in key]
    return next(iter(known or named or [key for key in ("z", "atom_type") if key in keys]), None)


def _node_counts(fields: dict[str, Any], index: np.ndarray) -> list[int]:
    """The number of nodes in a PyG graph, or in each graph of a batch."""
    if "ptr" in fields:
        return np.diff(as_array(fields["ptr"])).tolist()
    if "batch" in fields:
        return np.unique(as_array(fields["batch"]), return_counts=True)[1].tolist()
    for key in ("num_nodes", "n_nodes"):
        if key in fields:
            return [int(as_array(fields[key]).sum())]
    if column := _node_column(fields):
        return [len(fields[column])]
    declared = [n for n in getattr(fields.get("edge_index"), "_sparse_size", ()) if n is not None]
    return [int(declared[0])] if declared else [int(index.max()) + 1 if index.size else 0]


def _from_dense(fields: dict[str, Any]) -> dict[str, Any]:
    """Undo `ToDense` or `ToSparseTensor`. A batch has its matrices stacked, or one below the other."""
    key = "adj" if "adj" in fields else "adj_t"
    adj = as_matrix(fields.pop(key))
    mask = as_array(fields.pop("mask", True)) != 0
    mask = mask.any(-1) if mask.ndim > 1 and mask.shape == adj.shape else mask
    axes = max(mask.ndim, 1)  # those that count nodes
    n = adj.shape[axes]
    if isinstance(adj, Sparse):
        require(adj.ndim == 2 and adj.shape[0] == n and not mask.ndim, "a sparse adj that is not square, or has a mask")
        (u, v), values = adj.coords, adj.data
        fields.setdefault("num_nodes", n)
    else:
        rows = adj.reshape(int(np.prod(adj.shape[:axes])), *adj.shape[axes:])
        real = np.broadcast_to(mask, adj.shape[:axes]).ravel()
        require(len(rows) == n or (mask.ndim and len(rows) % n == 0), "an adj that is not square")
        row, column = np.nonzero(rows.any(tuple(range(2, rows.ndim))))
        ends = np.stack((row, row - row % max(n, 1) + column))
        kept = real[ends].all(0)
        (u, v), values = pointers(real)[ends[:, kept]], rows[row, column][kept]
        for name, value in fields.items():
            if shape_of(value)[:axes] == adj.shape[:axes] and name not in NOT_COLUMNS:
                fields[name] = as_array(value)[real.reshape(adj.shape[:axes])]
        if mask.ndim or "ptr" not in fields:
            fields["ptr"] = pointers(real)[:: max(n, 1)] if n else np.zeros(2, int)
    index = np.stack((u, v) if key == "adj" else (v, u))
    return fields | {"edge_index": index, "edge_attr" if values.ndim > 1 else "edge_weight": values}


def _data(side: str, columns: dict[str, list[Any]], length: int, options: Options) -> dict[str, Any]:
    """Labels, features and weights from PyG's fields, each given as its parts. Only a whole column counts."""
    whole = [key for key, parts in columns.items() if sum(map(len, parts)) == length]
    # A field of the whole graph is as long as a column where a graph has one node or arc.
    keys = sorted((key for key in columns if key in whole or max(map(len, columns[key])) > 1), key=str)
    firsts = {key: as_array(columns[key][0][0]) for key in keys}
    sample = {key: value.item() if value.size == 1 else value for key, value in firsts.items()}

    def column(key: str) -> Any:
        values = joined(list(map(as_array, columns[key]))) if key in whole else None
        return [MISSING] * length if values is None else values

    return from_columns(side, sample, column, options) if length else {}


def uncollated(data: Any, slices: Mapping[str, Any] | None, widths: Any = None) -> Any:
    """What an `InMemoryDataset` saves, with the nodes numbered through as in a batch.

    `widths` is what a `TUDataset` saves beside: how many columns are attributes, before the one-hot labels.
    """
    fields = fields_of(data)
    for side, key in (("node", "x"), ("edge", "edge_attr")) if isinstance(widths, Mapping) else ():
        if widths.get(f"num_{side}_labels") and (k := widths.get(f"num_{side}_attributes")):
            fields[key], fields[f"{side}_type"] = fields[key][:, :k], fields[key][:, k:]
    if slices is None or "edge_index" not in fields:
        return fields
    index, arcs = as_array(fields["edge_index"]), np.diff(as_array(slices["edge_index"]))
    require(((arcs >= 0) & (arcs <= index.shape[1])).all() and arcs.sum() == index.shape[1], "slices that do not fit")
    owners = np.repeat(np.arange(len(arcs)), arcs)
    listed = (getattr(data, "_num_nodes", None), fields.get("_num_nodes"), fields.get("num_nodes"))
    sizes: Any = next((as_array(value) for value in listed if shape_of(value) == arcs.shape), None)
    if sizes is None and (column := _node_column(fields)):
        sizes = np.diff(as_array(slices[column]))
    if sizes is None:
        np.maximum.at(sizes := np.zeros(len(arcs), np.int64), owners, index.max(0) + 1)
    require(len(sizes) == len(arcs) and (index >= 0).all(), "slices that do not fit")
    require((index < sizes[owners]).all(), "an edge to a node that its graph lacks")
    ptr = pointers(sizes)
    return fields | {"edge_index": index + ptr[owners], "ptr": ptr}
