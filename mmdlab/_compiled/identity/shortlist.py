"""Searching an index of who holds each token for the graphs that are most like a sample."""

import numpy as np

from .. import compiled

READS = 20_000  # entries of the index that one sample may read, beginning with its rarest landmarks
BLOCK = 2**16  # known graphs whose scores are added up at a time, so that they stay in the processor's cache


@compiled
def _rarest(spans: np.ndarray, left_out: int, known: int) -> list[tuple[int, int, int]]:
    """The start, the end and the weight of each list that a sample with these `spans` reads."""
    lists, reads = [], 0
    for token in np.argsort(spans[1].astype(np.uint64), kind="mergesort"):
        start, whole = spans[0, token], spans[1, token]
        count = min(whole, READS - reads)
        if count < whole and reads:  # part of a list would favour the graphs that come first
            break
        if whole > left_out:
            lists.append((start, start + count, int(100 * np.log(1 + (known - left_out) / (whole - left_out)))))
            reads += count
    return lists


@compiled
def shortlist(
    first: int,
    last: int,
    bounds: np.ndarray,
    spans: np.ndarray,
    holders: np.ndarray,
    sizes: np.ndarray,
    itself: np.ndarray,
    out: np.ndarray,
) -> None:
    """Fill `out` with the graphs that hold most of each sample's tokens, a rare token counting for more.

    Sample g has the tokens `bounds[g]:bounds[g + 1]`, and `spans` has the start and the length of each token's list in
    `holders`, which ascends. `sizes` counts each known graph's tokens, and `itself` names the one to leave out for a
    sample, or is −1.
    """
    shared, met = np.zeros(min(len(sizes), BLOCK), np.int32), np.empty(min(len(sizes), READS) + 1, np.int64)
    scores = np.empty(out.shape[1])
    for g in range(first, last):
        tokens = bounds[g + 1] - bounds[g]
        lists = _rarest(spans[:, bounds[g] : bounds[g + 1]], int(itself[g] >= 0), len(sizes))
        scores[:] = 0
        for low in range(0, len(sizes), BLOCK):
            n_met = 0
            for i, (entry, end, weight) in enumerate(lists):
                while entry < end and holders[entry] < low + BLOCK:
                    met[n_met] = place = holders[entry] - low
                    n_met += not shared[place]
                    shared[place] += weight
                    entry += 1
                lists[i] = entry, end, weight
            for i in range(n_met):
                known, total = low + met[i], shared[met[i]]
                shared[met[i]] = 0
                if total + 1 < scores[-1] * tokens:  # whatever its size, which is slow to fetch
                    continue
                score = total / max(sizes[known], tokens)
                if known != itself[g] and score > scores[-1]:
                    k = len(scores) - 1
                    while k and score > scores[k - 1]:
                        scores[k], out[g, k] = scores[k - 1], out[g, k - 1]
                        k -= 1
                    scores[k], out[g, k] = score, known
