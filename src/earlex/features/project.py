"""Fewer dimensions for the frames."""

import numpy as np
import torch

from earlex.data import Frames

SAMPLE_ROWS = 60_000
BLOCK_ROWS = 8192


def principal_axes(frames: Frames, width: int) -> np.ndarray:
    """The (frames.width, width) matrix of the directions in which the frames vary most."""
    sample = torch.from_numpy(frames.read(np.s_[:: len(frames) // SAMPLE_ROWS + 1])).float()
    _, axes = torch.linalg.eigh((sample.T @ sample).double())
    return axes.flip(1)[:, :width].float().contiguous().numpy()


def project(frames: Frames, axes: np.ndarray) -> np.ndarray:
    """The frames along those axes, as float32 in memory."""
    matrix = torch.tensor(axes).float()
    out = torch.empty(len(frames), matrix.shape[1])
    for first in range(0, len(frames), BLOCK_ROWS):
        rows = slice(first, first + BLOCK_ROWS)
        torch.mm(torch.from_numpy(frames.read(rows)).float(), matrix, out=out[rows])
    return out.numpy()
