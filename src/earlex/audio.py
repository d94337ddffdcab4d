"""Decodes any media file once, to 16 kHz mono in the cache, and reads spans of it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from earlex.data import MS, SAMPLE_RATE, SECOND, Corpus, Recording, samples, seconds_text
from earlex.errors import EarlexError
from earlex.runtime import Runtime
from earlex.store import atomic, cache_path, digest, file_digest

# Half precision keeps a quiet recording's detail, which 16-bit integers would not.
SAMPLE = np.dtype("<f2")
# An utterance may end this far past its recording; more means the wrong file or offset.
OVERRUN = 100 * MS


def decode(path: Path) -> Recording:
    try:
        if path.stat().st_size == 0:
            raise EarlexError(f"{path}: the file is empty")
        content = file_digest(path)
    except OSError as error:
        raise EarlexError(f"{path}: {error.strerror}") from error
    key = digest(content)
    target = cache_path("audio", key)
    if not target.exists():
        with atomic(target) as partial, partial.open("wb") as file:
            for block in _blocks(path):
                file.write(np.nan_to_num(block.astype(SAMPLE)).tobytes())
    count = target.stat().st_size // SAMPLE.itemsize
    return Recording(path, content, key, count * SECOND // SAMPLE_RATE)


def _blocks(path: Path) -> Iterator[np.ndarray]:
    try:
        # No protocol is allowed, so a playlist posing as audio cannot reach out.
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"protocol_whitelist": "none"}) as container,
        ):
            if not container.streams.audio:
                raise EarlexError(f"{path}: it has no sound track")
            resampler = av.AudioResampler("flt", "mono", SAMPLE_RATE, frame_size=10 * SAMPLE_RATE)
            for frame in container.decode(audio=0):
                yield from (out.to_ndarray()[0] for out in resampler.resample(frame))
            yield from (out.to_ndarray()[0] for out in resampler.resample(None))
    except av.FFmpegError as error:
        raise EarlexError(f"{path}: not readable as audio ({error.strerror})") from error


def read(recording: Recording, start: int, end: int) -> np.ndarray:
    """The samples between two ticks, as float32; silence where they lie outside the file."""
    wave = np.zeros(samples(end - start), np.float32)
    first = samples(start)
    skip = min(max(-first, 0), len(wave))
    path, offset = cache_path("audio", recording.key), max(first, 0) * SAMPLE.itemsize
    found = np.fromfile(path, SAMPLE, len(wave) - skip, offset=offset)
    wave[skip : skip + len(found)] = found
    return wave


def decode_corpus(corpus: Corpus, runtime: Runtime) -> Corpus:
    """The utterances whose audio can be read, with their ends; the rest become problems."""

    def attempt(path: Path) -> Recording | EarlexError:
        try:
            return decode(path)
        except EarlexError as error:
            return error

    paths = list(dict.fromkeys(u.audio for u in corpus.utterances if u.audio))
    outcomes = list(runtime.map(attempt, paths, "Reading audio"))
    recordings = {o.path: o for o in outcomes if isinstance(o, Recording)}
    problems = [f"Skipped {o}" for o in outcomes if isinstance(o, EarlexError)]
    kept = []
    for utterance in corpus.utterances:
        if utterance.audio is None:
            problems.append(f"Skipped {utterance.id}: it names no audio file")
        elif utterance.audio in recordings:
            duration = recordings[utterance.audio].duration
            end = duration if utterance.end is None else utterance.end
            if duration == 0:
                problems.append(f"Skipped {utterance.audio}: it holds no sound")
            elif end > duration + OVERRUN or utterance.start >= duration:
                problems.append(
                    f"Skipped {utterance.id}: it reaches {seconds_text(max(end, utterance.start))}"
                    f" s, but {utterance.audio} lasts {seconds_text(duration)} s"
                    " (the wrong file, or times that are not seconds?)"
                )
            else:
                kept.append(replace(utterance, end=min(end, duration)))
    return replace(
        corpus,
        utterances=tuple(kept),
        problems=(*corpus.problems, *problems),
        recordings=tuple(recordings.values()),
    )


def audio_digest(corpus: Corpus) -> str:
    """A key for what a decoded corpus sounds like, whatever its files are called."""
    return digest([(corpus.recording(u).key, u.start, u.end) for u in corpus.utterances])
