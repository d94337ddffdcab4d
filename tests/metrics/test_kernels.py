from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from earlex.algo.edit import edit_distance, summed_distances
from earlex.algo.overlap import count_matches
from earlex.data import Segments, offsets_of
from earlex.metrics.common import overlaps


@cache
def by_definition(a, b):
    if not a or not b:
        return len(a) + len(b)
    return min(
        by_definition(a[1:], b) + 1,
        by_definition(a, b[1:]) + 1,
        by_definition(a[1:], b[1:]) + (a[0] != b[0]),
    )


@given(*[st.lists(st.integers(0, 2), max_size=8)] * 2)
def test_edit_distance(a, b):
    distance = edit_distance(np.array(a, np.int64), np.array(b, np.int64))
    assert distance == by_definition(tuple(a), tuple(b))


@pytest.mark.parametrize("seed", range(10))
def test_summed_distances_on_both_sides_of_a_machine_word(seed):
    random = np.random.default_rng(seed)
    lengths = random.permutation([0, 0, 1, 2, 5, 9, 31, 33, 63, 64, 64, 65, 90])
    sequences = [random.integers(0, 1 + seed % 4, length) for length in lengths]
    count, groups = random.integers(1, 4, len(lengths)), np.array([0, 3, 3, len(lengths)])
    expected = 0
    for lo, hi in [(0, 3), (3, len(lengths))]:
        copies = [sequences[i] for i in range(lo, hi) for _ in range(count[i])]
        for a, b in combinations(copies, 2):
            expected += edit_distance(a, b) / max(len(a), len(b)) if len(a) + len(b) else 1
    at = offsets_of(lengths)
    total = summed_distances(np.concatenate(sequences), at[:-1], at[1:], count, groups)
    assert total == pytest.approx(expected)


SPANS = st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 9), st.integers(0, 6)))


@given(SPANS, SPANS)
def test_overlaps(first, second):
    a, b = (
        Segments.from_rows((id_, at, at + length, "") for id_, at, length in spans).select("ab")
        for spans in (first, second)
    )
    expected = [
        (i, j)
        for i, x in enumerate(a.rows())
        for j, y in enumerate(b.rows())
        if x[0] == y[0] and min(x[2], y[2]) > max(x[1], y[1])
    ]
    assert list(zip(*overlaps(a, b), strict=True)) == expected


@given(*[st.sets(st.integers(0, 30))] * 2)
def test_count_matches_is_the_largest_matching(first, second):
    a, b = np.array(sorted(first), np.int64), np.array(sorted(second), np.int64)
    near = abs(a[:, None] - b) <= 2
    assert count_matches(a, b, 2) == near[linear_sum_assignment(near, maximize=True)].sum()
