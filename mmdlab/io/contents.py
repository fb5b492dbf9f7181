"""Find the graphs among the plain objects that a file was decoded to."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, groupby
from typing import Any

import numpy as np

from ..convert.arcs import Arcs, Options
from ..convert.sources import is_single
from .molecules import Molecules, is_smiles, read_molecules
from .records import is_node_link, read_node_links
from .unpickle import require

COUNTS = re.compile(
    r"(n|nb|num|number)(of)?(nodes?|atoms|vertices)|(nodes?|graph)?(count|num|size|length|len)s?|ns?"
)
MASKS = re.compile(r".*(mask|flag)s?")
TYPES = re.compile(r"xs?|(node|atom)(type|label|feature|feat|attr)s?")
SPLIT = re.compile(r"train(ing)?|val(id(ation)?)?|test")


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.dtype == object)


def _shape(value: Any) -> tuple[int, ...]:
    """The shape of an array, or of nested lists of numbers judged by their first items; else ()."""
    shape: tuple[int, ...] = ()
    while _is_list(value) and len(shape) < 4 and getattr(value, "ndim", 1):
        shape, value = (*shape, len(value)), value[0] if len(value) else 0
    return (
        (*shape, *getattr(value, "shape", ()))
        if hasattr(value, "shape") or isinstance(value, int | float)
        else ()
    )


def is_graph(value: Any) -> bool:
    if isinstance(value, dict):
        return "edge_index" in value or is_node_link(value)
    shape = _shape(value)
    if len(shape) == 2 and shape[0] == shape[1] and not (_is_list(value) and _shape(value[-1]) != shape[1:]):
        return True
    if _is_list(value) and shape[:1] == (2,):
        x, e = _shape(value[0]), _shape(value[1])
        return len(x) in (1, 2) and x != e and e[:2] == (x[0], x[0])
    return not shape and is_single(value)


def _is_set(value: Any) -> bool:
    if isinstance(value, np.ndarray) and value.ndim in (3, 4):
        return value.shape[1] == value.shape[2]
    return _is_list(value) and any(map(is_graph, value[:20]))


def find_splits(content: Any) -> dict[str, Any]:
    """The sets of graphs in `content` by name; the name is "" if it is just one."""
    if isinstance(content, np.ndarray) and (content.ndim == 0 or content.dtype.kind == "U"):
        content = content.tolist()
    if isinstance(content, Molecules):
        return {"": content}
    if _is_list(content) and 2 <= len(content) <= 3:
        first, second = content[:2]
        if isinstance(first, dict) and "edge_index" in first:
            if second is None or (isinstance(second, dict) and len(_shape(second.get("edge_index"))) == 1):
                return {"": [first if second is None else _batch(first, second)]}
        elif len(content) == 2 and isinstance(second, np.ndarray) and isinstance(first, np.ndarray):
            if _is_set(second) and second.ndim > first.ndim > 1 and first.shape[:2] == second.shape[:2]:
                return {"": _unpadded(second, {"x": first}, "")}
            if _is_set(first) and first.ndim == 3 and second.shape == first.shape[:2]:
                return {"": _unpadded(first, {"mask": second}, "")}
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
    sets = {str(i): item for i, item in enumerate(content) if _is_set(item)}
    if len(sets) == 1:
        return {"": sets.popitem()[1]}
    return sets and sets | {"all": list(chain.from_iterable(sets.values()))}


def _role(key: str) -> tuple[str, str]:
    """The split that a key such as "train_n_nodes" speaks of, and the rest of it."""
    key = re.sub(r"[\W_]", "", key.lower())
    return (split[0] if (split := SPLIT.search(key)) else ""), SPLIT.sub("", key)


def _in_dict(entries: dict[str, Any]) -> dict[str, Any]:
    splits, singles = {}, []
    for key, value in entries.items():
        if is_graph(value) or (isinstance(value, np.ndarray) and value.ndim == 2 and value.dtype != object):
            singles.append(key)
        elif not any(pattern.fullmatch(_role(key)[1]) for pattern in (MASKS, TYPES)):
            for inner, found in find_splits(value).items():
                splits[f"{key}/{inner}" if inner else key] = _unpadded(found, entries, key)
    if splits or not any(is_graph(entries[key]) for key in singles):
        return splits
    # A whole split may be one graph, or one PyG batch.
    if all(SPLIT.fullmatch(key) for key in singles):
        return {key: [entries[key]] for key in singles}
    return {"": [entries[key] for key in singles]}


def _unpadded(stack: Any, entries: dict[str, Any], key: str) -> Any:
    """The matrices without their padding and with their node types, as far as other entries give them."""
    if len(_shape(stack)) < 3 or (_is_list(stack[0]) and len(_shape(stack[0][-1])) > 1):
        return stack
    roles = {_role(other): value for other, value in entries.items() if other != key and _shape(value)}
    counts, masks, types = (
        next((v for (s, rest), v in roles.items() if s == _role(key)[0] and pattern.fullmatch(rest)), None)
        for pattern in (COUNTS, MASKS, TYPES)
    )
    if counts is None and masks is None and types is None:
        return stack
    fits = all(part is None or len(part) == len(stack) for part in (counts, masks, types))
    require(fits, "its node counts, masks or types are not one for each graph")
    graphs = []
    for g, matrix in enumerate(stack):
        x = None if types is None else np.asarray(types[g])
        if counts is not None or masks is not None:
            matrix = np.asarray(matrix)
            if masks is not None:
                mask = np.asarray(masks[g])
                require(len(mask) == len(matrix), "a mask does not fit its matrix")
                real = np.flatnonzero(mask.any(1) if mask.ndim == 2 else mask)
            else:
                n = np.asarray(counts[g]).item()  # type: ignore[index]
                require(n in range(len(matrix) + 1), "a node count does not fit its matrix")
                real = np.arange(int(n))
            matrix, x = matrix[np.ix_(real, real)], None if x is None else x[real]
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
