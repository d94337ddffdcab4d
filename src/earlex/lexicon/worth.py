"""Learns which entries this person accepts, and orders what is left by its worth to them."""

import json

import numpy as np

from earlex.data import SECOND
from earlex.data.decided import Decided
from earlex.data.decisions import Kind

# It takes some ten verdicts to move the weights as far as the prior holds them.
PRIOR, NEWTON_STEPS = 2.0, 8
_UNCHANGED = np.array([0.0, 1, 0, 0, 0])
SAMPLE = 5
"""How many of an entry's tokens the queue puts to the person."""


def traits(decided: Decided) -> np.ndarray:
    """A row for each entry: 1, its confidence as a logit, its size, its length, and if glossed.

    Decisions hold such rows, so the columns must keep their meaning.
    """
    laid, raw = decided.laid, decided.guesses.raw_confidence
    sure = np.append(raw, np.zeros(len(laid) - len(raw))).clip(0.01, 0.99)
    count = laid.count.clip(1)
    seconds = np.bincount(laid.tokens.label, laid.tokens.duration, len(laid)) / count / SECOND
    glossed = np.array(laid.gloss, object) != ""
    size, length = np.log(count / 5), np.log(seconds.clip(0.02) / 0.3)
    return np.stack([np.ones(len(laid)), np.log(sure / (1 - sure)), size, length, glossed], axis=1)


def chance(decided: Decided) -> np.ndarray:
    """That each entry would be confirmed: a logistic regression that starts from its confidence."""
    judged = [f for f in decided.facts.values() if f.get("verdict", Kind.GUESSED) != Kind.GUESSED]
    judged = [facts for facts in judged if "seen" in facts]
    seen = np.array([json.loads(f["seen"]) for f in judged]).reshape(-1, len(_UNCHANGED))
    accepted = np.array([facts["verdict"] == Kind.CONFIRMED for facts in judged])
    weights = _UNCHANGED
    for _ in range(NEWTON_STEPS):
        slope = seen.T @ (_sigmoid(seen @ weights) - accepted) + PRIOR * (weights - _UNCHANGED)
        # The greatest curvature that the loss can have, so that no step overshoots.
        weights = weights - np.linalg.solve(seen.T @ seen / 4 + PRIOR * np.eye(len(weights)), slope)
    return _sigmoid(traits(decided) @ weights)


def queue(decided: Decided) -> np.ndarray:
    """The entries that wait for a verdict, those that are likely words and often said first."""
    waiting = np.flatnonzero((decided.status == Kind.GUESSED) & (decided.count > 0))
    count = decided.count[waiting]
    worth = chance(decided)[waiting] * np.sqrt(count)
    return waiting[np.lexsort((-worth, count == 1))]


def sample(decided: Decided, entry: int) -> np.ndarray:
    """Tokens that show an entry fairly: spread from its surest to its least sure."""
    rows = decided.laid.examples(entry)
    return rows[np.unique(np.arange(SAMPLE) * len(rows) // SAMPLE)] if len(rows) else rows


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(logits / 2)
