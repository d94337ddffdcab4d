"""The verbs that write a run: `discover` fits a method, and `apply` uses a fitted one."""

import json
import os
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

import earlex
from earlex.data import SECOND, Lexicon, Segments
from earlex.errors import EarlexError
from earlex.formats import run_tables
from earlex.formats.run_folder import MODEL, PathLike, Run, claim, open_run, write_run
from earlex.pipeline.methods import DEFAULT, UNITS
from earlex.pipeline.prepare import prepare
from earlex.pipeline.settings import Settings
from earlex.pipeline.units import unit_files
from earlex.runtime import Runtime
from earlex.store import State, digest, file_digest, part, prefixed, state_bytes
from earlex.words.method import Material, Model

LIBRARIES = ("earlex", "torch", "transformers", "numpy", "numba", "av", "silero-vad")


def discover(
    inputs: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    method: str = DEFAULT,
    encoder: str | None = None,
    units: PathLike | None = None,
    speech: PathLike | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> Run:
    """Finds the words in `inputs`, and writes the run folder `out`.

    The arguments are those of `earlex discover`; `settings` holds what `--set` does.
    """
    if not 0 <= seed < 2**32:
        raise EarlexError(f"the seed must be from 0 to {2**32 - 1}, not {seed}")
    named = {"encoder.name": os.fspath(encoder)} if encoder else {}
    kind = str(units) if units in UNITS else None
    if units and not kind and not Path(units).exists():
        raise EarlexError(f"--units takes a file or {', '.join(UNITS)}; there is no {units}")
    chosen, runtime = Settings.of(method, {**named, **(settings or {})}, kind), Runtime(seed, quiet)
    extra = _optional(speech), None if kind else _optional(units)
    with claim(Path(out)):
        prepared = prepare(_paths(inputs), *extra, chosen, runtime)

        def fit(inner: Runtime) -> State:
            model, lexicon = chosen.method.fit(prepared.material, inner)
            parts = {"model": model.state, "front": prepared.state, "words": _arrays(lexicon)}
            return {k: v for name, own in parts.items() for k, v in prefixed(name, own).items()}

        key = digest(prepared.key, chosen.method, seed, _code_digest())
        result = runtime.cached_step("words", key, fit)
        lexicon = _lexicon(part("words", result), prepared.material.corpus.ids)
        model = {key: value for key, value in result.items() if not key.startswith("words.")}
        return _write(Path(out), prepared.material, lexicon, chosen, extra, runtime, model)


def apply(
    run: Run | PathLike,
    inputs: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    units: PathLike | None = None,
    speech: PathLike | None = None,
    settings: Mapping[str, Any] | None = None,
    quiet: bool = False,
) -> Run:
    """Marks the entries of a finished run in new recordings, without training again.

    `settings` may hold `input.` and `speech.` keys; all else is as the run had it.
    """
    run = run if isinstance(run, Run) else open_run(Path(run))
    if Path(out).resolve() == run.folder.resolve():
        raise EarlexError(f"--out would replace {run.folder}, whose model is being applied")
    if fixed := [key for key in settings or {} if not key.startswith(("input.", "speech."))]:
        raise EarlexError(f"the setting {fixed[0]} was fixed when the run was made")
    kept = {k: v for k, v in run.record["settings"].items() if not k.startswith("input.")}
    if units and run.record["units"]:
        raise EarlexError(f"{run.folder} discovers its own units, so it takes no --units")
    chosen = Settings.of(run.record["method"], {**kept, **(settings or {})}, run.record["units"])
    model = Model(chosen.method, part("model", run.state))
    runtime = Runtime(run.record["seed"], quiet)
    extra = _optional(speech), _optional(units)
    with claim(Path(out)):
        prepared = prepare(_paths(inputs), *extra, chosen, runtime, part("front", run.state))
        with runtime.timed("words"):
            lexicon = model.apply(prepared.material, runtime)
        return _write(Path(out), prepared.material, lexicon, chosen, extra, runtime, None)


def _paths(inputs: PathLike | Sequence[PathLike]) -> list[Path]:
    return [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))


def _optional(path: PathLike | None) -> Path | None:
    return None if path is None else Path(path)


def _code_digest() -> str:
    """Methods change between two installs of one version, and their results must not be reused."""
    package = Path(earlex.__file__).parent
    files = [*package.rglob("*.py"), *package.rglob("*.safetensors")]
    return digest([file_digest(path) for path in sorted(files)])


def _arrays(lexicon: Lexicon) -> State:
    glosses = json.dumps([lexicon.token_gloss, lexicon.gloss]).encode()
    return {
        **prefixed("tokens", lexicon.tokens.arrays()),
        "token_confidence": lexicon.token_confidence,
        "confidence": lexicon.confidence,
        "glosses": np.frombuffer(glosses, np.uint8),
    }


def _lexicon(arrays: State, ids: tuple[str, ...]) -> Lexicon:
    shown, gloss = map(tuple, json.loads(arrays["glosses"].tobytes()))
    tokens = Segments.from_arrays(ids, part("tokens", arrays))
    return Lexicon(tokens, arrays["token_confidence"], shown, gloss, arrays["confidence"])


def _write(
    folder: Path,
    material: Material,
    lexicon: Lexicon,
    settings: Settings,
    extra: Sequence[Path | None],
    runtime: Runtime,
    model: State | None,
) -> Run:
    corpus = material.corpus
    texts = {
        "corpus.json": run_tables.corpus_text(corpus, folder),
        "words.tsv": run_tables.words_text(lexicon),
        "lexicon.tsv": run_tables.lexicon_text(lexicon),
        **(unit_files(corpus, material.units, lexicon.tokens) if material.units else {}),
    }
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    if model is not None:
        files[MODEL] = state_bytes(model)
    hashes = {str(p.resolve()): file_digest(p) for p in (*corpus.sources, *extra) if p}
    record = {
        "method": settings.name,
        "units": settings.units,
        "seed": runtime.seed,
        "settings": settings.values(),
        "versions": {name: version(name) for name in LIBRARIES},
        "seconds": {step: round(seconds, 2) for step, seconds in runtime.seconds.items()},
        "speech_seconds": material.speech.duration.sum() / SECOND,
        "notes": corpus.notes,
        "inputs": hashes | {str(r.path): r.digest for r in corpus.recordings},
    }
    return write_run(folder, files, record)
