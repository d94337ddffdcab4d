"""Prints the figures of the default method beside the `even` floor, and its calibration."""

from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import arguments, measure, percent, print_table, read_rows, write_rows
from earlex.data import Lexicon
from earlex.formats.alignments import read_alignments
from earlex.metrics import good_entries

# The corpus, whether its pauses are given, and whether its translations are kept.
RUNS = {
    "mboshi-raw": ("mboshi", False, True),
    "mboshi-pauses": ("mboshi", True, True),
    "mboshi-untranslated": ("mboshi", True, False),
    "arctic-raw": ("arctic", False, True),
}
BANDS = (0.85, 1), (0.7, 0.85), (0.5, 0.7), (0.3, 0.5), (0.1, 0.3)


def calibration(found: Lexicon, corpus: Path) -> list[str]:
    """In each band of confidence, the share of the entries that are good."""
    good = list(good_entries(found.tokens, read_alignments(corpus / "gold.wrd")))
    bands = (np.flatnonzero((found.confidence > a) & (found.confidence <= b)) for a, b in BANDS)
    return [f"{np.isin(own, good).sum()} of {len(own)}" for own in bands]


def lexicon(scores: dict[str, Any]) -> str:
    return ", ".join(str(count) for count in scores["lexicon"].values() if count is not None)


def whole(name: str, data: Path, work: Path) -> list[object]:
    folder, paused, translated = RUNS[name]
    corpus = data / folder
    table = corpus / "corpus.tsv"
    if not translated:
        table = write_rows(
            [row | {"translation": ""} for row in read_rows(corpus)], work / f"{name}.tsv"
        )
    inputs = [table, *(("--speech", corpus / "speech.vad") if paused else ())]
    done = measure(*inputs, out=work / name)
    scores, floor = done.scores(corpus), measure(*inputs, "--method", "even", out=work / "even")
    shown = [percent(scores, kind) for kind in ("token", "boundary", "window")]
    sure = calibration(done.run.lexicon, corpus)
    return [name, percent(floor.scores(corpus), "token"), *shown, lexicon(scores), *sure]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("rows", nargs="*", default=list(RUNS), help=f"of {list(RUNS)}")
    args = parser.parse_args()
    bands = (f"good at {low} to {high}" for low, high in BANDS)
    header = "run", "even", "token F", "boundary F", "window F", "lexicon", *bands
    print_table(header, (whole(name, args.data, args.work) for name in args.rows))
