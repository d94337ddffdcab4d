"""Bayesian word segmentation of units, with no translations."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from earlex.algo.lattice import path_spans
from earlex.data import Lexicon
from earlex.errors import at_least
from earlex.runtime import Runtime
from earlex.store import State
from earlex.words.chain import ChainOptions, Chains
from earlex.words.method import Material, Model, Reads
from earlex.words.strings import Strings, spelled_again, spelled_lexicon, units_of

NO_CUTS = np.zeros(0, bool)


@dataclass(frozen=True)
class Dpseg(ChainOptions):
    """Goldwater's Dirichlet-process lexicon over units. It needs no translations."""

    reads: ClassVar[Reads] = "units"
    # Discovered units seldom repeat a word exactly, so a learned spelling explains whole stretches
    # better than a lexicon does, and next to nothing is cut.
    ON_DISCOVERED_UNITS: ClassVar[dict[str, str]] = {"spelling": "uniform"}

    chains: int = 4
    """Independent chains, whose samples are pooled."""
    votes: float = 0.3
    """A cut is made where more than this share of the samples have one."""

    def __post_init__(self) -> None:
        super().__post_init__()
        at_least(self, chains=1, votes=0)

    def samples(self, strings: Strings, runtime: Runtime, held: np.ndarray = NO_CUTS) -> np.ndarray:
        """Rows of `starts` from the posterior, for the units after those whose cuts are `held`."""
        chains = Chains(self, strings, held)

        def chain(number: int) -> np.ndarray:
            def run() -> State:
                return {"samples": chains.run(runtime.rng("dpseg", number))}

            return runtime.kept(f"dpseg {len(held)} {number}", run)["samples"]

        return np.concatenate(list(runtime.map(chain, range(self.chains), "Sampling words")))

    def vote(self, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cuts, and for each word the share of the samples that have exactly that word."""
        starts = (samples.mean(axis=0) > self.votes) | samples.all(axis=0)
        first, stop = path_spans(starts)
        same = (
            row[first] & np.append(row, True)[stop] & (np.add.reduceat(row, first) == 1)
            for row in samples
        )
        return starts, sum(same, np.zeros(len(first))) / len(samples)

    def fit(self, material: Material, runtime: Runtime) -> tuple[Model, Lexicon]:
        strings = Strings.of(units_of(material))
        words = self.vote(self.samples(strings, runtime))
        lexicon, state = spelled_lexicon(material, strings, *words)
        return Model(self, state), lexicon

    def apply(self, state: State, material: Material, runtime: Runtime) -> Lexicon:
        fitted = Strings.from_state(state)
        strings = Strings.of(units_of(material), fitted.names)
        words = self.vote(self.samples(fitted.then(strings), runtime, state["starts"]))
        return spelled_again(state, material, strings, *words)
