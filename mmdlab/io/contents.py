"""Find the graphs among the plain objects that a file was decoded to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any

import numpy as np

from ..graphs import GraphSet
from ..graphs.arcs import Arcs, Options
from ..graphs.sources import is_single
from .molecules import Molecules, is_smiles, read_molecules
from .records import is_node_link, read_node_links
from .unpickle import require

COUNTS = re.compile(r"(n|nb|num|number)(of)?(nodes?|atoms|vertices)|(nodes?|graph)?(count|num|size|length|len)s?|ns?")
MASKS = re.compile(r".*(mask|flag)s?")
TYPES = re.compile(r"xs?|(node|atom)(type|label|feature|feat|attr)s?")
SPLIT = re.compile(r"train(ing)?|val(id(ation)?)?|test")


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object)


def _shape(value: Any) -> tuple[int, ...]:
    """The shape of an array, or of nested lists of numbers judged by their first items; else ()."""
    shape: tuple[int, ...] = ()
    while _is_list(value) and len(shape) < 4 and getattr(value, "ndim", 1) > 0:
        shape, value = (*shape, len(value)), value[0] if len(value) else 0
    return (*shape, *getattr(value, "shape", ())) if hasattr(value, "shape") or isinstance(value, int | float) else ()


def _is_table(value: Any) -> bool:
    """Whether its first and last rows are alike, as those of a [node types, edge types] pair are not."""
    return not (_is_list(value) and len(value)) or _shape(value[-1]) == _shape(value)[1:]


def is_graph(value: Any) -> bool:
    if isinstance(value, dict):
        return "edge_index" in value or is_node_link(value)
    shape = _shape(value)
    if len(shape) == 2 and shape[0] == shape[1] and _is_table(value):
        return True
    if _is_list(value) and shape[:1] == (2,):
        x, e = _shape(value[0]), _shape(value[1])
        return len(x) in (1, 2) and x != e and e[:2] == (x[0], x[0]) and all(map(_is_table, value))
    return not shape and is_single(value)


def _is_set(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.ndim in (3, 4):
        return value.shape[1] == value.shape[2]
    return _is_list(value) and any(map(is_graph, value[:20]))


def find_splits(content: Any) -> dict[str, Any]:
    """The sets of graphs in `content` by name; the name is "" if it is just one."""
    if isinstance(content, np.ndarray) and (content.ndim == 0 or content.dtype.kind == "U"):
        content = content.tolist()
    if isinstance(content, Molecules | GraphSet):
        return {"": content}
    if _is_list(content) and 2 <= len(content) <= 4:
        first, second = content[:2]
        if isinstance(first, dict) and "edge_index" in first:
            if second is None or (isinstance(second, dict) and len(_shape(second.get("edge_index"))) == 1):
                return {"": [first if second is None else _batch(first, second)]}
        elif (graphs := _in_tuple(content)) is not None:
            return {"": graphs}
    if is_graph(content):
        return {"": [content]}
    if _is_set(content):
        return {"": content}
    if isinstance(content, dict):
        return _in_dict({str(key): value for key, value in content.items()})
    if not _is_list(content):
        return {}
    if len(content) and all(item is None or isinstance(item, str) for item in content):
        return {"": Molecules(content)} if is_smiles(content) else {}
    if len(content) == 8 and _is_set(content[0]) and len(_shape(content[1])) == 2 and not _shape(content[7]):
        return {"": content[0]}  # SPECTRE's tuple, whose eigenvectors are square matrices too
    if all(_is_list(item) and len(item) == 2 and np.isscalar(item[1]) for item in content):
        return {"": [item[0] for item in content]} if any(map(_is_set, content[:20])) else {}  # with classes
    sets = {str(i): item for i, item in enumerate(content) if _is_set(item)}
    if len(sets) == 1:
        return {"": sets.popitem()[1]}
    return sets and sets | {"all": list(chain.from_iterable(sets.values()))}


def _role(key: str) -> tuple[str, str]:
    """The split that a key such as "train_n_nodes" speaks of, and the rest of it."""
    key = re.sub(r"[\W_]", "", key.lower())
    return (split[0] if (split := SPLIT.search(key)) else ""), SPLIT.sub("", key)


def _in_tuple(parts: Any) -> Any:
    """The graphs of a stack that comes with its node types, mask or node counts, in any order."""
    *others, stack = sorted(parts, key=lambda part: (len(shape := _shape(part)), shape[1:2] == shape[2:3]))
    if not isinstance(stack, np.ndarray) or stack.ndim < 3 or not _is_set(stack):
        return None
    if any(_shape(part)[:1] != stack.shape[:1] or _shape(part) == stack.shape for part in others):
        return None
    if any(len(_shape(part)) > 1 and _shape(part)[1] != stack.shape[1] for part in others):
        return None
    arrays = [np.asarray(part) for part in others]
    types = [part for part in arrays if part.ndim > 1 and _proven_mask(part, stack) is None]
    return _unpadded(stack, {str(i): part for i, part in enumerate(arrays)} | {"x": (*types, None)[0]}, "")


def _in_dict(entries: dict[str, Any]) -> dict[str, Any]:
    splits, singles = {}, []
    for key, value in entries.items():
        if is_graph(value) or (isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype != object):
            singles += [key] * (not key.endswith(".weight") and key != "weight")  # a model's, in a checkpoint
        elif not any(pattern.fullmatch(_role(key)[1]) for pattern in (MASKS, TYPES)):
            inside = find_splits(value)
            for inner, found in inside.items():
                splits[f"{key}/{inner}" if len(inside) > 1 else key] = _unpadded(found, entries, key)
    if splits:
        # Otherwise another split would be read in the place of one with no graph, or with one.
        for key in filter(SPLIT.fullmatch, entries):
            if _shape(entries[key])[:1] == (0,):
                splits[key] = []
            elif is_graph(entries[key]):
                splits[key] = [entries[key]]
        return splits
    if not any(is_graph(entries[key]) for key in singles):
        return {}
    # A whole split may be one graph, or one PyG batch.
    if all(SPLIT.fullmatch(key) for key in singles):
        return {key: [entries[key]] for key in singles}
    return {"": [entries[key] for key in singles]}


def _proven_mask(value: Any, stack: Any) -> np.ndarray | None:
    """`value` as a mask of nodes, if it could be node counts or a mask and all that it hides is edgeless."""
    if not isinstance(stack, np.ndarray) or stack.dtype == object or not _shape(value):
        return None
    if _shape(value) not in (stack.shape[:1], stack.shape[:2]):
        return None
    value, places = np.asarray(value), np.arange(stack.shape[1] + 1)
    if not np.isin(value, places if value.ndim == 1 else (0, 1)).all():
        return None
    mask = places[:-1] < value[:, None] if value.ndim == 1 else value != 0
    linked = stack > 0.5 if stack.ndim == 3 else (stack[..., 1:] > 0.5).any(3)
    linked &= ~np.eye(stack.shape[1], dtype=bool)
    used = linked.any(1) | linked.any(2)
    # Some masks are true on the padding.
    readings = (mask, ~mask) if value.dtype == bool else (mask,)
    return next((real for real in readings if used.any() and real[used].all()), None)


def _unpadded(stack: Any, entries: dict[str, Any], key: str) -> Any:
    """The matrices without their padding and with their node types, as far as other entries give them."""
    if len(_shape(stack)) < 3 or (_is_list(stack[0]) and len(_shape(stack[0][-1])) > 1):
        return stack
    others = {_role(other): value for other, value in entries.items() if other != key and _shape(value)}
    own = _role(key)[0]
    roles = {rest: value for (split, rest), value in others.items() if split == own}
    counts, masks, types = (
        next((v for rest, v in roles.items() if pattern.fullmatch(rest) and "edge" not in rest), None)
        for pattern in (COUNTS, MASKS, TYPES)
    )
    if masks is not None:
        clues = [np.asarray(masks) != 0] if isinstance(stack, np.ndarray) and stack.dtype != object else []
    elif counts is None:
        clues = [v for (split, _), v in others.items() if (not own or split in ("", own)) and v is not types]
        if isinstance(types, np.ndarray) and types.ndim == 3 and np.isin(types, (0, 1)).all():
            clues.append(types.sum(2))  # one-hot types are all 0 on the padding
    else:
        clues = []
    masks = next((mask for clue in clues if (mask := _proven_mask(clue, stack)) is not None), masks)
    if counts is None and masks is None and types is None:
        return stack
    fits = all(part is None or len(part) == len(stack) for part in (counts, masks, types))
    require(fits, "its node counts, masks or types are not one for each graph")
    graphs = []
    for g, matrix in enumerate(stack):
        x = None if types is None else np.asarray(types[g])
        if masks is None and counts is not None:
            n = np.asarray(counts[g]).item()
            require(n in range(len(matrix) + 1), "a node count does not fit its matrix")
            matrix, x = np.asarray(matrix)[: int(n), : int(n)], None if x is None else x[: int(n)]
        elif masks is not None:
            mask = np.asarray(masks[g])
            require(len(mask) == len(matrix), "a mask does not fit its matrix")
            real = np.flatnonzero(mask.any(1) if mask.ndim == 2 else mask)
            matrix, x = np.asarray(matrix)[np.ix_(real, real)], None if x is None else x[real]
        graphs.append(matrix if x is None else [x, matrix])
    return graphs


def _batch(data: dict[str, Any], slices: dict[str, Any]) -> dict[str, Any]:
    """A PyG InMemoryDataset's collated graphs, with the nodes numbered through as in a batch."""
    index, arcs = data["edge_index"], np.diff(slices["edge_index"])
    require(((arcs >= 0) & (arcs <= index.shape[1])).all() and arcs.sum() == index.shape[1], "bad slices")
    owners = np.repeat(np.arange(len(arcs)), arcs)
    listed = (data.get(key) for key in ("_num_nodes", "num_nodes"))
    sizes = next((value for value in listed if _shape(value) == arcs.shape), None)
    if sizes is None:
        sizes = next((np.diff(slices[key]) for key in ("x", "pos", "z") if key in slices), None)
    if sizes is None:
        np.maximum.at(sizes := np.zeros(len(arcs), np.int64), owners, index.max(0) + 1)
    ptr = np.concatenate(([0], np.cumsum(sizes)))
    require(len(sizes) == len(arcs) and (index >= 0).all(), "bad slices")
    require((index < np.diff(ptr)[owners]).all(), "an edge leads to a node that its graph lacks")
    return data | {"edge_index": index + ptr[owners], "ptr": ptr}


def graphs_in(items: Any, options: Options) -> Iterator[Any | Arcs]:
    """The items of one split, in the forms that `as_graphs` takes."""
    if isinstance(items, Molecules):
        yield read_molecules(items, options)
        return
    for linked, run in groupby(items, is_node_link):
        yield from read_node_links(run, options) if linked else run  # noqa: B031
