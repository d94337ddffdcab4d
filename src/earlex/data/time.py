"""Times are whole microseconds ("ticks") inside Earlex. These are the only conversions."""

import math

SECOND = 1_000_000
MS = 1_000
SAMPLE_RATE = 16_000


def ticks(seconds: float) -> int:
    """The nearest tick; halves go up."""
    return math.floor(seconds * SECOND + 0.5)


def samples(time: int) -> int:
    """The nearest sample; halves go up."""
    return (int(time) * SAMPLE_RATE + SECOND // 2) // SECOND


def seconds_text(time: int) -> str:
    """Seconds as text that reads back to the same tick, with three to six decimals."""
    text = f"{time / SECOND:.6f}"
    return text[:-3] + text[-3:].rstrip("0")
