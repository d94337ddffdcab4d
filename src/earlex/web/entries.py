"""The dictionary and the queue: lists of entries, and one entry with its examples."""

from collections.abc import Sequence

import numpy as np

from earlex.data.decided import Decided
from earlex.data.decisions import Kind
from earlex.lexicon.worth import queue, sample
from earlex.pipeline.review import Review
from earlex.web.asked import Asked
from earlex.web.tokens import PAGE, Json, entry_of, in_sentence, searchable, token_of

EXAMPLES = 20
_NO_MATCH = 3


def entries(review: Review, asked: Asked) -> Json:
    """The first `rows` entries. The best matches of the `query` lead, or the kin of `like`."""
    decided = review.decided
    listed = asked.choice("order", _ORDERS)(decided)
    listed = listed[decided.laid.count[listed] > 0]
    if status := asked.choice("show", {"all": "", **{kind: kind for kind in Kind}}):
        listed = listed[decided.status[listed] == status]
    if "like" in asked:
        kinship = _kinship(decided, asked.number("like", len(decided.laid)))
        listed = listed[np.argsort(-kinship[listed], kind="stable")]
    if query := searchable(asked.text("query", "")):
        closeness = _closeness(decided, query)[listed]
        listed = listed[np.argsort(closeness, kind="stable")][: np.sum(closeness < _NO_MATCH)]
    rows = listed[: asked.number("rows", default=PAGE)].tolist()
    return {"total": len(listed), "rows": [entry_of(decided, entry) for entry in rows]}


def entry(review: Review, asked: Asked) -> Json:
    """With `sample`, only the examples that the queue asks about."""
    decided, number = review.decided, asked.number("entry")
    if number >= len(decided.laid) or not decided.laid.count[number]:
        return {"entry": None}
    every = decided.laid.examples(number)
    rows = every[: asked.number("rows", default=EXAMPLES)]
    if "sample" in asked:
        rows = sample(decided, number)
    tokens = [token_of(decided, row) for row in rows]
    examples = [t | in_sentence(review, t["utterance"], t["start"], t["end"]) for t in tokens]
    return entry_of(decided, number) | {"examples": examples, "total": len(every)}


def _best(decided: Decided) -> np.ndarray:
    return np.argsort(decided.status == Kind.REJECTED, kind="stable")


def _alphabetical(texts: Sequence[str]) -> np.ndarray:
    keys = np.array([*map(searchable, texts)], object)
    written = np.flatnonzero(keys != "")
    return np.append(written[np.argsort(keys[written], kind="stable")], np.flatnonzero(keys == ""))


_ORDERS = {
    "best": _best,
    "queue": queue,
    "count": lambda decided: np.argsort(-decided.count, kind="stable"),
    "spelling": lambda decided: _alphabetical(decided.shown.spelling),
    "gloss": lambda decided: _alphabetical(decided.shown.gloss),
}


def _kinship(decided: Decided, entry: int) -> np.ndarray:
    """How good a home each entry is for this one: by spelling, then gloss, then if confirmed."""
    texts = (np.array(own, object) for own in (decided.shown.spelling, decided.shown.gloss))
    spelled, glossed = ((own == own[entry]) & (own != "") for own in texts)
    return 4 * spelled + 2 * glossed + (decided.status == Kind.CONFIRMED)


def _closeness(decided: Decided, query: str) -> np.ndarray:
    """For each entry: 0 if its spelling, gloss or number is the query, 1 if one starts so, 2 if
    one holds it."""

    def of(text: str) -> int:
        key = searchable(text)
        return _NO_MATCH - (query in key) - key.startswith(query) - (key == query)

    texts = decided.shown.spelling, decided.shown.gloss
    known = {text: of(text) for text in {*texts[0], *texts[1]}}
    closeness = np.min([[known[text] for text in own] for own in texts], axis=0)
    if (number := query.removeprefix("w")).isdecimal() and len(number) < 10:
        closeness[int(number) - 1 : int(number)] = 0
    return closeness
