"""The best path when a word's score depends on the word before it, with noise in each choice."""

import numpy as np
from numba import njit

from earlex.data import Lattice


def linked_path(
    lattice: Lattice, label: np.ndarray, links: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    """The path as `starts`. `label` and `noise` are laid out as the scores are.

    A span labelled `k` gains `links[j, k]` after one labelled `j`, and `links[-1, k]` at the start
    of a sequence. A span's noise counts each time that it competes with the others that end where
    it does, and is not carried on. With Gumbel noise that is the sampling rule of NN-ES-KMeans;
    with none the path is the best one. Every single block must be an allowed span.
    """
    return _linked_path(lattice.offsets, lattice.scores, label, links, noise)


@njit(cache=True, nogil=True)
def _linked_path(
    offsets: np.ndarray, scores: np.ndarray, label: np.ndarray, links: np.ndarray, noise: np.ndarray
) -> np.ndarray:
    blocks, width = scores.shape
    starts = np.zeros(blocks, np.bool_)
    total = np.full((blocks, width), -np.inf)
    before = np.zeros((blocks, width), np.int32)  # the blocks in the word before
    for i in range(len(offsets) - 1):
        first, stop = offsets[i], offsets[i + 1]
        for b in range(first, stop):
            for k in range(min(width, stop - b)):
                if scores[b, k] == -np.inf:
                    continue
                best, reached = -np.inf, float(links[-1, label[b, k]])
                for j in range(min(width, b - first)):
                    a = b - j - 1
                    linked = total[a, j] + links[label[a, j], label[b, k]]
                    if linked + noise[a, j] > best:
                        best, reached, before[b, k] = linked + noise[a, j], linked, j + 1
                total[b, k] = reached + scores[b, k]
        best, size = -np.inf, 0
        for j in range(min(width, stop - first)):
            if total[stop - j - 1, j] + noise[stop - j - 1, j] > best:
                best, size = total[stop - j - 1, j] + noise[stop - j - 1, j], j + 1
        b = stop
        while size:
            b -= size
            starts[b] = True
            size = before[b, size - 1]
    return starts
