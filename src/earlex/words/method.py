"""What a method is given, and what it gives back."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Protocol

from earlex.data import Lexicon, Segments
from earlex.runtime import Runtime
from earlex.store import State
from earlex.units.model import Sound

Reads = Literal["speech", "frames", "units"]


@dataclass(frozen=True, eq=False)
class Material(Sound):
    """A corpus ready for a method."""

    units: Segments | None = None
    """Phone-like units without the pauses; each lies in one stretch of `speech`."""


@dataclass(frozen=True, eq=False)
class Model:
    """A fitted method. Its state is plain arrays, so that it can be kept as safetensors."""

    method: "Method"
    state: State

    def apply(self, material: Material, runtime: Runtime) -> Lexicon:
        return self.method.apply(self.state, material, runtime)


class Method(Protocol):
    """A frozen dataclass of options; a string after a field is its help text."""

    reads: ClassVar[Reads]

    def fit(self, material: Material, runtime: Runtime) -> tuple[Model, Lexicon]:
        """The model, and the words of the corpus that it was fitted on."""

    def apply(self, state: State, material: Material, runtime: Runtime) -> Lexicon:
        """The words of other material, with no training.

        Entries of the fitted lexicon keep their numbers, glosses and confidence, even with no
        token here. Words that match none of them get new entries after those.
        """
