"""Seeds and generators. Nothing in mmdlab touches a global random state."""

from typing import Any

import numpy as np

from .errors import check_count

Seed = int | np.random.Generator | None


def generator(rng: Seed) -> np.random.Generator:
    if rng is not None and not isinstance(rng, np.random.Generator):
        check_count("rng (unless it is a NumPy Generator)", rng, least=0)
    return np.random.default_rng(rng)


def seed_of(rng: Seed) -> int:
    """A seed that can be written into a result: the one given, or one drawn from `rng`."""
    source = generator(rng)
    return int(rng) if isinstance(rng, int | np.integer) else int(source.integers(2**32))


def at_most(size: int, limit: int, rng: np.random.Generator) -> np.ndarray:
    """All positions below `size`, or a random `limit` of them, in order."""
    return np.arange(size) if size <= limit else np.sort(rng.choice(size, limit, replace=False))


def subsample(graphs: Any, limit: int, rng: np.random.Generator) -> Any:
    """A random `limit` of a set's graphs; or the set itself, with its cached descriptors, if it has no more."""
    return graphs if len(graphs) <= limit else graphs[at_most(len(graphs), limit, rng)]
