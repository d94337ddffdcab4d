"""A ZeroSpeech class file with every word of the run, as scorers expect it."""

import re

from earlex.data.decisions import Kind
from earlex.formats.classes import write_classes
from earlex.formats.writers.job import Files, Job


def files(job: Job) -> Files:
    def named(heading: re.Match[str]) -> str:
        confirmed = job.decided.status[int(heading[1]) - 1] == Kind.CONFIRMED
        return heading[0] + (" confirmed" if confirmed else "")

    text = re.sub(r"(?m)^Class (\d+)$", named, write_classes(job.decided.lexicon.tokens))
    yield "words.class", text.encode(errors="replace")
