from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import earlex
from earlex.algo.unit_loop import best_units
from earlex.data import Segments
from earlex.formats.tables import table_columns
from earlex.pipeline.demo import CORPUS
from earlex.units.byte_pairs import merge_pairs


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


def test_a_run_of_units_alone_is_scored_and_merging_shortens_it(tmp_path):
    table, chosen = CORPUS / "corpus.tsv", {"units": "kmeans", "encoder": "mfcc", "quiet": True}
    plain = earlex.find_units(table, tmp_path / "a", **chosen)
    short = earlex.find_units(table, tmp_path / "b", settings={"pairs.merges": 20}, **chosen)
    assert len(short.units) < 0.95 * len(plain.units)
    spelled = [unit for *_, name in short.units.rows() for unit in name.split("+")]
    assert spelled == [name for *_, name in plain.units.rows()]
    assert list(earlex.score(plain, CORPUS / "gold.wrd", CORPUS / "gold.phn")) == ["units"]
    with pytest.raises(earlex.EarlexError, match="only units"):
        earlex.export(plain, "csv", tmp_path / "out")


@given(st.text("ab ", min_size=1).filter(str.strip), st.sampled_from(["aa", "ab", "ba"]))
def test_merging_a_pair_equals_replacing_it_in_text(text, pair):
    at = np.array([i for i, letter in enumerate(text) if letter != " "])
    labels = np.array(["ab".index(text[i]) for i in at])
    units = Segments.of(["u"], np.zeros(len(at), int), at, at + 1, labels, "ab")
    found = merge_pairs(units, np.array([["ab".index(letter) for letter in pair]]))
    assert "".join("abX"[label] for label in found.label) == text.replace(pair, "X").replace(
        " ", ""
    )
    assert found.duration.sum() == len(at)


def test_the_lexicon_shows_each_entrys_usual_units(tmp_path):
    lines = (f"u {i * 0.1:.1f} {i * 0.1 + 0.1:.1f} {unit}\n" for i, unit in enumerate("katoma"))
    (tmp_path / "u.txt").write_text("".join(lines))
    earlex.discover([], tmp_path / "run", method="even", units=tmp_path / "u.txt", quiet=True)
    table = table_columns((tmp_path / "run" / "lexicon.tsv").read_text())
    assert table["units"] == ["k a t", "o m a"]
