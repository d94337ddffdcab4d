"""The Bayesian phone loop that `hmm`, `shmm` and `hshmm` share (Ondel, Burget and Černocký, 2016).

A Gaussian is a row of coefficients: its product with `expanded(frame)` is the log of its weight
and density. Statistics are sums of expanded frames. Both have the shape (Gaussians of a state,
`STATES`, units, 2 * width + 1), and the last unit is silence.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from earlex.algo.phone_loop import forward_backward, gather, viterbi
from earlex.data import Frames, Segments, ticks
from earlex.errors import at_least
from earlex.runtime import Runtime
from earlex.store import State
from earlex.units.dirichlet import stick_weights
from earlex.units.model import SILENCE, merged
from earlex.units.silence import ALWAYS, NEVER, silence_marks

WEIGHTS = Path(__file__).parent / "weights"
STATES = 3
SHARD_ROWS, LONGEST_PIECE = 512, 3000
FULL_EPOCHS = 2
BARRED = 1e3
# Keeps exponentials clear of subnormal floats, which are slow.
LEAST_LOG = -80.0


def expanded(values: np.ndarray) -> Tensor:
    x = torch.tensor(values).float()
    return torch.cat([x, x.square(), x.new_ones(len(x), 1)], 1)


@dataclass(frozen=True, eq=False)
class Reel:
    """What the loop reads: `values` has a row for each of `frames`."""

    frames: Frames
    values: np.ndarray
    silence: np.ndarray
    shards: list[np.ndarray]
    """The edges of a few stretches each. A very long stretch is cut, to bound the memory."""

    @classmethod
    def of(cls, frames: Frames, values: np.ndarray, mfcc: Frames) -> "Reel":
        pieces = [np.arange(a, b, LONGEST_PIECE) for a, b in pairwise(frames.offsets)]
        edges = np.concatenate([*pieces, [len(frames)]])
        firsts = np.unique(edges[:-1] // SHARD_ROWS, return_index=True)[1]
        shards = [edges[a : b + 1] for a, b in pairwise([*firsts, len(edges) - 1])]
        return cls(frames, values, silence_marks(frames, mfcc), shards)


@dataclass(frozen=True)
class PhoneLoop:
    """A state holds `coefficients` and each unit's `entries`, and whatever made them."""

    count: int = 100
    """The most units that there can be, besides silence."""
    concentration: float = 50.0
    """Of the Dirichlet process; a lower one favours fewer units."""
    length: float = 0.12
    """The mean length of a unit under the prior, in seconds."""
    weight: float = 1.0
    """The power to which a frame's likelihood is raised, since neighbouring frames overlap."""
    epochs: int = 30
    """Rounds of training. The last two read the whole corpus."""
    sample: int = 100_000
    """The frames that each earlier round reads."""

    def __post_init__(self) -> None:
        at_least(self, count=1, concentration=0.01, length=0.07, weight=0.01, epochs=1, sample=1)

    def learn(
        self,
        state: State,
        update: Callable[[State, np.ndarray], State],
        reel: Reel,
        runtime: Runtime,
    ) -> State:
        """Trains the loop. `update` makes the next Gaussians from the statistics.

        It and the first `state` also give their `divergence` from the prior. The result's `bounds`
        are the variational bound before each epoch, on the frames that it read.
        """

        def epoch(number: int, state: State) -> State:
            shards = reel.shards
            if number < self.epochs - FULL_EPOCHS:
                wanted = len(shards) * self.sample // len(reel.values) + 1
                chosen = runtime.rng("sample", number).permutation(len(shards))[:wanted]
                shards = [shards[i] for i in np.sort(chosen)]
            enter, sticks = stick_weights(state["entries"], self.concentration)
            sums, entries, evidence = self._expect(
                state["coefficients"], enter, reel, shards, runtime
            )
            bounds = np.append(state["bounds"], evidence - sticks - state["divergence"])
            return update(state, sums) | {"entries": entries, "bounds": bounds}

        state = state | {"entries": np.ones(state["coefficients"].shape[2]), "bounds": np.empty(0)}
        with _one_thread_each():
            for number in runtime.track(range(self.epochs), "Finding units"):
                state = runtime.kept(f"epoch {number}", partial(epoch, number, state))
        return state

    def decode(self, state: State, reel: Reel, runtime: Runtime) -> Segments:
        enter, _ = stick_weights(state["entries"], self.concentration)

        def best_path(edges: np.ndarray) -> np.ndarray:
            scores = self._scores(state["coefficients"], reel, edges)[2]
            return viterbi(scores.numpy(), edges - edges[0], enter, self._stay(reel))

        with _one_thread_each():
            labels = np.concatenate(list(runtime.map(best_path, reel.shards)))
        count = len(enter) - 1
        return merged(reel.frames, np.where(labels == count, SILENCE, labels), count)

    def _stay(self, reel: Reel) -> float:
        return max(1 - STATES * reel.frames.hop / ticks(self.length), 0.1)

    def _scores(
        self, coefficients: np.ndarray, reel: Reel, edges: np.ndarray
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The expanded frames, the odds of each state's Gaussians, and its log-likelihood."""
        rows, silence = (
            expanded(reel.values[edges[0] : edges[-1]]),
            reel.silence[edges[0] : edges[-1]],
        )
        odds = rows @ torch.from_numpy(coefficients).flatten(0, 2).T
        odds = odds.view(len(rows), len(coefficients), -1)
        top = odds.amax(1)
        odds.sub_(top[:, None]).clamp_min_(LEAST_LOG).exp_()
        scores = odds.sum(1).log_().add_(top).mul_(self.weight).view(len(rows), STATES, -1)
        scores.numpy()[silence == NEVER, :, -1] -= BARRED
        scores.numpy()[silence == ALWAYS, :, :-1] -= BARRED
        return rows, odds, scores

    def _expect(
        self,
        coefficients: np.ndarray,
        enter: np.ndarray,
        reel: Reel,
        shards: list[np.ndarray],
        runtime: Runtime,
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The statistics, the entries into each unit, and the log evidence."""

        def shard(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
            rows, odds, scores = self._scores(coefficients, reel, edges)
            top = scores.amax((1, 2), keepdim=True)
            likelihood = scores.sub_(top).clamp_min_(LEAST_LOG).exp_().numpy()
            posterior, entries, evidence = forward_backward(
                likelihood, edges - edges[0], enter, self._stay(reel)
            )
            sums = gather(rows.numpy(), posterior.reshape(len(rows), -1), odds.numpy())
            return sums.reshape(coefficients.shape), entries, evidence + float(top.double().sum())

        sums, entries, evidence = np.zeros(coefficients.shape), np.zeros(len(enter)), 0.0
        for own_sums, own_entries, own_evidence in runtime.map(shard, shards):
            sums += own_sums
            entries += own_entries
            evidence += own_evidence
        return self.weight * sums, entries, evidence


@contextmanager
def _one_thread_each() -> Iterator[None]:
    """Shards already fill the cores, and in a small update torch's threads mostly wait."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
