"""Moves guessed tokens to, and out of, the entries that a person has confirmed."""

import numpy as np
from scipy import sparse

from earlex.data.decided import Decided
from earlex.data.decisions import Kind
from earlex.nn.neighbours import neighbours
from earlex.runtime import Runtime

# Cosines with the mean of a word's confirmed tokens: a token, or a whole entry, joins above these.
TOKEN_JOINS, ENTRY_JOINS = 0.7, 0.8


def regroup(decided: Decided, embedded: np.ndarray, runtime: Runtime) -> np.ndarray:
    """New labels for the tokens of `decided.laid`, which have unit-length embeddings.

    A token that is more like one rejected from a word than like those confirmed does not join it,
    and if it is in it, leaves for an entry of its own.
    """
    label, status, size = decided.laid.tokens.label, decided.token_status, len(decided.laid)
    confirmed = status == Kind.CONFIRMED
    words = np.unique(label[confirmed])
    if not len(words):
        return label
    centre = _centres(embedded[confirmed], label[confirmed], size)
    free = ~confirmed & decided.kept
    untouched = free & ~np.isin(label, list(decided.words))

    def nearest(vectors: np.ndarray, least: float) -> np.ndarray:
        near, cosine = neighbours(vectors, centre[words], 1, runtime)
        return np.where(cosine[:, 0] > least, words[near[:, 0]], -1)

    alone = nearest(embedded, TOKEN_JOINS)
    together = nearest(_centres(embedded, label, size), ENTRY_JOINS)[label]
    target = np.where(together >= 0, together, alone)
    new = np.where(untouched & (target >= 0), target, label)
    doubted = np.zeros(len(label), bool)
    for word in np.intersect1d(label[~decided.kept], words):
        own, wrong = free & (new == word), embedded[~decided.kept & (label == word)]
        doubted[own] = (embedded[own] @ wrong.T).max(1) > embedded[own] @ centre[word]
    leaving = doubted & (new == label)
    new[doubted] = label[doubted]
    new[leaving] = size + np.arange(leaving.sum())
    return new


def _centres(embedded: np.ndarray, label: np.ndarray, size: int) -> np.ndarray:
    members = np.ones(len(label), np.float32), (label, np.arange(len(label)))
    total = sparse.csr_array(members, (size, len(label))) @ embedded
    return total / np.linalg.norm(total, axis=1, keepdims=True).clip(1e-9)
