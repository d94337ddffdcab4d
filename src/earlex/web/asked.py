"""The values of a request, checked as they are taken."""

from collections.abc import Mapping
from typing import Any, Self

from earlex.errors import EarlexError

LARGEST = 1 << 40


class Asked:
    def __init__(self, values: object) -> None:
        if not isinstance(values, Mapping):
            raise EarlexError("the request is not a JSON object")
        self.values: Mapping[str, Any] = values

    def __contains__(self, name: str) -> bool:
        return self.values.get(name) is not None

    def number(self, name: str, below: int = LARGEST, default: int | None = None) -> int:
        text = str(self.values.get(name, default))
        if not (text.isdecimal() and len(text) < 20 and int(text) < below):
            raise EarlexError(f"{name} must be a whole number from 0 to {below - 1}")
        return int(text)

    def text(self, name: str, default: str | None = None) -> str:
        if not isinstance(value := self.values.get(name, default), str):
            raise EarlexError(f"{name} must be text")
        return value

    def choice(self, name: str, choices: Mapping[str, Any]) -> Any:
        """The first is the default."""
        if (key := self.text(name, next(iter(choices)))) not in choices:
            raise EarlexError(f"{name} is one of {', '.join(choices)}")
        return choices[key]

    def part(self, name: str) -> Self:
        return type(self)(self.values.get(name))

    def parts(self, name: str) -> list[Self]:
        if not isinstance(items := self.values.get(name, []), list):
            raise EarlexError(f"{name} must be a list")
        return list(map(type(self), items))
