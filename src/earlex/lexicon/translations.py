"""The words of the translations, and how surprising it is that tokens share one."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import regex
from scipy import sparse
from scipy.special import xlogy

from earlex.data import Corpus, offsets_of

# A translation of a whole story cannot say where a word is, and costs the square of its length.
MOST_CHARACTERS = 3000
# Scripts that leave no spaces between words give every pair of neighbouring letters.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_RUN = regex.compile(rf"({_UNSPACED}+)|([[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]+)", regex.V1)
_COMPOUND = regex.compile(r"(?<![\p{L}\p{M}])[\p{L}\p{M}]++(?:-[\p{L}\p{M}]++)+")


def split_words(text: str) -> list[str]:
    """The words of a translation, in lower case and one Unicode form."""
    words = []
    for unspaced, word in _RUN.findall(unicodedata.normalize("NFC", text.lower())):
        letters = regex.findall(r"\X", unspaced) if unspaced else [word]
        words += ["".join(letters[i : i + 2]) for i in range(max(len(letters) - 1, 1))]
    return words


def _gloss_words(text: str) -> list[str]:
    """What may be a gloss: the words, and those joined by hyphens as wholes too."""
    return split_words(text) + _COMPOUND.findall(unicodedata.normalize("NFC", text.lower()))


def too_long(translation: str) -> bool:
    return len(translation) > MOST_CHARACTERS


def surprise(hits: np.ndarray, trials: np.ndarray, chance: np.ndarray) -> np.ndarray:
    """How unlikely so many hits are by chance, in nats; 0 where they are no more than expected."""
    chance = np.clip(chance, 1e-9, 1 - 1e-9)
    share = hits / np.maximum(trials, 1e-9)
    nats = xlogy(hits, share / chance) + xlogy(trials - hits, (1 - share).clip(0) / (1 - chance))
    return np.where(share > chance, nats, 0.0)


@dataclass(frozen=True, eq=False)
class Translations:
    words: tuple[str, ...]
    has: sparse.csr_array
    """Utterances by words: 1 where the translation has the word."""
    sentence: np.ndarray
    """Numbers the utterances; those with the same translation get the same number."""

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        numbers: dict[str, int] = {}
        rows = [
            sorted({numbers.setdefault(word, len(numbers)) for word in _gloss_words(text)})
            for text in (
                "" if too_long(u.translation) else u.translation for u in corpus.utterances
            )
        ]
        columns = np.array([word for row in rows for word in row], np.int64)
        layout = np.ones(len(columns), np.float32), columns, offsets_of([len(r) for r in rows])
        first: dict[tuple[int, ...], int] = {}
        sentence = [first.setdefault(tuple(row), i) if row else i for i, row in enumerate(rows)]
        has = sparse.csr_array(layout, shape=(len(rows), len(numbers)))
        return cls(tuple(numbers), has, np.array(sentence, np.int64))

    @cached_property
    def translated(self) -> np.ndarray:
        return np.diff(self.has.indptr) > 0

    def chance(self, owner: np.ndarray) -> np.ndarray:
        """For each word, the share of the translated tokens whose translation has it."""
        tokens = np.bincount(owner, minlength=len(self.sentence)) * self.translated
        return tokens @ self.has / max(tokens.sum(), 1)
