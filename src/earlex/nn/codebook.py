"""K-means, and nearest centres by blocked matrix products."""

import numpy as np
import torch
from torch import Tensor

# Scores held at once: few enough to stay in a CPU's cache.
BLOCK_CELLS = 1 << 21


def nearest(points: Tensor, centres: Tensor) -> tuple[Tensor, Tensor]:
    """For each point, its nearest centre and the squared distance to it."""
    bias = -0.5 * centres.square().sum(1)
    rows = max(BLOCK_CELLS // len(centres), 64)
    best = [torch.addmm(bias, block, centres.T).max(1) for block in points.split(rows)]
    index, score = torch.cat([b.indices for b in best]), torch.cat([b.values for b in best])
    return index, (points.square().sum(1) - 2 * score).clamp_min(0)


def kmeans_plus_plus(points: Tensor, count: int, rng: np.random.Generator) -> Tensor:
    """Points drawn in proportion to their squared distance from those drawn so far."""
    chosen = [int(rng.integers(len(points)))]
    distance = nearest(points, points[chosen])[1]
    while len(chosen) < min(count, len(points)):
        weight = distance.cpu().numpy().astype(float) + 1e-12
        draws = min(count - len(chosen), len(points) - len(chosen), len(chosen) // 8 + 1)
        new = rng.choice(len(points), draws, replace=False, p=weight / weight.sum()).tolist()
        distance = torch.minimum(distance, nearest(points, points[new])[1])
        chosen += new
    return points[chosen].clone()


def centroids(points: Tensor, index: Tensor, old: Tensor, weight: Tensor | None = None) -> Tensor:
    """The weighted mean of each cluster; an empty one keeps its old centre."""
    weight = points.new_ones(len(points)) if weight is None else weight
    mass = old.new_zeros(len(old)).index_add_(0, index, weight)[:, None]
    total = torch.zeros_like(old).index_add_(0, index, points * weight[:, None])
    return torch.where(mass > 0, total / mass, old)


def kmeans(
    points: Tensor,
    count: int,
    rng: np.random.Generator,
    iterations: int = 10,
    weight: Tensor | None = None,
) -> Tensor:
    """Up to `count` centres."""
    centres = kmeans_plus_plus(points, count, rng)
    for _ in range(iterations):
        centres = centroids(points, nearest(points, centres)[0], centres, weight)
    return centres
