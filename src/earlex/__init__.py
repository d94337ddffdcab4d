"""Earlex finds the words in recordings of a language that has little or no writing."""

__version__ = "0.1.0"
