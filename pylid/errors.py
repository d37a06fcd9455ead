"""The error that users see."""


class PylidError(Exception):
    """Bad input or a missing tool. The message names the file, the cause and the remedy."""


class TooLongError(PylidError):
    """Audio past a limit that its reader was given."""


def describe(error: Exception) -> str:
    """The message for an error that is the user's to fix."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    remedy = {
        FileNotFoundError: "check the path",
        IsADirectoryError: "give a file",
        NotADirectoryError: "check the path",
        PermissionError: "check its permissions",
    }.get(type(error), "fix that and run the same command again")
    place = f"{error.filename}: " if error.filename else ""
    return f"{place}{error.strerror}; {remedy}"
