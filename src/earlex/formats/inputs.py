"""Turns the files and folders that a user names into a corpus. It decodes nothing."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from earlex.data import Corpus, Utterance, ticks
from earlex.errors import EarlexError
from earlex.formats.text import read_text

MEDIA = {".wav", ".flac", ".mp3", ".m4a", ".ogg", ".opus", ".mp4", ".mov", ".mkv", ".webm"}


@dataclass(frozen=True)
class InputOptions:
    channel: str = "auto"
    """The channel to use: auto, mix, left, right, or a number from 1."""


def read_inputs(paths: Sequence[Path], options: InputOptions = InputOptions()) -> Corpus:
    """The utterances in the inputs. What cannot be used is named in `problems`."""
    found: dict[str, Utterance] = {}
    problems, sources = [], []
    for path in (Path(path).resolve() for path in paths):
        try:
            if path.is_dir():
                files = sorted(file for file in path.rglob("*") if file.suffix.lower() in MEDIA)
                rows = [Utterance(f.relative_to(path).with_suffix("").as_posix(), f) for f in files]
            elif path.suffix.lower() in MEDIA:
                rows = [Utterance(path.stem, path)]
            else:
                rows = _table(path)
                sources.append(path)
        except EarlexError as error:
            problems.append(f"Skipped {error}")
            continue
        for row in rows:
            if found.setdefault(row.id, row) is not row:
                problems.append(f"Skipped {row.id} in {path}: its id is taken")
    return Corpus(tuple(found.values()), tuple(problems), sources=tuple(sources))


def _table(path: Path) -> list[Utterance]:
    return [
        Utterance(
            row.get("id") or Path(row["audio"]).stem,
            (path.parent / row["audio"]).resolve() if row.get("audio") else None,
            ticks(float(row.get("start") or 0)),
            ticks(float(row["end"])) if row.get("end") else None,
            *(row.get(name) or "" for name in ("speaker", "translation", "transcription")),
            source=path,
        )
        for row in csv.DictReader(io.StringIO(read_text(path)), delimiter="\t")
    ]
