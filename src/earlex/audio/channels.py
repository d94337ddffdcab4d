"""Makes one channel out of several, by what each of them holds."""

from pathlib import Path

import numpy as np

from earlex.data import SAMPLE_RATE
from earlex.errors import EarlexError

FRAME = SAMPLE_RATE // 20
ALIKE = 0.9  # correlation of channels that carry one signal
RANGE = 60  # dB below the loudest channel at which nothing more is heard
CONTRAST = 15  # dB between speech and pauses that a live microphone reaches


class Levels:
    """Each channel's level in short frames, and how the channels vary together."""

    def __init__(self, channels: int) -> None:
        self.powers = [np.zeros((0, channels), np.float32)]
        self.covariance = np.zeros((channels, channels))

    def add(self, block: np.ndarray) -> None:
        rows = np.ascontiguousarray(block[: len(block) // FRAME * FRAME].T)
        frames = rows.reshape(len(rows), -1, FRAME)
        frames = frames - frames.mean(2, keepdims=True)
        self.powers.append(np.einsum("cft,cft->fc", frames, frames) / FRAME)
        self.covariance += np.einsum("cft,dft->cd", frames, frames)


def channel_weights(path: Path, levels: Levels, channel: str) -> tuple[np.ndarray, str]:
    """How much of each channel to take, and the choice in words if it was not the plain one."""
    count = len(levels.covariance)
    even = np.full(count, 1 / count)
    if channel.isdigit():
        if int(channel) > count:
            raise EarlexError(f"{path}: it has {count} channels, so there is no channel {channel}")
        return np.eye(count)[int(channel) - 1], f"{_name(int(channel) - 1, count)}, as asked"
    powers = np.concatenate(levels.powers)
    if channel == "mix" or not powers.any():
        return even, ""
    spread = np.sqrt(levels.covariance.diagonal()).clip(1e-12)
    correlation = levels.covariance / np.outer(spread, spread)
    if correlation.min() >= ALIKE:
        return even, ""

    level = 10 * np.log10(powers.clip(1e-20))
    # Digital silence is a gap or padding, and says nothing about a microphone's noise.
    level = level[powers.any(1)]
    floor, peak = np.percentile(level, [10, 98], axis=0)
    contrast = peak - np.maximum(floor, peak.max() - RANGE)
    voices: list[int] = []
    for other in np.argsort(-contrast.round(1), kind="stable").tolist():
        loud = level[:, other] > peak[other] - 10
        unheard = (level[:, voices] < peak[voices] - CONTRAST).all(1)
        # With a microphone for each speaker, one channel alone would lose a speaker.
        if not voices or (contrast[other] >= CONTRAST and unheard[loud].mean() >= 0.5):
            voices.append(other)
    best, weights = voices[0], np.zeros(count)
    signs = np.where(correlation[best, voices] < 0, -1, 1)
    weights[voices] = signs * 10 ** ((peak[best] - peak[voices]) / 20) / len(voices)
    if len(voices) > 1:
        return weights, "a mix of the channels at one level, since they hold different voices"
    if correlation[best].min() <= -0.5:
        return weights, f"{_name(best, count)}, since the channels are in opposite phase"
    return weights, f"{_name(best, count)}, since the channels differ and it is the clearest"


def _name(index: int, count: int) -> str:
    return f"the {('left', 'right')[index]} channel" if count == 2 else f"channel {index + 1}"
