"""Tokens and entries as the page shows them. Times are ticks, and entries count from 0."""

import unicodedata
from functools import lru_cache
from typing import Any

from earlex.data import SECOND
from earlex.data.decided import Decided
from earlex.pipeline.review import Review

Json = dict[str, Any]
PAGE = 50
"""How many rows a list gives at a time."""
AROUND = 3 * SECOND
"""An example is shown and played with so much of its utterance on each side."""


def token_of(decided: Decided, row: int) -> Json:
    shown, tokens = decided.shown, decided.shown.tokens
    entry = int(tokens.label[row])
    return {
        "utterance": int(tokens.owner[row]),
        "start": int(tokens.start[row]),
        "end": int(tokens.end[row]),
        "entry": entry,
        "status": str(decided.token_status[row]),
        "confidence": round(float(shown.token_confidence[row]), 2),
        **_texts(decided, entry, shown.token_spelling[row], shown.token_gloss[row]),
    }


def entry_of(decided: Decided, entry: int) -> Json:
    shown = decided.shown
    return {
        "entry": entry,
        "token": token_of(decided, decided.laid.examples(entry)[0]),
        "count": int(decided.count[entry]),
        "status": str(decided.status[entry]),
        "confidence": round(float(shown.confidence[entry]), 2),
        **_texts(decided, entry, shown.spelling[entry], shown.gloss[entry]),
    }


def in_sentence(review: Review, utterance: int, start: int, end: int) -> Json:
    """The words around a span, and the texts of its utterance."""
    u = review.run.corpus.utterances[utterance]
    near = rows_between(review.decided, utterance, start - AROUND, end + AROUND)
    words = [token_of(review.decided, row) for row in near]
    about = {"id": u.id, "speaker": u.speaker, "translation": u.translation}
    return about | {"transcription": u.transcription, "words": words}


def rows_between(decided: Decided, utterance: int, start: int, end: int) -> range:
    """The tokens of an utterance that reach into a span."""
    tokens = decided.laid.tokens
    first, stop = tokens.offsets[utterance : utterance + 2]
    low = tokens.end[first:stop].searchsorted(start, "right")
    return range(first + low, first + tokens.start[first:stop].searchsorted(end))


@lru_cache(1 << 18)
def searchable(text: str) -> str:
    """Without case, and without the accents and tone marks that a keyboard may lack."""
    letters = unicodedata.normalize("NFKD", " ".join(text.casefold().replace("’", "'").split()))
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


def _texts(decided: Decided, entry: int, spelling: str, gloss: str) -> Json:
    facts = decided.facts_of(entry)
    theirs = {"spelled": bool(facts.get("spelling")), "glossed": bool(facts.get("gloss"))}
    return {"spelling": spelling, "gloss": gloss, **theirs}
