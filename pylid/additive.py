"""Statistics that parallel jobs gather apart and an update sums."""

from dataclasses import fields
from typing import Any, Self


class Additive:
    """A base for dataclasses: `a + b` adds numbers and arrays field by field, and merges dictionaries.

    Other fields, such as the languages, say what was counted, and must be equal.
    """

    def __add__(self, other: Self) -> Self:
        if type(other) is not type(self):
            raise ValueError("they are of different kinds")
        names = [field.name for field in fields(self)]  # type: ignore[arg-type]
        return type(self)(**{name: _add(name, getattr(self, name), getattr(other, name)) for name in names})


def _add(name: str, a: Any, b: Any) -> Any:
    if isinstance(a, dict):
        return a | {key: _add(name, a[key], value) if key in a else value for key, value in b.items()}
    is_label = a is None or isinstance(a, str | tuple)
    if a != b if is_label else getattr(a, "shape", ()) != getattr(b, "shape", ()):
        raise ValueError(f"they differ in their {name}")
    return a if is_label else a + b
