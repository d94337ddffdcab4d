"""The floor that every method must beat: cuts at even steps."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from earlex.data import Lexicon, Segments, offsets_of, owners, ticks
from earlex.errors import at_least
from earlex.lexicon.describe import describe, recognise
from earlex.runtime import Runtime
from earlex.store import State
from earlex.words.method import Material, Model, Reads


@dataclass(frozen=True)
class Even:
    """Cuts each stretch of speech into equal parts. Every part is an entry of its own."""

    reads: ClassVar[Reads] = "speech"

    length: float = 0.3
    """The seconds that a word should last."""

    def __post_init__(self) -> None:
        at_least(self, length=0.01)

    def cut(self, speech: Segments) -> Segments:
        parts = np.maximum(np.round(speech.duration / ticks(self.length)), 1).astype(np.int64)
        offsets = offsets_of(parts)
        stretch = owners(offsets)
        place = np.arange(len(stretch)) - offsets[stretch]
        start, end = (
            speech.start[stretch] + speech.duration[stretch] * step // parts[stretch]
            for step in (place, place + 1)
        )
        return Segments.of(speech.ids, speech.owner[stretch], start, end, np.arange(len(start)))

    def fit(self, material: Material, runtime: Runtime) -> tuple[Model, Lexicon]:
        tokens = self.cut(material.speech)
        lexicon, state = describe(material.corpus, tokens, np.zeros(len(tokens)))
        return Model(self, state), lexicon

    def apply(self, state: State, material: Material, runtime: Runtime) -> Lexicon:
        tokens = self.cut(material.speech)
        unseen = replace(tokens, label=tokens.label + len(state["entry"]))
        return recognise(state, unseen, np.zeros(len(tokens)))
