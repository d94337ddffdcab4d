"""The default method, from frames to a lexicon."""

from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
from scipy.special import expit

from earlex.algo.pooling import pool
from earlex.data import Frames, Lexicon, Segments, ticks
from earlex.errors import at_least
from earlex.features.project import project
from earlex.lexicon.grow import grow, look_up
from earlex.lexicon.translations import Translations
from earlex.nn.detector import BLUR, Detector, Tape, teach
from earlex.nn.trainer import seeded, weights
from earlex.runtime import Runtime
from earlex.store import State, part, prefixed
from earlex.words.grounded import cuts, pairs
from earlex.words.grounded.known import Known
from earlex.words.grounded.shipped import at_detector_rate, own_detector, shipped_detector
from earlex.words.grounded.space import Space
from earlex.words.grounded.teacher import find_matches, lesson
from earlex.words.method import Material, Model, Reads

# The shipped detector expects about a tenth fewer words than real speech has.
MORE_WORDS = 1.1
# Each round trains for so many passes over the corpus, within these numbers of steps.
PASSES, LEAST_STEPS, MOST_STEPS = 4, 30, 150
# Matches found by sound alone run on into the next words more often. So they have a smaller vote,
# and are not looked for where the translations give enough pairs.
SOUND_VOTE, ENOUGH_PAIRS = 0.25, 15_000


@dataclass(frozen=True)
class Grounded:
    """Cuts words where speech that shares a meaning stops sounding alike, and grows entries
    around glosses. It works without translations too."""

    reads: ClassVar[Reads] = "frames"

    rounds: int = 4
    """Rounds of learning from the corpus; 0 leaves the shipped detector as it is."""
    partners: int = 20
    """How many others that share a translation word each utterance is compared with."""
    neighbours: int = 4
    """How many others that sound like it each word is compared with, if translations are few."""
    length: float | None = None
    """The mean length of a word in seconds; by default it is estimated from the speech."""

    def __post_init__(self) -> None:
        at_least(self, rounds=0, partners=0, neighbours=0, length=0.06)

    def fit(self, material: Material, runtime: Runtime) -> tuple[Model, Lexicon]:
        frames, translations = at_detector_rate(material.frames()), Translations.of(material.corpus)
        shipped, heard = shipped_detector(material, frames)
        first, sounds = Tape.of(heard).read(shipped, runtime)
        words = MORE_WORDS * expit(first).sum() / BLUR.sum()
        if self.length:
            words = frames.speech.duration.sum() / ticks(self.length)
        corpus = _Evidence(frames, translations, Space.of(frames), sounds, words)
        state = {"axes": corpus.space.first_axes(), "curve": first}
        state |= prefixed("detector", weights(_student(material, shipped, frames, first, runtime)))
        for number in range(self.rounds):
            state = runtime.kept(
                f"round {number}", partial(self._round, number, state, corpus, runtime)
            )
        trust = _trust(frames, first, state["curve"], words) if self.rounds else 1.0
        curve = trust * first + (1 - trust) * state.pop("curve")
        state |= {
            "trust": np.array(trust),
            "height": np.array(cuts.height_for(frames, curve, words)),
        }
        lexicon, entries = grow(*_tokens(frames, curve, state), translations, runtime)
        return Model(self, state | prefixed("entries", entries)), lexicon

    def apply(self, state: State, material: Material, runtime: Runtime) -> Lexicon:
        frames, trust = at_detector_rate(material.frames()), float(state["trust"])
        shipped, heard = shipped_detector(material, frames)
        first, _ = Tape.of(heard).read(shipped, runtime)
        learned, _ = Tape.of(frames).read(Detector.of(part("detector", state)), runtime)
        curve = trust * first + (1 - trust) * learned
        return look_up(part("entries", state), *_tokens(frames, curve, state), runtime)

    def refit(self, state: State, material: Material, known: Segments, runtime: Runtime) -> Lexicon:
        """The fitted corpus's words again, given some that a person knows.

        Their labels number the distinct words, with -1 where only the edges are known.
        """
        frames, trust = at_detector_rate(material.frames()), float(state["trust"])
        shipped, heard = shipped_detector(material, frames)
        first, _ = Tape.of(heard).read(shipped, runtime)
        learned, _ = Tape.of(frames).read(Detector.of(part("detector", state)), runtime)
        curve = trust * first + (1 - trust) * learned
        edges = cuts.edges_above(frames, curve, float(state["height"]))
        edges, same = Known.of(frames, known).among(frames, edges)
        embedded = pool(project(frames, state["axes"]), edges[:-1], edges[1:], 3)
        translations = Translations.of(material.corpus)
        return grow(cuts.timed(frames, curve, edges), embedded, translations, runtime, same)[0]

    def _round(self, number: int, state: State, corpus: "_Evidence", runtime: Runtime) -> State:
        """Matches pairs of places, and learns both the detector and the space from the matches."""
        frames, curve, rng = corpus.frames, state["curve"], runtime.rng("round", number)
        unit = corpus.unit_frames(state["axes"])
        # The shipped detector cuts at syllables, so its cuts must not pull the first matches.
        match = partial(find_matches, unit, curve=curve if number else None, runtime=runtime)
        meant = match(pairs.by_meaning(frames, corpus.translations, self.partners, rng))
        windows = meant.spans[:0]
        if self.neighbours and len(meant.spans) < ENOUGH_PAIRS:
            edges = cuts.edges_for(frames, curve, corpus.words)
            windows = pairs.by_sound(
                frames, unit, edges, corpus.translations, self.neighbours, runtime
            )
        heard = match(windows)
        votes = np.concatenate([meant.votes, SOUND_VOTE * heard.votes])
        target, weight = lesson(len(frames), np.concatenate([meant.spans, heard.spans]), votes)
        tape, detector = Tape.of(frames), Detector.of(part("detector", state))
        steps = int(np.clip(PASSES * tape.steps_in_pass, LEAST_STEPS, MOST_STEPS))
        teach(detector, tape, target, weight, steps, runtime, f"Learning, round {number + 1}")
        # Pairs found by sound would only confirm the space that found them.
        surest = meant if 4 * len(meant.whole()) > len(heard.whole()) else heard
        axes = corpus.space.learned_axes(surest.whole(), rng)
        learned = prefixed("detector", weights(detector))
        return {"axes": axes, "curve": tape.read(detector, runtime)[0], **learned}


@dataclass(frozen=True, eq=False)
class _Evidence:
    """What stays the same from round to round."""

    frames: Frames
    translations: Translations
    space: Space
    sounds: np.ndarray
    words: float

    def unit_frames(self, axes: np.ndarray) -> np.ndarray:
        """Frames of length 1 for matching: the learned space, and the shipped phone vectors."""
        both = _unit(project(self.frames, axes)), 0.5 * _unit(self.sounds - self.sounds.mean(0))
        return _unit(np.concatenate(both, axis=1))


def _unit(rows: np.ndarray) -> np.ndarray:
    rows /= np.sqrt(np.einsum("td,td->t", rows, rows))[:, None] + 1e-9
    return rows


def _student(
    material: Material, shipped: Detector, frames: Frames, first: np.ndarray, runtime: Runtime
) -> Detector:
    """The shipped detector or, for an encoder that has none, a new one taught its curve."""
    if own_detector(material.encoder):
        return shipped
    with seeded(runtime.rng("student")):
        student = Detector(frames.width)
    teach(
        student,
        Tape.of(frames),
        expit(first),
        np.ones(len(first)),
        2 * MOST_STEPS,
        runtime,
        "Learning to cut",
    )
    return student


def _trust(frames: Frames, first: np.ndarray, learned: np.ndarray, words: float) -> float:
    """The shipped detector's weight in the final curve: more, the more the corpus bears it out."""
    a, b = (
        np.setdiff1d(cuts.edges_for(frames, c, words), frames.offsets) for c in (first, learned)
    )
    agreement = np.isin(a, np.concatenate([b - 1, b, b + 1])).sum() / max(len(a), 1)
    return float(np.interp(agreement, [0.58, 0.76], [0.1, 0.65]))


def _tokens(frames: Frames, curve: np.ndarray, state: State) -> tuple[Segments, np.ndarray]:
    edges = cuts.edges_above(frames, curve, float(state["height"]))
    embedded = pool(project(frames, state["axes"]), edges[:-1], edges[1:], 3)
    return cuts.timed(frames, curve, edges), embedded
