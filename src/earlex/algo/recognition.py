"""How well whole spans of frames fit given words, and the best of all strings of letters."""

import numpy as np
from numba import njit

NEVER = np.float32(-1e30)


@njit(cache=True, nogil=True)
def word_scores(
    scores: np.ndarray,
    edges: np.ndarray,
    states: np.ndarray,
    offsets: np.ndarray,
    candidates: np.ndarray,
    steps: np.ndarray,
) -> np.ndarray:
    """The best path of each span `edges[i]:edges[i + 1]` through each word of `candidates[i]`.

    Word `w` is the columns `states[offsets[w]:offsets[w + 1]]` of `scores`. Going on by `k` states
    costs `steps[k]`, as do entering and leaving the word, by at most two.
    """
    found = np.empty(candidates.shape, np.float32)
    room = np.empty(np.diff(offsets).max(), np.float32)
    for i in range(len(candidates)):
        for c, w in enumerate(candidates[i]):
            own = states[offsets[w] : offsets[w + 1]]
            total = room[: len(own)]
            total[:] = NEVER
            for k in range(2):
                total[k] = scores[edges[i], own[k]] - steps[k + 1]
            for t in range(edges[i] + 1, edges[i + 1]):
                for k in range(len(own) - 1, -1, -1):
                    best = NEVER
                    for step in range(min(k + 1, len(steps))):
                        best = max(best, total[k - step] - steps[step])
                    total[k] = best + scores[t, own[k]]
            found[i, c] = max(total[-1] - steps[1], total[-2] - steps[2])
    return found


@njit(cache=True, nogil=True)
def any_word_scores(
    scores: np.ndarray, edges: np.ndarray, halves: np.ndarray, follows: np.ndarray, skip: float
) -> np.ndarray:
    """The best path of each span through any string of letters.

    `halves` has a row for each column of `scores`: 0, letter and the letter before, or 1, letter
    and the letter after. Letter 0 is a word's edge. `follows[a, b]` is gained when `b` follows `a`.
    Passing over one half of a letter costs `skip`.
    """
    found = np.empty(len(edges) - 1, np.float32)
    total = np.empty(len(halves), np.float32)
    for i in range(len(found)):
        total[:] = NEVER
        # The best paths that are ready for a letter's second half, and for `b` after `a`.
        middle = np.full(len(follows), NEVER)
        between = np.full(follows.shape, NEVER)
        between[0] = follows[0]
        for t in range(edges[i], edges[i + 1] + 1):
            for s in range(len(halves)):
                half, letter, other = halves[s, 0], halves[s, 1], halves[s, 2]
                if half:
                    between[letter, other] = total[s] + follows[letter, other]
                else:
                    middle[letter] = max(middle[letter], total[s])
            begun = middle.copy()
            for a in range(len(follows)):
                for b in range(len(follows)):
                    between[a, b] = max(between[a, b], begun[a] + follows[a, b] - skip)
            if t == edges[i + 1]:
                break
            for a in range(len(follows)):
                for b in range(len(follows)):
                    begun[b] = max(begun[b], between[a, b] - skip)
            for s in range(len(halves)):
                half, letter, other = halves[s, 0], halves[s, 1], halves[s, 2]
                came = begun[letter] if half else between[other, letter]
                total[s] = max(total[s], came) + scores[t, s]
            middle[:], between[:] = NEVER, NEVER
        found[i] = between[1:, 0].max()
    return found
