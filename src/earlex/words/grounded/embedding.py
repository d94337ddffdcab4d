"""One vector for each word, by which words are compared."""

import numpy as np
import torch
from torch.nn import functional

from earlex.algo.pooling import pool
from earlex.data import Frames
from earlex.nn.embedder import PARTS, Embedder
from earlex.nn.trainer import seeded, weights
from earlex.runtime import Runtime
from earlex.store import State

SHARD = 1000


def learn_embedding(
    frames: Frames, axes: np.ndarray, matches: np.ndarray, runtime: Runtime
) -> State:
    with seeded(runtime.rng("embedder")):
        embedder = Embedder.along(axes)
    embedder.learn(frames, matches, runtime)
    embedder.whiten(frames, runtime)
    return weights(embedder)


def embed(state: State, frames: Frames, edges: np.ndarray, runtime: Runtime) -> np.ndarray:
    """The words between `edges`, as vectors of length 1."""
    embedder, firsts = Embedder.of(state), range(0, len(edges) - 1, SHARD)
    shards = [edges[first : first + SHARD + 1] for first in firsts]
    found = runtime.map(_embedded, shards, shared=(embedder, frames, runtime))
    embedded = np.empty((len(edges) - 1, PARTS * len(embedder.bias)), np.float32)
    for first, own in zip(firsts, found, strict=True):
        embedded[first : first + SHARD] = own
    return embedded


@torch.no_grad()
def _embedded(
    embedder: Embedder, frames: Frames, runtime: Runtime, edges: np.ndarray
) -> np.ndarray:
    with runtime.turn():
        mapped = embedder.run(frames, slice(edges[0], edges[-1]), runtime)
        unit = functional.normalize(mapped).cpu().numpy()
    return pool(unit, edges[:-1] - edges[0], edges[1:] - edges[0], PARTS)
