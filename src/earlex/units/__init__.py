"""Phone-like units, discovered in the frames."""

from typing import Protocol

from earlex.data import Frames, Segments
from earlex.runtime import Runtime
from earlex.store import State


class Units(Protocol):
    """A frozen dataclass of options, as a method is."""

    def fit(self, frames: Frames, runtime: Runtime) -> State: ...

    def apply(self, state: State, frames: Frames) -> Segments:
        """Named units that tile the speech."""
