"""Turns what a person does to the words before them into marks and facts."""

import json
import unicodedata
import uuid
from collections.abc import Sequence

import numpy as np

from earlex.data import MS
from earlex.data.decided import Decided
from earlex.data.decisions import Fact, Kind, Mark
from earlex.data.wording import counted
from earlex.errors import EarlexError
from earlex.lexicon.painting import SHORTEST
from earlex.lexicon.places import Places
from earlex.lexicon.worth import traits

MOST_CHARACTERS = 500
VERDICTS = {Kind.CONFIRMED: "Confirm", Kind.REJECTED: "Reject", Kind.GUESSED: "Reopen"}


class Edit:
    """One decision in the making. Entries, and rows of tokens, are those of `decided.shown`."""

    def __init__(self, decided: Decided, places: Places) -> None:
        self.decided, self.places, self.tokens = decided, places, decided.laid.tokens
        self.title, self.marks, self.facts = "", list[Mark](), list[Fact]()
        self._words: dict[int, str] = {}

    def judge(self, entry: int, verdict: str, heard: Sequence[int] = ()) -> None:
        """A verdict on an entry. To confirm it also confirms the tokens that were `heard`."""
        word, kind = self._word(entry), _verdict(verdict)
        self.facts.append(Fact(word, "verdict", kind))
        if "seen" not in self.decided.facts_of(entry) and entry < len(self.decided.entry_of):
            seen = traits(self.decided)[entry].round(3).tolist()
            self.facts.append(Fact(word, "seen", json.dumps(seen)))
        for row in heard if kind == Kind.CONFIRMED else ():
            if self.decided.kept[row]:
                self._mark(kind, word, row)
        self.title = f"{VERDICTS[kind]} {self._name(entry)}"

    def spell(self, entry: int, text: str) -> None:
        self.facts.append(Fact(self._word(entry), "spelling", text := _clean(text)))
        self.title = f"Spell {self._name(entry)} as “{text}”"

    def gloss(self, entry: int, text: str) -> None:
        word = self._word(entry)
        if "offered" not in self.decided.facts_of(entry):
            self.facts.append(Fact(word, "offered", self.decided.laid.gloss[entry]))
        self.facts.append(Fact(word, "gloss", text := _clean(text)))
        self.title = f"Gloss {self._name(entry)} as “{text}”"

    def merge(self, entry: int, into: int) -> None:
        """`into` takes the other's tokens, and its spelling, gloss or verdict if it has none."""
        if entry == into:
            raise EarlexError("an entry cannot be merged with itself")
        if Kind.REJECTED in self.decided.status[[entry, into]]:
            raise EarlexError("a rejected entry cannot be merged: reopen it first")
        word, target = self._word(entry), self._word(into)
        own, theirs = self.decided.facts_of(entry), self.decided.facts_of(into)
        self.facts.append(Fact(word, "into", target))
        for name in ("spelling", "gloss"):
            if own.get(name) and not theirs.get(name):
                self.facts.append(Fact(target, name, own[name]))
        if own.get("verdict") == Kind.CONFIRMED:
            self.facts.append(Fact(target, "verdict", Kind.CONFIRMED))
        self.title = f"Merge {self._name(entry)} into {self._name(into)}"

    def judge_token(self, row: int, verdict: str) -> None:
        """Whether a token is a saying of its entry. In a rejected entry, it is a new one."""
        entry, kind = int(self.tokens.label[row]), _verdict(verdict)
        if kind == Kind.CONFIRMED and self.decided.status[entry] == Kind.REJECTED:
            return self.move([row], None)
        self._mark(kind, self._word(entry), row)
        self.title = f"{VERDICTS[kind]} an example of {self._name(entry)}"

    def move(self, rows: Sequence[int], into: int | None) -> None:
        """Confirms tokens as sayings of another entry or, to split theirs, of a new one."""
        word = self._new_word() if into is None else self._open_word(into)
        for row in rows:
            self._mark(Kind.CONFIRMED, word, row)
        name = "a new entry" if into is None else self._name(into)
        self.title = f"Move {counted(len(rows), 'example')} to {name}"

    def draw(self, utterance: int, start: int, end: int, entry: int | None = None) -> None:
        """Makes a span one word, and with `entry` confirms it as a saying of that."""
        self._check(utterance, start, end)
        kind, word = (
            (Kind.EDITED, "") if entry is None else (Kind.CONFIRMED, self._open_word(entry))
        )
        self.marks.append(self.places.mark(kind, word, utterance, start, end))
        self.title = "Mark a word" if entry is None else f"Add an example to {self._name(entry)}"

    def split(self, row: int, at: int) -> None:
        utterance, start, end = self._span(row)
        self.draw(utterance, start, at)
        self.draw(utterance, at, end)
        self.title = "Split a word"

    def join(self, row: int) -> None:
        """With the token after it."""
        utterance, start, _ = self._span(row)
        if row + 1 == self.tokens.offsets[utterance + 1]:
            raise EarlexError("no word follows this one")
        self.draw(utterance, start, self.tokens.end[row + 1])
        self.title = "Join two words"

    def move_edge(self, row: int, side: str, to: int) -> None:
        """Moves a token's `start` or `end`, and that of a neighbour which touches it there."""
        utterance, start, end = self._span(row)
        first, stop = self.tokens.offsets[utterance : utterance + 2]
        edge, other = (start, row - 1) if side == "start" else (end, row + 1)
        spans = {row: (to, end) if side == "start" else (start, to)}
        if first <= other < stop:
            _, before, after = self._span(other)
            if side == "start" and after >= min(edge, to):
                spans[other] = before, to
            elif side != "start" and before <= max(edge, to):
                spans[other] = to, after
        for own, span in spans.items():
            self._check(utterance, *span)
            self.marks.append(self.places.mark(*self._when_moved(own), utterance, *span))
        if len(spans) == 1 and start < to < end:
            self.marks.append(self.places.mark(Kind.EMPTY, "", utterance, *sorted((edge, to))))
        self.title = "Move a boundary"

    def _when_moved(self, row: int) -> tuple[Kind, str]:
        """A token whose edge moves stays in its entry, unless it was rejected."""
        status = self.decided.token_status[row]
        word = "" if status == Kind.REJECTED else self._word(int(self.tokens.label[row]))
        return Kind.CONFIRMED if status == Kind.CONFIRMED else Kind.EDITED, word

    def _check(self, utterance: int, start: int, end: int) -> None:
        if end - start < SHORTEST:
            raise EarlexError(f"a word must last at least {SHORTEST // MS} ms")
        if start < self.places.start[utterance] or end > self.places.end[utterance]:
            raise EarlexError("a word must lie inside its utterance")

    def _span(self, row: int) -> tuple[int, int, int]:
        if not 0 <= row < len(self.tokens):
            raise EarlexError(f"there is no token {row}")
        return int(self.tokens.owner[row]), int(self.tokens.start[row]), int(self.tokens.end[row])

    def _mark(self, kind: Kind, word: str, row: int) -> None:
        self.marks.append(self.places.mark(kind, word, *self._span(row)))

    def _name(self, entry: int) -> str:
        return self.decided.shown.spelling[entry] or f"w{entry + 1}"

    def _open_word(self, entry: int) -> str:
        if self.decided.status[entry] == Kind.REJECTED:
            raise EarlexError(f"{self._name(entry)} is rejected: reopen it first")
        return self._word(entry)

    def _new_word(self, id_: str | None = None) -> str:
        word = id_ or str(uuid.uuid4())
        self.facts.append(Fact(word, "edition", str(self.decided.guesses.edition)))
        return word

    def _word(self, entry: int) -> str:
        """The person's word for an entry. Its members are noted once in each edition."""
        decided, guesses = self.decided, self.decided.guesses
        if not (0 <= entry < len(decided.laid) and decided.laid.count[entry]):
            raise EarlexError(f"there is no entry {entry}")
        if entry in self._words:
            return self._words[entry]
        if decided.facts_of(entry).get("edition") == str(guesses.edition):
            return decided.words[entry]
        homes = np.flatnonzero(decided.entry_of == entry).tolist()
        # It keeps the GUID that exports have given the entry, so that FLEx knows it again.
        guid = guesses.guid("entry", entry)
        fresh = guid if homes and guid not in decided.facts else None
        word = self._words[entry] = self._new_word(decided.words.get(entry, fresh))
        if word == fresh:
            self.facts.append(Fact(word, "sense", guesses.guid("sense", entry)))
        old = guesses.lexicon.tokens
        for row in (row for home in homes for row in guesses.lexicon.examples(home)):
            span = old.owner[row], old.start[row], old.end[row]
            self.marks.append(self.places.mark(Kind.MEMBER, word, *span))
        if not homes and entry not in decided.words:
            self._mark(Kind.EDITED, word, decided.laid.examples(entry)[0])
        return word


def _verdict(text: str) -> Kind:
    if text not in VERDICTS:
        raise EarlexError(f"a verdict is one of {', '.join(VERDICTS)}, not {text}")
    return Kind(text)


def _clean(text: str) -> str:
    """One line, in the Unicode form that the translations are compared in."""
    if len(text) > MOST_CHARACTERS:
        raise EarlexError(f"a spelling or gloss may have {MOST_CHARACTERS} characters at most")
    return unicodedata.normalize("NFC", " ".join(text.encode(errors="replace").decode().split()))
