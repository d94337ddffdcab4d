"""A ZeroSpeech class file with every word of the run, as scorers expect it."""

from earlex.formats.classes import write_classes
from earlex.formats.writers.job import Files, Job


def files(job: Job) -> Files:
    yield "words.class", write_classes(job.run.lexicon.tokens).encode(errors="replace")
