"""Which reader takes which kind of graph, and those for networkx and DGL, which it does not import."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain
from operator import methodcaller
from typing import Any

import numpy as np

from ..._utils.errors import require
from ...graphs import GraphSet, pointers
from .arcs import Arcs, Options
from .arrays import as_array, is_dict
from .attributes import from_attributes
from .conditions import from_graph_attributes
from .geometric import read_data
from .matrices import read_matrices
from .records import Record, as_record, read_records

Source = Callable[[Iterable[Any], Options, int], Iterable[Arcs | GraphSet]]
_values = methodcaller("values")
flat = chain.from_iterable


def source_of(item: Any) -> Source:
    """The function that converts a run of items like this one."""
    if isinstance(item, np.ndarray):
        return read_matrices
    if hasattr(item, "_adj"):
        return _NETWORKX[item.is_directed(), item.is_multigraph()]
    if isinstance(item, Arcs | GraphSet):
        return _ready
    if is_dgl(item):
        return _dgl
    if as_record(item):
        return read_records
    return read_data if is_dict(item) or hasattr(item, "edge_stores") else read_matrices


def is_single(item: Any) -> bool:
    """Whether this is one graph, or one PyG batch, rather than a collection of graphs."""
    if isinstance(item, Arcs | Record) or hasattr(item, "_adj") or hasattr(type(item), "edge_stores") or is_dgl(item):
        return True
    return getattr(item, "ndim", None) == 2 and getattr(item, "dtype", None) != np.dtype(object)


def _ready(items: Iterable[Any], options: Options, first: int) -> Iterable[Any]:
    return items


def is_dgl(item: Any) -> bool:
    return hasattr(item, "batch_num_nodes")


def _dgl(items: Iterable[Any], options: Options, first: int) -> list[Arcs]:
    def fields(graph: Any) -> dict[str, Any]:
        require(getattr(graph, "is_homogeneous", True), "a DGLGraph with several types of node or edge")
        # PyG has the fields of nodes and edges in one dict.
        named = {key if key == options.edge_label else f"edge_{key}": value for key, value in graph.edata.items()}
        ends, sizes = np.stack([as_array(end) for end in graph.edges()]), as_array(graph.batch_num_nodes())
        return dict(graph.ndata) | named | {"edge_index": ends, "ptr": pointers(sizes)}

    return read_data(map(fields, items), options, first)


def _neighbours(tables: list[Any], options: Options) -> tuple[np.ndarray, np.ndarray]:
    """Each node's degree, and the places of its neighbours within their graph.

    Most of the time goes to waiting for memory, so each graph is visited once.
    """
    degrees, places, numbers = array("I"), array("I"), list(range(max(map(len, tables))))
    for table in tables:
        own = list(map(len, rows := table.values()))
        options.check_totals(0, (len(places) + sum(own) - len(degrees) - len(own)) // 2)
        degrees.fromlist(own)
        if list(table) == numbers[: len(own)]:
            with suppress(TypeError, OverflowError):  # node 1 may also go by 1.0, and a file's graph may name any
                places.fromlist(list(flat(rows)))
                continue
        places.fromlist(list(map(dict(zip(table, numbers, strict=False)).__getitem__, flat(rows))))
    return np.frombuffer(degrees, np.int32), np.frombuffer(places, np.int32)


def _values_of_rows(table: Any) -> Iterator[Any]:
    plain = type(next(iter(rows := table.values()), None)) is dict
    return map(dict.values if plain else _values, rows)


def _networkx(directed: bool, multi: bool, items: Iterable[Any], options: Options, first: int) -> list[Arcs]:
    # Every loop over nodes or arcs here runs in C: this is the path that most callers wait for.
    graphs = list(items)
    tables = [graph._adj for graph in graphs]
    sizes = np.fromiter(map(len, tables), np.int64)
    options.check_nodes(sizes, first)
    offsets = pointers(sizes)
    options.check_totals(offsets[-1], 0)
    degrees, v = _neighbours(tables, options)
    counts = np.diff(pointers(degrees)[offsets])
    trusted = not any(hasattr(graph, "unpickled") for graph in graphs)  # a file's graph may be inconsistent
    if not trusted and ((v < 0) | (v >= np.repeat(sizes, counts))).any():
        raise ValueError("an edge leads to a node that its graph lacks")
    v += np.repeat(offsets[:-1].astype(np.int32), counts)
    u = np.repeat(np.arange(len(degrees), dtype=np.int32), degrees)

    def nodes() -> Iterator[Any]:
        return flat(map(graph._node.__getitem__, graph._adj) for graph in graphs)

    def edges() -> Iterator[Any]:
        records = flat(flat(map(_values_of_rows, tables)))
        return flat(map(_values, records)) if multi else records

    if multi:
        repeats = np.fromiter(map(len, flat(flat(map(_values_of_rows, tables)))), np.int64)
        options.check_totals(0, repeats.sum() // 2)
        u, v, counts = u.repeat(repeats), v.repeat(repeats), np.diff(pointers(repeats)[pointers(counts)])
    data = from_attributes("node", nodes, sizes, 1, options)
    data |= from_attributes("edge", edges, counts, 1 if directed else 2, options)
    data |= _claimed(wholes := [getattr(graph, "graph", {}) for graph in graphs])
    data |= from_graph_attributes(wholes, options)
    kind: Any = "directed" if directed else "simple" if trusted and not multi else "paired"
    return [Arcs(sizes, u, v, kind, data, undirected=not directed)]


def _claimed(attributes: list[Any]) -> dict[str, np.ndarray]:
    """What `to_networkx` says of whole graphs: which are failed samples, and their SMILES if all have one."""
    claims = {"failed": np.array([each.get("failed") is True for each in attributes], bool)}
    if all("smiles" in each for each in attributes):
        texts = (each["smiles"] for each in attributes)
        claims["smiles"] = np.array([text if isinstance(text, str) else None for text in texts], object)
    return claims


_NETWORKX = {(d, m): partial(_networkx, d, m) for d in (False, True) for m in (False, True)}
