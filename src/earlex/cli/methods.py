"""The verb `methods`: what there is to choose, read from the dataclasses that hold the defaults."""

from typing import Annotated

from typer import Argument

from earlex.cli.common import console, print_table
from earlex.pipeline.methods import METHODS, UNITS, method_class


def methods(name: Annotated[str | None, Argument(help="A method.")] = None) -> None:
    """List the methods, or one method's settings with their defaults."""
    if name is None:
        rows = ((name, (method_class(name).__doc__ or "").split("\n\n")[0]) for name in METHODS)
        print_table(("method", "what it does"), ((a, " ".join(b.split())) for a, b in rows))
        return
    from earlex.pipeline.options import listed, text_of
    from earlex.pipeline.settings import Settings

    method = method_class(name)()
    steps = Settings.of(name, {}, next(iter(UNITS)) if method.reads == "units" else None).steps
    settings = (*listed(method), *listed(steps))
    print_table(("--set", "default", "meaning"), ((k, text_of(v), h) for k, v, h in settings))
    for preset, values in getattr(method, "PRESETS", {}).items():
        changes = " ".join(f"{key}={text_of(value)}" for key, value in values.items())
        console().print(f"--set preset={preset}: {changes}")
