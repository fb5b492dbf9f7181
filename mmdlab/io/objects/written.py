"""Sets whose samples are no graphs yet, but text or objects that only a kind's notation can read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any


class Listed(list[Any]):
    """Samples whose conditions their source may hold apart, in an array or a column."""

    def __init__(self, samples: Iterable[Any], conditions: Any = None) -> None:
        super().__init__(samples)
        self.conditions = conditions


class Written(Listed):
    """A set of such samples, with None or NaN for one that failed."""


@dataclass(eq=False)
class Pickled:
    """The binary form of one such object, as a pickle holds it."""

    binary: Any

    def __setstate__(self, state: Any) -> None:
        """Its properties are not needed."""


def is_missing(item: Any) -> bool:
    return item is None or (isinstance(item, float) and item != item) or type(item).__name__ == "NAType"


def is_written(items: Any) -> bool:
    """Whether every item is text, an object of RDKit's, or missing."""
    return len(items) > 0 and all(
        isinstance(item, str | Pickled) or is_missing(item) or hasattr(type(item), "GetNumHeavyAtoms") for item in items
    )


def is_column(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", None) == 1
