"""Texts and word lists of the Pangloss collection."""

from collections.abc import Iterator
from pathlib import Path

from earlex.data import Utterance
from earlex.errors import EarlexError
from earlex.formats.readers.document import Document, Field, Part, clean, numbered, parse_span
from earlex.formats.readers.media import Finder, Link
from earlex.formats.readers.names import Role, language_code
from earlex.formats.readers.xml import LANG, Element, text_in


def read_pangloss(path: Path, root: Element, finder: Finder) -> Document:
    document, part = Document(path, "element"), Part()
    units = root.findall("S") or root.findall("W")
    if all(unit.find("AUDIO") is None for unit in units):
        raise EarlexError(
            f"{path}: its sentences have no AUDIO times, so it cannot be tied to audio"
        )
    media = finder.tie(
        document, [Link((href,)) for href in root.xpath("HEADER/SOUNDFILE/@href") if href]
    )
    untimed, usual = [], root.xpath("string(S/FORM/@kindOf[. != 'phone'])")
    for number, unit in enumerate(units, 1):
        times = unit.find("AUDIO")
        if times is None:
            untimed.append(f"line {unit.sourceline}")
            continue
        try:
            start, end = parse_span(times.get("start", ""), times.get("end", ""))
        except ValueError as error:
            document.skip(f"line {times.sourceline}", error)
            continue
        speaker = clean(unit.get("who", ""))
        part.add(
            Utterance(numbered(number), media.audio, start, end, speaker), _fields(unit, usual)
        )
    document.skip_all(untimed, "sentence", "no AUDIO times; add them")
    document.parts = [part]
    return document


def _form(kind: str) -> Field:
    return Field(
        f"FORM@{kind}".rstrip("@"), Role.PHONETIC if kind == "phone" else Role.TRANSCRIPTION
    )


def _fields(unit: Element, usual_kind: str) -> Iterator[tuple[Field, str]]:
    """A sentence with no form of its own is its words."""
    forms = unit.findall("FORM")
    for form in forms:
        yield _form(form.get("kindOf", "")), text_in(form)
    if not forms:
        words = (
            text_in(word.find("FORM")) or "".join(text_in(m.find("FORM")) for m in word.iter("M"))
            for word in unit.iterfind("W")
        )
        yield _form(usual_kind), " ".join(filter(None, words))
    for translation in unit.iterfind("TRANSL"):
        tag = translation.get(LANG, translation.get("lang", ""))
        key = Field(f"TRANSL-{tag}".rstrip("-"), Role.TRANSLATION, language_code(tag))
        yield key, text_in(translation)
