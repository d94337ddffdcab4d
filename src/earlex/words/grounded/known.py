"""Words that a person has transcribed or confirmed, laid among the detector's cuts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import numpy as np

from earlex.data import Frames, Segments, ranges
from earlex.words.grounded import cuts

# In log odds, for the confidence of an entry: the firmness of an edge at a pause or of a known one,
# and what a pause adds besides, before a word and after it.
CERTAIN, AFTER_PAUSE, BEFORE_PAUSE = 1.5, 1.0, 0.6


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


@dataclass(frozen=True, eq=False)
class Words:
    edges: np.ndarray
    """The first row of each, and the end of the last."""
    tokens: Segments
    firmness: np.ndarray
    labels: list[np.ndarray]
    """From each source of known words, each token's label there, or -1."""


def overlaid(under: Segments, over: Segments) -> Segments:
    """The spans of `over`, and those of `under` that they leave clear, with no labels."""
    far = max(under.end.max(initial=0), over.end.max(initial=0)) + 1
    middle = under.owner * far + (under.start + under.end) // 2
    reach = np.maximum.accumulate(np.append(-1, over.owner * far + over.end))
    kept = under.where(reach[np.searchsorted(over.owner * far + over.start, middle)] <= middle)
    owner, start, end = np.hstack([[s.owner, s.start, s.end] for s in (kept, over)])
    return Segments.of(under.ids, owner, start, end)


def cut_around(
    frames: Frames, curve: np.ndarray, height: float, sources: Sequence[Segments]
) -> Words:
    """The words at the peaks above `height`, but for known ones, which keep their own times and
    replace the cuts in and beside them. A later source overrules an earlier."""
    given = reduce(overlaid, sources)
    known = Known.of(frames, replace(given, label=np.arange(len(given))))
    near = ranges(known.first - cuts.SHORTEST + 1, known.stop + cuts.SHORTEST)
    edges = np.setdiff1d(cuts.edges_above(frames, curve, height), near)
    edges = np.union1d(edges, np.concatenate([known.first, known.stop, frames.offsets]))
    pause, at = np.isin(edges, frames.offsets), np.searchsorted(edges, known.first)
    move, rounded = cuts.moves(frames, curve, edges), frames.segments(known.first, known.stop)
    move[at + 1] = given.end[known.label] - rounded.end
    move[at] = given.start[known.label] - rounded.start
    firm = np.append(curve, 0)[edges] - height
    firm[at] = firm[at + 1] = firm[pause] = CERTAIN
    firmness = np.minimum(firm[:-1], firm[1:]) + AFTER_PAUSE * pause[:-1] + BEFORE_PAUSE * pause[1:]
    labels = [_labels(edges, Known.of(frames, source)) for source in sources]
    return Words(edges, cuts.moved(frames, edges, move), firmness, labels)


def _labels(edges: np.ndarray, known: Known) -> np.ndarray:
    """Of the tokens that are these words, give or take a frame."""
    label = np.full(len(edges) - 1, -1)
    at = np.searchsorted(edges, (known.first + known.stop) // 2, side="right") - 1
    whole = (np.abs(edges[at] - known.first) <= 1) & (np.abs(edges[at + 1] - known.stop) <= 1)
    label[at[whole]] = known.label[whole]
    return label
