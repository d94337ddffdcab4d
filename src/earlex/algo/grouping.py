"""Groups word tokens by their neighbours, around a shared translation word or by sound alone."""

import math

import numpy as np
from numba import njit


@njit(cache=True, nogil=True)
def _has(offsets: np.ndarray, words: np.ndarray, utterance: int, word: int) -> bool:
    own = words[offsets[utterance] : offsets[utterance + 1]]
    at = np.searchsorted(own, word)
    return bool(at < len(own) and own[at] == word)


@njit(cache=True, nogil=True)
def best_glosses(
    near: np.ndarray,
    sentence: np.ndarray,
    offsets: np.ndarray,
    words: np.ndarray,
    chance: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each token, the translation word that its nearest neighbours share most surprisingly.

    `near` lists each token's neighbours, and sentence `s` has `words[offsets[s]:offsets[s + 1]]`,
    sorted. Returns the word (or -1), its surprise in nats, and which neighbours share it. A
    sentence counts once, and the token's own does not count.
    """
    gloss, nats = np.full(len(near), -1), np.zeros(len(near))
    member = np.zeros(near.shape, np.bool_)
    seen = np.full(len(offsets), -1)
    fresh = np.zeros(near.shape[1], np.bool_)
    for i in range(len(near)):
        seen[sentence[i]] = i
        for k in range(near.shape[1]):
            s = sentence[near[i, k]]
            fresh[k] = seen[s] != i and offsets[s + 1] > offsets[s]
            seen[s] = i
        reach = 0
        for word in words[offsets[sentence[i]] : offsets[sentence[i] + 1]]:
            hits, trials = 0, 0
            for k in range(near.shape[1]):
                trials += fresh[k]
                if fresh[k] and _has(offsets, words, sentence[near[i, k]], word):
                    hits += 1
                    share = hits / trials
                    if share > chance[word]:
                        found = hits * math.log(share / chance[word])
                        if hits < trials:
                            found += (trials - hits) * math.log((1 - share) / (1 - chance[word]))
                        if found > nats[i]:
                            gloss[i], nats[i], reach = word, found, k + 1
        for k in range(reach):
            member[i, k] = _has(offsets, words, sentence[near[i, k]], gloss[i])
    return gloss, nats, member


@njit(cache=True, nogil=True)
def claim_groups(
    order: np.ndarray, near: np.ndarray, member: np.ndarray, kind: np.ndarray
) -> np.ndarray:
    """Each seed in `order` that is still free takes its free members into one group.

    Where most of its members already share a group of the same `kind`, it joins that one instead.
    Returns each token's group, named by its first seed, or -1.
    """
    group = np.full(len(near), -1)
    for seed in order:
        if group[seed] >= 0:
            continue
        members = near[seed][member[seed]]
        members = members[members != seed]
        held = group[members]
        target, most = seed, (held < 0).sum()
        for other in held:
            if other >= 0 and kind[other] == kind[seed] and (held == other).sum() >= most:
                target, most = other, (held == other).sum()
        if target != seed:
            group[seed] = target
        elif most >= 1 and 2 * most >= len(members):
            group[seed] = seed
            group[members[held < 0]] = seed
    return group


@njit(cache=True, nogil=True, fastmath=True)
def dot_pairs(left: np.ndarray, a: np.ndarray, right: np.ndarray, b: np.ndarray) -> np.ndarray:
    """`left[a[i]] @ right[b[i]]` for each `i`, without a copy of the rows."""
    dots = np.empty(len(a))
    for i in range(len(a)):
        total = np.float32(0)
        for d in range(left.shape[1]):
            total += left[a[i], d] * right[b[i], d]
        dots[i] = total
    return dots
