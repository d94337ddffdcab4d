"""How far a person has vouched for a word or an entry, as exports say it."""

from typing import NamedTuple

from earlex.data.decided import Decided
from earlex.data.decisions import Kind


class Standing(NamedTuple):
    status: str = Kind.GUESSED
    spelled: bool = False
    glossed: bool = False
    """These two say whether the text is the person's."""

    def __str__(self) -> str:
        """Such as `guessed`, or `confirmed +spelling +gloss`."""
        return self.status + " +spelling" * self.spelled + " +gloss" * self.glossed


def of_entry(decided: Decided, entry: int) -> Standing:
    facts = decided.facts_of(entry)
    return Standing(
        str(decided.status[entry]), bool(facts.get("spelling")), bool(facts.get("gloss"))
    )


def of_tokens(decided: Decided) -> list[Standing]:
    """For each token of `decided.lexicon`."""
    texts = {entry: of_entry(decided, entry)[1:] for entry in decided.words}
    rows = decided.token_status[decided.kept].tolist(), decided.lexicon.tokens.label.tolist()
    return [Standing(status, *texts.get(entry, ())) for status, entry in zip(*rows, strict=True)]
