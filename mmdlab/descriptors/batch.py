"""Applying any descriptor to a set, with its output checked."""

from typing import Any

import numpy as np

from .._utils.errors import InputError, check_count
from .._utils.files import PathLike
from ..graphs import GraphSet, as_graphs
from ..kernels import as_matrix, padded
from .histograms import Descriptor


def checked(descriptor: Descriptor, graphs: GraphSet, name: str) -> np.ndarray:
    values = as_matrix(descriptor(graphs), f"The output of descriptor {name!r}")
    if len(values) != len(graphs):
        raise InputError(f"Descriptor {name!r} gave {len(values)} rows for {len(graphs)} graphs. Return one for each.")
    return values


def _describe_chunk(descriptor: Descriptor, graphs: GraphSet) -> dict[str, np.ndarray]:
    return {"values": checked(descriptor, graphs, getattr(descriptor, "__name__", type(descriptor).__name__))}


def describe(
    graphs: Any,
    descriptor: Descriptor,
    *,
    chunk_size: int = 10_000,
    scheduler: str | None = None,
    checkpoint: PathLike | None = None,
) -> np.ndarray:
    """`descriptor(graphs)` for a very large set, `chunk_size` graphs at a time.

    The chunks run on local cores, or on the Dask cluster at `scheduler`. With a `checkpoint` folder, a
    second call skips the chunks that the first one finished.
    """
    from .._utils.sweep import sweep

    check_count("chunk_size", chunk_size)
    packed = as_graphs(graphs)
    cells = [
        {"descriptor": descriptor, "graphs": packed[i : i + chunk_size]} for i in range(0, len(packed), chunk_size)
    ]
    results = sweep(_describe_chunk, cells, label="Describing", scheduler=scheduler, checkpoint=checkpoint)
    return np.vstack(padded(*(result["values"] for result in results)))
