"""A small network under which the frames of two sayings of a word lie close together."""

from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from earlex.data import Frames
from earlex.nn.trainer import Schedule, load_weights, train
from earlex.runtime import Runtime
from earlex.store import State

HIDDEN, DROPOUT = 256, 0.2
# A span is the means of its parts. Training draws a few frames from each, and shakes its edges.
PARTS, DRAWN, JITTER = 3, 2, 2
PAIRS, TEMPERATURE, PASSES, MOST_STEPS = 256, 0.05, 10, 200
# 0.5 would give every direction the same variance.
WHITENING, SAMPLE_ROWS = 0.4, 20_000


class Embedder(nn.Module):
    """Linear axes, and a hidden layer that corrects them."""

    def __init__(self, width: int, hidden: int, out: int) -> None:
        super().__init__()
        self.axes = nn.Parameter(torch.zeros(width, out))
        self.hidden = nn.Linear(width, hidden)
        self.correction = nn.Parameter(torch.zeros(hidden, out))
        self.bias = nn.Parameter(torch.zeros(out))

    @classmethod
    def along(cls, axes: np.ndarray) -> Self:
        embedder = cls(len(axes), HIDDEN, axes.shape[1])
        embedder.axes.data = torch.tensor(axes)
        return embedder

    @classmethod
    def of(cls, state: State) -> Self:
        with torch.random.fork_rng(devices=[]):
            embedder = cls(len(state["axes"]), *state["correction"].shape)
        load_weights(embedder, state)
        return embedder.eval()

    def forward(self, values: Tensor) -> Tensor:
        if self.training:  # drops whole channels of a span
            values = values * functional.dropout(torch.ones_like(values[:, :1]), DROPOUT)
        with torch.autocast(values.device.type, torch.bfloat16, values.dtype == torch.bfloat16):
            mapped = values @ self.axes + self.hidden(values).relu() @ self.correction
        return mapped.float() + self.bias

    def run(self, frames: Frames, rows: np.ndarray | slice, runtime: Runtime) -> Tensor:
        values = torch.from_numpy(frames.read(rows)).to(runtime.device, runtime.fast_dtype)
        return self.to(runtime.device)(values)

    def learn(self, frames: Frames, matches: np.ndarray, runtime: Runtime) -> None:
        """Learns to pick each span's match, a row of `first, stop, first, stop`, from a batch."""
        title, size = "Learning to compare", min(PAIRS, len(matches))

        def loss(step: int) -> Tensor:
            rng = runtime.rng(title, "pairs", step)
            spans = matches[rng.choice(len(matches), size, replace=False)].reshape(-1, 2)
            first, stop = (spans + rng.integers(-JITTER, JITTER + 1, spans.shape)).T[..., None]
            along = np.arange(PARTS * DRAWN) + rng.random((len(spans), PARTS * DRAWN))
            rows = (first + along / (PARTS * DRAWN) * (stop - first)).astype(np.int64)
            mapped = self.run(frames, rows.clip(0, len(frames) - 1), runtime)
            pooled = functional.normalize(mapped.unflatten(1, (PARTS, DRAWN)).mean(2).flatten(1))
            alike = pooled[::2] @ pooled[1::2].T / TEMPERATURE
            own = torch.arange(size, device=alike.device)
            return functional.cross_entropy(alike, own) + functional.cross_entropy(alike.T, own)

        if steps := min(PASSES * len(matches) // PAIRS, MOST_STEPS):
            train(self, loss, Schedule(steps, 2e-3, decay=0.1), runtime, title)

    @torch.no_grad()
    def whiten(self, frames: Frames, runtime: Runtime) -> None:
        """Centres and evens out the directions, so that a cosine means the same in any corpus."""
        sample = self.eval().run(frames, np.s_[:: len(frames) // SAMPLE_ROWS + 1], runtime).cpu()
        mean = sample.mean(0)
        spread, axes = torch.linalg.eigh((sample - mean).T @ (sample - mean) / len(sample))
        white = axes * (spread.clamp_min(0) + 1e-3 * spread.mean() + 1e-9) ** -WHITENING
        self.cpu().bias.sub_(mean)
        for weight in (self.axes, self.correction, self.bias):
            weight.copy_(weight @ white)
