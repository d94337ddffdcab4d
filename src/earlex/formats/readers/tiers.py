"""The tiers of ELAN and Praat, and a guess at what each one holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from earlex.data import MS
from earlex.formats.readers.names import (
    TRANSCRIBING,
    Role,
    language_of,
    may_be_studied,
    person_in,
    role_of,
)
from earlex.formats.readers.options import InputOptions, is_named

IGNORED = ("%ignore%", "%junk%", "<p:>")  # SayMore's marks, and a pause as MAUS writes it
TEXTUAL = (*TRANSCRIBING, Role.UNKNOWN)
_LANE = re.compile(r"((?:ref|transcription|translation)(?:@.*)?) \(\d+\)")
_NUMBERING = re.compile(r"\W*[\d.]+[a-z]?\W*|.*[._ -]\d{2,}[a-z]?|\D{0,4}\d{3,}[a-z]?", re.I)


class Span(NamedTuple):
    start: int
    end: int
    text: str
    id: str = ""


@dataclass(eq=False)
class Tier:
    name: str
    spans: list[Span]
    """In order of time. Annotations with no times of their own are joined under their parent's."""
    count: int
    """How many annotations with text there were before that."""
    type: str = ""
    speaker: str = ""
    language: str = ""
    timed: bool = True
    parent: "Tier | None" = None
    role: Role = Role.UNKNOWN
    asked: bool = False

    def lineage(self) -> Iterator["Tier"]:
        tier: Tier | None = self
        while tier:
            yield tier
            tier = tier.parent

    @cached_property
    def base(self) -> "Tier":
        """The nearest timed tier."""
        return next((tier for tier in self.lineage() if tier.timed), self)

    @cached_property
    def plain_name(self) -> str:
        return match[1] if (match := _LANE.fullmatch(self.name)) else self.name

    @property
    def lane(self) -> str:
        """Earlex's exports put a speaker's overlapping utterances on `ref (2)` and so on."""
        root = list(self.lineage())[-1]
        return root.name.removeprefix(root.plain_name)

    @cached_property
    def texts(self) -> list[str]:
        return [span.text for span in self.spans if span.text and span.text not in IGNORED]

    @cached_property
    def seen_language(self) -> str:
        return language_of(self.texts)

    @cached_property
    def participant(self) -> str:
        """The speaker that the file states for it or for a tier above it."""
        stated = (t.speaker or t.plain_name.partition("@")[2].strip() for t in self.lineage())
        return next(filter(None, stated), "")

    @cached_property
    def who(self) -> str:
        """The same, or else what its names leave over."""
        named = (person_in(tier.plain_name) for tier in reversed(list(self.lineage())))
        return self.participant or next(filter(None, named), "")


def give_roles(tiers: list[Tier], options: InputOptions) -> None:
    for tier in tiers:
        _give_role(tier, options)
    for tier in tiers:
        if tier.role is Role.EITHER:
            tier.role = _either(tier, tiers)
    translations = [tier for tier in tiers if tier.role is Role.TRANSLATION and not tier.asked]
    studied = [tier for tier in translations if may_be_studied(tier.name)]
    if len(studied) < len(translations) and not any(tier.role in TEXTUAL for tier in tiers):
        for tier in studied:  # `Swahili` beside `English`
            tier.role = Role.SPEECH


def _give_role(tier: Tier, options: InputOptions) -> None:
    """By the user's word, then by name, then by what the tier holds."""
    if is_named(options.transcription, tier.name):
        tier.role, tier.asked = Role.TRANSCRIPTION, True
        return
    if is_named(options.translation, tier.name):
        tier.role, tier.asked = Role.TRANSLATION, True
        return
    name = tier.name
    if tier.speaker and name != tier.speaker:
        name = re.sub(rf"(?<![^\W_]){re.escape(tier.speaker)}(?![^\W_])", "", name)
    role = Role.UNKNOWN if name == tier.speaker else role_of(name)
    if role in (Role.UNKNOWN, Role.EITHER) and tier.type:
        typed = role_of(tier.type)
        # A type is often shared for want of a better one, so it never outweighs `trans`.
        if role is Role.UNKNOWN or typed in (Role.TRANSLATION, Role.TRANSCRIPTION):
            role = Role.SPEECH if typed is Role.TRANSCRIPTION else typed
    varied = len(set(tier.texts)) > len(tier.texts) / 2
    if role is Role.TAG:
        role = Role.UNKNOWN if varied or not tier.texts else Role.OTHER
    elif role is Role.REFERENCE and varied and not name.startswith("ref"):
        typed_into = sum(" " in text for text in tier.texts) > len(tier.texts) / 2
        role = Role.UNKNOWN if typed_into else role
    blank = not tier.texts if role is Role.TRANSCRIPTION else says_nothing(tier.texts)
    if role in (*TEXTUAL, Role.EITHER) and blank:
        marks_time = tier.timed and (tier.texts or role is not Role.UNKNOWN or not tier.parent)
        role = Role.REFERENCE if marks_time else Role.OTHER
    elif role is Role.UNKNOWN and looks_like_words(tier):
        role = Role.WORDS
    tier.role = role


def says_nothing(texts: list[str]) -> bool:
    """Empty, numbered, or one label over and over."""
    if sum(bool(_NUMBERING.fullmatch(text[-60:])) for text in texts) >= 0.9 * len(texts):
        return True
    return set(texts) <= {"sounding", "speech", "x"} or (len(texts) > 9 and len(set(texts)) == 1)


def looks_like_words(tier: Tier) -> bool:
    spans = [span for span in tier.spans if span.text]
    if tier.count > 1.5 * len(spans):
        return True
    abutting = sum(b.start - a.end < 20 * MS for a, b in pairwise(spans))
    return (
        len(spans) > 2
        and abutting >= len(spans) / 2
        and sum(" " in span.text for span in spans) <= 0.1 * len(spans)
        and median(span.end - span.start for span in spans) < 800 * MS
    )


def _either(tier: Tier, tiers: list[Tier]) -> Role:
    """`trans` is a translation where something else holds the speaker's own words."""
    others = [
        t for t in tiers if t is not tier and t.texts and t.participant in ("", tier.participant)
    ]
    if any(t.role is Role.TRANSLATION and tier in t.lineage() for t in others):
        return Role.SPEECH
    if any(t.role in TEXTUAL or t.role is Role.EITHER for t in list(tier.lineage())[1:]):
        return Role.TRANSLATION
    beside = [t.role for t in others if tier not in t.lineage()]
    if Role.TRANSCRIPTION in beside or Role.SPEECH in beside:
        return Role.TRANSLATION
    # An unnamed tier that is as full, and in no language that we know, is the speech itself.
    translates = tier.seen_language or any(
        t.role is Role.UNKNOWN and not t.seen_language and len(t.texts) >= len(tier.texts)
        for t in others
        if tier not in t.lineage()
    )
    return Role.TRANSLATION if translates and Role.TRANSLATION not in beside else Role.SPEECH
