import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlex.algo.matching import WARP, local_matches
from earlex.algo.pooling import pool


def unit_rows(rng, rows, width):
    values = rng.normal(size=(rows, width)).astype(np.float32)
    return values / np.linalg.norm(values, axis=1, keepdims=True)


@given(st.integers(1, 6), st.integers(1, 6), st.integers(0, 999))
def test_the_match_is_the_best_of_all_warping_paths(rows, columns, seed):
    rng = np.random.default_rng(seed)
    unit, total = unit_rows(rng, rows + columns, 2), rows + columns
    edge = rng.normal(0, 0.3, total + 1).astype(np.float32)
    alike = unit @ unit.T - 0.2

    def paths(a, b, i, j, score):
        yield score + edge[i + 1] + edge[j + 1], [a, i + 1, b, j + 1]
        for di, dj in ((1, 1), (2, 1), (1, 2)):
            if i + di < rows and j + dj < total:
                gain = alike[i + di, j + dj]
                yield from paths(
                    a, b, i + di, j + dj, score + (gain if di == dj else 1.5 * gain - WARP)
                )

    starts = ((a, b) for a in range(rows) for b in range(rows, total))
    best = max(p for a, b in starts for p in paths(a, b, a, b, edge[a] + edge[b] + alike[a, b]))
    matches, scores = local_matches(unit, np.array([[0, rows, rows, total]]), 0.2, edge)
    assert scores[0] == pytest.approx(best[0], abs=1e-4)
    assert matches[0].tolist() == best[1]


def test_a_planted_word_is_found_with_its_edges():
    unit = unit_rows(np.random.default_rng(0), 100, 64)
    unit[70:82] = unit[10:22]
    matches, _ = local_matches(unit, np.array([[0, 50, 50, 100]]), 0.5, np.zeros(101, np.float32))
    assert matches.tolist() == [[10, 22, 70, 82]]


@given(st.integers(1, 9), st.integers(1, 4))
def test_pooling_equals_the_means_of_repeated_frames(length, parts):
    values = unit_rows(np.random.default_rng(length), 12, 3)
    means = np.repeat(values[2 : 2 + length], parts, 0).reshape(parts, length, 3).mean(1).ravel()
    pooled = pool(values, np.array([2]), np.array([2 + length]), parts)
    np.testing.assert_allclose(pooled[0], means / np.linalg.norm(means), atol=1e-5)
