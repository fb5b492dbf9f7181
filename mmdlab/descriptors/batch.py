"""Applying a descriptor to a very large set, in chunks."""

from typing import Any

import numpy as np

from .._utils.errors import check_count
from .._utils.files import PathLike
from ..graphs import GraphSet, as_graphs
from ..kernels import dense, stack
from .record import Descriptor, Function
from .registry import name_of


def _describe_chunk(descriptor: Function, graphs: GraphSet) -> dict[str, np.ndarray]:
    return {"values": dense(Descriptor(name_of(descriptor), descriptor).rows(graphs))}


def describe(
    graphs: Any,
    descriptor: Function,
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
    return stack([result["values"] for result in results])
