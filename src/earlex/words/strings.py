"""Units as strings of symbols, and words as the pieces that cuts make of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from earlex.algo.lattice import path_spans
from earlex.data import Lexicon, Segments, offsets_of
from earlex.lexicon.describe import describe, recognise
from earlex.store import State
from earlex.words.method import Material


def texts_array(texts: Sequence[str]) -> np.ndarray:
    """Texts in the form that a state can hold; `array_texts` is the way back."""
    return np.frombuffer(json.dumps(list(texts)).encode(), np.uint8)


def array_texts(array: np.ndarray) -> tuple[str, ...]:
    return tuple(json.loads(array.tobytes()))


@dataclass(frozen=True, eq=False)
class Strings:
    """A symbol for each unit, which indexes `names`. `opens` marks each stretch's first unit."""

    symbols: np.ndarray
    opens: np.ndarray
    names: tuple[str, ...]

    @classmethod
    def of(cls, units: Segments, known: Sequence[str] = ()) -> Self:
        """Units are told apart by name; the `known` names keep their numbers."""
        labels, first, place = np.unique(units.label, return_index=True, return_inverse=True)
        numbers = {name: i for i, name in enumerate(known)}
        symbol = np.zeros(len(labels), np.int64)
        for i in np.argsort(first):
            name = units.names[labels[i]] if units.names else str(labels[i])
            symbol[i] = numbers.setdefault(name, len(numbers))
        speech = units.joined()
        step = units.end.max(initial=0) + 1
        stretch = np.searchsorted(
            speech.owner * step + speech.start, units.owner * step + units.start, side="right"
        )
        return cls(symbol[place], np.diff(stretch, prepend=0) > 0, tuple(numbers))

    @classmethod
    def from_state(cls, state: State) -> Self:
        return cls(state["symbols"].astype(np.int64), state["opens"], array_texts(state["names"]))

    def __len__(self) -> int:
        return len(self.symbols)

    def state(self) -> State:
        symbols = self.symbols.astype(np.int32)
        return {"symbols": symbols, "opens": self.opens, "names": texts_array(self.names)}

    def where(self, keep: np.ndarray) -> Self:
        """The whole stretches that a mask over the units keeps."""
        return type(self)(self.symbols[keep], self.opens[keep], self.names)

    def then(self, other: "Strings") -> Self:
        """These strings followed by others, whose names start with these."""
        symbols, opens = np.append(self.symbols, other.symbols), np.append(self.opens, other.opens)
        return type(self)(symbols, opens, other.names)

    def spellings(self, starts: np.ndarray) -> np.ndarray:
        """Numbers the words that start at `starts` by their symbols, as they first come."""
        text, size = self.symbols.tobytes(), self.symbols.itemsize
        first, stop = ((edge * size).tolist() for edge in path_spans(starts))
        numbers: dict[bytes, int] = {}
        words = (text[a:b] for a, b in zip(first, stop, strict=True))
        return np.array([numbers.setdefault(word, len(numbers)) for word in words], np.int64)


def word_tokens(parts: Segments, starts: np.ndarray, label: np.ndarray) -> Segments:
    """The words that begin at the marked parts, in the same order as those."""
    first, _ = path_spans(starts)
    end = np.maximum.reduceat(parts.end, first)
    return Segments(parts.ids, offsets_of(starts)[parts.offsets], parts.start[first], end, label)


def units_of(material: Material) -> Segments:
    assert material.units is not None, "the pipeline gives units to every method that reads them"
    return material.units


def spelled_lexicon(
    material: Material,
    strings: Strings,
    starts: np.ndarray,
    confidence: np.ndarray,
) -> tuple[Lexicon, State]:
    """An entry for each distinct string of units, and the state that `spelled_again` needs."""
    tokens = word_tokens(units_of(material), starts, strings.spellings(starts))
    lexicon, state = describe(material.corpus, tokens, confidence)
    return lexicon, {**state, **strings.state(), "starts": starts}


def spelled_again(
    state: State, material: Material, strings: Strings, starts: np.ndarray, confidence: np.ndarray
) -> Lexicon:
    """New words under the fitted entries that have the same units."""
    label = Strings.from_state(state).then(strings).spellings(np.append(state["starts"], starts))
    tokens = word_tokens(units_of(material), starts, label[state["starts"].sum() :])
    return recognise(state, tokens, confidence)
