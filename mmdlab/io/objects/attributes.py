"""Which of the values on nodes and edges are labels, and which are features or weights."""

from collections.abc import Callable, Iterable
from itertools import chain, islice
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np

from ..._utils.errors import InputError
from ..._utils.text import quoted
from ...graphs import Labels, label_text
from .arcs import Options, is_whole

LABEL_NAMES = {
    "node": ("label", "node_label", "type", "node_type", "atom_type", "element", "symbol", "atomic_num"),
    "edge": ("label", "edge_label", "type", "edge_type", "bond_type", "order"),
}
VECTOR_NAMES = {
    "node": ("x", "node_attr", "node_feat", "feat", "feature", "features"),
    "edge": ("edge_attr", "edge_feat", "feat", "feature", "features"),
}
WEIGHT_NAMES = ("weight", "edge_weight", "weights", "edge_weights")
IDENTIFIERS = ("id", "key", "name", "source", "target")
# Never guessed to be labels: a coordinate or a target, and the parts that networkx's generators put nodes in.
NOT_TYPES = ("y", "block", "bipartite", "subset", "community")
# In a smaller graph, real labels may well be all different.
FEWEST_IDENTIFIERS = 8
# Looking for attributes on every edge of a large set would slow the sets that have none.
SURVEYED = 20_000
MISSING = object()


def from_array(side: str, values: Any) -> dict[str, Any]:
    """Labels from one-hot rows or a column of whole numbers or text; features from other numbers."""
    try:
        values = np.asarray(values)
    except (ValueError, TypeError, RuntimeError):
        return {}
    if not values.size or values.dtype.kind not in "biufU" or not values.ndim:
        return {}
    table = values.reshape(len(values), -1)
    if values.dtype.kind == "U":
        return {f"{side}_labels": Labels.of(table[:, 0])} if table.shape[1] == 1 else {}
    # A float column of ones is how PyG sets spell "one type"; the models trained on them call it type 0.
    wide = table.shape[1] > 1 or (values.ndim == 2 and values.dtype.kind == "f" and side == "node")
    if wide and ((table == 0) | (table == 1)).all() and (table.sum(1) == 1).all():
        return {f"{side}_labels": Labels.of(table.argmax(1))}
    if table.shape[1] == 1 and is_whole(table):
        return {f"{side}_labels": Labels.of(table[:, 0])}
    return {f"{side}_features": table.astype(np.float64)}


def joined(parts: list[Any]) -> np.ndarray | None:
    """One array for all the graphs, if each has its part and the parts fit together."""
    arrays = [part for part in parts if part is not None and len(part)]
    if any(part is None for part in parts) or len({part.size // len(part) for part in arrays}) != 1:
        return None
    values = np.concatenate([part.reshape(len(part), *arrays[0].shape[1:]) for part in arrays])
    return values.astype(str) if values.dtype == object else values


def from_attributes(
    side: str, records: Callable[[], Iterable[Any]], counts: np.ndarray, copies: int, options: Options
) -> dict[str, Any]:
    """As `from_columns`, from attribute dicts: `counts[g]` for graph g, in which each is `copies` times."""

    def column(key: Any) -> list[Any]:
        try:
            return list(map(itemgetter(key), records()))
        except KeyError:
            return [record.get(key, MISSING) for record in records()]

    def labels(key: Any) -> dict[str, Any]:
        # RDKit gives an aromatic bond the order 1.5.
        aromatic = [1.5] * (side == "edge" and key in LABEL_NAMES[side])
        try:
            values = column(key) if _are_types([sample[key]], aromatic) else []
            found = Labels.of(values) if values and _are_types(set(values), aromatic) else None
        except TypeError:
            return {}
        return {} if found is None or _identify(found, counts, copies) else {f"{side}_labels": found}

    if (first := next(iter(records()), None)) is None:
        return {}
    sample = dict.fromkeys(chain.from_iterable(filter(None, islice(records(), SURVEYED)))) | dict(first)
    return from_columns(side, sample, column, options, labels)


def from_columns(
    side: str, sample: dict[Any, Any], column: Callable[[Any], Any], options: Options, labels: Any = None
) -> dict[str, Any]:
    """Labels, features and weights, by the order of docs/formats.md.

    `sample` has each attribute's first value, and `column` gives all of them, with `MISSING` for any that is.
    `labels` reads an attribute as types, if it holds any. Without it, the attributes are PyG's fields.
    """
    unused, chosen, data = list(sample), options.take(f"{side}_label"), dict[str, Any]()

    def vectors(key: Any) -> dict[str, Any]:
        coordinate = key == "x" and "y" in sample and isinstance(sample[key], Real)
        return {} if coordinate or (labels and isinstance(sample[key], str)) else from_array(side, column(key))

    def take_first(keys: Iterable[Any], read: Callable[[Any], dict[str, Any]]) -> None:
        for key in keys:
            if key in unused and (found := read(key)):
                data.update(found)
                return unused.remove(key)

    scalars = {key: x for key, x in sample.items() if key != chosen and not (isinstance(x, np.ndarray) and x.size > 1)}
    if side == "edge" and (weight := weight_name(scalars, options)):
        take_first([weight], lambda key: {"weights": _numbers(column(key))})
    take_first(VECTOR_NAMES[side], vectors)
    if chosen is None:
        # In PyG, the first three are targets of prediction.
        take_first(LABEL_NAMES[side][0 if labels else 3 :], labels or vectors)
    elif chosen not in sample or any(value is MISSING for value in column(chosen)):
        remedy = f"Set {side}_label to one that all have."
        raise InputError(f"Not every {side} of {options.name} has {chosen!r}; they have {list(sample)}. {remedy}")
    else:
        found = from_array(side, values := column(chosen)).get(f"{side}_labels")
        data[f"{side}_labels"] = found or Labels.of(list(map(label_text, values)))
    known = (*LABEL_NAMES[side], *VECTOR_NAMES[side], *IDENTIFIERS, *NOT_TYPES)
    others = [key for key in unused if labels and f"{side}_labels" not in data and key not in known and labels(key)]
    if len(others) == 1:
        take_first(others, labels)
        remedy = f"Set {side}_label to confirm that, or score with labels=False."
        options.note(f"the {side} attribute {quoted(others)} is taken for the label. {remedy}")
    note_ignored(side, [key for key in unused if key not in (*IDENTIFIERS, chosen)], options)
    return data


def weight_name(sample: dict[Any, Any], options: Options) -> Any:
    """The attribute that holds weights: by its name, or the only one with a number if an option needs weights."""
    named = next((key for key in WEIGHT_NAMES if key in sample), None)
    numeric = [key for key, x in sample.items() if isinstance(x, Real) and key not in LABEL_NAMES["edge"] + IDENTIFIERS]
    if named or len(numeric) != 1 or not (options.weighted or options.threshold is not None):
        return named
    options.note(f"the edge attribute {quoted(numeric)} is taken for the weight. Name it weight to confirm that.")
    return numeric[0]


def note_ignored(side: str, keys: list[Any], options: Options) -> None:
    if keys:
        options.ignored[side] = keys
        options.note(
            f"ignored on the {side}s: {quoted(keys)}. To use an attribute that every {side} has, "
            f"set {side}_label if it is a type, or name it {VECTOR_NAMES[side][0]} if it is continuous."
        )


def _numbers(values: Any) -> np.ndarray:
    """NaN stands for what is no number."""
    if isinstance(values, np.ndarray):
        return values.reshape(len(values)).astype(np.float64)
    try:
        if values[0] == values[-1] == 1 and values.count(1.0) == len(values):
            return np.ones(len(values), np.int8)  # what `from_numpy_array` gives most graphs, so worth a short cut
        return np.fromiter(values, np.float64, len(values))
    except (ValueError, TypeError):
        return np.array([value if isinstance(value, float | Real) else np.nan for value in values], np.float64)


def _are_types(values: Iterable[Any], also: list[float]) -> bool:
    return all(isinstance(x, str | np.bool_) or (isinstance(x, Real) and (x % 1 == 0 or x in also)) for x in values)


def _identify(labels: Labels, counts: np.ndarray, copies: int) -> bool:
    """Whether these are names rather than types: no graph has one of them twice."""
    if not FEWEST_IDENTIFIERS <= counts.max() / copies <= len(labels.names):
        return False
    owners = np.repeat(np.arange(len(counts)), counts)
    return len(np.unique(owners << 32 | labels.codes)) * copies >= len(labels)
