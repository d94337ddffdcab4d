"""From the detector's curve of word-boundary logits to words."""

from dataclasses import replace

import numpy as np
from scipy.signal import find_peaks

from earlex.data import MS, Frames, Segments

SHORTEST = 3
"""In frames."""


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


def timed(frames: Frames, curve: np.ndarray, edges: np.ndarray) -> Segments:
    """The words, each cut moved between frames to the top of the parabola through its peak."""
    inner = ~np.isin(edges, frames.offsets)
    before, top, after = (curve[edges[inner] + step] for step in (-1, 0, 1))
    move = np.zeros(len(edges), np.int64)
    share = (after - before) / np.maximum(2 * (2 * top - before - after), 1e-6)
    move[inner] = np.round(share.clip(-0.5, 0.5) * frames.hop / MS) * MS
    words = frames.segments(edges[:-1], edges[1:])
    return replace(words, start=words.start + move[:-1], end=words.end + move[1:])
