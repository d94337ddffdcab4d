"""The verb `demo`."""

from pathlib import Path

import earlex
from earlex.cli.common import console
from earlex.cli.discover import Encoder, Out, Quiet, summarise
from earlex.cli.score import print_scores


def demo(out: Out = Path("earlex-demo"), encoder: Encoder = None, quiet: Quiet = False) -> None:
    """Try Earlex on a few minutes of an invented language."""
    run, scores = earlex.demo(out, encoder=encoder, quiet=quiet)
    summarise(run)
    console().print("\nThis speech is synthetic, so its true words are known. Against them:")
    print_scores(scores)
