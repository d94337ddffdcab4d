"""The verbs `review` and `search`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import earlex
from earlex.cli.common import Json, RunFolder, console, print_table
from earlex.cli.discover import Quiet


def review(
    run: RunFolder,
    port: Annotated[int | None, Option(metavar="N", help="The port; 0 takes any free one.")] = None,
    browser: Annotated[bool, Option(help="Open the page in your browser.")] = True,
) -> None:
    """Listen to a run and correct it, in your browser."""
    earlex.review(run, port=port, browser=browser)


def search(
    run: RunFolder,
    clip: Annotated[Path, Argument(metavar="CLIP", help="An audio file of a word or phrase.")],
    count: Annotated[int | None, Option(metavar="N", help="How many places to give.")] = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Find the places in a run that sound like a clip."""
    from earlex.data import SECOND, seconds_text
    from earlex.pipeline.search import PLACES

    found = earlex.search(run, clip, count=PLACES if count is None else count, quiet=quiet)
    for problem in found.problems:
        console(stderr=True).print(problem)
    if as_json:
        rows = [
            hit._asdict()
            | {"start": hit.start / SECOND, "end": hit.end / SECOND, "entry": hit.entry + 1 or None}
            for hit in found.hits
        ]
        print(json.dumps(rows, indent=1))
        return
    print_table(
        ("score", "utterance", "start", "end", "entry", "word", "translation"),
        (
            (
                *(
                    f"{hit.score:.2f}",
                    hit.utterance,
                    seconds_text(hit.start),
                    seconds_text(hit.end),
                ),
                *(hit.entry + 1 or "", f"{hit.spelling} {hit.gloss}".strip(), hit.translation),
            )
            for hit in found.hits
        ),
    )
