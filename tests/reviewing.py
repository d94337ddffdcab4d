"""What the tests of review share."""

import threading
from contextlib import contextmanager

import numpy as np

import earlex
from earlex.data import ticks
from earlex.web.serve import Server


def do(review, name, *args):
    with review.decide() as edit:
        getattr(edit, name)(*args)
    return review.decided


def row(review, utterance, seconds):
    """The token that lies at this time."""
    tokens, time = review.decided.laid.tokens, ticks(seconds)
    return int(
        np.argmax((tokens.owner == utterance) & (tokens.start <= time) & (time < tokens.end))
    )


def shown(run):
    """Each token as (utterance, start, end, name, gloss, status), read afresh from the folder."""
    decided = earlex.open_review(run.folder).decided
    lexicon = decided.shown
    columns = lexicon.tokens.rows(), lexicon.token_spelling, lexicon.token_gloss
    return [
        (id_, start / 1e6, end / 1e6, spelling or f"w{int(entry) + 1}", gloss, str(status))
        for (id_, start, end, entry), spelling, gloss, status in zip(
            *columns, decided.token_status, strict=True
        )
    ]


@contextmanager
def served(run):
    server = Server(run, 0)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.stop()
        thread.join()
