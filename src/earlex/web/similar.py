"""Search by sound, for the page: the places first, and then what lies at each."""

import tempfile
from pathlib import Path

import numpy as np

from earlex.errors import EarlexError
from earlex.lexicon.places import Finder
from earlex.pipeline.review import Review
from earlex.web.asked import Asked
from earlex.web.tokens import Json, entry_of, in_sentence, token_of
from earlex.web.work import Work

PLACES = 30


def find(work: Work, query: Asked | bytes) -> Json:
    """From a span of the run, or from the bytes of an audio file."""
    with work.searcher() as searcher:
        if isinstance(query, Asked):
            utterance = query.number("utterance", len(searcher.run.corpus))
            found = searcher.like_span(
                utterance, query.number("start"), query.number("end"), PLACES
            )
        else:
            with tempfile.TemporaryDirectory() as folder:
                (clip := Path(folder) / "clip").write_bytes(query)
                try:
                    found = searcher.like_clip(clip, PLACES)
                except EarlexError as error:
                    raise EarlexError(str(error).replace(str(clip), "the clip")) from error
        index = work.review.places.index
        places = [place._asdict() | {"utterance": index[place.utterance]} for place in found]
        return {"places": places, "problems": searcher.problems}


def describe(review: Review, asked: Asked) -> Json:
    """Each place in its sentence, with the `token` that fills most of it; and `like`'s entry."""
    decided, find = review.decided, Finder(review.decided.laid.tokens)

    def described(place: Asked) -> Json:
        span = (
            place.number("utterance", len(review.run.corpus)),
            *map(place.number, ("start", "end")),
        )
        (row,), (share,) = find(*np.array(span)[:, None])
        token = token_of(decided, row) if share > 0.5 else None
        return in_sentence(review, span[0], span[1], span[2]) | {"token": token}

    like = described(asked.part("like"))["token"] if "like" in asked else None
    rows = list(map(described, asked.parts("places")[:PLACES]))
    return {"rows": rows, "like": like and entry_of(decided, like["entry"])}
