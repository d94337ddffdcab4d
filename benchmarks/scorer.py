"""Scores a run or a class file, beside `zerospeech-tde` where that is installed.

    python benchmarks/scorer.py RUN_OR_CLASS_FILE --words gold.wrd --phones gold.phn

Times are CPU seconds in this process. They include reading the files, but not the imports.
"""

import argparse
import contextlib
import csv
import io
import math
import tempfile
import time
from pathlib import Path

import numpy as np

from earlex.data import Segments
from earlex.formats.alignments import numbered, read_alignments, to_ticks
from earlex.formats.classes import read_classes, write_classes
from earlex.metrics import score

RATED = ("boundary", "token", "type", "grouping")
SIDES = ("precision", "recall")


def run_as_classes(run: Path) -> str:
    with (run / "words.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    start, end = (to_ticks([float(row[key]) for row in rows]) for key in ("start", "end"))
    entry = np.array([int(row["entry"]) - 1 for row in rows])
    ids, owner = numbered(row["utterance"] for row in rows)
    return write_classes(Segments.of(ids, owner, start, end, entry))


def ours(classes: Path, words: Path, phones: Path) -> tuple[dict, float]:
    began = time.process_time()
    scores = score(read_classes(classes), read_alignments(words), read_alignments(phones))
    flat = {f"{name} {side}": scores[name][side] for name in RATED for side in SIDES}
    flat |= {name: scores[name] for name in ("ned", "pairs", "coverage")}
    return flat, time.process_time() - began


def reference(classes: Path, words: Path, phones: Path, grouping: bool) -> tuple[dict, dict]:
    """The reference's scores, and its time without and with grouping, which is its slowest."""
    from tde.measures.boundary import Boundary
    from tde.measures.coverage import Coverage
    from tde.measures.grouping import Grouping
    from tde.measures.ned import Ned
    from tde.measures.token_type import TokenType
    from tde.readers.disc_reader import Disc
    from tde.readers.gold_reader import Gold

    began = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        gold = Gold(wrd_path=str(words), phn_path=str(phones))
        found = Disc(str(classes), gold)
    boundary, tokens = Boundary(gold, found), TokenType(gold, found)
    coverage, ned = Coverage(gold, found), Ned(found)
    boundary.compute_boundary()
    tokens.compute_token_type()
    coverage.compute_coverage()
    ned.compute_ned()
    flat = {"ned": ned.ned, "pairs": ned.n_pairs, "coverage": coverage.coverage}
    for side in SIDES:
        flat[f"boundary {side}"] = getattr(boundary, side)
        flat[f"token {side}"], flat[f"type {side}"] = getattr(tokens, side)
    taken = {"without grouping": time.process_time() - began}
    if grouping:
        groups = Grouping(found)
        groups.compute_grouping()
        flat |= {f"grouping {side}": getattr(groups, side) for side in SIDES}
        taken["with grouping"] = time.process_time() - began
    return {name: None if math.isnan(value) else value for name, value in flat.items()}, taken


def times(*files: str) -> tuple[float, float]:
    """Earlex's time for every score, and the reference's without grouping: 0 if it is missing."""
    classes, words, phones = map(Path, files)
    seconds = [ours(classes, words, phones)[1] for _ in range(2)][-1]
    try:
        return seconds, reference(classes, words, phones, grouping=False)[1]["without grouping"]
    except ImportError:
        return seconds, 0


def difference(a: float | None, b: float | None) -> float:
    if a is None or b is None:
        return 0.0 if a is b else math.inf
    return abs(a - b)


def cell(value: float | None) -> str:
    return f"{value:16.7f}" if isinstance(value, float) else f"{value!s:>16}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("found", type=Path, metavar="RUN_OR_CLASS_FILE")
    parser.add_argument("--words", type=Path, required=True)
    parser.add_argument("--phones", type=Path, required=True)
    parser.add_argument("--no-grouping", action="store_true", help="skip it in the reference")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        classes = args.found
        if classes.is_dir():
            classes = Path(folder) / "run.class"
            classes.write_text(run_as_classes(args.found), encoding="utf-8")
        files = classes, args.words, args.phones
        _, first = ours(*files)
        scores, again = ours(*files)
        try:
            theirs, taken = reference(*files, grouping=not args.no_grouping)
        except ImportError as error:
            theirs, taken = {}, {}
            print(f"No comparison ({error}): pip install zerospeech-tde pandas")

    print(f"{'':20}{'earlex':>16}" + (f"{'zerospeech-tde':>16}" if theirs else ""))
    for name, value in scores.items():
        print(f"{name:20}{cell(value)}" + (cell(theirs[name]) if name in theirs else ""))
    if theirs:
        largest = max(difference(scores[name], value) for name, value in theirs.items())
        print(f"largest difference: {largest:.1e}")
    print(f"earlex, every score: {again:.2f} s ({first:.2f} s at first, loading its kernels)")
    for name, seconds in taken.items():
        print(f"zerospeech-tde {name}: {seconds:.2f} s, {seconds / again:.0f} times as long")


if __name__ == "__main__":
    main()
