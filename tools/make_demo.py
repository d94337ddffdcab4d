"""Makes the demo: an invented language in four synthetic voices, with English translations.

python -m tools.make_demo src/earlex/demo_corpus
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tools.studio import Room, Take, record, write_corpus
from tools.voices import espeak, piper


def _pairs(text: str) -> list[tuple[str, str]]:
    return [(word, english) for word, english in (pair.split("=") for pair in text.split())]


ACTORS = _pairs("mutali=woman sombe=man kiwa=child dagosi=hunter penu=dog walimbo=monkey")
THINGS = _pairs("tsuma=fish baneko=basket lodi=canoe ganuta=drum feso=rope mikanda=banana")
VERBS = _pairs("yakora=carries bisu=sees temaki=takes ndola=wants sukame=finds rewa=hides")
QUALITIES = _pairs("zambi=big pitiko=small kuru=old nesa=red")
PLACES = _pairs("libota=river vunde=forest sakalu=village")
TIMES = _pairs("jomi=today kerende=tomorrow")
# An eSpeak variant or a neural voice, and how it is recorded.
SPEAKERS = {
    "ana": ("en_US-ljspeech-medium", Room(speed=1.0, echo=0.1, noise=35, tilt=0.0)),
    "bo": ("en_US-john-medium", Room(speed=1.05, echo=0.15, noise=32, tilt=-0.2)),
    "cam": ("m3", Room(speed=1.0, echo=0.2, noise=30, tilt=0.2)),
    "dee": ("en_GB-cori-high", Room(speed=0.97, echo=0.1, noise=35, tilt=0.1)),
}
SENTENCES = 88


def sentence(rng: np.random.Generator) -> tuple[list[str], str]:
    """The verb comes last, and a quality follows its noun."""

    def draw(pairs: list[tuple[str, str]], chance: float = 1.0) -> tuple[str, str]:
        return pairs[rng.integers(len(pairs))] if rng.random() < chance else ("", "")

    actor, thing, verb = draw(ACTORS), draw(THINGS), draw(VERBS)
    quality, place, time = draw(QUALITIES, 0.5), draw(PLACES, 0.4), draw(TIMES, 0.25)
    at = ("ku", "by the") if place[0] else ("", "")
    spoken = [word for word, _ in (time, actor, at, place, thing, quality, verb) if word]
    english = ["The", actor[1], verb[1], "a", quality[1], thing[1], at[1], place[1], time[1]]
    return spoken, " ".join(filter(None, english)).replace(" a old", " an old") + "."


def takes() -> Iterator[Take]:
    rng = np.random.default_rng(2027)
    for number in range(SENTENCES):
        speaker, (voice, room) = list(SPEAKERS.items())[number % len(SPEAKERS)]
        words, translation = sentence(rng)
        if "-" in voice:
            ipa = espeak().ipa(" ".join(words), "sw")
            speech = piper(voice).say(words, ipa, 0.9, np.ones(len(words), bool), ".")
        else:
            speech = espeak().say(words, f"sw+{voice}", 165, 45, ".")
        assert speech is not None
        yield Take(f"{speaker}{number:02}", speaker, translation, record([speech], room, rng))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    write_corpus(takes(), folder, bit_rate=20_000)
    meanings = (*ACTORS, *THINGS, *VERBS, *QUALITIES, *PLACES, *TIMES, ("ku", "by"))
    lines = (f"{word}\t{gloss}\n" for word, gloss in (("word", "gloss"), *meanings))
    (folder / "glosses.tsv").write_text("".join(lines), "utf-8")
