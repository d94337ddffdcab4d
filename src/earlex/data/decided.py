"""Earlex's guesses, and what they come to once a person's decisions are laid over them."""

import json
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from earlex.data.decisions import Kind
from earlex.data.lexicon import Lexicon


@dataclass(frozen=True, eq=False)
class Guesses:
    """The lexicon that `discover` wrote, or the one that the last update learned."""

    lexicon: Lexicon
    edition: uuid.UUID
    """Differs wherever the entries' numbers may mean something else."""
    raw_confidence: np.ndarray
    """Each entry's confidence before an update fitted it to the person's verdicts."""
    words: Mapping[int, str] = field(default_factory=dict)
    """The entries that the update knew to be a person's words."""
    learned: int = 0
    """The last decision that the update learned from."""

    def guid(self, *names: object) -> str:
        return str(uuid.uuid5(self.edition, json.dumps(names)))


@dataclass(frozen=True, eq=False)
class Decided:
    """Entries keep their numbers, with no tokens if they were merged away. New ones follow."""

    guesses: Guesses
    laid: Lexicon
    """The tokens as the person left them, rejected ones too, with guessed texts only."""
    token_status: np.ndarray
    """Each token's `Kind`. All tokens of a rejected entry are rejected."""
    entry_of: np.ndarray
    """For each entry of `guesses`, the entry that it has become."""
    words: Mapping[int, str]
    """The person's word, for the entries that have one."""
    facts: Mapping[str, Mapping[str, str]]
    """What is said of each word, merged ones too."""
    decisions: int
    unplaced: int
    """How many of the decisions are only about speech that the run does not have."""

    def said(self, name: str) -> dict[int, str]:
        """One fact, for the entries that have it."""
        facts = ((entry, self.facts[word]) for entry, word in self.words.items())
        return {entry: own[name] for entry, own in facts if name in own}

    def facts_of(self, entry: int) -> Mapping[str, str]:
        return self.facts[self.words[entry]] if entry in self.words else {}

    @cached_property
    def status(self) -> np.ndarray:
        """Each entry's `Kind`: guessed, confirmed or rejected."""
        status = np.full(len(self.laid), Kind.GUESSED, self.token_status.dtype)
        for entry, verdict in self.said("verdict").items():
            status[entry] = verdict
        return status

    @cached_property
    def shown(self) -> Lexicon:
        """`laid` with the person's texts, and with confidence 1 for what is confirmed."""
        laid = self.laid
        gloss, token_gloss = self._texts("gloss", laid.gloss, laid.token_gloss)
        spelling, token_spelling = self._texts("spelling", laid.spelling, laid.token_spelling)
        sure = _certain(laid.token_confidence, self.token_status)
        confidence = _certain(laid.confidence, self.status)
        return Lexicon(laid.tokens, sure, token_gloss, gloss, confidence, token_spelling, spelling)

    @cached_property
    def kept(self) -> np.ndarray:
        """Which tokens are not rejected."""
        return self.token_status != Kind.REJECTED

    @cached_property
    def count(self) -> np.ndarray:
        """Each entry's tokens that are not rejected."""
        return np.bincount(self.laid.tokens.label[self.kept], minlength=len(self.laid))

    @cached_property
    def lexicon(self) -> Lexicon:
        """`shown` without the rejected tokens: what exports hold."""
        shown, kept = self.shown, self.kept
        return replace(
            shown,
            tokens=shown.tokens.where(kept),
            token_confidence=shown.token_confidence[kept],
            token_gloss=tuple(np.array(shown.token_gloss, object)[kept]),
            token_spelling=tuple(np.array(shown.token_spelling, object)[kept]),
        )

    def _texts(
        self, name: str, of_entry: tuple[str, ...], of_token: tuple[str, ...]
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        said, label = self.said(name), self.laid.tokens.label
        entries, tokens = np.array(of_entry, object), np.array(of_token, object)
        entries[list(said)] = list(said.values())
        theirs = np.isin(label, list(said))
        tokens[theirs] = entries[label[theirs]]
        return tuple(entries), tuple(tokens)


def _certain(confidence: np.ndarray, status: np.ndarray) -> np.ndarray:
    return np.select([status == Kind.CONFIRMED, status == Kind.REJECTED], [1.0, 0.0], confidence)
