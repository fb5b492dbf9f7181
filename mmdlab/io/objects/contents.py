"""Find the sets of graphs in an object, be it the user's own or decoded from a file."""

from itertools import chain, islice
from typing import Any

import numpy as np

from ..._utils.errors import require
from ..._utils.text import quoted
from ...graphs import GraphSet
from ...kinds.registry import notation
from .arcs import Options
from .arrays import Sparse, as_array, as_matrix, channels_last, is_dict, is_frame, is_list, shape_of
from .conditions import note_classes
from .geometric import fields_of, uncollated
from .padding import SPLIT, named_parts, part_of, split_of, unpadded
from .records import as_record, edge_lists
from .sources import is_single
from .tables import as_cells, by_group, distinct_titles, in_columns, names_edges, plain, read_table, role
from .written import Listed, Written, is_column, is_written

Splits = dict[str, Any]


def _has_even_rows(value: Any) -> bool:
    """Whether its first and last rows are alike, as those of a [node types, edge types] pair are not."""
    return not (is_list(value) and len(value)) or shape_of(value[-1]) == shape_of(value)[1:]


def is_graph(value: Any) -> bool:
    if is_dict(value) and not hasattr(value, "edge_stores"):
        dense = any(len(shape_of(value.get(key))) == 2 and is_graph(value[key]) for key in ("adj", "adj_t"))
        return len(shape_of(value.get("edge_index"))) in (1, 2) or dense or as_record(value) is not None
    shape = shape_of(value)
    if len(shape) == 2 and shape[0] == shape[1] and _has_even_rows(value):
        return True
    if is_list(value) and shape[:1] == (2,):
        x, e = shape_of(value[0]), shape_of(value[1])
        return len(x) in (1, 2) and x != e and (x[0], x[0]) in (e[:2], e[1:]) and all(map(_has_even_rows, value))
    if len(shape) == 3 and not is_list(value):
        return shape[0] == shape[1] != shape[2]  # edge types, one-hot or in one channel
    return not shape and is_single(value)


def _is_set(value: Any) -> bool:
    if not is_list(value):
        shape = shape_of(value)
        return len(shape) in (3, 4) and (shape[1] == shape[2] or (len(shape) == 4 and shape[2] == shape[3]))
    head = list(islice((item for item in value if item is not None), 20))
    # Models that sample one graph at a time leave an axis of length 1 in front.
    lone = (len(shape := shape_of(item)) == 3 and shape[0] == 1 and shape[1] == shape[2] for item in value)
    return any(map(is_graph, head)) or (bool(head) and all(lone))


def _plain(value: Any) -> Any:
    """Tensors as arrays, a sparse stack or numbered samples as a list, and a stack's channels last."""
    if hasattr(type(value), "layout") or hasattr(type(value), "tocoo"):
        value = as_matrix(value)
    if isinstance(value, Sparse) and value.ndim > 2:
        require(value.shape[0] <= 10**6, "a sparse stack of over a million graphs")
        return value.layers()
    if hasattr(type(value), "iloc") and value.ndim == 1:
        return [None if absent else item for item, absent in zip(value.to_numpy(), value.isna(), strict=True)]
    if is_dict(value) and all(str(key).isdigit() for key in value) and any(map(_is_cell, value.values())):
        return list(value.values())
    if isinstance(value, np.ndarray) and (value.ndim == 0 or value.dtype.kind == "U"):
        return value.tolist() if value.ndim else _plain(value.item())
    four = isinstance(value, np.ndarray) and value.ndim == 4 and value.dtype != object
    return channels_last(value) if four and _is_set(value) else value


def _is_cell(value: Any) -> bool:
    return value is None or np.isscalar(value)


def find_splits(content: Any, options: Options) -> Splits:
    """The sets of graphs in `content` by name, each a `GraphSet` or a list; the name is "" if it is just one."""
    if found := _find(content := _plain(content), options):
        return found
    # Any table of small whole numbers could be edges, so in a dict or a stack this reading comes last.
    named = {str(key): _plain(value) for key, value in content.items()} if is_dict(content) else {"": content}
    lists = {key: edge_lists(value) for key, value in named.items() if is_list(value) or len(shape_of(value)) == 3}
    if is_list(content) and len(content) and not lists[""]:
        _check_near_miss(content[0], options)
    return {key: graphs for key, graphs in lists.items() if graphs}


def _find(content: Any, options: Options) -> Splits:
    if isinstance(content, GraphSet | Written):
        return {"": content}
    if (found := _in_table(_columns(content), options)) or is_frame(content):
        return found
    if is_list(content):
        return _in_list(content, options) if len(content) else {}
    if is_dict(content) and (graphs := _in_parallel_lists(content)) is not None:
        return {"": graphs}
    if _is_set(content) or is_graph(content):
        return {"": content if _is_set(content) else [content]}
    return _in_dict({str(key): _plain(value) for key, value in content.items()}, options) if is_dict(content) else {}


def _check_near_miss(item: Any, options: Options) -> None:
    """Name the cause where a list's first item holds a sample, in a form that is not read."""
    if is_dict(item) and is_list(item.get("edges")):
        raise options.error(0, "has edges, and does not say how many nodes there are. Add num_nodes to each record.")
    if is_list(item) and len(item) > 1:
        masked = is_graph(item[0]) and len(shape_of(item[1])) == 1
        if masked or (is_written(item[:1]) and not is_written(item) and notation().find(item[:1])):
            remedy = "Give the samples alone, or (stack, masks) for padded matrices."
            raise options.error(0, f"comes with something beside it, such as a score or a mask. {remedy}")


def _columns(content: Any) -> dict[str, list[Any]]:
    """The columns of a pandas table, or of the rows of edges or samples that its `to_json` or `to_dict` made."""
    if is_frame(content):
        frame = content.reset_index(allow_duplicates=True) if content.index.names != [None] else content
        return {title: _plain(frame.iloc[:, i]) for i, title in enumerate(distinct_titles([*map(str, frame)]))}
    if is_dict(content) and "data" in content and content.keys() & {"columns", "schema"}:
        titles, content = content.get("columns"), content["data"]
        content = [dict(zip(titles, row, strict=True)) for row in content] if titles else content
    if is_dict(content) and names_edges(content):
        columns = {str(title): _plain(column) for title, column in content.items()}
        whole = {"graph", "group"} & set(map(role, content)) or all(map(is_dict, content.values()))
        return columns if whole and all(is_column(x) and all(map(_is_cell, x[:1])) for x in columns.values()) else {}
    rows = list(content.values()) if is_dict(content) else content
    if not (isinstance(rows, list) and rows and is_dict(rows[0]) and all(map(_is_row, rows[:20]))):
        return {}
    titles = dict.fromkeys(chain.from_iterable(filter(None, rows)))
    known = names_edges(titles) or any(notation().is_title(plain(title)) for title in titles)
    return {str(title): [(row or {}).get(title) for row in rows] for title in titles} if known else {}


def _is_row(row: Any) -> bool:
    """Whether this is a dict of plain cells, or a sample's SMILES beside things that hold no other samples."""
    if is_dict(row) and isinstance(row.get("smiles"), str) and not is_graph(row):
        return not any(_is_set(cell) or (is_column(cell) and is_written(cell)) for cell in row.values())
    return row is None or (is_dict(row) and all(map(_is_cell, row.values())))


def _in_table(columns: dict[str, Any], options: Options) -> Splits:
    """A table gives the same graphs as the file that it would write, or else those that its cells are."""
    cells = {title: as_cells(column) for title, column in columns.items() if not _is_set(column)}
    if names_edges(cells) and not any("smiles" in plain(title) for title in cells):
        require(len(lengths := set(map(len, cells.values()))) == 1, "columns of different lengths")
        return read_table(list(cells), list(cells.values()), range(2, 2 + lengths.pop()), options)
    texts = notation().in_table(cells) if cells else {}
    sets = {title: x for title, x in texts.items() if len(cells) == len(columns) or notation().are_samples(x)}
    # RDKit's molecules beside SMILES are the same samples.
    objects = (title for title, x in columns.items() if title not in cells or not (sets or all(map(_is_cell, x))))
    sets |= {title: found[""] for title in list(objects) if "" in (found := _find(columns[title], options))}
    return in_columns(sets, columns, options)


def _in_list(items: Any, options: Options) -> Splits:
    if is_written(items):
        return notation().find(items)
    batches = all(is_column(batch) and (is_written(batch) or not len(batch)) for batch in items)
    if batches and (found := notation().find(items)):
        return found
    if all(isinstance(item, GraphSet) for item in items):
        return {"": items}
    if is_frame(items[0]) and names_edges(items[0].columns):
        return {"": [graph for frame in items for graph in _find(frame, options)[""]]}
    if (graphs := _in_tuple(items, options)) is not None:
        return {"": graphs}
    nested = any(map(_is_set, items[:20]))
    if graphs := edge_lists(items):
        # Two edges look like a matrix, and so does an edge between nodes that are named by pairs.
        return {"": graphs} if is_graph(items) or _is_set(items) or nested else {}
    if is_graph(items) or _is_set(items):
        return {"": [items] if is_graph(items) else items}
    if all(is_list(item) and len(item) == 2 and _has_class(*item) for item in items):
        return {"": Listed(*zip(*items, strict=True))} if nested else {}
    if _is_set(items[0]):  # a graph and its mask would pass for a batch of two
        _check_near_miss(items[0], options)
    return _in_batches(items, options)


def _has_class(graph: Any, value: Any) -> bool:
    """OGB and DGL give it as an array. Beside a stack, that would be a count of nodes."""
    return np.isscalar(value) or (getattr(value, "shape", None) in ((), (1,)) and not shape_of(graph))


def _in_batches(items: Any, options: Options) -> Splits:
    """Sets in a list may be splits or batches, so they are joined only on request."""
    sets = {}
    for i, item in enumerate(items):
        if (graphs := is_list(item) and _in_tuple(item, options)) or _is_set(item):
            sets[str(i)] = graphs or _plain(item)
    if not sets:
        return {}
    others = [i for i in range(len(items)) if str(i) not in sets]
    if ignored := [i for i in others if items[i] is None or len(shape_of(items[i])) > 1]:
        options.note(f"items that hold no graphs are ignored: {quoted(ignored)}.")
    options.account("items", len(items), others)
    return {"": sets.popitem()[1]} if len(sets) == 1 else sets | {"all": list(chain.from_iterable(sets.values()))}


def _in_tuple(parts: Any, options: Options) -> list[Any] | None:
    """The graphs of a PyG data set, of SPECTRE's, or of a stack that comes with types, masks or counts in any order."""
    if len(parts) in (8, 10) and _is_set(parts[0]) and not is_graph(parts[0]) and not any(map(shape_of, parts[-4:])):
        # Eigenvalues, eigenvectors, node counts and four numbers come last. QM9 starts with bonds, matrices and atoms.
        bonds = (as_array(one_hot) @ np.arange(1, shape_of(one_hot)[2] + 1) for one_hot in parts[0])
        graphs = parts[0] if len(parts) == 8 else zip(parts[2], bonds, strict=True)
        return list(graphs) if len(shape_of(parts[-7])) == 2 else None
    if not 2 <= len(parts) <= 4:
        return None
    first, second, *rest = parts
    if is_dict(first) or hasattr(first, "edge_stores"):
        pointers = [second.get(key) for key in ("edge_index", "adj")] if is_dict(second) else []
        # A data set of one graph has None for its slices. In a list, None would be a failed sample.
        alone = second is None and isinstance(parts, tuple)
        collated = alone or any(len(shape_of(value)) == 1 and len(value) > 1 for value in pointers)
        if collated and fields_of(first).keys() & {"edge_index", "adj"}:
            return [uncollated(first, second, *rest[:1])]
    if all(len(shape_of(part)) < 3 for part in parts):
        return None
    parts = list(map(_plain, parts))
    x, e = map(shape_of, parts[:2])
    arrays = len(parts) < 4 and not any(map(is_list, parts[:2])) and all(map(shape_of, parts))
    if options.atoms and arrays and len(x) in (2, 3) and e[:3] == (*x[:2], x[1]):  # a decoder says that X is there
        return list(unpadded(parts[1], dict(zip(("x", "mask"), parts[::2], strict=False)), "", options))
    stack = max(parts, key=lambda part: (len(shape := shape_of(part)), shape[1:2] == shape[2:3]))
    shape, others = shape_of(stack), [shape_of(part) for part in parts if part is not stack]
    fitting = (other != shape and other[:1] == shape[:1] and other[1:2] in ((), shape[1:2]) for other in others)
    if not (others and _is_set(stack) and all(fitting)):
        return None
    return list(unpadded(stack, named_parts(parts, stack), "", options))


def _in_parallel_lists(entries: Any) -> list[dict[str, Any]] | None:
    """A dict with a list of sources and one of targets for each graph, or a list of `edge_index` arrays."""
    columns = {}
    for key, value in entries.items():
        if (name := part_of(key)) in ("edge_index", "source") and split_of(key)[0]:
            return None  # one of several splits
        known = name in ("edge_index", "source", "target", "edge_weight", "num_nodes", "x") and name not in columns
        if shape_of(value):
            columns[name if known else str(key).removesuffix("_list")] = value
    if len(shape_of(columns.get("source"))) == 2 and "target" in columns:
        pairs = zip(columns.pop("source"), columns.pop("target"), strict=True)
        columns["edge_index"] = [np.stack((as_array(source), as_array(target))) for source, target in pairs]
    elif len(shape_of(columns.get("edge_index"))) != 3:
        return None
    count = len(columns["edge_index"])
    return [{name: column[g] for name, column in columns.items() if len(column) == count} for g in range(count)]


def _in_dict(entries: dict[str, Any], options: Options) -> Splits:
    parts = {key for key in entries if part_of(key) in ("mask", "x")}
    tables = {key for key, x in entries.items() if isinstance(x, np.ndarray) and x.ndim == 2 and x.dtype != object}
    singles = {key: x for key, x in entries.items() if key in tables or is_graph(x)}
    found = {key: _find(x, options) for key, x in entries.items() if key not in parts and key not in singles}
    if not any(found.values()):  # the matrices of a checkpoint are a model's weights
        return _one_graph_each(entries, [key for key in singles if key.rpartition(".")[2] != "weight"], options)
    # Otherwise another split would be read in the place of one with no graph, or with one, or with no valid one.
    for key in entries:
        if SPLIT.fullmatch(key) and not found.get(key):
            value = [entries[key]] if is_graph(entries[key]) else entries[key]
            found[key] = {"": []} if shape_of(value)[:1] == (0,) else find_splits(value, options)
    if any(isinstance(sets.get(""), Written) for sets in found.values()):
        texts = {key: as_cells(x) for key, x in entries.items() if is_column(x) and is_written(x)}
        found |= {key: {"": samples} for key, samples in notation().in_table(texts).items() if not found.get(key)}
    used, splits = [key for key in entries if found.get(key)], {}
    for key in used:
        # A column such as seed groups the sets of all splits.
        same = (name for name in entries if split_of(name)[0] == split_of(key)[0] or role(name) == "group")
        own = [name for name in same if not found.get(name)]
        near = {split_of(name)[1]: entries[name] for name in own if shape_of(entries[name]) or is_column(entries[name])}
        for inner, graphs in found[key].items():
            name = f"{key}/{inner}" if len(found[key]) > 1 else key
            for group, part in by_group(unpadded(graphs, entries, key, options), near, options).items():
                splits[f"{group}/{name}" if group and len(used) > 1 else group or name] = part
    others = [key for key in entries if not found.get(key) and part_of(key) not in ("mask", "x", "num_nodes")]
    options.account("entries", len(entries), others)
    note_classes(others, options)
    if unread := [key for key in others if hasattr(entries[key], "unread")]:
        options.note(f"entries with objects that mmdlab does not read are skipped: {quoted(unread)}.")
    return splits


def _one_graph_each(entries: dict[str, Any], singles: list[str], options: Options) -> Splits:
    """The graphs of a dict that holds no set, but may hold a graph under each of the keys `singles`."""
    items = [entries[key] for key in singles]
    typed = [key for key in singles if part_of(key) == "x"]
    if len(singles) == 2 and len(typed) == 1 and all(isinstance(item, np.ndarray) for item in items):
        items = [items if typed == singles[:1] else items[::-1]]  # one graph, and its node types
    elif len(singles) > 1:
        items = edge_lists(items) or items
    if not any(is_graph(item) or is_list(item) for item in items):
        return {}
    # A whole split may be one graph, or one PyG batch.
    if all(SPLIT.fullmatch(key) for key in singles):
        return {key: [item] for key, item in zip(singles, items, strict=True)}
    if ignored := sorted(entries.keys() - set(singles)):
        options.note(f"entries that hold no graph are ignored: {quoted(ignored)}. Give a failed sample no nodes.")
    options.account("entries", len(entries), ignored)
    return {"": items}
