"""The line between a run and whoever started it: progress goes out, and a request to stop comes in."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from ssp_engine.errors import StoppedError


class Progress(NamedTuple):
    phase: str  # "reading", "counting pairs", "mining" and so on: docs/mining.md lists them
    fraction: float | None  # of the phase, where it is known
    itemsets: int = 0  # closed itemsets found so far


class _Alarm(NamedTuple):
    due: float
    action: Callable[[], object]
    turn: threading.Lock  # so that the action does not outlast its block


class Control:
    """Safe to use from any thread, and `stop` from a signal handler too."""

    def __init__(
        self,
        on_progress: Callable[[Progress], None] | None = None,
        on_note: Callable[[str], None] | None = None,
    ) -> None:
        self._on_progress = on_progress
        self._on_note = on_note
        self._deadline: float | None = None
        self._stop: BaseException | None = None
        self._alarms: list[_Alarm] = []
        self.is_heard = True  # somebody follows the progress while it is made
        # Once a forecast has weighed it: the work before each rank of the root, and then all of it.
        self.work_before: Sequence[float] | None = None

    def limit_time(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def stop(self, reason: BaseException) -> None:
        """Makes `check` raise `reason` in every thread. The first reason stands."""
        self._stop = self._stop or reason

    @contextmanager
    def after(self, seconds: float, action: Callable[[], object]) -> Iterator[None]:
        """Puts off what a short block can do without. The first check that comes late enough calls it."""
        if not seconds:
            action()
            yield
            return
        alarm = _Alarm(time.monotonic() + seconds, action, threading.Lock())
        self._alarms.append(alarm)
        try:
            yield
        finally:
            with alarm.turn:
                self._take_down(alarm)

    def _take_down(self, alarm: _Alarm) -> bool:
        if is_set := alarm in self._alarms:
            self._alarms.remove(alarm)
        return is_set

    def stopping(self) -> bool:
        for alarm in self._alarms:
            if time.monotonic() >= alarm.due and alarm.turn.acquire(blocking=False):
                try:
                    if self._take_down(alarm):
                        alarm.action()
                finally:
                    alarm.turn.release()
        if self._deadline is not None and time.monotonic() >= self._deadline:
            self.stop(StoppedError("Stopped at the time limit."))
        return self._stop is not None

    def check(self) -> None:
        """Raises if the run should stop. Every loop calls it several times a second."""
        if self.stopping() and self._stop is not None:
            raise self._stop

    def report(self, phase: str, fraction: float | None, itemsets: int = 0) -> None:
        if self._on_progress is not None:
            self._on_progress(Progress(phase, fraction, itemsets))

    def note(self, message: str) -> None:
        """One line for the user, such as how a file was read."""
        if self._on_note is not None:
            self._on_note(message)
