"""Known figures on real corpora."""

from dataclasses import replace

import numpy as np
import pytest

from earlex.formats.alignments import read_alignments
from earlex.formats.classes import read_classes
from earlex.metrics import score, unit_scores


def gold(folder):
    return read_alignments(folder / "gold.wrd"), read_alignments(folder / "gold.phn")


def test_mandarin_equals_zerospeech_tde(shared):
    folder = shared / "data/mandarin"
    scores = score(read_classes(folder / "eskmeans.class"), *gold(folder))
    expected = {
        "boundary": (0.4258554, 0.7564097),
        "token": (0.0701153, 0.0961305),
        "type": (0.0678717, 0.1087814),
        "grouping": (0.2024081, 0.3148225),
    }
    for name, pair in expected.items():
        assert (scores[name]["precision"], scores[name]["recall"]) == pytest.approx(pair, abs=1e-7)
    assert scores["ned"] == pytest.approx(0.8807128, abs=1e-7)
    assert (scores["pairs"], scores["coverage"]) == (357_082, 1)


def test_mboshi_with_no_word_boundaries(shared):
    speech = read_alignments(shared / "data/mboshi/speech.vad")
    found = replace(speech, label=np.arange(len(speech)), names=())
    scores = score(found, *gold(shared / "data/mboshi"))
    figures = [round(100 * scores[name]["fscore"], 1) for name in ("boundary", "token", "window")]
    assert figures == [51.8, 1.9, 67.0]


def test_mboshi_published_units(shared):
    folder = shared / "data/mboshi"
    scores = unit_scores(read_alignments(folder / "published-hmm.units"), gold(folder)[1])
    assert round(scores["nmi"], 1) == 23.5
