"""The class or the real-valued target that each graph was asked to have."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from ..._utils.errors import InputError
from ...graphs import GraphSet, as_text, lack_condition
from .arcs import Options
from .arrays import as_array
from .written import is_missing

UNFIT = np.inf  # stands for what can be no condition, such as several values


def _single(value: Any) -> Any:
    """A number, a text, None for nothing, or `UNFIT`."""
    if not (is_missing(value) or isinstance(value, str | Real)):
        items = value if isinstance(value, list | tuple) else as_array(value).ravel().tolist()
        value = None if not items else items[0] if len(items) == 1 and isinstance(items[0], str | Real) else UNFIT
    if not isinstance(value, str):
        return None if is_missing(value) else value
    try:
        return float(value.replace(",", "."))  # a table holds its numbers as text
    except ValueError:
        return value.strip() or None


def from_values(values: Iterable[Any], options: Options) -> dict[str, np.ndarray]:
    """From a value a graph, the set's conditions as a keyword: numbers if all of them are, and otherwise text."""
    singles = list(map(_single, values))
    if all(value is None for value in singles):
        return {}
    if UNFIT in singles or -UNFIT in singles:
        if options.condition is not None:
            raise InputError(
                f"The conditions of {options.name} are not one class or one finite number a graph. Give one each, "
                "such as the argmax of a one-hot class, or one of several targets."
            )
        options.note("'y' is ignored, since it is not one class or number a graph. Set condition to what is.")
        return {}
    numbers = not any(isinstance(value, str) for value in singles)
    return {"conditions": np.array(singles, float) if numbers else as_text(np.array(singles, object))}


def from_graph_attributes(wholes: Sequence[Mapping[Any, Any]], options: Options) -> dict[str, np.ndarray]:
    """The conditions among what is known of each whole graph."""
    name = options.condition_name
    found = from_values((whole.get(name) for whole in wholes), options) if name else {}
    if not found:
        note_classes({key for whole in wholes for key in whole}, options)
    return found


def note_classes(keys: Iterable[Any], options: Options) -> None:
    for key in sorted({"label", "class"}.intersection(keys)) if options.condition is None else ():
        options.note(f"{key!r} is ignored. Set condition={key!r} if it is the class that each graph was asked to have.")


def with_conditions(graphs: GraphSet, beside: Any, options: Options) -> GraphSet:
    """The set with the conditions that the option asks for. One that has its own keeps them where no array fits."""
    asked, conditions = options.condition, graphs.conditions
    if asked is False:
        return graphs if conditions is None else replace(graphs, conditions=None)
    given = beside if options.condition_name else asked
    if given is not None and len(given) == len(graphs):
        conditions = from_values(given.tolist() if hasattr(given, "tolist") else given, options).get("conditions")
    elif given is not None and asked is not None and not (options.shared and conditions is not None):
        raise InputError(
            f"There are {len(given):,} conditions for the {len(graphs):,} graphs of {options.name}. Give each set its "
            "own, as in as_graphs(graphs, condition=values)."
        )
    lacking = np.flatnonzero((True if conditions is None else lack_condition(conditions)) & (graphs.n_nodes > 0))
    if len(lacking) and asked is not None:
        what = f"condition {asked!r}" if isinstance(asked, str) else "condition"
        raise InputError(f"Graph {lacking[0]} of {options.name} has no {what}. Give each graph one.")
    if len(lacking) and conditions is not None:
        options.note(f"'y' is ignored, since graph {lacking[0]} has none.")
        conditions = None
    return graphs if conditions is graphs.conditions else replace(graphs, conditions=conditions)
