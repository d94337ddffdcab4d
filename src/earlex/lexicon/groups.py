"""Tokens in groups, and what can be said of each group."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from earlex.lexicon.describe import Glosses, telling_words
from earlex.lexicon.translations import Translations
from earlex.nn.neighbours import neighbours
from earlex.runtime import Runtime

RIVALS = 12


def sums(group: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Of the rows of `values`, for each group."""
    members = np.ones(len(group), np.float32), (group, np.arange(len(group)))
    return sparse.csr_array(members) @ values


@dataclass(frozen=True, eq=False)
class Groups:
    of_token: np.ndarray
    size: np.ndarray
    glosses: Glosses
    centre: np.ndarray
    """The mean direction of its tokens."""
    cohesion: np.ndarray
    """The mean cosine between two of its tokens."""

    @classmethod
    def of(
        cls, names: np.ndarray, embedded: np.ndarray, owner: np.ndarray, translations: Translations
    ) -> Self:
        _, group, size = np.unique(names, return_inverse=True, return_counts=True)
        total = sums(group, embedded)
        length = np.sqrt(np.einsum("gd,gd->g", total, total)).clip(1e-9)
        total /= length[:, None]
        cohesion = (length**2 - size) / np.maximum(size * (size - 1), 1)
        glosses = telling_words(translations, owner, group, len(size))
        return cls(group, size, glosses, total, cohesion)

    def rivals(self, strength: np.ndarray, runtime: Runtime) -> tuple[np.ndarray, ...]:
        """The groups that recur and, for each, its nearest: their numbers, their cosines (0 unless
        they are stronger), and whether its translations have their gloss."""
        own = np.flatnonzero(self.size > 1)
        if not len(own):
            return own, np.zeros((0, 1), int), np.zeros((0, 1)), np.zeros((0, 1), bool)
        near, cosine = neighbours(self.centre[own], self.centre[own], RIVALS, runtime)
        rank = np.argsort(np.argsort(strength[own], kind="stable"))
        stronger = rank[near] > rank[:, None]
        same = self.glosses.borne_out(own[:, None], own[near])
        return own, own[near], cosine * stronger, same & stronger
