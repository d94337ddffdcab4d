"""Prints the figures of the default method, each beside the `even` floor and its target."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import earlex
from benchmarks.common import arguments, measure, percent, print_table, read_rows, write_rows
from earlex import audio
from earlex.data import SECOND

SLICE = 20 * 60 * SECOND
# The corpus, whether its pauses are given, whether its translations are kept, and the target.
RUNS = {
    "mboshi-raw": ("mboshi", False, True, "19; 400, 65, 270; 600 s, 4 GB"),
    "mboshi-pauses": ("mboshi", True, True, "22"),
    "mboshi-untranslated": ("mboshi", True, False, ""),
    "arctic-raw": ("arctic", False, True, "35"),
}


def lexicon(scores: dict[str, Any]) -> str:
    return ", ".join(str(count) for count in scores["lexicon"].values() if count is not None)


def whole(name: str, data: Path, work: Path, cold: bool) -> list[object]:
    folder, paused, translated, target = RUNS[name]
    corpus = data / folder
    table = corpus / "corpus.tsv"
    if not translated:
        table = write_rows(
            [row | {"translation": ""} for row in read_rows(corpus)], work / f"{name}.tsv"
        )
    inputs = [table, *(("--speech", corpus / "speech.vad") if paused else ())]
    done = measure(*inputs, out=work / name, cold=cold)
    scores, floor = done.scores(corpus), measure(*inputs, "--method", "even", out=work / "even")
    shown = [percent(scores, kind) for kind in ("token", "boundary", "window")]
    cost = f"{done.seconds:.0f} s, {done.gigabytes:.1f} GB"
    return [name, percent(floor.scores(corpus), "token"), *shown, lexicon(scores), cost, target]


def slices(corpus: Path, work: Path, every: int) -> Iterator[list[object]]:
    """Consecutive 20-minute parts of a corpus, raw, each as a corpus of its own."""
    rows = read_rows(corpus)
    part = np.cumsum([audio.decode(Path(row["audio"])).duration for row in rows]) // SLICE
    for number in range(0, part[-1], every):
        own = [rows[i] for i in np.flatnonzero(part == number)]
        table, ids = write_rows(own, work / "slice.tsv"), [row["id"] for row in own]
        gold = corpus / "gold.wrd", corpus / "gold.phn"
        choices = {"method": "even"}, {"settings": {"rounds": 0}}, {}
        runs = (earlex.discover(table, work / "slice", quiet=True, **chosen) for chosen in choices)
        scores = [earlex.score(run, *gold, only=ids) for run in runs]
        yield [
            f"{corpus.name} {number + 1}",
            *(percent(s, "token") for s in scores),
            lexicon(scores[-1]),
        ]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument(
        "rows", nargs="*", default=[*RUNS, "slices"], help=f"of {[*RUNS, 'slices']}"
    )
    parser.add_argument("--warm", action="store_true", help="use the cache; times then mean little")
    parser.add_argument("--every", type=int, default=1, help="take every nth slice")
    args = parser.parse_args()
    if names := [name for name in args.rows if name != "slices"]:
        header = "run", "even", "token F", "boundary F", "window F", "lexicon", "cost", "target"
        print_table(header, (whole(name, args.data, args.work, not args.warm) for name in names))
    if "slices" in args.rows:
        parts = (slices(args.data / name, args.work, args.every) for name in ("mboshi", "arctic"))
        header = "20-minute slice", "even", "shipped detector", "token F", "lexicon"
        print_table(header, (row for part in parts for row in part))
