"""Words that a person has transcribed or confirmed, laid among the detector's cuts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from earlex.data import Frames, Segments, ranges
from earlex.words.grounded.cuts import SHORTEST


@dataclass(frozen=True, eq=False)
class Known:
    """Spans of rows, in order and apart, each within one stretch."""

    first: np.ndarray
    stop: np.ndarray
    label: np.ndarray
    """The same for the same word, and -1 where only the edges are known."""

    @classmethod
    def of(cls, frames: Frames, words: Segments) -> Self:
        """Each word goes to the stretch that holds its middle; one in a pause is left out."""
        speech, far = frames.speech, max(frames.speech.end.max(), words.end.max(initial=0)) + 1
        middle = words.owner * far + (words.start + words.end) // 2
        stretch = np.searchsorted(speech.owner * far + speech.start, middle, side="right") - 1
        heard = (stretch >= 0) & (middle < (speech.owner * far + speech.end)[stretch])
        stretch, words = stretch[heard], words.where(heard)
        low, high = frames.offsets[stretch], frames.offsets[stretch + 1]
        first, stop = (
            (low + (time - speech.start[stretch] + frames.hop // 2) // frames.hop).clip(low, high)
            for time in (words.start, words.end)
        )
        apart = (stop > first) & (first >= np.maximum.accumulate(np.append(0, stop))[:-1])
        return cls(first[apart], stop[apart], words.label[apart])

    def among(self, frames: Frames, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The edges once these words replace the cuts in and beside them, and each word's label."""
        near = ranges(self.first - SHORTEST + 1, self.stop + SHORTEST)
        own = self.first, self.stop, frames.offsets
        edges = np.union1d(np.setdiff1d(edges, near), np.concatenate(own))
        label = np.full(len(edges) - 1, -1)
        label[np.searchsorted(edges, self.first)] = self.label
        return edges, label
