"""Nested values as their arrays, and JSON for the rest, since the cache holds no pickles."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from .cache import Arrays


def packed(whole: Any, parts: Mapping[type, Callable[[Any], Sequence[Any]]]) -> Arrays:
    """`parts` takes apart the instances of other classes than arrays, dicts, lists and tuples."""
    arrays: Arrays = {}

    def plain(value: Any) -> Any:
        if isinstance(value, np.ndarray) and value.dtype == object:
            return {"texts": value.tolist()}
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {"array": name}
        if isinstance(value, dict):
            return {"dict": {key: plain(each) for key, each in value.items()}}
        if isinstance(value, (list, tuple, *parts)):
            return {type(value).__name__: [*map(plain, parts.get(type(value), list)(value))]}
        return value.item() if isinstance(value, np.generic) else value

    text = json.dumps(plain(whole))
    return arrays | {"json": np.frombuffer(text.encode(), np.uint8)}


def unpacked(arrays: Arrays, makers: Mapping[str, Callable[..., Any]]) -> Any:
    """`makers` has, under the name of each named tuple and other class, a function of its parts."""

    def built(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        if kind == "texts":
            return np.array(content, object)
        if kind == "array":
            return arrays[content]
        if kind == "dict":
            return {key: built(each) for key, each in content.items()}
        items = [*map(built, content)]
        return items if kind == "list" else tuple(items) if kind == "tuple" else makers[kind](*items)

    return built(json.loads(arrays["json"].tobytes()))
