"""The inputs of `benchmarks.speed`: parts of a corpus, and the corpus ten times over."""

import wave
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import read_rows, write_rows
from earlex import audio
from earlex.data import SAMPLE_RATE, SECOND, Corpus, Utterance
from earlex.runtime import Runtime

# The same samples under these rates are 12.5% slower to 12.5% faster, and as much lower or higher.
RATES = [SAMPLE_RATE + 400 * step for step in range(-5, 6) if step]
NOISE_DB = -45, -30
Row = dict[str, str]


def waves(rows: list[Row]) -> Iterator[np.ndarray]:
    corpus = Corpus(tuple(Utterance(row["id"], Path(row["audio"])) for row in rows))
    recordings = audio.decode_corpus(corpus, Runtime()).recordings
    assert len(recordings) == len(rows)
    return (audio.read(recording, 0, recording.duration) for recording in recordings)


def share_of(corpus: Path, share: float) -> list[Row]:
    """Rows spread evenly over the corpus."""
    return read_rows(corpus)[:: round(1 / share)]


def first_minute(corpus: Path) -> list[Row]:
    rows, heard = [], 0
    for row in read_rows(corpus):
        rows.append(row)
        if (heard := heard + audio.decode(Path(row["audio"])).duration) >= 60 * SECOND:
            break
    return rows


def tenfold(rows: list[Row], folder: Path) -> Path:
    """The table of ten WAV copies of each file, each at its own speed, with its own white noise,
    and by a speaker of its own. It is made once."""
    table, rng = folder / "corpus.tsv", np.random.default_rng(0)
    if table.exists():
        return table
    noise, copies = rng.standard_normal(1 << 24, np.float32), {rate: [] for rate in RATES}
    for row, samples in zip(rows, waves(rows), strict=True):
        for rate in RATES:
            first = rng.integers(len(noise) - len(samples))
            level = np.float32(10 ** (rng.uniform(*NOISE_DB) / 20)) * samples.std()
            noisy = samples + level * noise[first : first + len(samples)]
            name = f"{rate}/{row['id']}-{rate}.wav"
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with wave.open(str(folder / name), "wb") as file:
                file.setparams((1, 2, rate, 0, "NONE", ""))
                file.writeframes((noisy.clip(-1, 1) * 32767).astype("<i2"))
            names = {column: f"{row[column]}-{rate}" for column in ("id", "speaker")}
            copies[rate].append(row | names | {"audio": name})
    return write_rows([row for own in copies.values() for row in own], table)
