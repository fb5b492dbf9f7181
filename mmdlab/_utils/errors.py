"""What mmdlab raises and warns about, and the checks that many arguments share."""

from collections.abc import Collection
from numbers import Integral


class InputError(ValueError):
    """Input that cannot be used. The message names the file or graph, the cause and the remedy."""

    def _render_traceback_(self) -> list[str]:
        """What IPython shows in place of a traceback, which would bury the message."""
        return [f"InputError: {self}"]


class InputWarning(UserWarning):
    """Input that was used, but may not mean what its owner intended."""


def require(condition: object, problem: str) -> None:
    """For checks deep inside a reader, whose caller names the input and the remedy."""
    if not condition:
        raise ValueError(problem)


def check_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"Unknown {what} {value!r}. Choose one of: {', '.join(choices)}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")
