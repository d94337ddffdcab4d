"""Words to speak: frequent words of real languages, and invented languages."""

from dataclasses import dataclass

import numpy as np
import wordfreq

# wordfreq's code for each language, and eSpeak's where it differs.
REAL = dict.fromkeys(
    [
        "bg",
        "ca",
        "cs",
        "da",
        "de",
        "el",
        "es",
        "fi",
        "hi",
        "hu",
        "id",
        "is",
        "it",
        "lt",
        "lv",
        "mk",
        "ms",
        "nb",
        "nl",
        "pl",
        "pt",
        "ro",
        "ru",
        "sk",
        "sl",
        "sv",
        "ta",
        "tr",
        "uk",
        "vi",
    ],
    "",
) | {"en": "en-us", "fr": "fr-fr", "sh": "hr", "fil": "id"}
# eSpeak voices that read plain Latin letters regularly, each with its own stress rule.
READERS = ("sw", "tn", "it", "es", "fi", "id", "tr", "eo", "mi", "qu", "eu", "hu")


@dataclass(frozen=True)
class Language:
    """Words with their probabilities, and the eSpeak voice that reads them."""

    reader: str
    words: list[str]
    weights: np.ndarray

    def clause(self, rng: np.random.Generator, length: int) -> list[str]:
        return [self.words[i] for i in rng.choice(len(self.words), length, p=self.weights)]


def real(code: str) -> Language:
    listed = list(wordfreq.get_frequency_dict(code, "small").items())[:12_000]
    kept = {word: weight for word, weight in listed if not any(c.isdigit() for c in word)}
    kept = {word: weight for word, weight in kept.items() if "." not in word}
    weights = np.array(list(kept.values())) ** 0.9
    return Language(REAL[code] or code, list(kept), weights / weights.sum())


def invented(rng: np.random.Generator, size: int = 1500) -> Language:
    """A language with its own sounds and syllable shapes; frequent words are shorter."""
    onsets = rng.choice(
        [
            "p",
            "t",
            "k",
            "b",
            "d",
            "g",
            "m",
            "n",
            "s",
            "l",
            "r",
            "f",
            "v",
            "z",
            "j",
            "w",
            "mb",
            "nd",
            "ng",
            "ts",
        ],
        14,
        replace=False,
    )
    bare, closed, extra = rng.uniform(0.05, 0.5), rng.uniform(0, 0.6) ** 2, rng.uniform(0.7, 1.7)

    def word(syllables: int) -> str:
        parts = []
        for i in range(syllables):
            parts += [] if i == 0 and rng.random() < bare else [rng.choice(onsets)]
            parts.append(rng.choice(list("aaeiou")))
            parts += [rng.choice(list("nmslrtk"))] if rng.random() < closed else []
        return "".join(parts)

    rank = np.arange(size)
    lengths = np.where(rank < 10, 1, 2) + rng.poisson(extra * np.minimum(rank / 200, 0.6) + 0.1)
    weights = 1 / (rank + 3)
    return Language(str(rng.choice(READERS)), [word(n) for n in lengths], weights / weights.sum())
