"""Progress bars: shown to a person, silent in batch."""

import os
import sys
from collections.abc import Iterable
from typing import Any, TypeVar

T = TypeVar("T")


def watched() -> bool:
    """Whether a person is there to see a bar. MMDLAB_PROGRESS=1 or 0 settles it."""
    if "MMDLAB_PROGRESS" in os.environ:
        return os.environ["MMDLAB_PROGRESS"] == "1"
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        # JupyterLab lets a cell ask for input; papermill and nbval do not.
        return bool(shell.kernel.get_parent().get("content", {}).get("allow_stdin"))  # type: ignore[union-attr]
    return sys.stderr is not None and sys.stderr.isatty()


def progress(items: Iterable[T], label: str, total: int | None = None) -> Iterable[T]:
    if not watched():
        return items
    from tqdm import tqdm  # a batch job need not wait for it

    # JupyterLab paints stderr red, and keeps the strip when the bar has gone. `mmdlab run` passes stderr on.
    live = "ipykernel" in sys.modules and "MMDLAB_PROGRESS" not in os.environ
    # It also cannot move up a line, so a bar within a bar takes the same line, at the same length.
    place: dict[str, Any] = {"file": sys.stdout, "position": 0, "ncols": 90} if live else {"file": sys.stderr}
    return tqdm(items, desc=label, total=total, leave=False, delay=0.5, **place)
