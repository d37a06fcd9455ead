"""A runner's command line, in the convention of Kaldi's run.pl and queue.pl."""

import re
import shlex

from pylid.errors import PylidError

MAX_TASKS = 100_000
# The options that runners read themselves: default, least and greatest value.
COUNTS = {
    "num_threads": (1, 1, 4096),
    "max_jobs_run": (0, 0, MAX_TASKS),
    "max_retries": (2, 0, 100),
    "status_wait": (8, 0, 3600),
    "scheduler_wait": (300, 1, 86_400),
    "pending_wait": (600, 0, 10_000_000),
}
BYTES = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30, "T": 2**40}
VALUES_OF_SWITCH = {"-V": 0, "-pe": 2}  # qsub's other switches take one


class Job:
    """One command, to be run once for each of `tasks`."""

    def __init__(self, arguments: list[str]) -> None:
        self.arguments = arguments
        self.options: dict[str, str] = {}
        self.switches: list[str] = []  # for the submit command
        self.variable = ""
        self.tasks = range(1, 2)
        words = list(arguments)
        while words and (words[0].startswith("-") or (not self.variable and re.match(r"\w+=", words[0]))):
            if words[0].startswith("--"):
                self._take_option(words)
            elif words[0].startswith("-"):
                self._take_switch(words)
            else:
                self._take_range(words.pop(0))
        if len(words) < 2 or not words[0]:
            raise PylidError("give a log file and a command; --help has an example")
        self._log, *self._words = words
        if len(self.tasks) > 1 and self.variable not in self._log:
            raise PylidError(f"{self._log}: all tasks would write this log; put {self.variable} in its name")

    def _take_option(self, words: list[str]) -> None:
        name, equals, value = words.pop(0).partition("=")
        if not equals and not words:
            raise PylidError(f"{name} needs a value")
        self.options[name[2:].replace("-", "_")] = value if equals else words.pop(0)

    def _take_switch(self, words: list[str]) -> None:
        length = 1 + VALUES_OF_SWITCH.get(words[0], 1)
        if words[0] == "-pe" and len(words) >= length:
            self.options["num_threads"] = words[2]
        self.switches += words[:length]
        del words[:length]

    def _take_range(self, word: str) -> None:
        match = re.fullmatch(r"(\w+)=([0-9]{1,9})(?::([0-9]{1,9}))?", word)
        first, last = (int(match[2]), int(match[3] or match[2])) if match else (0, 0)
        if not match or not 1 <= first <= last:
            raise PylidError(f"{word} is not a range of tasks; write JOB=1:8, counting up from 1 or more")
        self.variable = match[1]
        self.tasks = range(first, last + 1)
        if len(self.tasks) > MAX_TASKS:
            raise PylidError(f"{word} is more than {MAX_TASKS} tasks; split the work into fewer")

    def count(self, name: str) -> int:
        default, low, high = COUNTS[name]
        text = self.options.get(name, str(default))
        if not re.fullmatch(r"[0-9]{1,9}", text) or not low <= int(text) <= high:
            raise PylidError(f"{flag(name)} must be a whole number from {low} to {high}, not {text!r}")
        return int(text)

    def memory(self) -> int:
        """The bytes that a task needs, or 0 if it did not say."""
        text = self.options.get("mem", "0")
        match = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?)([KMGT]?)B?", text.upper(), re.ASCII)
        if not match:
            raise PylidError(f"--mem must be a size such as 500M or 2G, not {text!r}")
        return int(float(match[1]) * BYTES[match[2]])

    def check(self) -> None:
        """Refuse bad values before any task starts."""
        self.memory()
        for name in COUNTS:
            self.count(name)

    def log(self, task: int) -> str:
        return self._numbered(self._log, task)

    def command(self, task: int) -> str:
        """The line for bash. A word with white space in it is text; any other may be syntax, such as |."""
        words = (self._numbered(word, task) for word in self._words)
        return " ".join(word if re.fullmatch(r"\S+", word) else shlex.quote(word) for word in words)

    def title(self, task: int) -> str:
        return f"task {task}" if self.variable else "the job"

    def _numbered(self, text: str, task: int) -> str:
        return text.replace(self.variable, str(task)) if self.variable else text


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")
