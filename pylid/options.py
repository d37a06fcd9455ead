"""Program options in Kaldi's style: --name=value, true or false for flags, and --config."""

import argparse
import math
import re
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from pylid.errors import PylidError

Settings = TypeVar("Settings")
Number = TypeVar("Number", int, float)
TRUTH = {"true": True, "t": True, "1": True, "": True, "false": False, "f": False, "0": False}


def boolean(text: str) -> bool:
    if text.lower() not in TRUTH:
        raise argparse.ArgumentTypeError(f"expected true or false, not {text!r}")
    return TRUTH[text.lower()]


def bounded(kind: type[Number], low: float, high: float = math.inf) -> Callable[[str], Number]:
    """An option type for numbers from `low` to `high`, both included."""

    def convert(text: str) -> Number:
        value = kind(text)
        if not (low <= value <= high and math.isfinite(value)):
            limits = f"at least {low}" if high == math.inf else f"from {low} to {high}"
            raise argparse.ArgumentTypeError(f"must be {limits}, not {text}")
        return value

    convert.__name__ = kind.__name__  # argparse names it in its message
    return convert


def assignment(text: str) -> tuple[str, str]:
    """An option type for NAME=VALUE."""
    name, equals, value = text.partition("=")
    if not (name and equals and value):
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name, value


def weights(text: str) -> dict[str, float]:
    """An option type for NAME=WEIGHT,NAME=WEIGHT."""
    try:
        return {name: float(weight) for name, weight in map(assignment, text.split(","))}
    except (ValueError, argparse.ArgumentTypeError):
        raise argparse.ArgumentTypeError(f"expected weights such as de=3,en=1, not {text!r}") from None


def probability_or_auto(text: str) -> float | str:
    try:
        return "auto" if text.lower() == "auto" else bounded(float, 0, 1)(text)
    except (ValueError, argparse.ArgumentTypeError):
        raise argparse.ArgumentTypeError(
            f"expected `auto` or a probability from 0 to 1, not {text!r}"
        ) from None


def channel_or_each(text: str) -> int | str:
    if text != "each" and not (text.isdecimal() and len(text) < 10):
        raise argparse.ArgumentTypeError(f"expected a number from 0, or `each`, not {text!r}")
    return text if text == "each" else int(text)


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str) -> None:
        super().__init__(
            prog,
            description=description,
            allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        self.flags: set[str] = set()
        self.add_argument("--config", metavar="FILE", help="a file of options, one --name=value a line")
        self.option("--verbose", 0, argparse.SUPPRESS)  # Kaldi's scripts give these two to any program
        self.option("--print-args", True, argparse.SUPPRESS)

    def option(self, name: str, default: Any, help: str, **details: Any) -> None:
        """Add an option whose type is its default's, unless `type` says otherwise."""
        if isinstance(default, bool):
            self.flags.add(name)
            details |= {"type": boolean, "metavar": "true|false"}
        elif default is not None:
            details.setdefault("type", type(default))
        if default not in (None, "") and help != argparse.SUPPRESS:
            help += f" (default: {str(default).lower() if isinstance(default, bool) else default})"
        self.add_argument(name, default=default, help=help, **details)

    def missing(self, name: str, default: Any) -> None:
        """An option of Kaldi's program that is accepted only with the value that it has by default."""
        parse = boolean if isinstance(default, bool) else type(default)

        def convert(text: str) -> Any:
            if parse(text) != default:
                raise argparse.ArgumentTypeError(
                    "pylid lacks this option of Kaldi's; leave it at its default"
                )
            return default

        self.flags |= {name} if isinstance(default, bool) else set()
        self.add_argument(name, type=convert, help=argparse.SUPPRESS)

    def add_settings(self, defaults: Any, **other_defaults: Any) -> None:
        """Add an option for each field of a dataclass that was declared with `setting`."""
        for field in defaults.__dataclass_fields__.values():
            if "help" in field.metadata:
                self.option(
                    "--" + field.name.replace("_", "-"),
                    other_defaults.get(field.name, getattr(defaults, field.name)),
                    **field.metadata,
                )

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}; see `{self.prog} --help`\n")

    def parse(self, arguments: list[str]) -> argparse.Namespace:
        arguments = self._give_flags_values(arguments)
        finder = argparse.ArgumentParser(self.prog, add_help=False, allow_abbrev=False)
        finder.add_argument("--config", action="append", default=[])
        from_files = [line for path in finder.parse_known_args(arguments)[0].config for line in _read(path)]
        arguments = self._give_flags_values(from_files) + arguments
        # Options may stand between positional arguments, but argparse loses `--` in that mode.
        return self.parse_args(arguments) if "--" in arguments else self.parse_intermixed_args(arguments)

    def _give_flags_values(self, arguments: list[str]) -> list[str]:
        """A bare flag means true, and must not swallow the argument after it. As in Kaldi, `_` stands for `-`."""
        end = arguments.index("--") if "--" in arguments else len(arguments)
        words = [
            re.sub("^--[^=]+", lambda name: name[0].replace("_", "-").lower(), word)
            for word in arguments[:end]
        ]
        return [
            f"{word}=true" if word in self.flags and following not in ("true", "false") else word
            for word, following in zip(words, [*arguments[1:], ""], strict=False)
        ] + arguments[end:]


def _read(path: str) -> list[str]:
    with open(path, encoding="utf-8-sig", errors="replace") as file:  # noqa: PTH123
        lines = [line.partition("#")[0].strip() for line in file]
    for number, line in enumerate(lines, 1):
        if line and not line.startswith("--"):
            raise PylidError(f"{path}, line {number}: {line[:40]!r} is not an option; write --name=value")
    return ["=".join(part.strip() for part in line.split("=", 1)) for line in lines if line]


def setting(default: Any, help: str, **details: Any) -> Any:
    """A dataclass field that `Parser.add_settings` turns into an option."""
    from dataclasses import field

    return field(default=default, metadata={"help": help, **details})


def settings_from(args: argparse.Namespace, kind: type[Settings], **others: Any) -> Settings:
    """The dataclass whose options `Parser.add_settings` added."""
    fields = kind.__dataclass_fields__.values()  # type: ignore[attr-defined]
    return kind(
        **{field.name: getattr(args, field.name) for field in fields if "help" in field.metadata} | others
    )
