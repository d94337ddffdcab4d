"""Turns clean synthetic clauses into recordings, and writes them as a corpus with true times."""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from scipy import signal

from earlex.data import PAUSE, SAMPLE_RATE
from tools.voices import RATE, Span, Speech


@dataclass(frozen=True)
class Room:
    """How a speaker sounds. `speed` moves pitch and formants too; `noise` is dB below speech."""

    speed: float
    echo: float
    noise: float
    tilt: float

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Room":
        speed, echo = rng.uniform(0.82, 1.15), rng.uniform(0, 0.7)
        return cls(speed, echo, noise=rng.uniform(12, 45), tilt=rng.uniform(-0.8, 0.8))


@dataclass(frozen=True)
class Take:
    id: str
    speaker: str
    translation: str
    speech: Speech
    """At 16 kHz."""


def record(clauses: list[Speech], room: Room, rng: np.random.Generator) -> Speech:
    """The clauses with pauses around them, as a microphone in that room would hear them."""
    pieces, words, phones = [], [], []
    down = round(room.speed * 200 * RATE / SAMPLE_RATE)
    stretch = 200 * RATE / down / SAMPLE_RATE
    for clause in clauses:
        pieces.append(np.zeros(int(rng.uniform(0.08, 0.6) * SAMPLE_RATE)))
        at = sum(map(len, pieces)) / SAMPLE_RATE
        for out, spans in ((words, clause.words), (phones, clause.phones)):
            out += [(at + a * stretch, at + b * stretch, name) for a, b, name in spans]
        pieces.append(signal.resample_poly(clause.wave, 200, down))
    wave = np.concatenate([*pieces, np.zeros(int(rng.uniform(0.2, 0.5) * SAMPLE_RATE))])
    time = np.arange(SAMPLE_RATE // 2) / SAMPLE_RATE
    response = rng.normal(size=len(time)) * 10 ** (-3 * time / (0.05 + 0.6 * room.echo))
    response *= room.echo / np.linalg.norm(response)
    response[:2] += 1, room.tilt
    wave = signal.fftconvolve(wave, response)[: len(wave)]
    noise = signal.lfilter([1], [1, -rng.uniform(0, 0.99)], rng.normal(size=len(wave)))
    wave += noise * wave.std() / noise.std() * 10 ** (-room.noise / 20)
    return Speech((0.7 * wave / np.abs(wave).max()).astype(np.float32), words, phones)


def write_corpus(takes: Iterable[Take], folder: Path, bit_rate: int) -> None:
    """Opus files, `corpus.tsv`, and the true times in `gold.wrd` and `gold.phn`."""
    (folder / "audio").mkdir(parents=True, exist_ok=True)
    rows, words, phones = [("id", "audio", "speaker", "translation")], [], []
    for take in takes:
        name = f"audio/{take.id}.opus"
        _write_opus(take.speech.wave, folder / name, bit_rate)
        rows.append((take.id, name, take.speaker, take.translation))
        timed = _with_pauses(take.speech.phones, len(take.speech.wave) / SAMPLE_RATE)
        for lines, spans in ((words, take.speech.words), (phones, timed)):
            lines += [f"{take.id} {a:.3f} {b:.3f} {label}\n" for a, b, label in spans]
    with (folder / "corpus.tsv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(rows)
    (folder / "gold.wrd").write_text("".join(words), "utf-8")
    (folder / "gold.phn").write_text("".join(phones), "utf-8")


def _with_pauses(phones: list[Span], duration: float) -> list[Span]:
    starts = [start for start, _, _ in phones] + [duration]
    ends = [0.0] + [end for _, end, _ in phones]
    pauses = [(a, b, PAUSE) for a, b in zip(ends, starts, strict=True) if b - a > 0.001]
    return sorted(phones + pauses)


def _write_opus(wave: np.ndarray, path: Path, bit_rate: int) -> None:
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libopus", SAMPLE_RATE, layout="mono", bit_rate=bit_rate)
        frame = av.AudioFrame.from_ndarray(wave[None], format="flt", layout="mono")
        frame.sample_rate = SAMPLE_RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
