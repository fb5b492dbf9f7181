"""The tuned loops behind the core. They take plain arrays, and each has a slow oracle in the tests.

A set of graphs is three arrays, as in `GraphSet`: graph g owns the nodes `offsets[g]:offsets[g + 1]`, and node v's
sorted neighbours are `indices[indptr[v]:indptr[v + 1]]`. One graph alone is `starts` and `heads`, likewise.
A loop that begins with `first` and `last` handles that run of items, so that `over_chunks` can share out the runs.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba

from .numba_cache import KernelCache

REORDER = {"reassoc", "contract", "nsz"}  # what the compiler needs in order to vectorise a sum

bytes(30_000_000)  # once it has freed this much, glibc reuses smaller arrays' memory, and does not map it anew


def compiled(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit` without the GIL, cached on disk wherever some folder is writable."""
    if function is None:
        return lambda f: compiled(f, **options)
    options["no_cfunc_wrapper"] = True  # nothing calls a loop from C, and that wrapper adds a tenth to compiling
    kernel = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # a read-only installation and home: compile in each process
        kernel._cache = KernelCache(function, kernel)  # as `enable_caching` does
    return kernel
