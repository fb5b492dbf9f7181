"""What stands in for an object of a pickle that mmdlab does not know, and where such an object can be done without."""

from __future__ import annotations

import gc
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

# The classes, and the keys of a dict, that could be the very graphs that the user means.
LIKE_GRAPHS = re.compile(r".*\.\w*(graph|mol|data(?!frame)|batch|sample|matrix|tensor|holder)\w*", re.IGNORECASE)
LIKE_A_SET = re.compile(r"(.*(graph|sample|smile|mol(ecule)?|adj|pred|gen(erated)?)s?|train|test|val)(_?(list|set))?")
PICTURE = re.compile(r"(matplotlib|PIL|plotly)\.")


class Refused(Exception):
    """The file needs something outside the allow-list."""


class Foreign:
    """Takes whatever a pickle does to an object, and keeps only the name of its class or function."""

    name = ""
    unread = True  # by which the search for graphs knows it

    @classmethod
    def called(cls, name: str) -> type[Foreign]:
        return type("Foreign", (cls,), {"name": name})

    def __new__(cls, *args: Any, **keywords: Any) -> Any:
        # Before protocol 4, a class within a class is written as getattr(Outer, "Inner").
        inner = cls.name.endswith(".getattr") and args and isinstance(args[0], type) and issubclass(args[0], Foreign)
        return args[0] if inner else super().__new__(cls)

    def _ignore(self, *args: Any, **keywords: Any) -> None:
        pass

    __init__ = __setstate__ = __setitem__ = extend = append = add = _ignore

    def __call__(self, *args: Any, **keywords: Any) -> Foreign:
        return type(self)()


def _within(content: Any) -> Iterator[Any]:
    """Each foreign object or class that `content` holds, however deep."""
    seen, stack = set(), [content]
    while stack:
        item = stack.pop()
        if issubclass(item if isinstance(item, type) else type(item), Foreign):
            yield item
        elif not (isinstance(item, str | int | float) or callable(item) or id(item) in seen):
            seen.add(id(item))
            ragged = isinstance(item, np.ndarray) and item.dtype == object
            stack += item.ravel().tolist() if ragged else gc.get_referents(item)


def set_aside(content: Any, is_graph: Callable[[Any], bool], key: str | None = None) -> Any:
    """`content` with one `Foreign` for each entry that is only such objects. Any other place of one is refused."""
    if isinstance(content, np.ndarray) and content.ndim == 0:  # a dict that NumPy saved
        content = content.item()
    found = list(_within(content))
    if not found:
        return content
    if isinstance(content, dict) and not is_graph(content):
        return {name: set_aside(value, is_graph, str(name)) for name, value in content.items()}
    items = list(content) if isinstance(content, list | tuple) else [content]
    if key is None and any(isinstance(item, list | dict) for item in items) and not any(map(is_graph, items)):
        return type(content)(set_aside(item, is_graph, "") for item in items)
    # A list of such objects is what a model's samples would be.
    like_samples = isinstance(content, list) or LIKE_A_SET.fullmatch(str(key).lower())
    names = [each.name for each in found]
    suspects = [name for name in names if LIKE_GRAPHS.fullmatch(name) or (like_samples and not PICTURE.match(name))]
    if key is None or suspects or any(map(is_graph, items)):
        raise Refused(f"{(suspects or names)[0]!r:.200}")
    return Foreign.called(names[0])()
