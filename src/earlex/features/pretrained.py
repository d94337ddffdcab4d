"""Pretrained encoders: Whisper and the wav2vec 2.0 family, run only to the layer needed."""

import json
import os
import threading
from collections.abc import Callable
from copy import copy
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.backends import mkldnn
from torch.nn import functional

from earlex.data import MS, SAMPLE_RATE, samples
from earlex.errors import EarlexError
from earlex.features.encoder import EncoderOptions
from earlex.runtime import Runtime
from earlex.store import digest, known_digest

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"

WAVEFORM_MODELS = ("wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech", "unispeech-sat")
WEIGHTS = ".safetensors", ".bin"
_LOADING = threading.Lock()


class Pretrained:
    """The weights are loaded at the first call, so a cached run never waits for them."""

    hop = 20 * MS

    def __init__(self, options: EncoderOptions, runtime: Runtime) -> None:
        self.name, self.integers, self.runtime = options.name, options.integers, runtime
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
        self.config, self.folder = config, config_path.parent.absolute()
        files = sorted(self.folder.iterdir())
        if Path(self.name).is_dir():
            self.name, self.revision = str(self.folder), None
            version = [known_digest(path) for path in files if path.suffix in (".json", *WEIGHTS)]
        else:
            self.revision = self.folder.name  # the hub names a folder after its commit
            version = [self.name, self.folder.name]
        self.key = digest(
            version, self.layer, "int8" if self._in_integers else str(runtime.fast_dtype)
        )
        self._loaded: Callable[[Tensor], Tensor] | None = None
        if not any(path.suffix in WEIGHTS for path in files):
            copy(self)._network()  # downloads now, before another progress bar would hide its own

    def __getstate__(self) -> dict[str, Any]:
        """A copy, as on a worker, loads weights of its own."""
        return vars(self) | {"_loaded": None}

    @property
    def _in_integers(self) -> bool:
        has_kernels = torch.cpu.get_capabilities().get("avx2") and mkldnn.is_available()
        on_cpu = self.runtime.device.type == "cpu"
        return bool(self.integers and self.is_whisper and on_cpu and has_kernels)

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

    def _load(self, kind: str, **settings: object) -> Any:
        """`from_pretrained` of a class of `transformers`."""
        import transformers
        from transformers import logging

        loader = getattr(transformers, kind).from_pretrained
        settings["revision"] = self.revision
        logging.set_verbosity_error()  # it would list the layers that are left out on purpose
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

    def _network(self) -> Callable[[Tensor], Tensor]:
        with _LOADING:
            if self._loaded is None:
                self._loaded = self._whisper() if self.is_whisper else self._waveform()
            return self._loaded

    def _whisper(self) -> Callable[[Tensor], Tensor]:
        """`transformers` takes seconds to import, so it only downloads, or reads other layouts."""
        from earlex.features.whisper import Whisper

        runtime, path = self.runtime, self.folder / "model.safetensors"
        try:
            if path.is_file():
                state = load_file(path)
            else:
                depths = {"encoder_layers": self.layer, "decoder_layers": 0}
                state = self._load("WhisperModel", **depths).state_dict()
            prefix = "encoder." if "encoder.conv1.weight" in state else "model.encoder."
            return Whisper(
                lambda name: state[prefix + name].float(),
                self.layer,
                self.config["encoder_attention_heads"],
                runtime.device,
                runtime.fast_dtype,
                self._in_integers,
            )
        except (SafetensorError, KeyError) as error:
            raise EarlexError(
                f"the weights in {self.folder} are damaged or are not Whisper's ({error})"
            ) from error

    def _waveform(self) -> Callable[[Tensor], Tensor]:
        device, dtype = self.runtime.device, self.runtime.fast_dtype
        extractor = self._load("AutoFeatureExtractor")
        model = self._load("AutoModel", num_hidden_layers=self.layer, dtype=dtype)
        if getattr(model.config, "do_stable_layer_norm", False):
            model.encoder.layer_norm = nn.Identity()
        model.to(device).eval()

        def encode(waves: Tensor) -> Tensor:
            scaled = extractor(waves.cpu().numpy(), sampling_rate=SAMPLE_RATE, return_tensors="pt")
            return model(scaled["input_values"].to(device, dtype)).last_hidden_state

        return encode

    def __call__(self, waves: Tensor) -> Tensor:
        # Centre the frames: Whisper's lie on multiples of the hop, and wav2vec's are 25 ms long.
        half = samples(self.hop) // 2
        return self._network()(
            functional.pad(waves, (-half, half) if self.is_whisper else (40, 40))
        )
