"""The types that the steps hand to each other."""

from earlex.data.corpus import Corpus, Headword, Recording, Utterance
from earlex.data.frames import Frames
from earlex.data.lattice import Lattice
from earlex.data.lexicon import Lexicon
from earlex.data.segments import PAUSE, Segments, offsets_of, owners, ranges
from earlex.data.time import MS, SAMPLE_RATE, SECOND, samples, seconds_text, ticks

__all__ = [
    "MS",
    "PAUSE",
    "SAMPLE_RATE",
    "SECOND",
    "Corpus",
    "Frames",
    "Headword",
    "Lattice",
    "Lexicon",
    "Recording",
    "Segments",
    "Utterance",
    "offsets_of",
    "owners",
    "ranges",
    "samples",
    "seconds_text",
    "ticks",
]
