"""Material from a file of units, which needs no audio."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from earlex.data import Corpus, Segments, Utterance
from earlex.errors import EarlexError
from earlex.formats.alignments import read_alignments


def with_units(corpus: Corpus | None, path: Path) -> tuple[Corpus, Segments]:
    """The utterances that have units, and those units without the pauses.

    With no corpus, every id in the file is an utterance.
    """
    units = read_alignments(path).without_pauses()
    if corpus is None:
        corpus = Corpus(tuple(Utterance(id_) for id_ in units.ids))
    has = np.diff(units.select(corpus.ids).offsets) > 0
    if not has.any():
        raise EarlexError(f"{path} has units for none of the utterances: do their ids agree?")
    kept = tuple(u for u, found in zip(corpus.utterances, has, strict=True) if found)
    skipped = (f"Skipped {corpus.ids[i]}: {path} has no units for it" for i in np.flatnonzero(~has))
    corpus = replace(corpus, utterances=kept, problems=(*corpus.problems, *skipped))
    return corpus, units.select(corpus.ids)


def unit_files(corpus: Corpus, units: Segments, words: Segments) -> dict[str, str]:
    """What a run on units adds to its folder."""
    from earlex.formats.run_tables import units_text

    return {"units.tsv": units_text(units)}
