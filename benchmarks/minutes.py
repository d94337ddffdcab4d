"""Prints and plots the default method's quality against minutes of Mboshi, raw.

Three places in the corpus each start nested slices. Token F is always scored on the first ten
minutes after those places, so that only what the method has heard differs.
"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import earlex
from benchmarks.common import arguments, percent, print_table, read_rows, write_rows
from earlex import audio
from earlex.data import SECOND

MINUTES, STARTS = (10, 20, 60, 270), (20, 110, 200)
KINDS = {"with translations": True, "without": False}


def measured(corpus: Path, work: Path, translated: bool) -> np.ndarray:
    """Token F and good entries, by minutes and place."""
    rows = [row if translated else row | {"translation": ""} for row in read_rows(corpus)]
    minute = np.cumsum([audio.decode(Path(row["audio"])).duration for row in rows]) / (60 * SECOND)
    gold, found = (corpus / "gold.wrd", corpus / "gold.phn"), []

    def after(start: float, length: float) -> list[dict[str, str]]:
        return [row for row, at in zip(rows, minute, strict=True) if 0 <= at - start < length]

    for length in MINUTES:
        for start in STARTS:
            own = after(start, length) if length < MINUTES[-1] else rows
            run = earlex.discover(write_rows(own, work / "slice.tsv"), work / "slice", quiet=True)
            first, whole = (
                earlex.score(run, *gold, only=[row["id"] for row in scored])
                for scored in (after(start, MINUTES[0]), own)
            )
            found.append((percent(first, "token"), whole["lexicon"]["words"]))
    return np.reshape(found, (len(MINUTES), len(STARTS), 2))


def plot(results: dict[str, np.ndarray], path: Path) -> None:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    for score, (axes, title) in enumerate(
        zip(figure.subplots(1, 2), ("Token F", "Distinct words found well"), strict=True)
    ):
        for kind, found in results.items():
            values = found[..., score]
            axes.plot(MINUTES, values.mean(1), "o-", label=kind)
            axes.fill_between(MINUTES, values.min(1), values.max(1), alpha=0.15)
        axes.set(title=title, xscale="log", xlabel="Minutes of audio", ylim=(0, None))
        axes.set_xticks(MINUTES, map(str, MINUTES))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    figure.axes[0].legend(loc="lower right")
    figure.savefig(path, dpi=100)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--plot", type=Path, default=Path("docs/minutes.png"))
    args = parser.parse_args()
    results = {kind: measured(args.data / "mboshi", args.work, has) for kind, has in KINDS.items()}
    plot(results, args.plot)
    header = [f"{kind}: {score}" for kind in KINDS for score in ("token F", "good entries")]
    means = np.concatenate([found.mean(1) for found in results.values()], axis=1)
    print_table(["minutes", *header], ([m, *row] for m, row in zip(MINUTES, means, strict=True)))
