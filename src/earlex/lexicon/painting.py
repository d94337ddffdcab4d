"""Paints a person's marks, oldest first, over the guessed words of one utterance."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

from earlex.data import MS
from earlex.data.decisions import Kind, Mark

SHORTEST = 30 * MS
"""No word that a person makes, or that a mark leaves of another, is shorter."""
SAME = 0.8
"""Two spans that share so much of their joint time are the same cut."""


class Piece(NamedTuple):
    start: int
    end: int
    row: int = -1
    """The guessed token that it still is, if any."""
    word: str = ""
    """The person's word for it, which comes before the guessed token's entry."""
    status: str = Kind.GUESSED


def paint(pieces: list[Piece], mark: Mark, may_be: Callable[[Piece, str], bool]) -> None:
    """Changes `pieces`, which are in order. `may_be` says if a piece is no other word than this.

    A rejection holds only for the cut and the word that were rejected. Other marks take their
    place from whatever lies there.
    """
    first = bisect_right(pieces, mark.start, key=lambda piece: piece.end)
    stop = bisect_left(pieces, mark.end, first, key=lambda piece: piece.start)
    under = pieces[first:stop]
    same = next((piece for piece in under if _share(piece, mark) > SAME), None)
    if mark.kind == Kind.REJECTED:
        if same and may_be(same, mark.word):
            pieces[first + under.index(same)] = same._replace(word=mark.word, status=mark.kind)
        return
    new = [rest for piece in under for rest in _left_of(piece, mark)]
    if mark.kind != Kind.EMPTY:
        new.append(Piece(mark.start, mark.end, same.row if same else -1, mark.word, mark.kind))
    pieces[first:stop] = sorted(new)


def _share(piece: Piece, mark: Mark) -> float:
    shared = min(piece.end, mark.end) - max(piece.start, mark.start)
    return shared / (max(piece.end, mark.end) - min(piece.start, mark.start))


def _left_of(piece: Piece, mark: Mark) -> Iterator[Piece]:
    """What the mark leaves of a piece. Over half of it is still the same word."""
    for start, end in ((piece.start, mark.start), (mark.end, piece.end)):
        if end - start >= SHORTEST:
            most = 2 * (end - start) > piece.end - piece.start
            yield piece._replace(start=start, end=end) if most else Piece(start, end)
