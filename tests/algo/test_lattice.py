from collections import Counter
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from earlex.algo.lattice import best_path, path_spans, sample_path
from earlex.data import Lattice, offsets_of


def random_lattice(lengths, width, seed):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(sum(lengths), width)).astype(np.float32)
    scores[:, 1:][rng.random((sum(lengths), width - 1)) < 0.2] = -np.inf
    return Lattice(offsets_of(lengths), scores)


def enumerate_paths(lattice):
    """Every allowed path and its probability."""
    weights = {}
    for starts in product([False, True], repeat=len(lattice.scores)):
        first, stop = path_spans(np.array(starts))
        if set(lattice.offsets) <= {*first, len(starts)} and max(stop - first) <= lattice.width:
            weights[starts] = np.exp(lattice.scores[first, stop - first - 1].sum(dtype=float))
    return {path: weight / sum(weights.values()) for path, weight in weights.items()}


lattices = st.builds(
    random_lattice,
    st.lists(st.integers(1, 4), min_size=1, max_size=2),
    st.integers(1, 4),
    st.integers(0, 999),
)


@given(lattices)
def test_best_path_equals_enumeration(lattice):
    paths = enumerate_paths(lattice)
    assert tuple(best_path(lattice)) == max(paths, key=paths.get)


def test_samples_follow_the_posterior():
    lattice, rng = random_lattice([3, 2], 3, seed=1), np.random.default_rng(0)
    drawn = Counter(tuple(sample_path(lattice, rng)) for _ in range(5000))
    for path, chance in enumerate_paths(lattice).items():
        assert drawn[path] / 5000 == pytest.approx(chance, abs=0.025)


def test_a_sequence_with_no_allowed_path_stays_one_word():
    lattice = Lattice(np.array([0, 3]), np.full((3, 2), -np.inf, np.float32))
    assert best_path(lattice).tolist() == [True, False, False]
    assert sample_path(lattice, np.random.default_rng(0)).tolist() == [True, False, False]
