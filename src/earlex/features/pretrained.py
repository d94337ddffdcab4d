"""Pretrained encoders: Whisper and the wav2vec 2.0 family, run only to the layer needed."""

import json
import os
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from earlex.data import MS, SAMPLE_RATE, samples
from earlex.errors import EarlexError
from earlex.features.encoder import EncoderOptions
from earlex.runtime import Runtime
from earlex.store import digest, file_digest

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"

WAVEFORM_MODELS = ("wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat")


def _attention_by_head(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *_: object,
    scaling: float,
    **__: Any,
) -> tuple[Tensor, None]:
    """Unmasked attention. Torch's fused CPU kernel gains nothing from bfloat16; this halves it."""
    heads = zip(*(x.flatten(0, 1) for x in (query * scaling, key, value)), strict=True)
    mixed = torch.stack([(q @ k.T).softmax(-1) @ v for q, k, v in heads])
    return mixed.unflatten(0, query.shape[:2]).transpose(1, 2), None


class Pretrained:
    """The weights are loaded at the first call, so a cached run never waits for them."""

    hop = 20 * MS

    def __init__(self, options: EncoderOptions, runtime: Runtime) -> None:
        self.name, self.runtime = options.name, runtime
        config_path = self._config_path()
        try:
            config = json.loads(config_path.read_bytes())
            self.is_whisper = config["model_type"] == "whisper"
            if not self.is_whisper and config["model_type"] not in WAVEFORM_MODELS:
                raise ValueError(f"it is a {config['model_type']} model")
            depth = config["encoder_layers" if self.is_whisper else "num_hidden_layers"]
        except (ValueError, KeyError) as error:
            raise EarlexError(
                f"{self.name} is not a Whisper or wav2vec 2.0-family encoder ({error})"
            ) from error
        self.layer = round(2 * depth / 3) if options.layer is None else options.layer
        if not 1 <= self.layer <= depth:
            raise EarlexError(f"{self.name} has layers 1 to {depth}, not {self.layer}")
        self.window = 1500 if self.is_whisper else 750
        folder = config_path.parent
        if Path(self.name).is_dir():
            kinds = (".json", ".safetensors", ".bin")
            version = [file_digest(p) for p in sorted(folder.iterdir()) if p.suffix in kinds]
        else:
            version = [self.name, folder.name]  # the hub names a folder after its commit
        self.key = digest(version, self.layer, str(runtime.fast_dtype))
        self.revision = None if Path(self.name).is_dir() else folder.name
        if not any(path.suffix in (".safetensors", ".bin") for path in folder.iterdir()):
            _ = self._parts  # downloads now, before another progress bar would hide its own

    def _config_path(self) -> Path:
        """A model that is already on this machine is used without asking the network."""
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        if Path(self.name).is_dir():
            if not (Path(self.name) / "config.json").is_file():
                raise EarlexError(f"{self.name} holds no config.json, so it is not an encoder")
            return Path(self.name) / "config.json"
        try:
            kept = try_to_load_from_cache(self.name, "config.json")
            return Path(
                kept if isinstance(kept, str) else hf_hub_download(self.name, "config.json")
            )
        except (OSError, ValueError) as error:
            raise self._unavailable(error) from error

    def _unavailable(self, error: Exception) -> EarlexError:
        return EarlexError(
            f"could not get the encoder {self.name} ({type(error).__name__}): check its name and"
            " your connection, or use --encoder mfcc, which needs no download"
        )

    def _load(self, loader: Callable[..., Any], **settings: object) -> Any:
        from transformers import logging

        settings["revision"] = self.revision
        logging.disable_progress_bar()
        try:
            return loader(self.name, local_files_only=True, **settings)
        except OSError:
            if not self.runtime.quiet:
                logging.enable_progress_bar()
            try:
                return loader(self.name, **settings)
            except (OSError, ValueError) as error:
                raise self._unavailable(error) from error

    @cached_property
    def _parts(self) -> tuple[Any, nn.Module]:
        import transformers

        # It would list the upper layers and the decoder, which are left out on purpose.
        transformers.logging.set_verbosity_error()
        extractor = self._load(transformers.AutoFeatureExtractor.from_pretrained)
        depth = "encoder_layers" if self.is_whisper else "num_hidden_layers"
        settings = {depth: self.layer, "dtype": self.runtime.fast_dtype}
        if self.is_whisper:
            if self.runtime.device.type == "cpu" and self.runtime.fast_dtype == torch.bfloat16:
                transformers.AttentionInterface.register("by_head", _attention_by_head)
                settings["attn_implementation"] = "by_head"
            model = self._load(
                transformers.WhisperModel.from_pretrained, decoder_layers=0, **settings
            )
            model = model.encoder
            model.layer_norm = nn.Identity()
        else:
            model = self._load(transformers.AutoModel.from_pretrained, **settings)
            if getattr(model.config, "do_stable_layer_norm", False):
                model.encoder.layer_norm = nn.Identity()
        return extractor, model.to(self.runtime.device).eval()

    def __call__(self, waves: Tensor) -> Tensor:
        extractor, model = self._parts
        # Centre the frames: Whisper's lie on multiples of the hop, and wav2vec's are 25 ms long.
        half = samples(self.hop) // 2
        waves = functional.pad(waves, (-half, half) if self.is_whisper else (40, 40))
        prepared = extractor(waves.cpu().numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt")
        inputs: torch.Tensor = prepared["input_features" if self.is_whisper else "input_values"]
        return model(inputs.to(self.runtime.device, self.runtime.fast_dtype)).last_hidden_state
