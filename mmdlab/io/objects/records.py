"""Graphs as plain lists and dicts: edge lists, and networkx's node-link, adjacency and Cytoscape data."""

from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass, field
from itertools import groupby, islice
from numbers import Integral
from typing import Any

import numpy as np

from .arcs import Arcs, Options
from .arrays import as_array, as_matrix, is_dict
from .attributes import from_attributes
from .conditions import from_graph_attributes

_NOTHING: dict[str, Any] = {}


@dataclass
class Record:
    """A node has "id", or is its name. An edge has "source" and "target", or is (u, v[, weight or attributes])."""

    nodes: Any
    edges: Any
    whole: dict[Any, Any] = field(default_factory=dict)  # what is said of the whole graph
    kind: Any = "edges"  # as in `Arcs`


class EdgeList(Record):
    """Edges that name the nodes themselves."""

    def __init__(self, edges: list[Any], lone: Iterable[Any] = (), whole: Any = None) -> None:
        nodes = list(dict.fromkeys([*lone, *(end for edge in edges for end in edge[:2])]))
        self.numbered = bool(nodes) and all(isinstance(node, int | np.integer) for node in nodes)
        super().__init__(sorted(nodes) if self.numbered else nodes, edges, whole or {})


def _restore_isolated(lists: list[Any], options: Options) -> None:
    """A list cannot name an isolated node, but if nodes are counted from 0 or 1, their numbers skip it."""
    numbered = [graph for graph in lists if graph.numbered]
    start = min((graph.nodes[0] for graph in numbered), default=-1)
    spans = [(graph.nodes[0] - start, graph.nodes[-1] - start, len(graph.nodes)) for graph in numbered]
    counted = sum(2 * first < n and last < 2 * n for first, last, n in spans) > len(spans) / 2
    gaps = start in (0, 1) and sum(last >= n for _, last, n in spans)
    if gaps and options.drop_isolated is False:
        for graph in numbered:
            graph.nodes = range(start, graph.nodes[-1] + 1)
    elif gaps and counted and not (options.drop_isolated or options.largest_component):
        remedy = "Read it with drop_isolated=False if those are isolated nodes, or drop_isolated=True if not."
        # In memory, an untrained model's lists must not stop a training loop.
        topic = "node numbers" * bool(options.source)
        options.ask(topic, f"has {gaps:,} edge list(s) whose node numbers skip some, which are left out. {remedy}")


def edge_lists(items: Any) -> list[Any] | None:
    """The graphs, if the first items are lists of edges or bare `edge_index` arrays, and cannot be matrices."""
    given = list(islice((item for item in items if item is not None), 20))
    if not given or _rows(given[0]) is None or None in (head := list(map(_rows, given))):
        return None
    filled: Any = [rows for rows in head if rows and rows[0]]
    square = all(len(rows) == len(rows[0]) for rows in filled)
    diagonal = (row[i] in (0, 1) for rows in filled for i, row in enumerate(rows[:2]))
    if square and (all(diagonal) or not isinstance(given[0], list | tuple | Set)):
        return None
    if not square and all(len(rows) == 2 and isinstance(rows[0], list) for rows in filled):
        return [None if item is None else {"edge_index": item} for item in items]
    if not all(len(row) in (2, 3) for rows in filled for row in rows):
        return None
    lists = (as_array(item).tolist() if hasattr(item, "shape") else item for item in items)
    # Rows of -1 pad a stack of them.
    return [None if rows is None else EdgeList([row for row in rows if row != [-1, -1]]) for rows in lists]


def _rows(item: Any) -> list[Any] | None:
    """An item's rows, if each starts with what could name two nodes."""
    if hasattr(item, "shape"):
        array = as_matrix(item) if len(item.shape) == 2 and 2 in item.shape else None
        return array.tolist() if isinstance(array, np.ndarray) and array.dtype.kind in "iu" else None
    if not isinstance(item, list | tuple | Set) and not type(item).__name__.endswith("EdgeDataView"):
        return None
    rows = list(item)
    fits = (isinstance(row, list | tuple) and len(row) == len(rows[0]) for row in rows)
    named = (isinstance(end, Integral | str | tuple) for row in rows for end in row[:2])
    return rows if all(fits) and all(named) else None


def as_record(graph: Any) -> Record | None:
    if not is_dict(graph):
        return graph if isinstance(graph, Record) else None
    nodes: Any = next((graph[key] for key in ("nodes", "num_nodes", "n_nodes", "n") if key in graph), None)
    nodes = range(nodes) if type(nodes) is int else nodes
    if isinstance(nodes, list | range):
        key = next((key for key in ("links", "edges", "adjacency") if key in graph), None)
        edges: Any = graph.get(key)
        if not (isinstance(edges, list) and all(isinstance(edge, dict | list | tuple) for edge in edges[:1])):
            return None
        if key == "adjacency":
            edges = (
                (node["id"], edge["id"], edge) for node, row in zip(graph["nodes"], edges, strict=True) for edge in row
            )
        kind = "directed" if graph.get("directed") else "paired" if key == "adjacency" else "edges"
        inner = graph["graph"] if is_dict(graph.get("graph")) else {}
        whole = {**graph, **inner, "directed": graph.get("directed")}
        return Record(nodes, edges, whole, kind)
    if is_dict(elements := graph.get("elements")) and elements.keys() == {"nodes", "edges"}:
        nodes, edges = ([dict(entry["data"]) for entry in elements[key]] for key in ("nodes", "edges"))
        for node in nodes:  # networkx writes a node's own name as its value, and names the ends of edges by that
            node["id"] = node.pop("value", node["id"])
        return as_record({"nodes": nodes, "edges": edges, "directed": graph.get("directed")})
    if "edge_index" in graph or not all(isinstance(row, list | dict | set) for row in graph.values()):
        return None
    # Each node is mapped to its neighbours. JSON turns keys into text, and pandas writes 0 for no edge.
    names = set(map(str, graph))
    within = all(isinstance(v, Integral | str | tuple) and str(v) in names for row in graph.values() for v in row)
    links = ((str(u), str(v), row[v] if isinstance(row, dict) else {}) for u, row in graph.items() for v in row)
    sure = within and (any(graph.values()) or (names and all(map(str.isdigit, names))))
    return Record(list(map(str, graph)), (link for link in links if link[2] != 0), {}, "paired") if sure else None


def _form(graph: Any) -> tuple[Any, bool, bool]:
    """What a one-way arc means, whether the graph says that it is undirected, and whether it is an edge list."""
    return graph.kind, graph.whole.get("directed") in (False, 0), isinstance(graph, EdgeList)


def read_records(graphs: Iterable[Any], options: Options, first: int) -> Iterator[Arcs]:
    for (kind, undirected, listed), run in groupby(map(as_record, graphs), _form):
        nodes, edges, records = list[Any](), list[Any](), list[Any](run)
        sizes, counts, ends = [], [], []
        _restore_isolated(records if listed else [], options)
        for g, graph in enumerate(records, first):
            sizes.append(len(graph.nodes))
            counts.append(len(links := list(graph.edges)))
            options.check_nodes(sizes[-1:], g)
            options.check_totals(len(nodes), (len(edges) + len(links)) // 2)
            ends += [len(nodes) + end for end in _ends(graph.nodes, links, "links" in graph.whole, options, g)]
            nodes += [node if isinstance(node, dict) else _NOTHING for node in graph.nodes]
            extras = (edge if isinstance(edge, dict) else edge[-1] if len(edge) > 2 else _NOTHING for edge in links)
            edges += [extra if isinstance(extra, dict) else {"weight": extra} for extra in extras]
        first += len(sizes)
        data = from_attributes("node", nodes.__iter__, np.array(sizes), 1, options)
        data |= from_attributes("edge", edges.__iter__, np.array(counts), 1 + (kind == "paired"), options)
        data |= from_graph_attributes([graph.whole for graph in records], options)
        u, v = np.array(ends, np.int64).reshape(-1, 2).T
        arcs = Arcs(np.array(sizes), u, v, kind, data, undirected=undirected)
        if listed and "weights" in data and not data["weights"].all():
            options.note("rows with weight 0 are read as no edge.")
            arcs = arcs.at(data["weights"] != 0)
        yield arcs


def _ends(nodes: list[Any], links: list[Any], may_be_old: bool, options: Options, g: int) -> list[int]:
    """The positions of the two ends of each edge."""
    names = (node.get("id", node.get("name", i)) if isinstance(node, dict) else node for i, node in enumerate(nodes))
    numbers = {_name(name): i for i, name in enumerate(names)}
    if len(numbers) < len(nodes):
        raise options.error(g, "has two nodes with the same id. Give each its own.")
    given: list[Any] = []
    for edge in links:
        if not isinstance(edge, dict) and (len(edge) < 2 or (len(edge) > 3 and not isinstance(edge[-1], dict))):
            raise options.error(g, f"has an edge of {len(edge)} items. Write [source, target] for each.")
        given += (edge["source"], edge["target"]) if isinstance(edge, dict) else edge[:2]
    named: list[Any] = [numbers.get(_name(end)) for end in given]
    if may_be_old and named != given and all(type(end) is int and 0 <= end < len(nodes) for end in given):
        # networkx 1.x links nodes by position, and later releases by id. All list links in the nodes' order.
        by_position, by_id = (None not in ends and ends[::2] == sorted(ends[::2]) for ends in (given, named))
        old = None in named or by_position > by_id
        # Where both readings fit, they differ only in which node has which attributes.
        typed = any(isinstance(node, dict) and node.keys() - {"id", "name"} for node in nodes)
        if not by_position if None in named else typed and by_position >= by_id:
            reading = "positions, as networkx 1.x wrote" if old else "ids, and could be positions"
            options.note(f"some links are read as {reading}. To settle that, link by id, under the key edges.")
        return given if old else named
    if None in named:
        raise options.error(g, f"has an edge to {given[named.index(None)]!r:.40}, which is not a node. Add it.")
    return named


def _name(name: Any) -> Any:
    """JSON writes a tuple as a list."""
    return tuple(map(_name, name)) if isinstance(name, list) else name
