"""Work in forked copies of this process. On small graphs, threads mostly wait for Python's lock, and gain nothing.

A fork is safe only in a process whose threads and libraries are known, so nothing forks outside `forking`. A copy
only ever saves time: if it fails or is killed, this process does its work, and raises any error itself.
"""

import mmap
import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from typing import TypeVar

from .threads import on_one_thread, thread_count

T = TypeVar("T")
R = TypeVar("R")

allowed = False


@contextmanager
def forking() -> Iterator[None]:
    """Allow forks in this block, on Linux. The system libraries of macOS do not survive one."""
    global allowed
    before, allowed = allowed, sys.platform == "linux" and thread_count() > 1
    try:
        yield
    finally:
        allowed = before


@contextmanager
def aside(*works: Callable[[], R]) -> Iterator[Sequence[Callable[[], R]]]:
    """Have a copy do these in turn, and yield for each a function that waits for its value. All else is lost."""
    with ExitStack() as stack:
        results: Sequence[Callable[[], R]] = works
        if allowed and works:
            with suppress(OSError):  # there is no room for another process
                results = _start(works, stack)
        yield results


def _start(works: Sequence[Callable[[], R]], stack: ExitStack) -> list[Callable[[], R]]:
    ends, arrived = os.pipe(), list[R]()
    reader = stack.enter_context(os.fdopen(ends[0], "rb"))
    with os.fdopen(ends[1], "wb") as writer:
        if not (copy := os.fork()):
            try:
                reader.close()  # or a copy whose parent has died would wait for ever to write
                for work in works:
                    pickle.dump(work(), writer)
                    writer.flush()
            finally:
                os._exit(0)
    stack.callback(_end, copy)

    def result(i: int) -> R:
        with suppress(EOFError, pickle.UnpicklingError):
            while len(arrived) <= i:
                arrived.append(pickle.load(reader))
            return arrived[i]
        return works[i]()

    return [partial(result, i) for i in range(len(works))]


def _end(copy: int) -> None:
    with suppress(ProcessLookupError, ChildProcessError):  # SIGCHLD is ignored, so it has left no trace
        os.kill(copy, signal.SIGKILL)
        os.waitpid(copy, 0)


def fork_map(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`map`, for which this process and a copy for each further core take the next item whenever they are free."""
    taken = mmap.mmap(-1, len(items) + 1)  # shared with the copies. If two take an item at once, only time is lost

    def share() -> dict[int, R]:
        found = {}
        for i, item in enumerate(items):
            if not taken[i]:
                taken[i] = True
                # Threads pay only towards the end, when a core may run out of items.
                with on_one_thread() if allowed and i < len(items) - thread_count() else nullcontext():
                    found[i] = function(item)
        return found

    with ExitStack() as stack:
        others = [stack.enter_context(aside(share)) for _ in range(1, min(thread_count(), len(items)))]
        found = share()
        for (result,) in others:
            found |= result()
    return [found[i] if i in found else function(item) for i, item in enumerate(items)]
