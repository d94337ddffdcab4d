"""ZeroSpeech class files: `Class N`, then `id start end` lines, then an empty line."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from earlex.data import Segments, seconds_text
from earlex.errors import EarlexError
from earlex.formats.alignments import COMMENT, check_times, is_blank, numbered, readings, to_ticks
from earlex.formats.text import read_text

_HEADING = re.compile(r"\s*class(?:[\s,;]+|(?=\d+:?\s*$)|$)([^\s,;:]*)", re.IGNORECASE)


def read_classes(path: Path) -> Segments:
    """The spans, each labelled with the place of its class in the file, from 0."""
    headings: dict[str, int] = {}
    ids, times, labels = [], [], []
    label = -1
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if span := _span(line):
            if label < 0:
                raise EarlexError(f"{path}, line {number}: a span comes before any `Class` line")
            check_times(path, number, *span[1:])
            ids.append(span[0])
            times.append(span[1:])
            labels.append(label)
        elif heading := _HEADING.match(line):
            if label < 0 and heading[1].isalpha() and len(line.split()) > 2:
                continue  # a title
            if heading[1] and headings.setdefault(heading[1], number) != number:
                raise EarlexError(
                    f"{path}, line {number}: class {heading[1]} is also on line "
                    f"{headings[heading[1]]}"
                )
            label += 1
        elif label >= 0 and not (is_blank(line) or line.startswith(COMMENT)):
            raise EarlexError(
                f"{path}, line {number}: expected `Class N` or `id start end`, "
                f"not {line.strip()[:80]!r}"
            )
    if label < 0:
        raise EarlexError(f"{path}: not a class file: it has no `Class N` line")
    start, end = to_ticks(np.reshape(times, (-1, 2))).T
    return Segments.of(*numbered(ids), start, end, np.array(labels))


def write_classes(segments: Segments) -> str:
    """Class `label + 1` for each label in use. Spaces in ids become `_`.

    Pauses and spans of no length, which the format has no place for, are left out.
    """
    segments = segments.without_pauses()
    segments = segments.where(segments.duration > 0)
    ids = _ids_without_spaces(segments.ids)
    lines = defaultdict(list)
    columns = (segments.owner, segments.start, segments.end, segments.label)
    for owner, start, end, label in zip(*(column.tolist() for column in columns), strict=True):
        lines[label].append(f"{ids[owner]} {seconds_text(start)} {seconds_text(end)}\n")
    return "".join(f"Class {label + 1}\n{''.join(lines[label])}\n" for label in sorted(lines))


def _span(line: str) -> tuple[str, float, float] | None:
    """An id and two times. With no label after them, the times are the last two fields."""
    try:
        id_, start, end = line.rsplit(None, 2)
        return id_.strip(), float(start), float(end)
    except ValueError:  # other separators, or decimal commas
        return next((row[:3] for row in readings(line) if not row.label), None)


def _ids_without_spaces(ids: tuple[str, ...]) -> list[str]:
    """Distinct ids stay distinct: beside `x_2`, `x 2` becomes `x_2_`."""
    taken = set(ids)
    written = []
    for id_ in ids:
        plain = re.sub(r"\s", "_", id_)
        while plain != id_ and plain in taken:
            plain += "_"
        taken.add(plain)
        written.append(plain)
    return written
