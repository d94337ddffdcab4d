"""The rounds in which a corpus teaches the detector where its words end."""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy.special import expit, logit

from earlex.data import Frames, offsets_of, ranges
from earlex.features.project import project
from earlex.lexicon.translations import Translations
from earlex.nn.detector import Detector, Tape, teach
from earlex.nn.trainer import seeded, weights
from earlex.runtime import Runtime
from earlex.store import State, part, prefixed
from earlex.words.grounded import cuts, pairs
from earlex.words.grounded.space import Space
from earlex.words.grounded.teacher import anchors, find_matches, lesson

# The rounds hear at most so many frames, drawn in runs of so many stretches. More teach no more.
MOST_FRAMES, RUN = 600_000, 50
# Each round trains for so many passes, within these numbers of steps, but never for more passes
# than the most.
PASSES, MOST_PASSES, LEAST_STEPS, MOST_STEPS = 4, 12, 30, 150
# Matches found by sound alone run on into the next words more often. So they have a smaller vote,
# and are not looked for where the translations give enough pairs.
SOUND_VOTE, ENOUGH_PAIRS = 0.25, 15_000
# Of the shipped detector's phone vectors in a match, beside the learned space's 1.
PHONE_WEIGHT = 0.5
# How much more a frame counts where a pause anchors the match, and the least vote that may.
ANCHOR_WEIGHT, ANCHOR_VOTE = 12, 0.4
# At a frame, the detector's opinion weighs as much as so many of the matches there.
DETECTOR_VOTES = 10


@dataclass(frozen=True, eq=False)
class Rounds:
    """What stays the same from round to round."""

    frames: Frames
    rows: np.ndarray
    """Where `frames` lie among those of the whole corpus."""
    translations: Translations
    space: Space
    sounds: np.ndarray
    words: float
    partners: int
    neighbours: int

    @classmethod
    def of(
        cls,
        frames: Frames,
        translations: Translations,
        sounds: np.ndarray,
        words: float,
        partners: int,
        neighbours: int,
        runtime: Runtime,
    ) -> Self:
        heard, rows = _sample(frames, translations, runtime)
        sounds = sounds[rows].astype(np.float32)
        sounds = PHONE_WEIGHT * _unit(sounds - sounds.mean(0))
        words *= len(heard) / len(frames)
        return cls(heard, rows, translations, Space.of(heard), sounds, words, partners, neighbours)

    def learn(
        self, count: int, detector: Detector | None, first: np.ndarray, runtime: Runtime
    ) -> State:
        """The `detector`, the `axes` of the space, the strong `matches`, and their `votes`: what
        they add to the detector's logit at each of the frames. `first` is the shipped curve."""
        first = first[self.rows]
        state = {
            "axes": self.space.first_axes(),
            "curve": first,
            "matches": np.zeros((0, 4), np.int64),
            "votes": np.zeros(len(first), np.float16),
            **prefixed("detector", weights(detector or self._student(first, runtime))),
        }
        for number in range(count):
            work = partial(self._round, number, number == count - 1, state, runtime)
            state = runtime.kept(f"round {number}", work)
        return state

    def _student(self, first: np.ndarray, runtime: Runtime) -> Detector:
        """For an encoder that has no shipped detector, a new one is taught the shipped curve."""
        with seeded(runtime.rng("student")):
            student = Detector(self.frames.width)
        tape, sure = Tape.of(self.frames), np.ones(len(first))
        teach(student, tape, expit(first), sure, 2 * MOST_STEPS, runtime, "Learning to cut")
        return student

    def _round(self, number: int, last: bool, state: State, runtime: Runtime) -> State:
        """Matches pairs of places, and learns both the detector and the space from the matches."""
        frames, curve, rng = self.frames, state["curve"], runtime.rng("round", number)
        unit = _unit(np.concatenate([_unit(project(frames, state["axes"])), self.sounds], axis=1))
        # The shipped detector cuts at syllables, so its cuts must not pull the first matches.
        match = partial(find_matches, unit, curve=curve if number else None, runtime=runtime)
        meant = match(pairs.by_meaning(frames, self.translations, self.partners, rng))
        windows = meant.spans[:0]
        if self.neighbours and len(meant.spans) < ENOUGH_PAIRS:
            edges = cuts.edges_for(frames, curve, self.words)
            windows = pairs.by_sound(
                frames, unit, edges, self.translations, self.neighbours, runtime
            )
        heard = match(windows)
        votes = np.concatenate([meant.votes, SOUND_VOTE * heard.votes])
        target, present = lesson(len(frames), np.concatenate([meant.spans, heard.spans]), votes)
        strong = np.concatenate([m.spans[m.votes > ANCHOR_VOTE] for m in (meant, heard)])
        start, anchored = anchors(frames, strong)
        # In an earlier round, anchors would pull the next matches, and their errors would grow.
        firm, usual = last * ANCHOR_WEIGHT * anchored / (anchored + 1), present / (present + 2)
        wanted = (usual * target + firm * start) / (usual + firm + 1e-9)
        tape, detector = Tape.of(frames), Detector.of(part("detector", state))
        steps = np.clip(PASSES * tape.steps_in_pass, LEAST_STEPS, MOST_STEPS)
        steps = int(min(steps, MOST_PASSES * tape.steps_in_pass + 1))
        title = f"Learning, round {number + 1}"
        teach(detector, tape, wanted, (usual + firm) / 2, steps, runtime, title)
        curve = tape.curve(detector, runtime)
        voted = (present * target + DETECTOR_VOTES * expit(curve)) / (present + DETECTOR_VOTES)
        # Pairs found by sound would only confirm the space that found them.
        surest = meant if 4 * len(meant.whole()) > len(heard.whole()) else heard
        return {
            "axes": self.space.learned_axes(surest.whole(), rng),
            "curve": curve,
            "matches": np.concatenate([meant.whole(), heard.whole()]),
            "votes": (logit(voted.clip(1e-4, 1 - 1e-4)) - curve.clip(-9, 9)).astype(np.float16),
            **prefixed("detector", weights(detector)),
        }


def _sample(
    frames: Frames, translations: Translations, runtime: Runtime
) -> tuple[Frames, np.ndarray]:
    """The frames to learn from, translated speech first, and their rows."""
    if len(frames) <= MOST_FRAMES:
        return frames, np.arange(len(frames))
    speech, lengths = frames.speech, np.diff(frames.offsets)
    lot = runtime.rng("sample").random(len(speech))[np.arange(len(speech)) // RUN]
    order = np.lexsort((lot, ~translations.translated[speech.owner]))
    kept = np.zeros(len(speech), bool)
    kept[order] = np.cumsum(lengths[order]) - lengths[order] < MOST_FRAMES
    rows = ranges(frames.offsets[:-1][kept], frames.offsets[1:][kept])
    offsets = offsets_of(lengths[kept])
    return Frames(frames.read(rows), offsets, frames.hop, speech.where(kept)), rows


def _unit(rows: np.ndarray) -> np.ndarray:
    rows /= np.sqrt(np.einsum("td,td->t", rows, rows))[:, None] + 1e-9
    return rows
