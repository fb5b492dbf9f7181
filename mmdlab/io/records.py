"""Formats with a record for each node and edge: node-link JSON, GraphML and GML."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import numpy as np

from ..graphs.arcs import Arcs, Options
from ..graphs.attributes import from_attributes

_NO_ATTRIBUTES: dict[str, Any] = {}


def is_node_link(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("nodes"), list):
        return False
    edges = value.get("links", value.get("edges"))
    return isinstance(edges, list) and all(isinstance(edge, dict | list | tuple) for edge in edges[:1])


def read_node_links(graphs: Iterable[dict[str, Any]], options: Options) -> Iterator[Arcs]:
    """A node has "id", or is its name; an edge has "source" and "target", or is (u, v[, attributes])."""
    seen = 0
    for directed, run in groupby(graphs, lambda graph: graph.get("directed")):
        nodes: list[dict[str, Any]] = []
        sizes, counts, ends, edges = [], [], [], []
        for graph in run:
            numbers = {}
            for i, node in enumerate(graph["nodes"]):
                numbers[_name(node.get("id", i) if isinstance(node, dict) else node)] = len(nodes)
                nodes.append(node if isinstance(node, dict) else _NO_ATTRIBUTES)
            if len(numbers) < len(graph["nodes"]):
                raise options.error(seen, "has two nodes with the same id. Give each its own.")
            links = graph["links" if "links" in graph else "edges"]
            for edge in links:
                named = isinstance(edge, dict)
                if not named and len(edge) > 3 and not isinstance(edge[-1], dict):
                    raise options.error(seen, f"has an edge of {len(edge)} items. Write [source, target] for each.")
                for end in (edge["source"], edge["target"]) if named else (edge[0], edge[1]):
                    if (number := numbers.get(_name(end))) is None:
                        raise options.error(seen, f"has an edge to {end!r:.40}, which is not a node. Add it.")
                    ends.append(number)
                extra = edge if named else edge[-1] if len(edge) > 2 else _NO_ATTRIBUTES
                edges.append(extra if isinstance(extra, dict) else {"weight": extra})
            sizes.append(len(numbers))
            counts.append(len(links))
            seen += 1
        data = from_attributes("node", nodes.__iter__, np.array(sizes), 1, options)
        data |= from_attributes("edge", edges.__iter__, np.array(counts), 1, options)
        u, v = np.array(ends, np.int64).reshape(-1, 2).T
        yield Arcs(np.array(sizes), u, v, "directed" if directed else "edges", data, undirected=directed is False)


def _name(name: Any) -> Any:
    """JSON writes a tuple as a list."""
    return tuple(map(_name, name)) if isinstance(name, list) else name


def read_graphml(text: str) -> list[Any]:
    from networkx.readwrite.graphml import GraphMLReader

    text = text.strip().replace("<graphml>", f'<graphml xmlns="{GraphMLReader.NS_GRAPHML}">', 1)
    graphs = list(GraphMLReader(force_multigraph=True)(string=text))
    for graph in graphs:
        for side, view in (("node", graph.nodes), ("edge", graph.edges)):
            for attributes in view.values():
                attributes |= graph.graph.get(f"{side}_default", {}) | attributes
    return graphs


def read_gml(text: str) -> list[Any]:
    import networkx as nx

    # networkx refuses a repeated edge unless the file says multigraph.
    text = re.sub(r"\bmultigraph\s+[01]\b", "", text)
    return [nx.parse_gml(re.sub(r"(?m)^[ \t]*graph\s*\[", "graph [ multigraph 1 ", text, count=1), label=None)]


def forget_names(graphs: list[Any]) -> None:
    """GML's `label` is a node's name, unless some graph has the same one twice."""
    tables = [getattr(graph, "_node", {}).values() for graph in graphs]
    if all(len({str(node.get("label")) for node in nodes}) == len(nodes) for nodes in tables):
        for nodes in tables:
            for node in nodes:
                node.pop("label", None)
