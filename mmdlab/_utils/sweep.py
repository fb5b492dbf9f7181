"""Many independent cells of work through joblib: on local cores or a Dask cluster, resumably."""

import ctypes
import platform
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal

import joblib
import numpy as np
from numpy.typing import ArrayLike

from .cache import Arrays, entry, load, store
from .errors import InputError
from .files import PathLike
from .progress import progress
from .threads import one_blas_thread

Cell = Mapping[str, Any]


def sweep(
    function: Callable[..., Mapping[str, ArrayLike]],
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
        The address of a Dask scheduler. By default the cells run on local cores.
    checkpoint : path, optional
        A folder in which this process stores each result as it arrives, under a hash of the function's name, the
        cell and mmdlab's version. A stored cell is never computed again.
    prefer : {"threads", "processes"}
        How local cores are used. Processes suit a function that spends its time in Python.

    Returns
    -------
    list of dict
        Each cell's arrays.
    """
    files = [entry(checkpoint, function.__name__, sorted(cell.items())) for cell in cells] if checkpoint else []
    done = {i: result for i, file in enumerate(files) if (result := load(file)) is not None}
    waiting = [joblib.delayed(_run)(i, function, cell) for i, cell in enumerate(cells) if i not in done]
    if prefer == "processes":
        _return_freed_memory()
    with _backend(scheduler, prefer), one_blas_thread():
        arriving = joblib.Parallel(n_jobs=-1, batch_size=1, return_as="generator_unordered")(waiting)
        for i, result in progress(arriving, label, len(waiting)):
            done[i] = result
            if files:
                store(files[i], result)
    return [done[i] for i in range(len(cells))]


def _return_freed_memory() -> None:
    """glibc holds on to small arrays that were freed, a gigabyte after a large set is read. Workers cannot use it."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _run(i: int, function: Callable[..., Mapping[str, ArrayLike]], cell: Cell) -> tuple[int, Arrays]:
    return i, {name: np.asarray(value) for name, value in function(**cell).items()}


@contextmanager
def _backend(scheduler: str | None, prefer: str) -> Iterator[None]:
    if not scheduler:
        with joblib.parallel_config(prefer=prefer):
            yield
        return
    try:
        from distributed import Client

        client = Client(scheduler, set_as_default=False)
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install mmdlab's extra: pip install '.[distributed]'.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}). Check the address.") from error
    with client, joblib.parallel_config(backend="dask", client=client):
        yield
