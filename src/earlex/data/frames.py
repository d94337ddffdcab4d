"""The features of a corpus's speech."""

from dataclasses import dataclass

import numpy as np

from earlex.data.segments import Segments


@dataclass(frozen=True, eq=False)
class Frames:
    """One matrix for the corpus, half precision and often memory-mapped.

    Stretch `i` of `speech` has rows `offsets[i]:offsets[i + 1]`, at least one. Its row `k` covers
    `hop` ticks from `speech.start[i] + k * hop`; its last row reaches to `speech.end[i]`.
    """

    values: np.ndarray
    offsets: np.ndarray
    hop: int
    speech: Segments

    def __len__(self) -> int:
        return len(self.values)

    @property
    def width(self) -> int:
        return self.values.shape[1]

    def stretch_of(self, rows: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.offsets, rows, side="right") - 1

    def segments(
        self, first: np.ndarray, stop: np.ndarray, label: np.ndarray | None = None
    ) -> Segments:
        """The times of the spans of rows `first[i]:stop[i]`, each inside one stretch."""
        stretch = self.stretch_of(first)
        origin = self.speech.start[stretch] - self.offsets[stretch] * self.hop
        is_last = stop == self.offsets[stretch + 1]
        end = np.where(is_last, self.speech.end[stretch], origin + stop * self.hop)
        owner = self.speech.owner[stretch]
        return Segments.of(self.speech.ids, owner, origin + first * self.hop, end, label)
