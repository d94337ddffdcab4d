"""A small made-up language with word-for-word translations, and units made from strings."""

import numpy as np

from earlex.data import MS, Corpus, Segments, Utterance
from earlex.features.encoder import EncoderOptions
from earlex.words.method import Material

# Pairs differ in their last letter, or attention could move early at no cost.
WORDS = dict(
    zip(
        "bakumi doli fesa bakumo dola fesu kelu kelo hiwe hiwa".split(),
        "dog sees water child eats big house takes fire red".split(),
        strict=True,
    )
)


def sentences(count, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.choice(list(WORDS), rng.integers(2, 5), False).tolist() for _ in range(count)]


def translation(sentence):
    return " ".join(WORDS.get(word, "unheard") for word in reversed(sentence))


def units(lines):
    """A unit of 100 ms for each letter; a space is a pause."""
    return Segments.from_rows(
        (f"u{i}", 100 * MS * at, 100 * MS * (at + 1), letter)
        for i, line in enumerate(lines)
        for at, letter in enumerate(line)
        if letter != " "
    )


def material(said, translated=lambda i: True):
    made = units(["".join(sentence) for sentence in said])
    utterances = (
        Utterance(f"u{i}", translation=translation(sentence) if translated(i) else "")
        for i, sentence in enumerate(said)
    )
    return Material(Corpus(tuple(utterances)), made.joined(), EncoderOptions(), None, None, made)


def spelled(lexicon, said):
    """The words that were found, sentence by sentence."""
    found = [[] for _ in said]
    tokens = lexicon.tokens
    for owner, start, end in zip(tokens.owner, tokens.start, tokens.end, strict=True):
        found[owner].append("".join(said[owner])[start // (100 * MS) : end // (100 * MS)])
    return found


def share_right(lexicon, said):
    return np.mean([a == b for a, b in zip(spelled(lexicon, said), said, strict=True)])
