"""Scores each kind of unit on Mboshi with pauses given, and the words that are found in them."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.common import arguments, measure, percent, print_table

SETUPS = {
    "hmm": ("--units", "hmm", "--encoder", "mfcc"),
    "shmm": ("--units", "shmm"),
    "hshmm": ("--units", "hshmm"),
    "vqvae": ("--units", "vqvae", "--encoder", "mfcc"),
    "vqwav2vec-16": ("--units", "vqwav2vec", "--set", "units.count=16"),
    "vqwav2vec-36": ("--units", "vqwav2vec", "--set", "units.count=36"),
    "kmeans-mfcc": ("--units", "kmeans", "--encoder", "mfcc"),
    "kmeans-whisper": ("--units", "kmeans"),
    "hmm-whisper": ("--units", "hmm"),
}


def rows(names: list[str], methods: list[str], corpus: Path, work: Path) -> Iterator[list[object]]:
    inputs = corpus / "corpus.tsv", "--speech", corpus / "speech.vad"
    for name in names:
        done = measure(*inputs, *SETUPS[name], out=work / f"units-{name}", verb="units")
        units = done.scores(corpus)["units"]
        row = [name, units["nmi"], percent(units, "boundary"), units["inventory"]]
        row += [units["mean_length"], f"{done.seconds:.0f} s, {done.gigabytes:.1f} GB"]
        for method in methods:
            words = measure(*inputs, *SETUPS[name], "--method", method, out=work / "unit-words")
            scores = words.scores(corpus)
            row.append(
                ", ".join(f"{percent(scores, k):.1f}" for k in ("token", "boundary", "window"))
            )
        yield row


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("rows", nargs="*", default=list(SETUPS), help=f"of {list(SETUPS)}")
    parser.add_argument("--methods", nargs="*", default=["even", "dpseg", "attention-rnn"])
    args = parser.parse_args()
    header = ["units", "NMI", "phone boundary F", "kinds", "in an utterance", "cost"]
    header += [f"{method}: token, boundary, window F" for method in args.methods]
    print_table(header, rows(args.rows, args.methods, args.data / "mboshi", args.work))
