"""Nearest neighbours by cosine."""

import numpy as np
import torch

from earlex.nn.codebook import kmeans
from earlex.runtime import Runtime

BLOCK_CELLS, GROUP = 1 << 22, 16
# Past `EXACT` keys, a query looks only in its own cell, and each key lies in its nearest few.
EXACT, KEYS_PER_CELL, CELLS_PER_KEY = 50_000, 4_000, 4


def neighbours(
    queries: np.ndarray, keys: np.ndarray, count: int, runtime: Runtime
) -> tuple[np.ndarray, np.ndarray]:
    """For each unit-length query, up to `count` keys and their cosines, nearest first."""
    if len(keys) <= EXACT:
        return _exact(queries, keys, count, runtime)
    rng, cells = runtime.rng("cells"), len(keys) // KEYS_PER_CELL
    sample = torch.from_numpy(keys[rng.permutation(len(keys))[: 100 * cells]])
    centres = torch.nn.functional.normalize(kmeans(sample, cells, rng)).numpy()
    homes = _exact(keys, centres, CELLS_PER_KEY, runtime)[0]
    home = _exact(queries, centres, 1, runtime)[0][:, 0]
    index = np.empty((len(queries), count), np.int64)
    cosine = np.empty((len(queries), count), np.float32)
    for cell in np.unique(home):
        asking, held = home == cell, np.flatnonzero((homes == cell).any(1))
        held = held if len(held) >= count else np.arange(len(keys))
        found, cosine[asking] = _exact(queries[asking], keys[held], count, runtime)
        index[asking] = held[found]
    return index, cosine


def _exact(
    queries: np.ndarray, keys: np.ndarray, count: int, runtime: Runtime
) -> tuple[np.ndarray, np.ndarray]:
    count, groups = min(count, len(keys)), -(-len(keys) // GROUP)
    padded = torch.zeros(groups * GROUP, keys.shape[1], dtype=runtime.fast_dtype)
    padded[: len(keys)] = torch.from_numpy(keys)
    padded = padded.to(runtime.device)
    index = torch.empty(len(queries), count, dtype=torch.int64)
    cosine = torch.empty(len(queries), count)
    rows = max(BLOCK_CELLS // len(padded), 64)
    for first in range(0, len(queries), rows):
        block = slice(first, first + rows)
        scores = torch.from_numpy(queries[block]).to(padded) @ padded.T
        scores[:, len(keys) :] = -2
        # The best keys lie in the groups with the best maxima, which are far quicker to sort.
        maxima = scores.unflatten(1, (GROUP, groups)).amax(1).float()
        best = maxima.topk(min(count, groups), sorted=False).indices
        places = (best[:, :, None] + groups * torch.arange(GROUP).to(best)).flatten(1)
        top = scores.gather(1, places).float().topk(count)
        index[block], cosine[block] = places.gather(1, top.indices), top.values
    return index.numpy(), cosine.numpy()
