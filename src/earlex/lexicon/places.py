"""Between an utterance of a run and the recording that a mark names."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from earlex.data import Corpus, Segments
from earlex.data.decisions import Kind, Mark

_FOREVER = 1 << 40  # in ticks, 305 hours


class Places:
    def __init__(self, corpus: Corpus, digests: Sequence[str]) -> None:
        """`digests` has the hash of each utterance's audio file, or ""."""
        self.utterances = corpus.utterances
        self.recording = [digest or id_ for digest, id_ in zip(digests, corpus.ids, strict=True)]
        self.index = {id_: i for i, id_ in enumerate(corpus.ids)}
        self.start = np.array([u.start for u in corpus.utterances])
        self.end = np.array([u.end or _FOREVER for u in corpus.utterances])
        held = defaultdict(list)
        for i, recording in enumerate(self.recording):
            held[recording].append(i)
        self._held = {recording: np.array(own) for recording, own in held.items()}

    def mark(self, kind: Kind, word: str, utterance: int, start: int, end: int) -> Mark:
        u = self.utterances[utterance]
        return Mark(kind, word, self.recording[utterance], int(start), int(end), u.id, u.speaker)

    def find(self, mark: Mark) -> int | None:
        """The utterance that holds the middle of the mark, if the run has one."""
        middle, named = (mark.start + mark.end) // 2, self.index.get(mark.utterance)
        same = named is not None and self.recording[named] == mark.recording
        if same and self.start[named] <= middle < self.end[named]:
            return named
        if (own := self._held.get(mark.recording)) is None:
            return None
        holding = own[(self.start[own] <= middle) & (middle < self.end[own])].tolist()
        return max(holding, key=lambda i: self.utterances[i].speaker == mark.speaker, default=None)


class Finder:
    """Finds the token that lies most nearly where a span does."""

    def __init__(self, tokens: Segments) -> None:
        self.tokens, self._keys = tokens, tokens.owner * _FOREVER + tokens.start

    def __call__(
        self, owner: np.ndarray, start: np.ndarray, end: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The row at the middle of each span, and their share of their joint time."""
        middle = owner * _FOREVER + (start + end) // 2
        tokens, row = self.tokens, (np.searchsorted(self._keys, middle, "right") - 1).clip(0)
        shared = np.minimum(end, tokens.end[row]) - np.maximum(start, tokens.start[row])
        joint = np.maximum(end, tokens.end[row]) - np.minimum(start, tokens.start[row])
        return row, (tokens.owner[row] == owner) * shared.clip(0) / joint.clip(1)
