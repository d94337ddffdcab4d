"""Decodes any media file once, to 16 kHz mono in the cache, and reads spans of it."""

from earlex.audio.cache import SAMPLE, audio_digest, decode, read
from earlex.audio.corpus import decode_corpus, measure_corpus

__all__ = ["SAMPLE", "audio_digest", "decode", "decode_corpus", "measure_corpus", "read"]
