"""The boundary score of the older ZeroSpeech rules, which allow a window of time."""

import numpy as np

from earlex.data import MS, PAUSE, Segments
from earlex.metrics.common import Rates, edges, has_label, rates, stride

WINDOW = 30 * MS


def window(found: Segments, words: Segments, phones: Segments) -> Rates:
    """A boundary is right if the other side has one under 30 ms away.

    The edges of gold pauses are added to both sides. All three have the same ids.
    """
    pauses = phones.where(has_label(phones, PAUSE))
    step = stride(found, words, phones, margin=WINDOW)
    ours, gold = edges(step, found, pauses), edges(step, words, pauses)
    return rates(_count_near(ours, gold), len(ours), len(gold), _count_near(gold, ours))


def _count_near(times: np.ndarray, others: np.ndarray) -> int:
    first = np.searchsorted(others, times - WINDOW, side="right")
    return int((np.searchsorted(others, times + WINDOW) > first).sum())
