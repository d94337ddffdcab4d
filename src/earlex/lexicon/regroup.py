"""Moves guessed tokens into, and out of, the entries in which a person has confirmed some."""

import numpy as np
from scipy import sparse

from earlex.data.decided import Decided
from earlex.data.decisions import Kind
from earlex.nn.neighbours import neighbours
from earlex.runtime import Runtime

# A token joins a word if its cosine with the confirmed tokens' mean is above this, and above that
# with the rest of its own entry.
ALIKE = 0.78


def regroup(decided: Decided, embedded: np.ndarray, runtime: Runtime) -> np.ndarray:
    """New labels for the tokens of `decided.laid`, which have unit-length embeddings.

    A token that is more like one rejected from a word than like those confirmed does not join it,
    and if it is in it, leaves for an entry of its own.
    """
    label, size = decided.laid.tokens.label, len(decided.laid)
    confirmed = decided.token_status == Kind.CONFIRMED
    words = np.unique(label[confirmed])
    if not len(words):
        return label
    centre = _unit(_sums(embedded[confirmed], label[confirmed], size))
    near, cosine = (found[:, 0] for found in neighbours(embedded, centre[words], 1, runtime))
    free = ~confirmed & decided.kept
    joins = free & ~np.isin(label, list(decided.words)) & (cosine > ALIKE)
    others = _unit(_sums(embedded, label, size)[label[joins]] - embedded[joins])
    joins[joins] = cosine[joins] > np.einsum("td,td->t", embedded[joins], others)
    new = np.where(joins, words[near], label)
    doubted = np.zeros(len(label), bool)
    for word in np.intersect1d(label[~decided.kept], words):
        own, wrong = free & (new == word), embedded[~decided.kept & (label == word)]
        doubted[own] = (embedded[own] @ wrong.T).max(1) > embedded[own] @ centre[word]
    leaving = doubted & ~joins
    new[doubted] = label[doubted]
    new[leaving] = size + np.arange(leaving.sum())
    return new


def _sums(embedded: np.ndarray, label: np.ndarray, size: int) -> np.ndarray:
    members = np.ones(len(label), np.float32), (label, np.arange(len(label)))
    return sparse.csr_array(members, (size, len(label))) @ embedded


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(1e-6)
