"""Forward-backward for attention that holds one word for a while, and then jumps to another."""

import numpy as np
from numba import njit

_TINY = 1e-30


@njit(cache=True, nogil=True, fastmath=True)
def posterior(
    jump: np.ndarray, emit: np.ndarray, hold: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The chance that each unit belongs to each word, and that it does so by holding on to it.

    At unit `i`, attention holds word `j` with chance `hold[b, i, j]`, which must be 0 at the first
    unit, and otherwise goes to a word drawn from `jump[b, head, i]`. That word then gives the unit
    with chance `emit[b, i, j]`. The results are shaped like `jump`, with zeros past `lengths[b]`.
    """
    batch, heads, longest, words = jump.shape
    at, held = np.zeros(jump.shape, np.float32), np.zeros(jump.shape, np.float32)
    forward, scale = np.zeros((longest + 1, words)), np.empty(longest)
    rest = np.empty(words)
    for b in range(batch):
        for head in range(heads):
            for i in range(lengths[b]):
                leaving, total = 0.0 if i else 1.0, 0.0
                for j in range(words):
                    leaving += forward[i, j] * (1.0 - hold[b, i, j])
                for j in range(words):
                    reach = forward[i, j] * hold[b, i, j] + (leaving + _TINY) * jump[b, head, i, j]
                    forward[i + 1, j] = reach * (emit[b, i, j] + _TINY)
                    total += forward[i + 1, j]
                scale[i] = 1 / total
                for j in range(words):
                    forward[i + 1, j] *= scale[i]
            rest[:] = 1.0
            for i in range(lengths[b] - 1, -1, -1):
                landing = 0.0
                for j in range(words):
                    at[b, head, i, j] = forward[i + 1, j] * rest[j]
                    rest[j] *= (emit[b, i, j] + _TINY) * scale[i]
                    held[b, head, i, j] = forward[i, j] * hold[b, i, j] * rest[j]
                    landing += jump[b, head, i, j] * rest[j]
                for j in range(words):
                    rest[j] = hold[b, i, j] * rest[j] + (1.0 - hold[b, i, j] + _TINY) * landing
    return at, held
