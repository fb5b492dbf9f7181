"""The first run after installing has to compile mmdlab's loops. It says so, and a second core takes half of them."""

import gc
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache

import numpy as np

from .. import descriptors
from .._compiled.numba_cache import COMPILING, KernelCache
from .._utils import forks
from .._utils.threads import thread_count
from ..graphs import GraphSet
from ..metrics.samples.copies import CopyIndex


@contextmanager
def compiling_aloud(tell: Callable[[str], None]) -> Iterator[None]:
    """Within this block, the first loop that is not on disk is announced, and starts `compile_ahead`."""
    process = os.getpid()

    @cache
    def on_miss() -> None:
        if os.getpid() != process:  # a forked copy
            return
        tell(COMPILING)
        forks.allowed = False  # each copy would compile the same loops
        if thread_count() > 1:
            with suppress(OSError):  # it would only have saved time
                command, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL
                helper = stack.enter_context(subprocess.Popen(command, stdin=nowhere, stdout=nowhere, stderr=nowhere))
                stack.callback(helper.kill)

    with ExitStack() as stack:
        stack.callback(setattr, KernelCache, "on_miss", KernelCache.on_miss)
        KernelCache.on_miss = on_miss
        yield


def compile_ahead() -> None:
    """Put on disk the loops that an evaluation comes to last, by running them on two paths."""
    tails = np.array([0, 1, 3, 4])
    graphs = GraphSet.from_edges([3, 3], tails, tails + 1)
    for step in (descriptors.orbit, descriptors.edge_cycles, descriptors.shape, CopyIndex):
        step(graphs)


if __name__ == "__main__":
    gc.disable()  # walking the compiler's objects for garbage would take a sixth of this short life
    compile_ahead()
