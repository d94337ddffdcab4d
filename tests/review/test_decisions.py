"""Decisions: what each does, and all that they must outlast."""

import shutil
import sqlite3
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from exporting import make_run, said, talk, write_wav
from hypothesis import given, settings
from hypothesis import strategies as st
from reviewing import do, row, shown

import earlex
from earlex import EarlexError
from earlex.data import ticks
from earlex.lexicon.worth import chance, queue
from earlex.pipeline.review import Stale


def names(run):
    return [token[3] for token in shown(run)]


def statuses(run):
    return "".join(token[5][0] for token in shown(run))


def test_looking_changes_nothing(run, review):
    assert review.decided.lexicon.token_gloss == run.lexicon.token_gloss
    assert list(review.decided.lexicon.tokens.rows()) == list(run.lexicon.tokens.rows())
    assert not (run.folder / "review.sqlite").exists()


def test_confirming_an_entry_confirms_only_what_was_heard_and_not_rejected(run, review):
    do(review, "judge_token", 2, "rejected")
    decided = do(review, "judge", 0, "confirmed", [0, 2])
    assert (statuses(run), decided.status[0], decided.count[0]) == ("cgrgggg", "confirmed", 2)
    do(review, "judge", 1, "rejected")
    assert statuses(run) == "crrrgrg"
    assert list(review.decided.lexicon.tokens.label) == [0, 0, 2]


def test_a_merge_keeps_the_persons_texts_and_a_split_makes_an_entry(run, review):
    do(review, "spell", 1, " mbwa\u0301 \n")
    do(review, "gloss", 0, "river")
    assert list(do(review, "merge", 1, 0).count) == [6, 0, 1]
    assert shown(run)[1] == ("talk/1", 1.5, 2, "mbwá", "river", "guessed")
    do(review, "move", [1, 3], None)
    assert names(run) == ["mbwá", "w4", "mbwá", "w4", "mbwá", "mbwá", "w3"]


def test_boundaries_are_moved_split_and_joined(run, review):
    do(review, "move_edge", 4, "end", ticks(6.9))
    do(review, "move_edge", 4, "start", ticks(5.2))
    do(review, "split", 6, ticks(7.5))
    do(review, "join", 0)
    assert [token[1:4] for token in shown(run) if token[5] == "edited"] == [
        (1, 2, "w4"),
        (5.2, 6.9, "w1"),
        (6.9, 7, "w2"),
        (7, 7.5, "w5"),
        (7.5, 8, "w6"),
    ]
    assert len(shown(run)) == 7


@pytest.mark.parametrize(
    ("edit", "why"),
    [
        (("split", 0, ticks(1.01)), "at least 30 ms"),
        (("move_edge", 0, "end", ticks(2.5)), "at least 30 ms"),
        (("draw", 0, ticks(0.5), ticks(1.5)), "inside its utterance"),
        (("join", 1), "no word follows"),
        (("merge", 1, 1), "itself"),
        (("spell", 0, "a" * 501), "500 characters"),
        (("judge", 0, "maybe"), "a verdict is one of"),
        (("judge", -1, "confirmed"), "no entry -1"),
        (("join", 7), "no token 7"),
    ],
)
def test_a_bad_edit_is_refused_and_leaves_nothing(run, review, edit, why):
    with pytest.raises(EarlexError, match=why):
        do(review, *edit)
    assert earlex.open_review(run).decisions == []


def test_two_programs_lose_no_decision_and_undo_none_twice(run):
    one, other = earlex.open_review(run), earlex.open_review(run)

    def spell(review):
        for i in range(10):
            do(review, "spell", int(review is one), f"x{i}")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(spell, (one, other)))
    assert one.refresh().decisions == 20
    one.undo(last := one.last)
    with pytest.raises(Stale):
        other.undo(last)
    other.redo(last)
    assert names(run)[:2] == ["x9", "x9"]
    one.undo()
    do(other, "gloss", 2, "new")
    with pytest.raises(EarlexError, match="nothing to redo"):
        one.redo()


def test_a_kill_in_mid_decision_keeps_the_earlier_ones(run):
    script = f"""
import os, earlex
from earlex.formats.decisions import opened
review = earlex.open_review({str(run.folder)!r})
with review.decide() as edit:
    edit.spell(0, "kept")
with opened(review.folder / "review.sqlite", write=True) as log:
    log.add("never finished", edit.marks * 30_000, edit.facts)
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 9
    assert [d.title for d in earlex.open_review(run).decisions] == ["Spell w1 as “kept”"]


def test_a_new_run_with_other_numbers_and_cuts_gets_the_decisions(run, review, tmp_path):
    do(review, "spell", 0, "mái")
    do(review, "judge_token", 0, "confirmed")
    do(review, "judge_token", 3, "rejected")
    do(review, "gloss", 2, "water")
    words = [(0, 1, 2, 0), (1, 2, 2.45, 2), (1, 2.5, 3, 1), (2, 5.1, 6, 2), (2, 6, 9, 0)]
    new = make_run(run.folder, talk(tmp_path), words, ("a", "b", "c"))
    assert [token[1:] for token in shown(new)] == [
        (1, 1.5, "mái", "c", "confirmed"),
        (1.5, 2, "w5", "", "guessed"),
        (2, 2.45, "mái", "c", "guessed"),
        (2.5, 3, "w2", "b", "rejected"),
        (5.1, 6, "mái", "c", "guessed"),
        (6, 7, "w6", "", "guessed"),
        (7, 8, "w4", "water", "guessed"),
        (8, 9, "w7", "", "guessed"),
    ]
    assert review.refresh().shown.spelling[2] == "mái"


def test_decisions_follow_the_sound_and_not_the_files_name(tmp_path):
    a, b = (
        write_wav(tmp_path / name / "01.wav", base=base) for name, base in (("a", 200), ("b", 900))
    )
    words = [(0, 1, 2, 0), (1, 1, 2, 1)]
    run = make_run(tmp_path / "run", [said("1", a, 0, 5), said("2", b, 0, 5)], words)
    do(earlex.open_review(run), "spell", 0, "first")
    only_b = earlex.open_review(make_run(run.folder, [said("1", b, 0, 5)], words[:1]))
    assert (names(run), only_b.decided.unplaced) == (["w1"], 1)
    renamed = a.rename(tmp_path / "renamed.wav")
    make_run(run.folder, [said("1", b, 0, 5), said("x", renamed, 0.5, 4)], words)
    moved = Path(shutil.move(tmp_path, tempfile.mkdtemp(dir=tmp_path.parent)))
    assert names(earlex.open_run(moved / "run")) == ["w1", "first"]


def test_speakers_who_overlap_keep_their_own_decisions_when_ids_change(run, review, tmp_path):
    do(review, "judge_token", row(review, 1, 2.2), "confirmed")
    renamed = [replace(u, id=f"new {u.id}") for u in talk(tmp_path)]
    assert statuses(make_run(run.folder, renamed)) == "ggcgggg"


def test_a_run_without_audio_is_keyed_by_utterance(tmp_path):
    run = make_run(tmp_path / "run", [said("a", None, 0, None), said("b", None, 0, None)])
    do(earlex.open_review(run), "judge_token", 2, "confirmed")
    assert statuses(run) == "ggcgg"


def test_a_newer_or_broken_file_is_named_and_left_alone(run, review):
    do(review, "spell", 0, "x")
    path = run.folder / "review.sqlite"
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(EarlexError, match="newer Earlex"):
        earlex.open_review(run)
    path.write_bytes(b"not a database" * 100)
    with pytest.raises(EarlexError, match=r"review\.sqlite cannot be saved"):
        do(review, "spell", 0, "y")
    assert path.read_bytes() == b"not a database" * 100


def test_the_queue_learns_what_the_person_accepts(tmp_path):
    """Even entries are short, and odd ones long. The person rejects the short."""
    words = [(0, 2 * e + k, 2 * e + k + (0.1, 0.6)[e % 2], e) for e in range(30) for k in (0, 1)]
    review = earlex.open_review(make_run(tmp_path, [said("a", None, 0, 60)], words, [""] * 30))
    np.testing.assert_allclose(chance(review.decided), review.run.lexicon.confidence)
    assert list(queue(review.decided)) == list(range(30))
    for entry in range(20):
        do(review, "judge", entry, ("rejected", "confirmed")[entry % 2])
    assert list(queue(review.decided)) == [21, 23, 25, 27, 29, 20, 22, 24, 26, 28]


STEP = st.tuples(st.integers(0, 8), st.integers(0, 99), st.integers(0, 99), st.integers(-60, 120))


@settings(max_examples=25)
@given(st.lists(STEP, max_size=12))
def test_any_edits_leave_words_apart_are_read_back_alike_and_can_be_undone(tmp_path_factory, steps):
    folder = tmp_path_factory.mktemp("any")
    run = make_run(folder, [said("a", None, 0, 4), said("b", None, 0, 4)])
    review, history = earlex.open_review(run), [shown(run)]
    for kind, a, b, shift in steps:
        tokens = review.decided.laid.tokens
        a, b, verdict = (
            a % len(tokens),
            b % len(tokens),
            ("confirmed", "rejected", "guessed")[b % 3],
        )
        time, (one, other) = int(tokens.start[a] + shift * 10_000), tokens.label[[a, b]].tolist()
        edits = [
            ("judge", one, verdict, [a]),
            ("judge_token", a, verdict),
            ("spell", one, f"s{shift}"),
            ("merge", one, other),
            ("move", [a], other if shift > 0 else None),
            ("split", a, time),
            ("join", a),
            ("move_edge", a, ("start", "end")[b % 2], time),
            ("draw", int(tokens.owner[a]), time, time + 700_000),
        ]
        with suppress(EarlexError):
            decided = do(review, *edits[kind])
            history.append(shown(run))
            assert [token[5] for token in history[-1]] == list(decided.token_status)
            new = decided.laid.tokens
            assert np.all((new.end[:-1] <= new.start[1:]) | (np.diff(new.owner) > 0))
            if kind == 1 and review.decided.status[one] != "rejected":
                assert decided.token_status[a] == verdict
            if kind == 2:
                assert decided.shown.token_spelling[a] == f"s{shift}"
            if kind == 3:
                assert new.label[a] == new.label[b]
    for before in history[-2::-1]:
        review.undo()
        assert shown(run) == before
