"""Encoders by name."""

from earlex.data import Corpus, Segments
from earlex.features.encoder import Encoder, EncoderOptions
from earlex.runtime import Runtime
from earlex.store import State


def choose_encoder(
    options: EncoderOptions, corpus: Corpus, speech: Segments, runtime: Runtime, fitted: State
) -> tuple[Encoder, State]:
    """The encoder, and the weights that it learned from a corpus: `fitted`, if there are any."""
    if options.name == "mfcc":
        from earlex.features.mfcc import Mfcc

        return Mfcc(), {}
    if options.name == "cpc":
        from earlex.features.cpc import Cpc, learn

        fitted = fitted or learn(options.cpc, corpus, speech, runtime)
        return Cpc(options.cpc, fitted, runtime), fitted
    from earlex.features.pretrained import Pretrained

    return Pretrained(options, runtime), {}
