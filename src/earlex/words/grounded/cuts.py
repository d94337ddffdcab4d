"""From the detector's curve of word-boundary logits to words."""

from dataclasses import replace

import numpy as np
from scipy.signal import find_peaks

from earlex.data import MS, Frames, Segments

SHORTEST = 3
"""In frames."""
LAG = 5 * MS
"""The encoder hears a sound coming this long before an aligner would say that it starts."""


def peaks(frames: Frames, curve: np.ndarray) -> np.ndarray:
    """The rows at which a word could start, other than the first of a stretch."""
    walled = np.append(curve, [0, -np.inf])
    walled[frames.offsets] = np.inf
    rows, _ = find_peaks(np.append(-np.inf, walled), distance=SHORTEST)
    return np.setdiff1d(rows - 1, frames.offsets)


def height_for(frames: Frames, curve: np.ndarray, words: float) -> float:
    """The height above which the peaks cut the speech into about so many words."""
    heights = np.append(np.sort(curve[peaks(frames, curve)])[::-1], -np.inf)
    return float(heights[np.clip(round(words) - len(frames.speech), 0, len(heights) - 1)])


def edges_above(frames: Frames, curve: np.ndarray, height: float) -> np.ndarray:
    """The first row of every word, and the end of the last."""
    rows = peaks(frames, curve)
    return np.union1d(rows[curve[rows] > height], frames.offsets)


def edges_for(frames: Frames, curve: np.ndarray, words: float) -> np.ndarray:
    return edges_above(frames, curve, height_for(frames, curve, words))


def moves(frames: Frames, curve: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The ticks that take each cut between frames, to the top of the parabola through its peak."""
    before, top, after = (curve.take(edges + step, mode="clip") for step in (-1, 0, 1))
    share = (after - before) / np.maximum(2 * (2 * top - before - after), 1e-6)
    return np.round(share.clip(-0.5, 0.5) * frames.hop / MS).astype(np.int64) * MS + LAG


def moved(frames: Frames, edges: np.ndarray, move: np.ndarray) -> Segments:
    """The words, with their cuts moved, but never so far that one vanishes. Pauses stay."""
    words, inner = frames.segments(edges[:-1], edges[1:]), ~np.isin(edges, frames.offsets)
    room = (words.duration - 1) // 2 // MS * MS
    move = inner * move.clip(-np.append(0, room), np.append(room, 0))
    return replace(words, start=words.start + move[:-1], end=words.end + move[1:])


def timed(frames: Frames, curve: np.ndarray, edges: np.ndarray) -> Segments:
    return moved(frames, edges, moves(frames, curve, edges))
