"""Planar-L, SBM-L and Lobster-L (Krimmel et al., 2026), drawn with polygraph-benchmark's own random numbers."""

import random

import numpy as np

from ..graphs import GraphSet, pointers
from .families import generate

SIZES = {"train": 8192, "val": 4096, "test": 4096}
# polygraph-benchmark seeds each split with a digest of its settings.
DIGESTS = {
    ("planar", "train"): "c286dda1aad018f894b0d2494052f3bd",
    ("planar", "val"): "82649f53521a25ffee3f12fc6fd76350",
    ("planar", "test"): "fe55675c909485d97045a8fbb32209ed",
    ("sbm", "train"): "cad389cedd1f516658f137f575486be6",
    ("sbm", "val"): "50411e84b8905ab29467f20b467ec2a5",
    ("sbm", "test"): "d633c3b4c8f3039f4e84bfbad27166aa",
    ("lobster", "train"): "adb2f2c6b3ceac41751197cca2937f93",
    ("lobster", "val"): "dbd239cc9369046b3cd6fb170eabead1",
    ("lobster", "test"): "9bc52f06eb37d9d23798f52e6b2547c1",
}
LEAST_NODES, MOST_NODES = 10, 100


def lobster_parents(seed: int) -> list[int]:
    """The parent of nodes 1, 2, … in networkx's `random_lobster_graph(80, 0.7, 0.7, seed)`.

    Most draws are too large to keep, so this one stops as soon as it is.
    """
    source = random.Random(seed)
    backbone = int(160 * source.random() + 0.5)
    parents = list(range(backbone - 1))
    for node in range(backbone):
        if len(parents) >= MOST_NODES:
            break
        while source.random() < 0.7:
            parents.append(node)
            leg = len(parents)
            while source.random() < 0.7:
                parents.append(leg)
    return parents


def _lobsters(count: int, rng: np.random.Generator) -> GraphSet:
    trees: list[list[int]] = []
    while len(trees) < count:
        parents = lobster_parents(int(rng.integers(10**9)))
        if LEAST_NODES <= len(parents) + 1 <= MOST_NODES:
            trees.append(parents)
    sizes = [len(parents) + 1 for parents in trees]
    starts = pointers(sizes)[:-1]
    children = np.delete(np.arange(sum(sizes)), starts)
    return GraphSet.from_edges(sizes, np.concatenate(trees) + np.repeat(starts, np.subtract(sizes, 1)), children)


def draw(family: str, split: str) -> GraphSet:
    rng = np.random.default_rng(int.from_bytes(DIGESTS[family, split].encode(), "big"))
    return _lobsters(SIZES[split], rng) if family == "lobster" else generate(family, SIZES[split], rng=rng)
