"""How each entry is usually said, in units."""

from collections import Counter

import numpy as np

from earlex.data import Lexicon, Segments


def usual_strings(lexicon: Lexicon, units: Segments) -> list[str]:
    """Each entry's commonest string of units; a unit belongs to the word that holds its middle."""
    tokens, far = lexicon.tokens, max(units.end.max(), lexicon.tokens.end.max()) + 1
    middle = units.owner * far + (units.start + units.end) // 2
    first, stop = (
        np.searchsorted(middle, tokens.owner * far + t) for t in (tokens.start, tokens.end)
    )
    names = [units.names[label] for label in units.label.tolist()]
    said = (
        Counter(" ".join(names[first[i] : stop[i]]) for i in lexicon.examples(entry))
        for entry in range(len(lexicon))
    )
    return [max(counts, key=counts.__getitem__, default="") for counts in said]
