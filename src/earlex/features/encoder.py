"""What an encoder is, and its options."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from earlex.errors import EarlexError, at_least

if TYPE_CHECKING:
    from torch import Tensor


MOST_AHEAD = 32
WHISPER, WHISPER_LAYER = "openai/whisper-small", 8


@dataclass(frozen=True)
class CpcOptions:
    steps: int = 3000
    """Training steps of the `cpc` encoder, each on 41 s of speech."""
    epochs: int = 60
    """Training stops sooner if it has heard the corpus this many times."""
    width: int = 192
    """The width of its LSTM, and of its frames."""
    layers: int = 1
    """The depth of its LSTM."""
    ahead: int = 3
    """How many later frames of 20 ms it predicts."""

    def __post_init__(self) -> None:
        at_least(self, steps=1, epochs=1, width=1, layers=1, ahead=1)
        if self.ahead > MOST_AHEAD:
            raise EarlexError(f"the setting ahead must be at most {MOST_AHEAD}, not {self.ahead}")


@dataclass(frozen=True)
class EncoderOptions:
    name: str = WHISPER
    """A Hugging Face name, a folder, `mfcc` or `cpc`."""
    layer: int | None = None
    """The transformer layer to read, from 1; by default two thirds of the way up."""
    integers: bool = True
    """Runs Whisper in 8-bit integers on an x86 processor, which is about twice as fast."""
    cpc: CpcOptions = field(default_factory=CpcOptions)

    @property
    def is_default_whisper(self) -> bool:
        """Whether it gives the frames that the shipped Whisper weights were trained on."""
        return self.name == WHISPER and self.layer in (None, WHISPER_LAYER)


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
