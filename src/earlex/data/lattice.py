"""Candidate words between landmarks."""

from dataclasses import dataclass

import numpy as np

from earlex.data.segments import owners


@dataclass(frozen=True, eq=False)
class Lattice:
    """Sequences of blocks, and a score for every span of up to `width` blocks.

    Sequence `i` is blocks `offsets[i]:offsets[i + 1]`. `scores[b, k]` (float32, higher is better)
    belongs to the span of `k + 1` blocks that starts at block `b`; minus infinity forbids it.
    Cells whose span would leave its sequence are never read.
    """

    offsets: np.ndarray
    scores: np.ndarray

    @property
    def width(self) -> int:
        return self.scores.shape[1]

    @staticmethod
    def spans(offsets: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
        """The first block and the block after the last, of every span that fits its sequence."""
        room = offsets[1:][owners(offsets)] - np.arange(offsets[-1])
        first, extra = np.nonzero(np.arange(width) < room[:, None])
        return first, first + extra + 1
