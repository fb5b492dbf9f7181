"""Weisfeiler-Lehman colours, hashed so that they mean the same in every set and every process."""

import hashlib

import numpy as np

from .._utils.threads import compiled, over_chunks
from ..graphs import GraphSet, Labels


@compiled
def mix(x: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser."""
    x += np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


def _hashes(labels: Labels | None, count: int, default: str) -> np.ndarray:
    names = (default,) if labels is None else labels.names
    digests = b"".join(hashlib.blake2b(name.encode(), digest_size=8).digest() for name in names)
    return np.frombuffer(digests, "<u8")[np.zeros(count, np.int8) if labels is None else labels.codes]


def label_colours(graphs: GraphSet) -> tuple[np.ndarray, np.ndarray]:
    """A hash of each node's label, and of each arc's label and direction. Unlabelled edges have type 1."""
    arcs = _hashes(graphs.edge_labels, len(graphs.indices), "1")
    if graphs.forward is not None:
        arcs = arcs * graphs.forward + (arcs * graphs.forward)[graphs.opposite] * np.uint64(0x9E3779B97F4A7C15)
    return _hashes(graphs.node_labels, graphs.offsets[-1], "0"), arcs


@compiled
def refine(indptr: np.ndarray, indices: np.ndarray, arc_colours: np.ndarray, old: np.ndarray) -> np.ndarray:
    """One round: a node's new colour hashes its own and the multiset of (edge, neighbour) colours."""
    new = np.empty_like(old)
    for v in range(len(old)):
        total = mix(old[v])
        for arc in range(indptr[v], indptr[v + 1]):
            total += mix(old[indices[arc]] + np.uint64(3) * arc_colours[arc])
        new[v] = mix(total)
    return new


def colours(graphs: GraphSet, depth: int) -> np.ndarray:
    """Row k holds every node's colour after k rounds, starting from its label."""
    nodes, arcs = label_colours(graphs)
    rounds = [nodes]
    for _ in range(depth):
        rounds.append(refine(graphs.indptr, graphs.indices, arcs, rounds[-1]))
    return np.array(rounds)


@compiled
def _add_signs(first: int, last: int, offsets: np.ndarray, rounds: np.ndarray, out: np.ndarray) -> None:
    for g in range(first, last):
        for depth in range(len(rounds)):
            for v in range(offsets[g], offsets[g + 1]):
                word = rounds[depth, v]
                for start in range(0, out.shape[2], 64):
                    word = mix(word)
                    for bit in range(64):
                        out[g, depth, start + bit] += 1.0 if (word >> np.uint64(bit)) & np.uint64(1) else -1.0


def subtree_sketch(graphs: GraphSet, depth: int, width: int) -> np.ndarray:
    """Each graph's subtree counts at depths 0 to `depth`, projected to `width` columns a depth.

    A subtree adds the bits of its hash as ±1/√width. Unlike buckets, that never merges two labels.
    """
    out = np.zeros((len(graphs), depth + 1, width))
    over_chunks(_add_signs, graphs.n_nodes * width * depth, graphs.offsets, colours(graphs, depth), out)
    return out.reshape(len(graphs), (depth + 1) * width) / np.sqrt(width)
