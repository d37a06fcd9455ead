"""Values as the shell reads them."""

from shlex import quote

Values = dict[str, str | list[str]]


class Usage(Exception):
    """The script is to print this text, and end with this status."""

    def __init__(self, text: str, status: int) -> None:
        self.text, self.status = text, status


def assignments(values: Values) -> str:
    return "".join(
        f"{name}={quote(value)}\n" if isinstance(value, str) else f"{name}=({' '.join(map(quote, value))})\n"
        for name, value in values.items()
    )


def read_text(path: str) -> str:
    """A file's text, or none if it is missing. A path in it may hold any bytes."""
    try:
        with open(path, encoding="utf-8", errors="surrogateescape", newline="\n") as file:
            return file.read()
    except FileNotFoundError:
        return ""


def read_lines(path: str) -> list[str]:
    return [line for line in read_text(path).split("\n") if line]
