"""All that a user chooses for a run."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Self

from earlex.features.encoder import EncoderOptions
from earlex.features.speech import SpeechOptions
from earlex.formats.inputs import InputOptions
from earlex.pipeline.methods import UNITS, method_class
from earlex.pipeline.options import configured, listed
from earlex.units.byte_pairs import PairOptions
from earlex.units.model import UnitModel
from earlex.words.method import Method


@dataclass(frozen=True)
class Steps:
    """The options of the steps before the method."""

    input: InputOptions = field(default_factory=InputOptions)
    speech: SpeechOptions = field(default_factory=SpeechOptions)
    encoder: EncoderOptions = field(default_factory=EncoderOptions)


@dataclass(frozen=True)
class UnitSteps(Steps):
    units: UnitModel = field(kw_only=True)
    pairs: PairOptions = field(default_factory=PairOptions)


@dataclass(frozen=True)
class Settings:
    name: str
    method: Method
    steps: Steps
    units: str | None
    """The kind of unit to discover, if any."""

    @classmethod
    def of(cls, name: str, values: Mapping[str, Any], units: str | None = None) -> Self:
        """Keys that start with a step's name, such as `speech.`, go to that step."""
        steps = UnitSteps(units=resolve_name(UNITS[units])()) if units else Steps()
        prefixes = tuple(f"{step}." for step in vars(steps))
        early = {key: value for key, value in values.items() if key.startswith(prefixes)}
        own = {key: value for key, value in values.items() if key not in early}
        return cls(name, configured(method_class(name)(), own), configured(steps, early), units)

    def values(self) -> dict[str, Any]:
        return {key: value for key, value, _ in (*listed(self.method), *listed(self.steps))}
