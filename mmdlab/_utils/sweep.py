"""Many independent cells of work on local cores or a Dask cluster, resumably."""

import os
import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import source
from .cache import Arrays, entry, load, prune, root, store
from .errors import InputWarning
from .files import PathLike
from .keys import Key, environment
from .progress import progress
from .reads import if_unchanged, noting_reads
from .source import Unknown
from .workers import on_cluster, on_cores

Cell = Mapping[str, Any]
Function = Callable[..., Mapping[str, ArrayLike]]
OTHER_CODE = "a worker may have loaded other source than this process (restart the workers)"


def sweep(
    function: Function,
    cells: Sequence[Cell],
    *,
    label: str,
    scheduler: str | None = None,
    checkpoint: PathLike | None = None,
    prefer: Literal["threads", "processes"] = "threads",
) -> list[Arrays]:
    """`function(**cell)` for each cell, in order. Each must depend on its arguments alone, seed included.

    Parameters
    ----------
    function : callable
        It returns a mapping of names to arrays.
    cells : sequence of mapping
        The keyword arguments of each call.
    label : str
        The title of the progress bar.
    scheduler : str, optional
        The address of a Dask scheduler, whose first worker is waited for. By default the cells run on local cores.
    checkpoint : path, optional
        A folder in which this process stores each result as it arrives, under a hash of the cell and of the
        function with all the code and values that it uses. A stored cell is computed again only if a file that it read
        has changed. If a result cannot be identified or written, there is a warning, and the work goes on.
    prefer : {"threads", "processes"}
        How local cores are used. Processes suit a function that spends its time in Python.

    Returns
    -------
    list of dict
        Each cell's arrays.
    """
    folder = Path(os.path.expanduser(checkpoint)) if checkpoint else None

    def warn(reason: str) -> None:
        warnings.warn(f"The work goes on without the checkpoint {folder}: {reason}.", InputWarning, stacklevel=4)

    return _swept(function, cells, label, scheduler, prefer, folder, warn)


def cached_sweep(function: Function, cells: Sequence[Cell], *, label: str, name: str) -> list[Arrays]:
    """A sweep on processes whose checkpoint is the cache's folder `name`."""
    prune()
    try:
        return _swept(function, cells, label, None, "processes", root() / name, lambda reason: None)
    finally:
        prune()


class _Code(NamedTuple):
    """The source that the keys of a sweep stand for. A worker imports its own, which may be older or newer."""

    started: float
    package: list[str]
    modules: dict[str, str]

    def runs_here(self) -> bool:
        if self.started == source.STARTED:
            return True
        files = {getattr(sys.modules.get(name), "__file__", None): digest for name, digest in self.modules.items()}
        try:
            return source.package() == self.package and all(source.loaded(f) == files[f] for f in files if f)
        except Unknown:
            return False


def _entries(function: Function, cells: Sequence[Cell], folder: Path) -> tuple[list[Path], _Code]:
    shared = Key(environment(), function)
    keys = [Key(shared.digest, sorted(cell.items())) for cell in cells]
    modules = {name: digest for key in (shared, *keys) for name, digest in key.modules.items()}
    return [entry(folder, key) for key in keys], _Code(source.STARTED, source.package(), modules)


def _swept(
    function: Function,
    cells: Sequence[Cell],
    label: str,
    scheduler: str | None,
    prefer: str,
    folder: Path | None,
    warn: Callable[[str], None],
) -> list[Arrays]:
    try:
        files, code = _entries(function, cells, folder) if folder else ([], None)
    except Unknown as error:
        files, code = [], None
        warn(f"its code and values cannot be identified ({error})")
    done = {i: result for i, file in enumerate(files) if (result := if_unchanged(load(file)))}
    tasks = [partial(_run, i, function, cell, code) for i, cell in enumerate(cells) if i not in done]
    if tasks:
        from .threads import one_blas_thread  # a worker needs none of the libraries that it imports

        told: set[str] = set()
        arriving = on_cluster(tasks, scheduler) if scheduler else on_cores(tasks, prefer, code.modules if code else {})
        with closing(arriving), one_blas_thread():
            for i, result, reads, same_code in progress(arriving, label, len(tasks)):
                done[i] = result
                if not files:
                    continue
                problem = store(files[i], result | reads) if same_code else OTHER_CODE
                if problem and problem not in told:
                    told.add(problem)
                    warn(problem)
    return [done[i] for i in range(len(cells))]


def _run(i: int, function: Function, cell: Cell, code: _Code | None) -> tuple[int, Arrays, Arrays, bool]:
    noting: AbstractContextManager[Arrays] = noting_reads() if code else nullcontext({})
    with noting as reads:
        result = {name: np.asarray(value) for name, value in function(**cell).items()}
    return i, result, reads, code is None or code.runs_here()
