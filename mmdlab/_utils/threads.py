"""The threads that run compiled loops.

Kernels release the GIL and run on a pool that lives for one call. Numba's own thread pools are not used:
without TBB, each of them aborts the process either after a fork or when two threads enter it.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")


class _State:
    """BLAS limits are process-wide, so the first caller in sets them and the last one out restores them."""

    lock = threading.Lock()
    callers = 0
    limit: Any = None
    local = threading.local()


def _after_fork() -> None:
    _State.lock, _State.callers = threading.Lock(), 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (loads SciPy's BLAS before threadpoolctl looks for it)

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    with _State.lock:
        if not _State.callers:
            _State.limit = _controller().limit(limits=1, user_api="blas")
        _State.callers += 1
    try:
        yield
    finally:
        with _State.lock:
            _State.callers -= 1
            if not _State.callers:
                _State.limit.restore_original_limits()


def _mark_worker() -> None:
    _State.local.is_worker = True


@contextmanager
def on_one_thread() -> Iterator[None]:
    """Start no threads in this block, since the other cores have work of their own."""
    before = getattr(_State.local, "is_worker", False)
    _mark_worker()
    try:
        yield
    finally:
        _State.local.is_worker = before


@cache
def thread_count() -> int:
    """NUMBA_NUM_THREADS, or else all cores. Numba has the same number, but is slow to import."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("NUMBA_NUM_THREADS", "").strip()
    return max(int(asked), 1) if asked.isdecimal() else cores


def thread_map(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """`map` over `thread_count` threads, with one BLAS thread each."""
    workers = min(len(items), thread_count())
    if workers < 2 or getattr(_State.local, "is_worker", False):
        yield from map(function, items)
        return
    with one_blas_thread(), ThreadPoolExecutor(workers, initializer=_mark_worker) as pool:
        yield from pool.map(function, items)


def over_chunks(kernel: Callable[..., Any], costs: np.ndarray, *arguments: Any) -> None:
    """Call `kernel(first, last, *arguments)` on runs of items whose `costs`, in nanoseconds, are about equal."""
    spent = np.cumsum(costs, dtype=float)
    total = spent[-1] if len(spent) else 0.0
    runs = int(min(total / 2e6, 256)) + 1 if total > 1e7 else 1  # less work does not pay for starting threads
    cuts = sorted({0, len(costs), *spent.searchsorted(total / runs * np.arange(1, runs)).tolist()})
    for _ in thread_map(lambda run: kernel(*run, *arguments), list(pairwise(cuts))):
        pass
