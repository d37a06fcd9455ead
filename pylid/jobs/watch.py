"""Tells a runner when to stop: at a signal, or when whatever started it is gone."""

import os
import signal

STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
TICK = 0.1  # the longest that a runner waits between checks, in seconds


class Stopped(Exception):
    def __init__(self, number: int) -> None:
        self.signal = number


class Watch:
    """Signals are only noted, and acted on in `check`, so none can cut a submission or a clean-up short."""

    def __init__(self) -> None:
        self.signal = 0
        self.parent = os.getppid()
        self.recipe = os.environ.get("PYLID_RECIPE_PID", "")
        self.handled = [number for number in STOPPING if signal.getsignal(number) != signal.SIG_IGN]  # nohup
        for number in self.handled:
            signal.signal(number, self._note)

    def _note(self, number: int, _frame: object) -> None:
        self.signal = number

    def check(self) -> None:
        if self.signal:
            raise Stopped(self.signal)
        if os.getppid() != self.parent or (self.recipe.isdecimal() and not _alive(int(self.recipe))):
            raise Stopped(signal.SIGTERM)

    def release(self) -> None:
        for number in self.handled:
            signal.signal(number, signal.SIG_DFL)


def _alive(process: int) -> bool:
    try:
        os.kill(process, 0)
    except OSError:
        return False
    return True
