from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import earlex
from earlex.algo.unit_loop import best_units
from earlex.pipeline.demo import CORPUS


@given(st.integers(1, 6), st.floats(0, 3), st.integers(0, 99))
def test_the_best_units_equal_enumeration(length, price, seed):
    rng = np.random.default_rng(seed)
    values, centres = (rng.normal(size=(n, 2)).astype("f4") for n in (length, 3))

    def gain(units):
        return (values * centres[list(units)]).sum() - price * np.count_nonzero(np.diff(units))

    found = best_units(values, np.array([0, length]), centres, price)
    assert gain(found) == pytest.approx(max(map(gain, product(range(3), repeat=length))), abs=1e-4)


def test_discovered_units_feed_a_segmenter_and_apply(tmp_path):
    table, settings = CORPUS / "corpus.tsv", {"units.count": 30}
    chosen = {"method": "dpseg", "units": "kmeans", "encoder": "mfcc", "settings": settings}
    run = earlex.discover(table, tmp_path / "run", **chosen, quiet=True)
    units = earlex.score(run, CORPUS / "gold.wrd", CORPUS / "gold.phn")["units"]
    assert units["inventory"] == 30
    assert units["nmi"] > 25
    assert run.units.duration.mean() == pytest.approx(80_000, rel=0.05)
    assert set(run.lexicon.tokens.start) <= set(run.units.start)
    applied = earlex.apply(run, table, tmp_path / "again", quiet=True)
    assert list(applied.units.rows()) == list(run.units.rows())
