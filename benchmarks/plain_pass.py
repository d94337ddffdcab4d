"""The baseline of `benchmarks.speed`: Whisper-small's first layers as `transformers` runs them."""

import time
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.common import read_rows
from benchmarks.speed_inputs import waves
from earlex.data import SAMPLE_RATE
from earlex.features.encoder import WHISPER, WHISPER_LAYER

WINDOW = 30 * SAMPLE_RATE


@torch.inference_mode()
def seconds_per_hour(corpus: str, dtype: str, windows: int) -> float:
    """Timed on the corpus's first windows, after one to warm up. Files are joined end to end, so
    that no window is padded, and loading the model and decoding the audio are not counted."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    extractor = transformers.AutoFeatureExtractor.from_pretrained(WHISPER)
    sizes = {"encoder_layers": WHISPER_LAYER, "decoder_layers": 0}
    model = transformers.WhisperModel.from_pretrained(WHISPER, dtype=dtype, **sizes).encoder
    heard = np.concatenate(list(waves(read_rows(Path(corpus))[:100])))
    marks = []
    for window in np.resize(heard, (windows + 1, WINDOW)):
        inputs = extractor(window, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        model(inputs["input_features"].to(model.dtype))
        marks.append(time.perf_counter())
    return (marks[-1] - marks[0]) / windows * 3600 * SAMPLE_RATE / WINDOW
