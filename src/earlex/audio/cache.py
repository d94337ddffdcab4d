"""Decoded samples in the cache, named by the content of their file."""

import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np

from earlex.audio.channels import Levels, channel_weights
from earlex.audio.stream import BLOCK, SILENCE, opened, refuse_if_unusable
from earlex.data import SAMPLE_RATE, SECOND, Corpus, Recording, samples
from earlex.store import atomic, cache_path, digest, known_digest

# Half precision keeps a quiet recording's detail, which 16-bit integers would not.
SAMPLE = np.dtype("<f2")
LOUDEST = float(np.finfo(SAMPLE).max)


class Remarks(NamedTuple):
    """What decoding found out. It is kept beside the samples, to be said on every run."""

    channel: str = ""
    damaged: bool = False


def decode(path: Path, channel: str = "auto") -> Recording:
    """`channel` is `auto`, `mix` or a number from 1, and means nothing to a mono file."""
    try:
        content = known_digest(path)
    except OSError:
        with opened(path):  # names the cause
            raise
    keys = digest(content), digest(content, channel)
    key = next((key for key in keys if cache_path("audio", key).exists()), None)
    key = key or _store(path, channel, *keys)
    count = cache_path("audio", key).stat().st_size // SAMPLE.itemsize
    return Recording(path, content, key, count * SECOND // SAMPLE_RATE)


def remarks(recording: Recording) -> Remarks:
    path = cache_path("audio", f"{recording.key}.json")
    return Remarks(*json.loads(path.read_bytes())) if path.exists() else Remarks()


def _store(path: Path, channel: str, mono_key: str, chosen_key: str) -> str:
    with opened(path) as sound:
        rest = sound.blocks()
        first = next(rest, np.zeros((0, 1), np.float32))
        key = mono_key if first.shape[1] == 1 else chosen_key
        with atomic(cache_path("audio", key)) as partial, partial.open("wb") as file:
            blocks: Iterator[np.ndarray] = map(_finite, chain([first], rest))
            choice: list[str] = []
            if first.shape[1] > 1:
                blocks = _one_channel(path, blocks, first.shape[1], channel, choice)
            count, peak = 0, 0.0
            for block in blocks:
                file.write(block.astype(SAMPLE).tobytes())
                count, peak = count + len(block), max(peak, np.abs(block).max(initial=0))
                if count > SAMPLE_RATE:
                    refuse_if_unusable(path, count * SECOND // SAMPLE_RATE, False)
            refuse_if_unusable(path, count * SECOND // SAMPLE_RATE, peak < SILENCE)
            found = Remarks("".join(choice), sound.damaged > 0)
            if any(found):
                with atomic(cache_path("audio", f"{key}.json")) as note:
                    note.write_text(json.dumps(found), "ascii")
    return key


def _finite(block: np.ndarray) -> np.ndarray:
    if np.abs(block).max(initial=0) <= LOUDEST:
        return block
    return np.nan_to_num(block).clip(-LOUDEST, LOUDEST)


def _one_channel(
    path: Path, blocks: Iterator[np.ndarray], count: int, channel: str, choice: list[str]
) -> Iterator[np.ndarray]:
    """The channels wait on disk until all has been heard. The choice is added to `choice`."""
    levels = Levels(count)
    with TemporaryFile(dir=cache_path("audio")) as spool:
        for block in blocks:
            levels.add(block)
            spool.write(block.tobytes())
        weights, words = channel_weights(path, levels, channel)
        choice.append(words)
        spool.seek(0)
        while data := spool.read(BLOCK * SAMPLE_RATE * count * 4):
            block = np.frombuffer(data, np.float32).reshape(-1, count)
            yield _finite(block @ weights.astype(np.float32))


def read(recording: Recording, start: int, end: int) -> np.ndarray:
    """The samples between two ticks, as float32; silence where they lie outside the file."""
    wave = np.zeros(samples(end - start), np.float32)
    first = samples(start)
    skip = min(max(-first, 0), len(wave))
    path, offset = cache_path("audio", recording.key), max(first, 0) * SAMPLE.itemsize
    found = np.fromfile(path, SAMPLE, len(wave) - skip, offset=offset)
    wave[skip : skip + len(found)] = found
    return wave


def audio_digest(corpus: Corpus) -> str:
    """A key for what a decoded corpus sounds like, whatever its files are called."""
    return digest([(corpus.recording(u).key, u.start, u.end) for u in corpus.utterances])
