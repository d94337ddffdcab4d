"""An affine map of the frames for each speaker, towards the units that all share (fMLLR).

All cells have one covariance, which gives the likeliest map in closed form.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import torch
from torch import Tensor

from earlex.data import SECOND, Frames
from earlex.nn.codebook import centroids
from earlex.store import State

# A map starts from this much speech that needs none. A speaker with less keeps the identity.
PRIOR = 10 * SECOND
MOST_ROWS = 30_000
RIDGE = 1e-2


def target_of(values: Tensor, cells: Tensor, count: int) -> State:
    """What frames are mapped towards: the `means` of the cells, and the spread `within` one."""
    means = centroids(values, cells, values.new_zeros(count, values.shape[1]))
    own = means[cells]
    within = _moment(values - own, values - own) + RIDGE * torch.eye(values.shape[1])
    between = _moment(_with_ones(own), _with_ones(own))
    return {"means": means.numpy(), "within": within.numpy(), "between": between.numpy()}


@dataclass(frozen=True, eq=False)
class Voices:
    frames: Frames
    voice: np.ndarray
    """Each stretch's row of `maps`. Row 0 stays the identity."""
    maps: np.ndarray
    """Of the shape (voices, width + 1, width); a map's last row is its shift."""

    @classmethod
    def of(cls, frames: Frames, speaker: np.ndarray) -> Self:
        enough = np.bincount(speaker, frames.speech.duration) >= PRIOR
        identity = np.eye(frames.width + 1, frames.width, dtype=np.float32)
        maps = np.tile(identity, (enough.sum() + 1, 1, 1))
        return cls(frames, (np.cumsum(enough) * enough)[speaker], maps)

    def mapped(self, values: Tensor, rows: np.ndarray) -> Tensor:
        """`values[i]` is one or more frames in the voice of `rows[i]`."""
        result = values.clone()
        for voice, own in self._groups(rows):
            matrix = torch.tensor(self.maps[voice])
            result[own] = values[own] @ matrix[:-1] + matrix[-1]
        return result

    def fitted(self, rows: np.ndarray, cells: np.ndarray, target: State) -> Self:
        """With new maps for the voices of those rows, whose cells are known."""
        maps, prior = self.maps.copy(), PRIOR / self.frames.hop
        for voice, every in self._groups(rows):
            own = every[:: len(every) // MOST_ROWS + 1]
            values = torch.from_numpy(self.frames.read(rows[own])).float()
            means = torch.from_numpy(target["means"][cells[own]])
            maps[voice] = likeliest_map(values, means, target, prior / (prior + len(own)))
        return replace(self, maps=maps)

    def _groups(self, rows: np.ndarray) -> list[tuple[int, np.ndarray]]:
        """Each voice that has a map of its own, and its places in `rows`."""
        voice = self.voice[self.frames.stretch_of(rows)]
        order = np.argsort(voice, kind="stable")
        voices, firsts = np.unique(voice[order], return_index=True)
        return [(v, own) for v, own in zip(voices, np.split(order, firsts[1:]), strict=True) if v]


def likeliest_map(values: Tensor, means: Tensor, target: State, doubt: float) -> np.ndarray:
    """The map under which frames are likeliest around their means, counting its Jacobian.

    `doubt` is the share of the evidence that comes from speech already like the target.
    """
    within, between = torch.tensor(target["within"]), torch.tensor(target["between"])
    x, y, total = _with_ones(values), _with_ones(means), between.clone()
    total[:-1, :-1] += within
    square, cross = _moment(x, x).lerp(total, doubt), _moment(x, y).lerp(between, doubt)
    centre, goal = square[-1, :-1], cross[-1, :-1]
    # Once the frames and the spread in a cell are white, each singular value has its own optimum.
    spread = torch.linalg.cholesky(square[:-1, :-1] - centre.outer(centre)).inverse()
    cell = torch.linalg.cholesky(within)
    left, singular, right = torch.linalg.svd(
        spread @ (cross[:-1, :-1] - centre.outer(goal)) @ cell.inverse().T
    )
    gain = (singular + (singular.square() + 4).sqrt()) / 2
    matrix = spread.T @ (left * gain) @ right @ cell.T
    return torch.vstack([matrix, goal - centre @ matrix]).numpy()


def _with_ones(values: Tensor) -> Tensor:
    return torch.cat([values, values.new_ones(len(values), 1)], 1)


def _moment(left: Tensor, right: Tensor) -> Tensor:
    return (left.T @ right).double() / len(left)
