"""From what the page sends to a decision. It names tokens as it showed them, never by row."""

import numpy as np

from earlex.errors import EarlexError
from earlex.pipeline.edits import Edit
from earlex.pipeline.review import Stale
from earlex.web.asked import Asked


def act(edit: Edit, asked: Asked) -> None:
    """An entry is named by one of its tokens, so that a number can never hit another entry."""
    tokens = edit.tokens
    if asked.text("edition") != str(edit.decided.guesses.edition):
        raise Stale("the words have been updated since they were shown: look again")

    def row(token: Asked) -> int:
        utterance = token.number("utterance", len(tokens.ids))
        own = slice(*tokens.offsets[utterance : utterance + 2])
        start, end, entry = map(token.number, ("start", "end", "entry"))
        same = (
            (tokens.start[own] == start) & (tokens.end[own] == end) & (tokens.label[own] == entry)
        )
        if not same.any():
            raise Stale("that word has been changed in another tab: look again")
        return int(own.start + np.argmax(same))

    def entry(name: str) -> int:
        return int(tokens.label[row(asked.part(name))])

    def target() -> int | None:
        return entry("into") if "into" in asked else None

    match asked.text("action"):
        case "judge":
            if "gloss" in asked:
                edit.gloss(entry("token"), asked.text("gloss"))
            edit.judge(entry("token"), asked.text("verdict"), [*map(row, asked.parts("heard"))])
        case "spell":
            edit.spell(entry("token"), asked.text("text"))
        case "gloss":
            edit.gloss(entry("token"), asked.text("text"))
        case "merge":
            edit.merge(entry("token"), entry("into"))
        case "judge token":
            edit.judge_token(row(asked.part("token")), asked.text("verdict"))
        case "move":
            edit.move([*map(row, asked.parts("tokens"))], target())
        case "draw":
            utterance = asked.number("utterance", len(tokens.ids))
            edit.draw(utterance, asked.number("start"), asked.number("end"), target())
        case "split":
            edit.split(row(asked.part("token")), asked.number("at"))
        case "join":
            edit.join(row(asked.part("token")))
        case "move edge":
            side = asked.choice("side", {"start": "start", "end": "end"})
            edit.move_edge(row(asked.part("token")), side, asked.number("to"))
        case other:
            raise EarlexError(f"there is no action {other}")
