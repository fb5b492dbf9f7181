"""Matrices that come with node types, masks or node counts beside them, in a dict or a tuple."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from ..._utils.errors import require
from ..._utils.text import quoted
from .arcs import Options
from .arrays import among, as_array, as_matrix, channels_last, is_list, shape_of
from .tables import plain, role

SPLIT = re.compile(r"train(ing)?|val(id(ation)?)?|test")


@lru_cache(2**12)
def split_of(key: object) -> tuple[str, str]:
    """The split that a key such as "train_n_nodes" or "x_list" speaks of, and the rest of it."""
    key = plain(key).removesuffix("list")
    return (split[0] if (split := SPLIT.search(key)) else ""), SPLIT.sub("", key)


def part_of(key: object) -> str:
    return role(split_of(key)[1])


def named_parts(parts: list[Any], stack: Any) -> dict[str, Any]:
    """Names for what stands beside a stack in a tuple: a mask and node types by their looks, the rest by position."""
    entries: dict[str, Any] = {}
    for i, part in enumerate(parts):
        if part is not stack:
            flags = len(shape_of(part)) == 2 and as_array(part[0]).dtype == bool
            name = "mask" if flags else "x" if len(shape_of(part)) > 1 and _proven_mask(part, stack) is None else None
            entries[name if name and name not in entries else f"item {i}"] = part
    return entries


def _proven_mask(value: Any, stack: Any) -> np.ndarray | None:
    """`value` as a mask of nodes, if it could be node counts or a mask and all that it hides is edgeless."""
    shape = shape_of(stack)
    if shape_of(value) not in (shape[:1], shape[:2]) or any(shape_of(matrix) != shape[1:] for matrix in stack):
        return None
    value, places = as_array(value), np.arange(shape[1] + 1)
    if not np.isin(value, places if value.ndim == 1 else (0, 1)).all():
        return None
    mask = places[:-1] < value[:, None] if value.ndim == 1 else value != 0
    # Some masks are true on the padding, and one-hot edges have the channel for no edge first or last.
    for channels in (slice(1, None), slice(-1))[: len(shape) - 2]:
        used = np.array([_linked(as_matrix(matrix), channels) for matrix in stack])
        for real in (mask, ~mask) if value.dtype == bool else (mask,):
            if used.any() and real[used].all():
                return real
    return None


def _linked(matrix: Any, channels: slice) -> np.ndarray:
    """Which nodes have an edge."""
    if isinstance(matrix, np.ndarray):
        ends = np.array(np.nonzero(matrix > 0.5 if matrix.ndim == 2 else (matrix[..., channels] > 0.5).any(2)))
    else:
        ends = matrix.coords[:, matrix.data > 0.5]
    return np.bincount(ends[:, ends[0] != ends[1]].ravel(), minlength=matrix.shape[0]) > 0


def unpadded(stack: Any, entries: dict[str, Any], key: str, options: Options) -> Any:
    """The matrices of the entry `key` without their padding and with their node types, as far as others give them."""
    if len(shape := shape_of(stack)) < 3 or (is_list(stack[0]) and len(shape_of(stack[0][-1])) > 1):
        return stack
    own, splits = split_of(key)[0], {name: split_of(name)[0] for name in entries if name != key}
    others = {name: entries[name] for name in splits if shape_of(entries[name]) and own in ("", splits[name] or own)}
    named = {part_of(name): name for name in reversed(others) if splits[name] == own and "edge" not in plain(name)}
    counts, masks, types = (others.pop(named.get(part, ""), None) for part in ("num_nodes", "mask", "x"))
    marks, clues = counts if masks is None else masks, dict(others) if masks is None and counts is None else {}
    if masks is not None and shape_of(masks[0]) == shape_of(masks[-1]) == shape[1:2]:
        clues[""] = as_array(masks) != 0
    elif marks is None and isinstance(types, np.ndarray) and types.ndim == 3 and np.isin(types, (0, 1)).all():
        clues[""] = types.sum(2)  # one-hot types are all 0 on the padding
    for name, clue in clues.items():
        if (mask := _proven_mask(clue, stack)) is not None:
            marks = mask
            if others.pop(name, None) is not None and not mask.all():
                options.note(f"{name!r:.40} is taken to mark padding. Name it n_nodes or node_mask to confirm that.")
            break
    if per_node := [name for name, x in others.items() if shape_of(x)[:2] == shape[:2] != shape_of(x)[::2][:2]]:
        options.note(f"ignored beside the matrices: {quoted(per_node)}. Name node types x, and a mask node_mask.")
    if marks is None and types is None:
        return stack
    fits = all(part is None or len(part) == len(stack) for part in (marks, types))
    require(fits, "node counts, masks or types that are not one for each graph")
    graphs = []
    for g, matrix in enumerate(map(as_matrix, stack)):
        matrix = channels_last(matrix) if matrix.ndim == 3 and not isinstance(stack, np.ndarray) else matrix
        x = None if types is None else as_array(types[g])
        if marks is not None:
            mark, size = as_array(marks[g]), matrix.shape[0]
            if marks is counts or not mark.ndim:
                require(mark.item() in range(size + 1), "a node count that does not fit its matrix")
                mark = np.arange(size) < mark.item()
            require(len(mark) == size, "a mask that does not fit its matrix")
            real = np.flatnonzero(mark.any(1) if mark.ndim == 2 else mark)
            matrix, x = among(matrix, real), None if x is None else x[real]
        graphs.append(matrix if x is None else [x, matrix])
    return graphs
