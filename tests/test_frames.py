import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from earlex.data import MS, Frames, Segments

ROWS = 40
VALUES = np.random.default_rng(0).normal(size=(ROWS, 300)).astype(np.float16)
REST = np.array([0, ROWS]), 20 * MS, Segments.of(["a"], [0], [0], [ROWS * 20 * MS])
NUMBERS = arrays.arrays(
    np.int32, arrays.array_shapes(min_side=0), elements=st.integers(-ROWS, ROWS - 1)
)


@pytest.fixture(scope="module")
def mapped(tmp_path_factory):
    path = tmp_path_factory.mktemp("frames") / "values.npy"
    np.save(path, VALUES)
    return Frames.mapped(path, *REST)


@given(st.slices(ROWS) | NUMBERS)
def test_reading_rows_is_indexing(mapped, rows):
    for frames in mapped, Frames(VALUES, *REST):
        found = frames.read(rows)
        np.testing.assert_array_equal(found, VALUES[rows], strict=True)
        assert not np.shares_memory(found, frames.values)


def test_a_row_past_the_end_is_an_error(mapped):
    with pytest.raises(IndexError):
        mapped.read(np.array([ROWS]))


def test_mapped_frames_pickle_as_their_path_and_a_part_of_them_as_its_values(mapped):
    assert len(pickle.dumps(mapped)) < VALUES.nbytes / 10
    for frames in mapped, Frames(mapped.values[7:], *REST):
        again = pickle.loads(pickle.dumps(frames))
        np.testing.assert_array_equal(again.read(np.s_[:]), frames.values)
