"""Lays a person's decisions over guesses, which need not be those that the person saw."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from earlex.data import Lexicon, Segments
from earlex.data.decided import Decided, Guesses
from earlex.data.decisions import Decision, Kind, Mark
from earlex.lexicon.painting import SAME, Piece, paint
from earlex.lexicon.places import Finder, Places

# An entry is a word's if most of it is the word's members, or if it has half of the members and is
# no more than so many times their number. A rejection needs the first, and the very same cuts.
MOST_GROWTH = 5
# A word that finds no entry and has no token of its own keeps so many of its members.
KEPT_MEMBERS = 3
_STATUS = f"U{max(map(len, Kind))}"

Placed = list[tuple[int, Mark]]
Facts = dict[str, dict[str, str]]


class _Claim(NamedTuple):
    entry: int
    word: str
    members: int
    exact: bool


class _Read(NamedTuple):
    """What a decision means for one lexicon, whatever the other decisions are."""

    marks: Placed
    members: Placed
    claims: list[_Claim]


class Layer:
    """Remembers what it has worked out of each decision, so that one more costs little."""

    def __init__(self, guesses: Guesses, places: Places) -> None:
        self.guesses, self.places, self.base = guesses, places, guesses.lexicon
        self._find, self._read = Finder(self.base.tokens), dict[int, _Read]()
        self._last_painted: dict[int, tuple[list[Mark], list[Piece]]] = {}

    def lay(self, decisions: Sequence[Decision]) -> Decided:
        reads = [self._reading(decision) for decision in decisions]
        facts: Facts = {}
        for word, name, value in (fact for decision in decisions for fact in decision.facts):
            facts.setdefault(word, {})[name] = value
        root = {word: _root(word, facts) for word in facts}
        claimed = self._claimed(reads, facts, root)
        homes: dict[str, list[int]] = defaultdict(list)
        # A merged word keeps the number of the entry that the others were merged into.
        for entry in sorted(claimed, key=lambda e: (root[claimed[e]] != claimed[e], e)):
            homes[root[claimed[entry]]].append(entry)
        painted = self._painted(reads, facts, root, claimed)
        number = {word: entries[0] for word, entries in homes.items()}
        used = {root[piece.word] for pieces in painted.values() for piece in pieces if piece.word}
        new = [word for word in facts if word in used and word not in number]
        number |= {word: len(self.base) + i for i, word in enumerate(new)}
        entry_of = np.arange(len(self.base))
        entry_of[list(claimed)] = [number[root[word]] for word in claimed.values()]
        entries = {word: number[root[word]] for word in facts if root[word] in number}
        laid, status = self._lexicon(painted, entries, entry_of, len(self.base) + len(new), homes)
        rejected = [e for word, e in number.items() if facts[word].get("verdict") == Kind.REJECTED]
        status[np.isin(laid.tokens.label, rejected)] = Kind.REJECTED
        unplaced = sum(
            not (read.marks or read.members or any(f.word in entries for f in decision.facts))
            for read, decision in zip(reads, decisions, strict=True)
        )
        words = {entry: word for word, entry in number.items()}
        return Decided(self.guesses, laid, status, entry_of, words, facts, len(reads), unplaced)

    def _reading(self, decision: Decision) -> _Read:
        if decision.id not in self._read:
            found = ((self.places.find(mark), mark) for mark in decision.marks)
            placed = [(at, mark) for at, mark in found if at is not None]
            members = [(at, mark) for at, mark in placed if mark.kind == Kind.MEMBER]
            marks = [(at, mark) for at, mark in placed if mark.kind != Kind.MEMBER]
            # An update has already said which of its entries are the words that it knew.
            own = any(value == str(self.guesses.edition) for _, _, value in decision.facts)
            learned = decision.id <= self.guesses.learned and not own
            claims = self._claims(members) if members and not learned else []
            self._read[decision.id] = _Read(marks, members, claims)
        return self._read[decision.id]

    def _claims(self, members: Placed) -> list[_Claim]:
        row, share = self._find(*np.array([(at, m.start, m.end) for at, m in members]).T)
        words = [mark.word for _, mark in members]
        pairs = list(zip(self.base.tokens.label[row].tolist(), words, strict=True))
        near, exact = (
            Counter(pair for pair, fits in zip(pairs, share > least, strict=True) if fits)
            for least in (0.5, SAME)
        )
        size, count = Counter(words), self.base.count
        return [
            _Claim(entry, word, held, 2 * exact[entry, word] > count[entry])
            for (entry, word), held in near.items()
            if 2 * held > count[entry]
            or (2 * held >= size[word] and count[entry] <= MOST_GROWTH * held)
        ]

    def _claimed(self, reads: list[_Read], facts: Facts, root: dict[str, str]) -> dict[int, str]:
        """Each entry goes to the word that has most members in it; of equals, to the latest."""
        claimed = {}
        claims = (claim for read in reads for claim in read.claims)
        for claim in sorted(claims, key=lambda claim: claim.members):
            if claim.exact or facts[root[claim.word]].get("verdict") != Kind.REJECTED:
                claimed[claim.entry] = claim.word
        return claimed | {e: word for e, word in self.guesses.words.items() if word in facts}

    def _painted(
        self, reads: list[_Read], facts: Facts, root: dict[str, str], claimed: dict[int, str]
    ) -> dict[int, list[Piece]]:
        """The words of each utterance that has marks."""
        tokens, marks = self.base.tokens, [mark for read in reads for mark in read.marks]
        housed = {root[word] for word in claimed.values()}
        housed |= {root[m.word] for _, m in marks if m.word and m.kind != Kind.REJECTED}
        homeless = {word for word in facts if root[word] not in housed}
        homeless = {word for word in homeless if _worth_keeping(facts[root[word]])}
        kept: dict[str, Placed] = defaultdict(list)
        for at, mark in (member for read in reads for member in read.members) if homeless else ():
            if mark.word in homeless and len(kept[mark.word]) < KEPT_MEMBERS:
                kept[mark.word].append((at, mark._replace(kind=Kind.GUESSED)))

        def may_be(piece: Piece, word: str) -> bool:
            guessed = claimed.get(tokens.label[piece.row]) if piece.row >= 0 else None
            return root[piece.word or guessed or word] == root[word]

        placed: dict[int, list[Mark]] = defaultdict(list)
        for at, mark in [*(mark for own in kept.values() for mark in own), *marks]:
            placed[at].append(mark)
        painted: dict[int, list[Piece]] = {}
        for at, own in placed.items():
            before, painted[at] = self._last_painted.get(at, ([], []))
            if own != before:
                first, stop = tokens.offsets[at : at + 2].tolist()
                times = tokens.start[first:stop].tolist(), tokens.end[first:stop].tolist()
                painted[at] = list(map(Piece, *times, range(first, stop)))
                for mark in own:
                    paint(painted[at], mark, may_be)
                # Only a rejection depends on what is said elsewhere.
                if all(mark.kind != Kind.REJECTED for mark in own):
                    self._last_painted[at] = own, painted[at]
        return painted

    def _lexicon(
        self,
        painted: dict[int, list[Piece]],
        entries: dict[str, int],
        entry_of: np.ndarray,
        size: int,
        homes: dict[str, list[int]],
    ) -> tuple[Lexicon, np.ndarray]:
        """The lexicon and its tokens' status. A piece of no word and no guess is a new entry."""
        base, old = self.base, self.base.tokens
        pieces = [(at, piece) for at in sorted(painted) for piece in painted[at]]
        table = [(at, p.start, p.end, p.row, entries.get(p.word, -1)) for at, p in pieces]
        rest = np.flatnonzero(~np.isin(old.owner, list(painted)))
        untouched = old.owner[rest], old.start[rest], old.end[rest], rest, np.full(len(rest), -1)
        columns = np.hstack([untouched, np.array(table, np.int64).reshape(-1, 5).T])
        status = np.full(columns.shape[1], Kind.GUESSED, _STATUS)
        status[len(rest) :] = [piece.status for _, piece in pieces]
        order = np.lexsort(columns[2::-1])
        owner, start, end, row, label = columns[:, order]
        guessed = np.where(row < 0, -1, entry_of[old.label[row]])
        label = np.where(label < 0, guessed, label)
        alone = np.flatnonzero(label < 0)
        label[alone] = size + np.arange(len(alone))
        size, stays = size + len(alone), label == guessed

        def texts(of_entry: Sequence[str], of_token: Sequence[str]) -> list[tuple[str, ...]]:
            own = np.array([*of_entry, *[""] * (size - len(base))], object)
            for merged in homes.values():
                own[merged[0]] = next(filter(None, own[merged]), "")
            return [tuple(own), tuple(np.where(stays, np.array(of_token, object)[row], own[label]))]

        gloss, token_gloss = texts(base.gloss, base.token_gloss)
        spelling, token_spelling = texts(base.spelling, base.token_spelling)
        confidence = np.append(base.confidence, np.zeros(size - len(base)))
        sure = np.where(stays, base.token_confidence[row], confidence[label])
        tokens = Segments.of(old.ids, owner, start, end, label)
        laid = Lexicon(tokens, sure, token_gloss, gloss, confidence, token_spelling, spelling)
        return laid, status[order]


def _root(word: str, facts: Facts) -> str:
    while "into" in facts[word]:
        word = facts[word]["into"]
    return word


def _worth_keeping(facts: dict[str, str]) -> bool:
    verdict = facts.get("verdict")
    written = "spelling" in facts or "gloss" in facts
    return verdict == Kind.CONFIRMED or (written and verdict != Kind.REJECTED)
