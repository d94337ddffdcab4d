"""Local alignment of pairs of spans: where do two pieces of speech start and stop being alike?"""

import numpy as np
from numba import njit

# The price of a step that takes two frames on one side and one on the other.
WARP = np.float32(0.15)


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def local_matches(
    unit: np.ndarray, windows: np.ndarray, level: float, edge: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The best match in each pair of windows, and its score (Smith-Waterman).

    `unit` holds float32 frames of length 1. Windows and matches are rows of `first, stop, first,
    stop`. Each step scores its cosine less `level`, and each of a match's four ends scores `edge`
    at its row; `edge` has one row more than `unit`.
    """
    matches, scores = windows.copy(), np.zeros(len(windows), np.float32)
    for p in range(len(windows)):
        a, a_stop, b, b_stop = windows[p]
        rows, columns = a_stop - a, b_stop - b
        alike = unit[a:a_stop] @ unit[b:b_stop].T - np.float32(level)
        total = np.full((3, columns + 2), -np.inf, np.float32)
        origin = np.zeros((3, columns + 2), np.int64)
        best = -np.inf
        for i in range(rows):
            now, last, before = i % 3, (i + 2) % 3, (i + 1) % 3
            for j in range(columns):
                score, came = edge[a + i] + edge[b + j] + alike[i, j], i * columns + j
                if total[last, j + 1] + alike[i, j] > score:
                    score, came = total[last, j + 1] + alike[i, j], origin[last, j + 1]
                warped = np.float32(1.5) * alike[i, j] - WARP
                if total[before, j + 1] + warped > score:
                    score, came = total[before, j + 1] + warped, origin[before, j + 1]
                if total[last, j] + warped > score:
                    score, came = total[last, j] + warped, origin[last, j]
                total[now, j + 2], origin[now, j + 2] = score, came
                score += edge[a + i + 1] + edge[b + j + 1]
                if score > best:
                    best = score
                    matches[p, 0], matches[p, 1] = a + came // columns, a + i + 1
                    matches[p, 2], matches[p, 3] = b + came % columns, b + j + 1
        scores[p] = best
    return matches, scores
