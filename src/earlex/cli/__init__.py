"""The command. Each verb imports its work only when it runs, so that `--help` is quick."""

import sys

import typer

from earlex.cli import attention, check, demo, discover, export, methods, review, score
from earlex.errors import EarlexError

app = typer.Typer(
    help="Finds the words in recordings of a language that has little or no writing.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    check.check,
    discover.discover,
    review.review,
    review.search,
    export.export,
    discover.apply,
    discover.units,
    score.score,
    attention.attention,
    methods.methods,
):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="earlex")
    except (EarlexError, OSError) as error:
        sys.exit("earlex: " + " ".join(str(error).splitlines()))
