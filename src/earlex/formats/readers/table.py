"""Tables with a row for each utterance, from text files and spreadsheets."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from earlex.data import Utterance
from earlex.errors import EarlexError
from earlex.formats.readers.document import (
    Document,
    Field,
    Part,
    Unrelated,
    checked_span,
    clean,
    numbered,
    parse_time,
)
from earlex.formats.readers.grids import SEPARATORS, Rows, sheets, text_rows
from earlex.formats.readers.limits import COLUMNS
from earlex.formats.readers.media import Finder, is_media, stem_of
from earlex.formats.readers.names import (
    TRANSCRIBING,
    TRANSLATING,
    Role,
    language_in,
    role_of,
    words_of,
)

TITLE_ROWS = 30  # how far down the header may stand
# For each column its names, the best first, without spaces and accents.
NAMES = {
    "id": "id utteranceid uttid utt segmentid key identifiant",
    "audio": "audio audiofile audiopath audiofilename audiofilepath wav wavfile wavfilename wavpath"
    " media mediafile soundfile sound filepath path filename file recording video fichier"
    " fichieraudio enregistrement archivo arquivo datei",
    "start": "start starttime begin begintime onset tmin xmin from debut inicio anfang",
    "end": "end endtime stop stoptime tmax xmax to fin fim ende",
    "duration": "duration dur duree duracion",
    "offset": "offset",
    "speaker": "speaker speakerid speakername spk spkid participant consultant clientid locuteur"
    " locutrice hablante falante sprecher",
}
UNITS = dict.fromkeys(["ms", "msec", "msecs", "millisecond", "milliseconds"], 0.001)
UNITS |= dict.fromkeys(["s", "sec", "secs", "second", "seconds", "secondes", "segundos"], 1.0)
UNITS |= dict.fromkeys(["min", "minutes"], 60.0)
TIMES = ("start", "end", "duration")
NOT_TEXT = {"#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NULL!", "#NUM!", "#ERROR!"}
_KEYS = {name: (key, rank) for key, line in NAMES.items() for rank, name in enumerate(line.split())}
_PER_FILE = "the file's other rows have times; fill in its start and end"


@dataclass
class Header:
    place: int
    width: int
    columns: dict[str, int]
    units: dict[str, float]
    fields: dict[Field, int]

    @property
    def score(self) -> int:
        """How many of its columns are known, if they are enough for a table of utterances."""
        texts = sum(key.role in (*TRANSCRIBING, *TRANSLATING) for key in self.fields)
        known = self.columns.keys()
        timed = "start" in known and known & {"end", "duration"}
        told = "id" in known and (texts or "speaker" in known or self.width == 1)
        return len(known) + texts if "audio" in known or timed or told else 0


def read_text_table(path: Path, text: str, finder: Finder) -> Document:
    top = "\n".join(text.lstrip("\n").split("\n", TITLE_ROWS)[:TITLE_ROWS])[: 2**16]
    scores = {s: _header(text_rows(top, s)).score for s in SEPARATORS}
    separator = max(scores, key=lambda s: (scores[s], s in top))
    return _read(path, [("line", text_rows(text, separator))] if scores[separator] else [], finder)


def read_workbook(path: Path, finder: Finder) -> Document:
    return _read(path, [(f"sheet {name}, row", rows) for name, rows in sheets(path)], finder)


def _read(path: Path, grids: list[tuple[str, Rows]], finder: Finder) -> Document:
    document = Document(path, "column", own_ids=True)
    tables = [(where, rows, header) for where, rows in grids if (header := _header(rows)).score]
    if not tables:
        raise Unrelated(
            f"{path}: no header with an `audio` or `id` column was found; name the columns id,"
            " audio, start, end, speaker, translation, transcription (only `audio` is needed)"
        )
    if any("audio" in header.columns for _, _, header in tables):
        document.unused = [w[:-5] for w, _, header in tables if "audio" not in header.columns]
        tables = [table for table in tables if "audio" in table[2].columns]
    for where, rows, header in tables:
        document.parts.append(_part(document, where, rows, header, finder))
    if not any(part.utterances for part in document.parts) and not document.problems:
        raise EarlexError(f"{path}: it has a header and no rows")
    _give_ids(document)
    return document


def _header(rows: Rows) -> Header:
    filled = [(place, row) for place, (_, row) in enumerate(rows[:1000]) if "".join(row).strip()]
    headers = [_as_header(place, row) for place, row in filled[:TITLE_ROWS]]
    return max(headers, key=lambda header: header.score, default=Header(0, 0, {}, {}, {}))


def _as_header(place: int, row: list[str]) -> Header:
    header, ranks = Header(place, len(row), {}, {}, {}), dict[str, int]()
    for at, name in enumerate(clean(cell[:200]) for cell in row[:COLUMNS]):
        words = words_of(name)
        unit = next((UNITS[word] for word in words if word in UNITS), 1.0)
        if "ss" in words:  # ELAN's `Begin Time - ss.msec`
            words, unit = [word for word in words if word not in ("hh", "mm", "ss")], 1.0
        bare = "".join(word for word in words if word not in UNITS and word != "in")
        if bare in _KEYS and not is_media(name) and not re.search(r"\d", name):
            key, rank = _KEYS[bare]
            if rank < ranks.get(key, len(_KEYS)):
                ranks[key], header.columns[key], header.units[key] = rank, at, unit
        elif name:
            role = role_of(name) if len(words) <= 5 else Role.OTHER
            role = {Role.WORDS: Role.PHONETIC, Role.EITHER: Role.GLOSS}.get(role, role)
            if role is Role.SPEECH and len(words) > 1 and language_in(name):
                role = Role.TRANSLATION
            name += f" ({at + 1})" if any(key.name == name for key in header.fields) else ""
            header.fields[Field(name, role, language_in(name))] = at
    if "offset" in header.columns:  # the end after an onset, and otherwise the start
        key = "end" if "start" in header.columns else "start"
        header.columns.setdefault(key, header.columns.pop("offset"))
        header.units.setdefault(key, header.units["offset"])
    if "start" not in header.columns:
        header.columns.pop("duration", None)
    return header


def _part(document: Document, where: str, rows: Rows, header: Header, finder: Finder) -> Part:
    columns, titles = header.columns, rows[header.place][1]
    body = [(at, row) for at, row in rows[header.place + 1 :] if _is_data(row, titles)]
    if body and (units := _units(body[0][1], columns)):
        header.units, body = header.units | units, body[1:]
    if body and _is_total(body[-1][1]):
        body.pop()
    shared, files = None, dict[str, Path]()
    if "audio" not in columns and "start" in columns and _has_own_media(document, header, finder):
        shared = finder.tie(document).audio
        document.own_ids = "id" in columns
    read, first_at = [], dict[tuple[str, ...], int]()
    for at, row in body:
        row = row + [""] * (header.width - len(row))
        cell = {key: row[place].strip() for key, place in columns.items()}
        try:
            if "".join(row[header.width :]).strip():
                raise ValueError("it has more cells than the header; quote the text in its cells")
            if (first := first_at.setdefault(tuple(row), at)) != at:
                raise ValueError(f"it repeats {where} {first}, which is taken once")
            start, end = _times(cell, header.units)
            if not (cell.get("audio") or cell.get("id") or ("audio" not in columns and end)):
                raise ValueError("it names no audio file and no id; fill one in")
        except ValueError as error:
            document.skip(f"{where} {at}", error)
            continue
        if (place := cell.get("audio")) and place not in files:
            files[place] = finder.listed(place, document.path)
        audio = files[place] if place else shared
        name, speaker = clean(cell.get("id", "")), _text(cell.get("speaker", ""))
        utterance = Utterance(name, audio, start, end, speaker, source_id=place or "")
        read.append((at, row, utterance, bool(cell.get("start"))))
    return _timed_alike(document, where, header, read)


def _has_own_media(document: Document, header: Header, finder: Finder) -> bool:
    """With ids and no recording of its name, it is a table for a file of units."""
    return "id" not in header.columns or bool(finder.tie(Document(document.path, "")).audio)


def _timed_alike(
    document: Document,
    where: str,
    header: Header,
    read: list[tuple[int, list[str], Utterance, bool]],
) -> Part:
    """An empty time means the file's edge, unless that would run over the file's other rows."""
    starts = defaultdict(list)
    for _, _, utterance, has_start in read:
        if utterance.audio and (has_start or utterance.end):
            starts[utterance.audio].append(utterance.start)
    last = {audio: max(times) for audio, times in starts.items() if len(times) > 1}
    part = Part()
    for at, row, u, has_start in read:
        if u.audio in last:
            open_ended = not has_start or (u.end is None and u.start < last[u.audio])
        else:
            open_ended = u.audio in starts and not has_start and u.end is None
        if open_ended:
            document.skip(f"{where} {at}", _PER_FILE)
        else:
            part.add(u, ((key, _text(row[place])) for key, place in header.fields.items()))
    return part


def _is_data(row: list[str], titles: list[str]) -> bool:
    """Not empty, a rule, a comment, or the header again, as where tables were joined."""
    filled = [cell.strip() for cell in row if cell.strip(" -:\t")]
    remark = len(filled) == 1 and filled[0].startswith(("```", "# ")) and not is_media(filled[0])
    return bool(filled) and not remark and row != titles


def _is_total(row: list[str]) -> bool:
    """A spreadsheet's row of sums. A word list may end with the word itself, and its recording."""
    filled = [cell.strip() for cell in row if cell.strip()]
    return filled[0].strip(" :").lower() == "total" and not any(map(is_media, filled))


def _units(row: list[str], columns: dict[str, int]) -> dict[str, float]:
    """What a row of units below the header says."""
    said = {key: row[at].strip(" ()[]").lower() for key, at in columns.items() if at < len(row)}
    if is_media(said.get("audio", "")):
        return {}
    return {key: UNITS[said[key]] for key in TIMES if said.get(key) in UNITS}


def _times(cell: dict[str, str], units: dict[str, float]) -> tuple[int, int | None]:
    start = parse_time(cell["start"], units["start"]) if cell.get("start") else 0
    if cell.get("end"):
        return checked_span(start, parse_time(cell["end"], units["end"]))
    if cell.get("duration"):
        return checked_span(start, start + parse_time(cell["duration"], units["duration"]))
    return start, None


def _text(cell: str) -> str:
    return "" if cell in NOT_TEXT else clean(cell)


def _give_ids(document: Document) -> None:
    """A row with no id is named after its file as the table spells it, with a number if needed."""
    places = {u.source_id for part in document.parts for u in part.utterances if not u.id}
    paths = {place: place.replace("\\", "/").split("/") for place in places}
    levels = zip(*(parts[:-1] for parts in paths.values()), strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    names = {place: "/".join(parts[shared:]) for place, parts in paths.items()}
    stems = Counter(map(stem_of, names.values()))
    rows = Counter(u.source_id for part in document.parts for u in part.utterances)
    seen = Counter[str]()
    for part in document.parts:
        for at, u in enumerate(part.utterances):
            seen[u.source_id] += 1
            name = u.id
            if not name:
                name = names[u.source_id]
                name = stem_of(name) if stems[stem_of(name)] == 1 else name
                if rows[u.source_id] > 1 or not name:
                    name = f"{name}_{numbered(seen[u.source_id])}".removeprefix("_" * (not name))
            part.utterances[at] = replace(u, id=name, source_id="")
