"""The kernels of alignment and recognition, against the enumeration of all paths."""

from itertools import product

import numpy as np
import pytest

from earlex.algo.forced import GAP, PAUSE_IN_WORD, STEPS, UNHEARD, align_whole, align_words
from earlex.algo.recognition import any_word_scores, word_scores
from earlex.data import offsets_of, owners


def worth(path, scores, offsets, after_pause):
    """Of a place in the text, or -1, for each frame."""
    word, total = owners(offsets), 0.0
    last, last_word, loose = None, -1, False
    for t, place in enumerate([*path, offsets[-1]]):
        if place < 0:
            loose = True
            continue
        own = word[place] if t < len(path) else len(offsets) - 1
        if own == last_word:
            if loose or not 0 <= place - last < len(STEPS):
                return -np.inf
            total -= STEPS[place - last] + PAUSE_IN_WORD * after_pause[t]
        else:
            jumps = place - offsets[own] + 1, 1 if last is None else offsets[last_word + 1] - last
            if own < last_word or max(jumps) > 2:
                return -np.inf
            unheard = own - last_word - 1
            total -= STEPS[list(jumps)].sum() + GAP * (loose or unheard > 0) + UNHEARD * unheard
        total += scores[t, place] if t < len(path) else 0
        last, last_word, loose = place, own, False
    return total


@pytest.mark.parametrize("seed", range(24))
def test_the_path_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    offsets = offsets_of([[2, 4], [2, 2, 2], [6]][seed % 3])
    scores = rng.normal(-4, 12, (rng.integers(1, 5), 6)).astype(np.float32)
    after_pause = rng.random(len(scores)) < 0.3
    path, gains = align_words(scores, np.arange(6), offsets, after_pause, False)
    every = product(range(-1, 6), repeat=len(scores))
    best = max(worth(other, scores, offsets, after_pause) for other in every)
    assert worth(path, scores, offsets, after_pause) == pytest.approx(best, abs=1e-3)
    assert not gains[path < 0].any()


def test_an_open_end_stops_inside_the_text():
    scores = (4 * np.eye(8, dtype=np.float32) - 2)[:3]
    path, _ = align_words(scores, np.arange(8), np.array([0, 2, 8]), np.zeros(3, bool), True)
    assert path.tolist() == [0, 1, 2]


def test_a_whole_alignment_leaves_nothing_out_or_fails():
    scores, offsets = np.full((3, 6), -50, np.float32), np.array([0, 2, 4, 6])
    assert (align_whole(scores, np.arange(6), offsets) // 2).tolist() == [0, 1, 2]
    assert align_whole(scores[:2], np.arange(6), offsets).tolist() == [-1, -1]


@pytest.mark.parametrize("seed", range(6))
def test_word_scores(seed):
    rng = np.random.default_rng(seed)
    scores, edges = rng.normal(size=(7, 6)).astype(np.float32), np.array([0, 3, 7])
    states, offsets = rng.integers(6, size=8), np.array([0, 2, 8])
    found = word_scores(scores, edges, states, offsets, np.array([[0, 1], [0, 1]]), STEPS)
    for span, word in product(range(2), repeat=2):
        own = scores[edges[span] : edges[span + 1], states[offsets[word] : offsets[word + 1]]]
        paths = product(range(own.shape[1]), repeat=len(own))
        best = max(worth(p, own, np.array([0, own.shape[1]]), np.zeros(4)) for p in paths)
        assert found[span, word] == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_any_word_is_the_best_string_of_letters(seed):
    rng = np.random.default_rng(seed)
    halves = list(product(range(2), (1, 2), range(3)))
    scores = rng.normal(size=(6, len(halves))).astype(np.float32)
    follows, edges, dear = -rng.random((3, 3)), np.array([0, 6]), np.float32([0, 0, 99, 99])

    def score(*letters):
        signs = 0, *letters, 0
        parts = [(h, signs[i + 1], signs[i + 2 * h]) for i in range(len(letters)) for h in (0, 1)]
        states = np.array([halves.index(part) for part in parts])
        heard = word_scores(scores, edges, states, offsets_of([len(states)]), np.array([[0]]), dear)
        return heard[0, 0] + follows[signs[:-1], signs[1:]].sum()

    best = max(score(*word) for n in (1, 2, 3) for word in product((1, 2), repeat=n))
    assert any_word_scores(scores, edges, np.array(halves), follows, 99.0) == pytest.approx(
        best, abs=1e-4
    )
    assert any_word_scores(scores, edges, np.array(halves), follows, 0.0) > best
