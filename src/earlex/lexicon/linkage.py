"""Joins groups of tokens that sound alike, by average linkage along a graph of neighbours."""

import numpy as np

from earlex.algo.grouping import dot_pairs
from earlex.lexicon.groups import sums

# Two groups join if the mean cosine between their tokens is above the first number, plus the
# second times the log of the smaller one's size: that much evidence must show more likeness.
ALIKE, STRICTER = 0.62, 0.05
# A pair this far short of that is not looked at again.
HOPELESS = 0.1
MOST_ROUNDS = 40


def linked(names: np.ndarray, embedded: np.ndarray, near: np.ndarray) -> np.ndarray:
    """New names for the tokens. In each round, groups that are each other's best choice join."""
    group = np.unique(names, return_inverse=True)[1]
    total, size = sums(group, embedded), np.bincount(group)
    a, b, count = np.repeat(group, near.shape[1]), group[near.ravel()], len(size)
    for _ in range(MOST_ROUNDS):
        a, b = np.divmod(np.unique((np.minimum(a, b) * count + np.maximum(a, b))[a != b]), count)
        margin = dot_pairs(total, a, total, b) / (size[a] * size[b])
        margin -= ALIKE + STRICTER * np.log(np.minimum(size[a], size[b]))
        order = np.argsort(margin, kind="stable")[np.count_nonzero(margin <= 0) :]
        if not len(order):
            break
        best = np.full(count, -1)
        np.maximum.at(best, np.append(a[order], b[order]), np.tile(np.arange(len(order)), 2))
        place = np.arange(len(order))
        joins = order[(best[a[order]] == place) & (best[b[order]] == place)]
        total[a[joins]] += total[b[joins]]
        size[a[joins]] += size[b[joins]]
        name = np.arange(count)
        name[b[joins]] = a[joins]
        group, a, b = name[group], name[a[margin > -HOPELESS]], name[b[margin > -HOPELESS]]
    return group
