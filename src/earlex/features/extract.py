"""Runs an encoder over the speech, and standardises its frames for each speaker."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch

from earlex.audio import audio_digest
from earlex.data import SECOND, Corpus, Frames, Segments, offsets_of
from earlex.features.encoder import Encoder
from earlex.features.packing import Piece, frame_counts, pack, render
from earlex.runtime import Runtime
from earlex.store import State, atomic, cache_path, digest, read_state, write_state

WINDOWS_IN_SHARD = 8
# A speaker's statistics start from this much speech of the average speaker.
PRIOR = 10 * SECOND


def extract(
    corpus: Corpus,
    speech: Segments,
    encoder: Encoder,
    runtime: Runtime,
    average: np.ndarray | None = None,
) -> tuple[Frames, np.ndarray]:
    """The frames, and the average speaker's mean and mean square.

    `average` replaces this corpus's own, so that a short recording is standardised as an earlier
    corpus was. Where no speaker is named, each recording counts as one.
    """
    numbers: dict[str, int] = {}
    names = [u.speaker or corpus.recording(u).key for u in corpus.utterances]
    speaker = np.array([numbers.setdefault(name, len(numbers)) for name in names])[speech.owner]
    offsets = offsets_of(frame_counts(speech, encoder.hop))
    key = digest(audio_digest(corpus), speech.offsets, speech.start, speech.end)
    key = digest(key, speaker, encoder.key, average)
    matrix, summary = (cache_path("features", key + kind) for kind in (".npy", ".safetensors"))
    with runtime.step("features", key) as inner:
        if not (matrix.exists() and summary.exists()):
            windows = pack(corpus, speech, encoder.hop, encoder.window)
            rows = np.repeat(speaker.astype(np.int32), np.diff(offsets))
            shards = partial(_shards, windows, rows, encoder, inner)
            moments, average = _moments(shards("Listening"), rows, encoder.hop, average)
            _write_standardised(matrix, shards(""), len(rows), moments)
            write_state(summary, {"average": average})
    frames = Frames(np.load(matrix, mmap_mode="r"), offsets, encoder.hop, speech)
    return frames, read_state(summary)["average"]


Shards = Iterator[tuple[torch.Tensor, torch.Tensor]]


def _shards(
    windows: list[list[Piece]], speaker: np.ndarray, encoder: Encoder, runtime: Runtime, title: str
) -> Shards:
    """The raw frames and their speakers, a few minutes at a time; each shard is encoded once."""

    @torch.inference_mode()
    def encode(first: int) -> State:
        shard = windows[first : first + WINDOWS_IN_SHARD]
        waves, keep = zip(*(render(w, encoder.hop, encoder.window) for w in shard), strict=True)
        batch = 1 if runtime.device.type == "cpu" else WINDOWS_IN_SHARD
        inputs = torch.from_numpy(np.stack(waves)).to(runtime.device).split(batch)
        values = torch.cat([encoder(x).clamp(-6e4, 6e4).half().cpu() for x in inputs])
        return {"values": values.numpy()[np.stack(keep)]}

    at = 0
    for first in runtime.track(range(0, len(windows), WINDOWS_IN_SHARD), title):
        values = torch.from_numpy(runtime.kept(f"shard {first}", partial(encode, first))["values"])
        yield values.float(), torch.from_numpy(speaker[at : at + len(values)])
        at += len(values)


def _moments(
    shards: Shards, speaker: np.ndarray, hop: int, average: np.ndarray | None
) -> tuple[torch.Tensor, np.ndarray]:
    """Each speaker's mean and mean square, as (2, speakers, width), and the average speaker's."""
    count = torch.from_numpy(np.bincount(speaker))[:, None]
    sums = None
    for values, own in shards:
        if sums is None:
            sums = torch.zeros(2, len(count), values.shape[1], dtype=torch.float64)
        sums[0].index_add_(0, own, values.double())
        sums[1].index_add_(0, own, values.double().square())
    assert sums is not None
    average = (sums.sum(1) / count.sum()).numpy() if average is None else average
    prior = PRIOR // hop
    return (sums + prior * torch.tensor(average)[:, None]) / (count + prior), average


def _write_standardised(path: Path, shards: Shards, rows: int, moments: torch.Tensor) -> None:
    mean = moments[0].float()
    scale = (moments[1] - moments[0].square()).clamp_min(1e-8).rsqrt().float()
    header = {"descr": "<f2", "fortran_order": False, "shape": (rows, mean.shape[1])}
    with atomic(path) as partial_path, partial_path.open("wb") as file:
        np.lib.format.write_array_header_1_0(file, header)
        for values, own in shards:
            file.write(((values - mean[own]) * scale[own]).half().numpy().tobytes())
