"""Forced alignment of chains of states to frames, where the text may be wrong in places."""

import numpy as np
from numba import njit

# In nats, the price of going on by 0, 1, 2 and 3 states; a letter has two.
STEPS = np.array([0.0, 0.0, 1.0, 5.0], np.float32)
# Of leaving the text for speech that it lacks, of each word not heard, and of a pause in a word.
GAP, UNHEARD, PAUSE_IN_WORD = 12.0, 3.0, 25.0
NEVER = np.float32(-1e30)


@njit(cache=True, nogil=True)
def align_words(
    scores: np.ndarray,
    states: np.ndarray,
    offsets: np.ndarray,
    after_pause: np.ndarray,
    open_end: bool,
    gap_price: float = GAP,
) -> tuple[np.ndarray, np.ndarray]:
    """The best path (Viterbi): each frame's place in `states`, or -1, and what it gains there.

    Word `w` is the columns `states[offsets[w]:offsets[w + 1]]` of `scores`, at least two. Frames
    in no word score 0. With `open_end`, the frames may stop anywhere in the text.
    """
    frames, words = len(scores), len(offsets) - 1
    # Places on the path: each word's states, with a gap before it, and one after the last word.
    gaps = offsets + np.arange(words + 1)
    last, now = np.full((2, gaps[-1] + 1), NEVER)
    back = np.zeros((frames + 1, len(last)), np.int32)
    for t in range(frames + 1):
        loose, loose_from = NEVER, 0
        for w in range(words + 1):
            gap = gaps[w]
            entry, entry_from = np.float32(0 if t == w == 0 else NEVER), 0
            if w and t:
                entry_from = gap - 1 if last[gap - 1] >= last[gap - 2] - STEPS[2] else gap - 2
                entry = last[entry_from] - STEPS[gap - entry_from]
            loose -= UNHEARD
            if last[gap] > loose:
                loose, loose_from = last[gap], gap
            if entry - gap_price > loose:
                loose, loose_from = entry - gap_price, entry_from
            if loose > entry:
                entry, entry_from = loose, loose_from
            if t == frames:
                back[t, gap] = entry_from
                continue
            now[gap], back[t, gap] = loose, loose_from
            inside = PAUSE_IN_WORD if after_pause[t] else 0.0
            for k in range(offsets[w + 1] - offsets[w] if w < words else 0):
                place = gap + 1 + k
                best, came = (entry - STEPS[k + 1] if k < 2 else NEVER), entry_from
                for step in range(min(k + 1, len(STEPS))):
                    if last[place - step] - STEPS[step] - inside > best:
                        best, came = last[place - step] - STEPS[step] - inside, place - step
                now[place], back[t, place] = best + scores[t, states[offsets[w] + k]], came
        if t < frames:
            last, now = now, last
    place = last.argmax() if open_end else back[frames, -1]
    path, gains = np.full(frames, -1), np.zeros(frames)
    for t in range(frames - 1, -1, -1):
        w, came = np.searchsorted(gaps, place, side="right") - 1, back[t, place]
        if place != gaps[w]:
            path[t] = place - w - 1
            gains[t] = scores[t, states[path[t]]] - STEPS[place - max(came, gaps[w])]
        place = came
    return path, gains


@njit(cache=True, nogil=True)
def align_whole(scores: np.ndarray, states: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each frame's place in `states` when no frame and no word may be left out, or else all -1."""
    path, _ = align_words(scores, states, offsets, np.zeros(len(scores), np.bool_), False, 1e6)
    heard = np.unique(np.searchsorted(offsets, path, side="right"))
    return path if heard[0] and len(heard) == len(offsets) - 1 else np.full_like(path, -1)
