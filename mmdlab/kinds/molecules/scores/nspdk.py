"""The NSPDK features of Costa and De Grave (2010), as GDSS uses them: radius and distance up to 4.

A feature is known by a 64-bit key that depends on its content alone. Keys are never folded into a smaller range, so
a set's mean is a sparse vector. It is summed in a hash table, in which a value of 0 marks a free place.
"""

from itertools import pairwise

import numpy as np

from .nspdk_loops import REACH, add, dot, write_features

# The most features that one batch of molecules may have, which bounds the memory for them.
BATCH = 250_000
FULLEST = 0.75
LARGEST_START = 2**25  # entries; the more molecules there are, the fewer new features the next one brings
ENTRY = np.dtype([("key", np.uint64), ("value", np.float64)])


def mean_features(atoms: np.ndarray, bonds: np.ndarray) -> np.ndarray:
    """The mean of the molecules' unit feature vectors, from each one's table of atoms and table of bonds."""
    sizes = np.fromiter(map(len, atoms), np.int64)
    n_bonds = np.fromiter(map(len, bonds), np.int64)
    most = (REACH + 1) * (sizes * (sizes + 1) // 2 + (REACH + 1) * sizes)
    cuts = np.unique(np.cumsum(most) // BATCH, return_index=True)[1].tolist()
    # Room for the ten or so new features that an atom brings saves most of the copying as the table grows.
    table, used = np.zeros(min(2 ** int(20 * sizes.sum()).bit_length() // 2, LARGEST_START), ENTRY), 0
    keys, values = np.empty(BATCH + most.max(), np.uint64), np.empty(BATCH + most.max())
    for start, stop in pairwise([*cuts, len(sizes)]):
        elements = np.concatenate(atoms[start:stop])[:, 0].astype(np.int64)
        joined = np.concatenate(bonds[start:stop]).astype(np.int64, order="C")
        joined[:, 2] = _orders(joined[:, 2])
        count = write_features(sizes[start:stop], n_bonds[start:stop], elements, joined, keys, values)
        while used + count > FULLEST * len(table):
            old, table = table, np.zeros(2 * len(table), ENTRY)
            add(table, old["key"], old["value"])
        used += add(table, keys[:count], values[:count])
    table["value"] /= len(sizes)
    return table


def listed(table: np.ndarray) -> np.ndarray:
    """The entries alone, without the free places. The table, which may be large, is cut down to them."""
    used = 0
    for start in range(0, len(table), BATCH):
        places = table[start : start + BATCH]
        entries = places[places["value"] != 0]
        table[used : used + len(entries)], used = entries, used + len(entries)
    table.resize(used, refcheck=False)
    return table


def mmd2(entries: np.ndarray, table: np.ndarray) -> float:
    """The squared distance between two means, of which one may be `listed`: the biased MMD² of the linear kernel."""
    squares = (float(np.einsum("i,i", each["value"], each["value"])) for each in (entries, table))
    return max(sum(squares) - 2 * dot(table, entries), 0.0)


def _orders(kinds: np.ndarray) -> np.ndarray:
    """The whole part of each bond's order, so that an aromatic bond is a single one."""
    return np.where(kinds <= 6, kinds, 1)  # RDKit's types up to 6 are their orders
