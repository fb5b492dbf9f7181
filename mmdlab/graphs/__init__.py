"""`GraphSet`, and the door through which every graph enters one."""

from .convert import as_graphs
from .graphset import EDGE_DATA, NODE_DATA, GraphSet, Labels, pointers, ranges

__all__ = ["EDGE_DATA", "NODE_DATA", "GraphSet", "Labels", "as_graphs", "pointers", "ranges"]
