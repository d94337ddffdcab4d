"""The verb `check`, and its report."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING

from earlex.cli.common import Inputs, Json, Sets, console, parse_sets
from earlex.errors import EarlexError

if TYPE_CHECKING:
    from earlex.pipeline.check import Report


def check(inputs: Inputs = None, sets: Sets = None, as_json: Json = False) -> None:
    """Show what a run would read, and what to mend first. It takes seconds."""
    from earlex.pipeline.check import check

    report = check(inputs or [], settings=parse_sets(sets))
    if as_json:
        # Programs read a pipe as UTF-8, so any other encoding gets escapes.
        text = json.dumps(report.as_dict(), indent=1, ensure_ascii=console().encoding != "utf-8")
        print(text.encode(errors="backslashreplace").decode())
    elif report.corpus.utterances or len(report.corpus.problems) > 1:
        out = console()
        # A file's name may hold control characters, and a terminal may lack a letter.
        text = "\n".join(map(_printable, _lines(report)))
        out.out(text.encode(out.encoding, "backslashreplace").decode(out.encoding))
    if not report.corpus.utterances:
        reason = next(iter(report.corpus.problems), "No utterances were found")
        raise EarlexError(f"nothing usable in the input. {reason}")


def _lines(report: "Report") -> Iterator[str]:
    from earlex.data.wording import counted, some

    corpus, usable = report.corpus, len(report.usable)
    lacking = f", {len(corpus) - usable:,} of them with no recording" * (usable < len(corpus))
    speakers = (f"{name} ({count:,})" for name, count in report.speakers.items())
    yield f"Utterances   {len(corpus):,}{lacking}"
    yield (
        f"Audio        {_length(report.hours * 3600)} in utterances, of"
        f" {_length(report.recorded_hours * 3600)} in {counted(len(report.durations), 'recording')}"
    )
    yield f"Speakers     {some(speakers, 12) or 'not named'}"
    yield f"Translated   {_percent(report.translated)}"
    yield f"Transcribed  {_percent(report.transcribed)}"
    if corpus.dictionary:
        yield f"Dictionary   {counted(len(corpus.dictionary), 'headword')}"
    if corpus.notes:
        yield from ("", *corpus.notes)
    yield ""
    yield f"{counted(len(corpus.problems), 'problem')}:" if corpus.problems else "No problems."
    yield from (f"- {problem}" for problem in corpus.problems)
    yield ""
    if report.run_seconds is None:
        yield "No recording is usable, so only a run with --units FILE is possible."
        return
    if not report.translated:
        yield "With no translations, a run finds words and gives them no glosses."
    yield f"A run takes about {_length(report.run_seconds)} on two cores."


def _printable(line: str) -> str:
    return "".join(" " if c < " " or "\x7f" <= c <= "\x9f" else c for c in line)


def _length(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 3600 else f"{seconds / 3600:.1f} h"


def _percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"
