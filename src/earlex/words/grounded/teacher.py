"""The teacher: matches between pairs of places vote for boundaries at their ends."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import convolve1d

from earlex.algo.matching import local_matches
from earlex.data import Frames
from earlex.nn.detector import BLUR
from earlex.runtime import Runtime

# Two frames are alike if no more than this share of random pairs of frames are as close.
RARITY = 0.01
# How much a match gains by ending where the detector already hears a boundary.
EDGE_PULL = 0.3
# The share of matches too weak to vote, and the score above theirs that earns a full vote.
WEAK, FULL_VOTE = 0.4, 2.0
SHARD = 2000
# In frames: how soon after a pause an anchored match starts, and how far before and after the
# start that it gives there is taken to be no other.
ANCHORED, BEFORE, AFTER = 4, 2, 6


@dataclass(frozen=True, eq=False)
class Matches:
    spans: np.ndarray
    """Rows of `first, stop, first, stop`."""
    votes: np.ndarray
    """From 0 to 1."""

    def whole(self) -> np.ndarray:
        """The spans of the strong matches that are long enough to be words."""
        return self.spans[(self.votes > 0.3) & (self.spans[:, 1] - self.spans[:, 0] >= 10)]


def find_matches(
    unit: np.ndarray, windows: np.ndarray, curve: np.ndarray | None, runtime: Runtime
) -> Matches:
    """The best match in each pair of windows, over frames of length 1."""
    if not len(windows):
        return Matches(windows, np.zeros(0))
    a, b = runtime.rng("level").integers(len(unit), size=(2, 50_000))
    level = float(np.quantile(np.einsum("td,td->t", unit[a], unit[b]), 1 - RARITY))
    edge = np.zeros(len(unit) + 1, np.float32)
    if curve is not None:
        edge[:-1] = EDGE_PULL * ((curve - np.quantile(curve, 0.9)) / (curve.std() + 1e-6)).clip(
            -3, 1
        )
    shards = np.array_split(windows, len(windows) // SHARD + 1)
    found = list(runtime.map(_matched, shards, shared=(unit, level, edge)))
    spans, scores = map(np.concatenate, zip(*found, strict=True))
    return Matches(spans, ((scores - np.quantile(scores, WEAK)) / FULL_VOTE).clip(0, 1))


def _matched(
    unit: np.ndarray, level: float, edge: np.ndarray, windows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    return local_matches(unit, windows, level, edge)


def lesson(rows: int, spans: np.ndarray, votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the share of the matches there that end there, and their votes in all."""
    starts, stops = (
        np.bincount(spans[:, columns].ravel(), np.repeat(votes, 2), rows + 1)[:rows]
        for columns in ([0, 2], [1, 3])
    )
    present = convolve1d(
        (np.cumsum(starts - stops) + stops).clip(0), BLUR / BLUR.sum(), output=float
    )
    ending = convolve1d(starts + stops, BLUR, output=float)
    return (ending / (present + 1e-3)).clip(0, 1), present


def anchors(frames: Frames, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As `lesson`, from the matches that begin just after a pause on one side only.

    A match tends to miss the first sound of a word, but after a pause the word's start is known.
    On the other side, then, the word starts as long before the match.
    """
    starts = spans[:, [0, 2]]
    late = starts - frames.offsets[frames.stretch_of(starts)]
    moved = (starts - late[:, ::-1])[(late[:, ::-1] <= ANCHORED) & (late > 2 * ANCHORED)]
    count = np.bincount(moved, minlength=len(frames)).astype(float)
    present = convolve1d(count, np.arange(-AFTER, AFTER + 1) >= -BEFORE)
    return (convolve1d(count, BLUR) / (present + 1e-3)).clip(0, 1), present
