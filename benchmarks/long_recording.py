"""Joins Mboshi into one recording of 4.5 hours, and runs it with an EAF of its translations,
with no EAF, and through `apply`. Compare with the row mboshi-raw of `benchmarks.figures`."""

import wave
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from lxml import etree

from benchmarks.common import arguments, measure, percent, print_table, read_rows
from earlex import audio, metrics
from earlex.data import MS, SAMPLE_RATE, SECOND, Segments
from earlex.formats.alignments import read_alignments


def join(rows: list[dict[str, str]], path: Path) -> np.ndarray:
    """Writes the recording, and returns where each file starts in it and where the last ends."""
    edges = [0]
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        for recording in (audio.decode(Path(row["audio"])) for row in rows):
            length = recording.duration // MS * MS
            file.writeframes((audio.read(recording, 0, length).clip(-1, 1) * 32767).astype("<i2"))
            edges.append(edges[-1] + length)
    return np.array(edges)


def write_eaf(rows: list[dict[str, str]], edges: np.ndarray, media: Path) -> Path:
    add, root = etree.SubElement, etree.Element("ANNOTATION_DOCUMENT")
    add(add(root, "HEADER"), "MEDIA_DESCRIPTOR", MEDIA_URL=media.resolve().as_uri())
    order = add(root, "TIME_ORDER")
    for i, edge in enumerate(edges):
        add(order, "TIME_SLOT", TIME_SLOT_ID=f"ts{i}", TIME_VALUE=str(edge // MS))
    speakers = dict.fromkeys(row["speaker"] for row in rows)
    tiers = {who: add(root, "TIER", TIER_ID=f"ft@{who}", PARTICIPANT=who) for who in speakers}
    for i, row in enumerate(rows):
        slots = {
            "ANNOTATION_ID": f"a{i}",
            "TIME_SLOT_REF1": f"ts{i}",
            "TIME_SLOT_REF2": f"ts{i + 1}",
        }
        annotation = add(add(tiers[row["speaker"]], "ANNOTATION"), "ALIGNABLE_ANNOTATION", slots)
        add(annotation, "ANNOTATION_VALUE").text = row["translation"]
    etree.ElementTree(root).write(media.with_suffix(".eaf"), encoding="utf-8")
    return media.with_suffix(".eaf")


def in_files(tokens: Segments, ids: list[str], edges: np.ndarray) -> Segments:
    """Words of the long recording, back in the files that the gold times are in."""
    owner = np.searchsorted(edges, (tokens.start + tokens.end) // 2) - 1
    start, end = (tokens.start - edges[owner]).clip(0), tokens.end - edges[owner]
    return Segments.of(ids, owner, start, end, tokens.label)


def runs(names: list[str], corpus: Path, work: Path, cold: bool) -> Iterator[list[object]]:
    rows, media = read_rows(corpus), work / "long" / "mboshi.wav"
    edges = join(rows, media)
    eaf = write_eaf(rows, edges, media)
    gold = read_alignments(corpus / "gold.wrd"), read_alignments(corpus / "gold.phn")
    inputs = {"eaf": [eaf], "bare": [media], "apply": [work / "long-eaf", media]}
    for name in names:
        verb = "apply" if name == "apply" else "discover"
        done = measure(*inputs[name], out=work / f"long-{name}", verb=verb, cold=cold)
        found = in_files(done.run.lexicon.tokens, [row["id"] for row in rows], edges)
        token = percent(metrics.boundary_and_token(found, *gold), "token")
        yield [
            name,
            token,
            done.seconds,
            edges[-1] / SECOND / done.seconds,
            f"{done.gigabytes:.2f}",
        ]


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("rows", nargs="*", default=["eaf", "bare", "apply"], help="apply needs eaf")
    parser.add_argument("--warm", action="store_true", help="use the cache; times then mean little")
    args = parser.parse_args()
    header = "run", "token F", "seconds", "times real time", "GB"
    print_table(header, runs(args.rows, args.data / "mboshi", args.work, not args.warm))
