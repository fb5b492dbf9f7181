"""Running tasks on local cores or on a Dask cluster. Results are yielded as they arrive."""

import ctypes
import platform
import sys
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Any, TypeVar

from .errors import InputError

T = TypeVar("T")
_thread = threading.local()


def on_cores(tasks: Sequence[Callable[[], T]], prefer: str, modules: dict[str, str]) -> Generator[T, None, None]:
    """joblib uses its processes again, unless the hashes of the `modules` that they import have changed."""
    from . import forks  # a worker needs none of the libraries that it imports

    if prefer == "threads" and forks.allowed:
        yield from forks.fork_map(lambda task: task(), tasks)
        return
    import joblib  # it is slow to import

    if prefer == "processes":
        return_freed_memory()
    if client := getattr(joblib.parallel.get_active_backend()[0], "client", None):  # the caller chose Dask
        _wait_for_a_worker(client)
    restart = {"initializer": len, "initargs": (modules,)} if modules else {}
    # Without `max_nbytes`, large arrays travel through the temporary folder, which may be full.
    parallel = joblib.Parallel(
        n_jobs=-1, prefer=prefer, batch_size=1, max_nbytes=None, return_as="generator_unordered", **restart
    )
    with closing(parallel(joblib.delayed(task)() for task in tasks)) as results:
        for result in results:
            if hasattr(_thread, "stop") and _thread.stop.is_set():
                raise InterruptedError
            yield result


def _may_share_workers() -> bool:
    """A process with threads cannot fork safely, and a backend that the caller chose holds for its own thread alone."""
    import joblib

    from . import forks

    return not forks.allowed and isinstance(joblib.parallel.get_active_backend()[0], joblib.parallel.LokyBackend)


@contextmanager
def meanwhile(work: Callable[[], object] | None) -> Iterator[None]:
    """Do `work`, which mostly waits for worker processes, in a thread. The block waits for it, or ends it by failing.

    That only ever saves time: whoever needs what it has left undone does that, and raises any error.
    """
    if work is None or not _may_share_workers():
        yield
        return
    from .threads import one_blas_thread

    stop = threading.Event()

    def run() -> None:
        _thread.stop = stop
        with suppress(BaseException):
            work()

    thread = threading.Thread(target=run)
    with one_blas_thread():  # for the whole block, so that no rounding depends on when the thread ends
        thread.start()
        try:
            yield
            thread.join()
        finally:
            stop.set()
            thread.join()


def return_freed_memory() -> None:
    """glibc holds on to small arrays that were freed, a gigabyte after a large set is read."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def on_cluster(tasks: Sequence[Callable[[], T]], scheduler: str) -> Generator[T, None, None]:
    """Not through joblib, which plans for the workers that it finds at the start, and takes one for no cluster."""
    try:
        from distributed import Client, as_completed

        client = Client(scheduler, set_as_default=False)
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install mmdlab's extra: pip install '.[distributed]'.") from error
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler} ({error}). Check the address.") from error
    with client:
        _wait_for_a_worker(client)
        for future in as_completed([client.submit(task, pure=False) for task in tasks], loop=client.loop):
            yield future.result()


def _wait_for_a_worker(client: Any) -> None:
    if not client.nthreads():
        print(f"Waiting for the first worker of the Dask cluster at {client.scheduler.address}.", file=sys.stderr)
        client.submit(int, pure=False).result()  # a cluster that adapts starts a worker only for a task
