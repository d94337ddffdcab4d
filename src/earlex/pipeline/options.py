"""Fills dataclasses of options from `KEY=VALUE` text, and lists their keys.

The fields of a nested dataclass have dotted keys. A class with a `PRESETS` dict of such settings
also takes the key `preset`.
"""

import ast
import inspect
import math
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from itertools import pairwise
from types import NoneType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from earlex.errors import EarlexError

T = TypeVar("T")
_TRUTH = {"true": True, "yes": True, "on": True, "1": True}
_TRUTH |= {"false": False, "no": False, "off": False, "0": False}


def listed(options: Any, prefix: str = "") -> Iterator[tuple[str, Any, str]]:
    """The key, value and help of each setting."""
    helps = {}
    for cls in filter(is_dataclass, reversed(type(options).__mro__)):
        (tree,) = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
        for field, after in pairwise(ast.iter_child_nodes(tree)):
            if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                helps[ast.unparse(field.target)] = " ".join(ast.literal_eval(after.value).split())
    for name in (field.name for field in fields(options)):
        value = getattr(options, name)
        if is_dataclass(value):
            yield from listed(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value, helps.get(name, "")


def configured(options: T, settings: Mapping[str, Any]) -> T:
    """The options with these settings; values may be text."""
    settings = dict(settings)
    if "preset" in settings and (presets := getattr(options, "PRESETS", None)):
        name = _parse("preset", settings.pop("preset"), Literal[tuple(presets)])
        settings = {**presets[name], **settings}
    known = [key for key, _, _ in listed(options)]
    for key in settings.keys() - known:
        raise EarlexError(f"there is no setting {key}; `earlex methods NAME` lists them")
    return _filled(options, settings, "")


def _filled(options: Any, settings: Mapping[str, Any], prefix: str) -> Any:
    hints, changes = get_type_hints(type(options)), {}
    for name in (field.name for field in fields(options)):
        if is_dataclass(inner := getattr(options, name)):
            changes[name] = _filled(inner, settings, f"{prefix}{name}.")
        elif prefix + name in settings:
            changes[name] = _parse(prefix + name, settings[prefix + name], hints[name])
    return replace(options, **changes)


def text_of(value: Any) -> str:
    """A value as a user would type it."""
    if isinstance(value, list | tuple):
        return ",".join(map(text_of, value))
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)


def _parse(key: str, value: Any, hint: Any) -> Any:
    text, choices = text_of(value).strip(), get_args(hint)
    if NoneType in choices:
        return None if text.lower() == "none" else _parse(key, value, choices[0])
    if get_origin(hint) is tuple:
        return tuple(_parse(key, item, choices[0]) for item in text.split(",") if item)
    if get_origin(hint) is Literal or hint is bool:
        named = _TRUTH if hint is bool else {text_of(choice).lower(): choice for choice in choices}
        if text.lower() not in named:
            raise EarlexError(f"the setting {key} is one of {', '.join(named)}, not {text}")
        return named[text.lower()]
    try:
        parsed = hint(text)
        if hint is float and not math.isfinite(parsed):
            raise ValueError(text)
    except ValueError as error:
        kind = "a whole number" if hint is int else "a number"
        raise EarlexError(f"the setting {key} takes {kind}, not {text}") from error
    return parsed
