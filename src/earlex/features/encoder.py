"""What an encoder is, and its options."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True)
class EncoderOptions:
    name: str = "openai/whisper-small"
    """A Hugging Face name, a folder, `mfcc` or `cpc`."""
    layer: int | None = None
    """The transformer layer to read, from 1; by default two thirds of the way up."""


class Encoder(Protocol):
    @property
    def key(self) -> str:
        """Changes whenever the output would."""

    @property
    def hop(self) -> int:
        """Ticks from one frame to the next."""

    @property
    def window(self) -> int:
        """Frames in each input."""

    def __call__(self, waves: "Tensor") -> "Tensor":
        """From (batch, samples) to (batch, window, width); frame `k` is centred on hop `k + ½`."""
