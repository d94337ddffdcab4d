"""Which spans share time with which."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def overlapping(
    start: np.ndarray,
    end: np.ndarray,
    offsets: np.ndarray,
    other_start: np.ndarray,
    other_end: np.ndarray,
    other_offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """All pairs of a span and an other span of the same group that overlap, as two index arrays.

    Each side is sorted by start within its groups, and may overlap itself. Pairs are in order.
    """
    rows = np.empty(0, np.int64)
    other_rows = np.empty(0, np.int64)
    for fill in range(2):  # count, then fill
        count = 0
        for group in range(len(offsets) - 1):
            first, stop = other_offsets[group], other_offsets[group + 1]
            for row in range(offsets[group], offsets[group + 1]):
                while first < stop and other_end[first] <= start[row]:
                    first += 1
                other = first
                while other < stop and other_start[other] < end[row]:
                    if min(end[row], other_end[other]) > max(start[row], other_start[other]):
                        if fill:
                            rows[count] = row
                            other_rows[count] = other
                        count += 1
                    other += 1
        if not fill:
            rows = np.empty(count, np.int64)
            other_rows = np.empty(count, np.int64)
    return rows, other_rows


@njit(cache=True, nogil=True)
def count_matches(a: np.ndarray, b: np.ndarray, tolerance: int) -> int:
    """The most one-to-one pairs of two sorted lists of times that are within `tolerance`."""
    i = j = count = 0
    while i < len(a) and j < len(b):
        if abs(a[i] - b[j]) <= tolerance:
            count += 1
            i += 1
            j += 1
        elif a[i] < b[j]:
            i += 1
        else:
            j += 1
    return count
