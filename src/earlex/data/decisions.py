"""What a person has decided about a run's words, in terms that outlast the run.

A decision names stretches of recordings, and *words*: the entries that the person has touched, each
under a UUID of its own. It never holds an entry's number.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """What a mark says of its stretch. The first four are also what a token can be."""

    GUESSED = "guessed"
    EDITED = "edited"
    """A person set its edges, and has not said which word it is."""
    CONFIRMED = "confirmed"
    REJECTED = "rejected"
    EMPTY = "empty"
    """No word lies here."""
    MEMBER = "member"
    """Earlex had it in the word's entry. Members find that entry again in another lexicon."""


class Mark(NamedTuple):
    kind: str
    word: str
    recording: str
    """The hash of the audio file or, where there is none, the utterance's id."""
    start: int
    end: int
    utterance: str
    speaker: str
    """These two only choose among utterances that overlap in one recording."""


class Fact(NamedTuple):
    """Something said of a word. A later fact replaces an earlier one of the same name.

    | Name | Value |
    |---|---|
    | verdict | `confirmed`, `rejected` or `guessed` |
    | spelling, gloss | the person's text |
    | into | the word that this one was merged into |
    | offered | the gloss that Earlex had guessed when the person first gave one |
    | seen | the entry's traits when it was first judged, as a JSON list |
    | edition | the guesses in which its members were last noted |
    | sense | the GUID that LIFT exports had given its sense |
    """

    word: str
    name: str
    value: str


@dataclass(frozen=True)
class Decision:
    """What one key press did, and one undo takes back."""

    id: int
    title: str
    marks: tuple[Mark, ...]
    facts: tuple[Fact, ...]
