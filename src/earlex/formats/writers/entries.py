"""The entries that a dictionary holds, each with its best examples."""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from earlex.audio import decode
from earlex.data import Recording, Utterance
from earlex.errors import EarlexError
from earlex.formats.readers.options import InputOptions
from earlex.formats.writers.job import Job


class Example(NamedTuple):
    token: int
    start: int
    end: int
    utterance: Utterance
    recording: Recording | None
    """None where the sound that the run heard cannot be had."""


class Entry(NamedTuple):
    number: int
    gloss: str
    occurrences: int
    confidence: float
    examples: list[Example]


def entries_of(job: Job) -> list[Entry]:
    """Best first. Examples with sound come first, then those of a new sentence, then the surest."""
    lexicon, utterances = job.run.lexicon, job.run.corpus.utterances
    tokens, chosen = lexicon.tokens, _chosen(job)
    owners = np.unique(tokens.owner[np.isin(tokens.label, chosen)])
    recordings = _recordings(job, [utterances[owner].audio for owner in owners])
    owner, start, end = tokens.owner.tolist(), tokens.start.tolist(), tokens.end.tolist()
    entries = []
    for number in chosen.tolist():
        seen = Counter[tuple[bool, str]]()
        ranked: list[tuple[bool, int, int, Example]] = []
        for token in lexicon.examples(number).tolist():
            u = utterances[owner[token]]
            recording = recordings.get(u.audio) if end[token] > start[token] else None
            sentence = recording is None, u.translation or u.id
            example = Example(token, start[token], end[token], u, recording)
            ranked.append((recording is None, seen[sentence], len(ranked), example))
            seen[sentence] += 1
        examples = [row[-1] for row in sorted(ranked)[: job.options.examples]]
        confidence = float(lexicon.confidence[number])
        entries.append(Entry(number, lexicon.gloss[number], len(ranked), confidence, examples))
    job.notes.append(
        f"The dictionary holds {len(entries):,} of the run's {len(lexicon):,} entries."
        + ("" if recordings else " It has no sound, since no recording is at hand.")
    )
    return entries


def _chosen(job: Job) -> np.ndarray:
    lexicon, options = job.run.lexicon, job.options
    often = lexicon.count >= options.least_count
    if not often.any():
        raise EarlexError(
            f"no entry of this run occurs {options.least_count} times or more, so the dictionary"
            f" would be empty: try --least-count {max(lexicon.count.max(initial=1), 1)}"
        )
    best = lexicon.confidence[often].max()
    if best < options.least_confidence:
        raise EarlexError(
            f"the dictionary would be empty: its surest entry has confidence {best:.3f}, which is"
            f" below --least-confidence {options.least_confidence}"
        )
    return np.flatnonzero(often & (lexicon.confidence >= options.least_confidence))


def _recordings(job: Job, paths: list[Path | None]) -> dict[Path | None, Recording]:
    """Those that are still as the run heard them, decoded again if the cache has lost them."""
    channel = InputOptions(channel=job.run.record["settings"]["input.channel"]).channel_code()

    def attempt(path: Path) -> Recording | str:
        try:
            recording = decode(path, channel)
        except EarlexError:
            return "No longer readable" if path.exists() else "Missing since the run"
        return "Changed since the run" if job.changed(path, recording.digest) else recording

    wanted = list(dict.fromkeys(path for path in paths if path))
    found: dict[Path | None, Recording] = {}
    for path, got in zip(wanted, job.runtime.map(attempt, wanted, "Reading audio"), strict=True):
        if isinstance(got, Recording):
            found[path] = got
        else:
            job.report(f"{got}, so no clip is cut from", path)
    if wanted and not found:
        raise EarlexError(
            f"none of the run's recordings can be used. {'; '.join(job.problems)}."
            " Put them back as they were, or run `earlex discover` again"
        )
    return found
