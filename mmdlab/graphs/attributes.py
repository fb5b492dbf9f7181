"""Which of the values on nodes and edges are labels, and which are features."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from numbers import Real
from operator import itemgetter
from typing import Any

import numpy as np

from .._utils.errors import InputError
from .arcs import Options
from .graphset import Labels, label_text

LABEL_NAMES = {
    "node": ("label", "node_label", "type", "node_type", "atom_type", "element", "symbol", "atomic_num"),
    "edge": ("label", "edge_label", "type", "edge_type", "bond_type", "order"),
}
VECTOR_NAMES = {
    "node": ("x", "node_attr", "node_feat", "feat", "feature", "features"),
    "edge": ("edge_attr", "edge_feat", "feat", "feature", "features"),
}
# In a smaller graph, real labels may well be all different.
FEWEST_IDENTIFIERS = 8


def is_whole(values: np.ndarray) -> bool:
    return values.dtype.kind in "biu" or bool(np.isfinite(values).all() and (values == values.round()).all())


def from_array(side: str, values: np.ndarray) -> dict[str, Any]:
    """Labels from one-hot rows or a column of whole numbers or text; features from other numbers."""
    table = values.reshape(len(values), int(np.prod(values.shape[1:])))
    if values.dtype.kind not in "biuf":
        return {f"{side}_labels": Labels.of(table[:, 0])} if table.shape[1] == 1 else {}
    if not table.shape[1]:
        return {}
    # A float column of ones is how PyG sets spell "one type"; the models trained on them call it type 0.
    wide = table.shape[1] > 1 or (values.ndim == 2 and values.dtype.kind == "f" and side == "node")
    if wide and ((table == 0) | (table == 1)).all() and (table.sum(1) == 1).all():
        return {f"{side}_labels": Labels.of(table.argmax(1))}
    if table.shape[1] == 1 and is_whole(table):
        return {f"{side}_labels": Labels.of(table[:, 0])}
    return {f"{side}_features": table.astype(np.float64)}


def from_attributes(
    side: str, records: Callable[[], Iterable[Any]], counts: np.ndarray, copies: int, options: Options
) -> dict[str, Any]:
    """Labels and features from attribute dicts: `counts[g]` for graph g, in which each is `copies` times.

    Only what every record has can count, so the first one shows all the candidates.
    """
    sample = next(iter(records()), None)
    if sample is None:
        return {}

    def column(key: Any) -> list[Any] | None:
        try:
            return list(map(itemgetter(key), records()))
        except KeyError:
            return None

    def labels(key: Any) -> Labels | None:
        values = column(key) if key in sample and _is_category(sample[key]) else None
        if values is None or (key == "weight" and values[0] == 1 and values.count(values[0]) == len(values)):
            return None
        try:
            found = Labels.of(values) if all(map(_is_category, set(values))) else None
        except TypeError:
            return None
        return None if found is None or (key != "weight" and _identify(found, counts, copies)) else found

    data: dict[str, Any] = {}
    for key in (key for key in VECTOR_NAMES[side] if key in sample):
        # A lone number called x is usually a coordinate.
        if key != "x" or "y" not in sample or not isinstance(sample[key], Real):
            data = data or _from_vectors(side, column(key))
    chosen = getattr(options, f"{side}_label")
    if chosen is not None:
        values = column(chosen)
        if values is None:
            raise InputError(
                f"Not every {side} of {options.name} has the attribute {chosen!r}; the first has "
                f"{list(sample) or 'none'}. Set {side}_label to one that all have."
            )
        found = _from_vectors(side, values).get(f"{side}_labels")
        return data | {f"{side}_labels": found or Labels.of(list(map(label_text, values)))}
    found = next(filter(None, map(labels, LABEL_NAMES[side])), None) or data.get(f"{side}_labels")
    if found is None:
        known = (*LABEL_NAMES[side], *VECTOR_NAMES[side], "id", "key", "name", "source", "target", "y")
        others = list(filter(None, (labels(key) for key in sample if key not in known)))
        found = others[0] if len(others) == 1 else None
    return data if found is None else data | {f"{side}_labels": found}


def _from_vectors(side: str, values: list[Any] | None) -> dict[str, Any]:
    try:
        array = np.array(values)
    except (ValueError, TypeError, RuntimeError):
        return {}
    return from_array(side, array) if array.dtype.kind in "biuf" else {}


def _is_category(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return float(value).is_integer()
    return isinstance(value, str | int | np.integer | np.bool_)


def _identify(labels: Labels, counts: np.ndarray, copies: int) -> bool:
    """Whether these are names rather than types: no graph has one of them twice."""
    if not FEWEST_IDENTIFIERS <= counts.max() / copies <= len(labels.names):
        return False
    owners = np.repeat(np.arange(len(counts)), counts)
    return len(np.unique(owners << 32 | labels.codes)) * copies >= len(labels)
