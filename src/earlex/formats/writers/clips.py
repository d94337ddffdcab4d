"""Short sounds cut from a recording, as WAV or MP3."""

import io
import wave
from typing import cast

import av
import numpy as np

from earlex.audio import read
from earlex.data import MS, SAMPLE_RATE, Recording

# A word's edges are guesses, so a little more is kept, and the fades fall outside the word.
MARGIN = 20 * MS
PEAK, MOST_GAIN = 0.8, 30.0
BIT_RATE = 32_000
_FADE = np.linspace(0, 1, SAMPLE_RATE // 100, dtype=np.float32)


def cut(recording: Recording, start: int, end: int) -> np.ndarray:
    """The sound with its margins, faded so that it does not click, and at a standard level."""
    sound = read(recording, start - MARGIN, end + MARGIN)
    sound[: len(_FADE)] *= _FADE
    sound[-len(_FADE) :] *= _FADE[::-1]
    return sound * (PEAK / max(float(np.abs(sound).max()), PEAK / MOST_GAIN))


def wav(sound: np.ndarray) -> bytes:
    with io.BytesIO() as buffer:
        with wave.open(buffer, "wb") as file:
            file.setnchannels(1)
            file.setsampwidth(2)
            file.setframerate(SAMPLE_RATE)
            file.writeframes(np.rint(sound * 32767).astype(np.int16).tobytes())
        return buffer.getvalue()


def mp3(sound: np.ndarray) -> bytes:
    """An eighth of the size of WAV, and every phone's browser plays it."""
    codec = cast(av.AudioCodecContext, av.CodecContext.create("libmp3lame", "w"))
    codec.sample_rate, codec.bit_rate = SAMPLE_RATE, BIT_RATE
    codec.layout, codec.format = "mono", "fltp"
    codec.options = {"compression_level": "7"}  # LAME's fast setting
    frame = av.AudioFrame.from_ndarray(sound[None], "fltp", "mono")
    frame.sample_rate = SAMPLE_RATE
    return b"".join(map(bytes, [*codec.encode(frame), *codec.encode(None)]))
