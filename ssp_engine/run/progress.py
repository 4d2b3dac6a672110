"""Shows how far a run has come: as a bar on a terminal, as lines in a log, or as JSON for a scheduler."""

import math
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
lazy import json

lazy from tqdm import tqdm

from ssp_engine.control import Progress
from ssp_engine.memory import MIB, MemoryManager
from ssp_engine.printable import say

BAR_AFTER_SECONDS = 0.7  # a shorter run never imports tqdm
BAR_MEMORY = 6 * MIB  # tqdm and what it imports
ESTIMATE_AFTER_SECONDS = 0.5  # of a phase
# A forecast of the time counts for as much as the measured rate does after this share of the work.
FORECAST_WEIGHT = 0.15
NEXT_TO_NOTHING = 0.01


class Status(NamedTuple):
    """What a `progress` callback is given, a few times a second."""

    phase: str
    fraction: float | None  # of the phase, where it is known
    itemsets: int  # closed itemsets found so far
    elapsed_seconds: float
    remaining_seconds: float | None  # of the phase, once there is a rate to go by

    def details(self) -> str:
        found = [f"{self.itemsets:,} closed itemsets"] * bool(self.itemsets)
        left = (
            []
            if self.remaining_seconds is None
            else [f"about {format_duration(self.remaining_seconds)} left"]
        )
        return ", ".join([*found, f"{format_duration(self.elapsed_seconds)} so far", *left])


def format_duration(seconds: float) -> str:
    minutes, whole = divmod(math.ceil(seconds), 60)
    if minutes >= 48 * 60:
        return f"{round(minutes / (24 * 60)):,} days"
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {whole} s" if minutes else f"{whole} s"


class Reporter:
    """Keeps the latest progress, from any thread, for the watcher's next `tick`. This one prints nothing."""

    def __init__(self, on_status: Callable[[Status], object] | None = None) -> None:
        self._on_status = on_status
        self._started = time.monotonic()
        self._latest = Progress("reading", None)
        self._begun: set[str] = set()
        # When each phase first gave a fraction, and how far it was then: a resumed one does not start at 0.
        self._origins: dict[str, tuple[float, float]] = {}
        self._expected_seconds: float | None = None

    @property
    def is_heard(self) -> bool:
        return self._on_status is not None or type(self) is not Reporter

    def expect(self, seconds: float | None) -> None:
        """Takes a forecast for all of the mining. Fractions change with it, so only a start at 0 holds."""
        self._expected_seconds = seconds
        if self._origins.get("mining", (0, 0))[1] > NEXT_TO_NOTHING:
            del self._origins["mining"]

    def update(self, progress: Progress) -> None:
        self._latest = progress
        phase, fraction, _ = progress
        if fraction is not None and fraction < self._origins.get(phase, (0, math.inf))[1]:
            self._origins[phase] = time.monotonic(), fraction
        if phase not in self._begun:
            self._begun.add(phase)
            self.begin_phase()

    def status(self) -> Status:
        now, (phase, fraction, itemsets) = time.monotonic(), self._latest
        since, begun = self._origins.get(phase, (now, fraction or 0))
        seconds, done = now - since, (fraction or 0) - begun
        if phase == "mining" and self._expected_seconds:
            seconds, done = seconds + FORECAST_WEIGHT * self._expected_seconds, done + FORECAST_WEIGHT
        elif seconds < ESTIMATE_AFTER_SECONDS:
            done = 0
        remaining = round(seconds * max(0, 1 - (fraction or 0)) / done, 1) if done > 0 else None
        return Status(phase, fraction, itemsets, round(now - self._started, 3), remaining)

    @contextmanager
    def showing(self, memory: MemoryManager, least: int) -> Iterator[None]:
        """Spans the work. The display takes memory only if `least` bytes are left for the run."""
        yield

    def begin_phase(self) -> None:
        pass

    def tick(self) -> None:
        if self._on_status is not None:
            self._on_status(self.status())

    def note(self, message: str) -> None:
        pass

    def finish(self, summary: str, figures: dict[str, Any]) -> None:
        self.note(summary)

    def fail(self, message: str, exit_code: int, *, resumable: bool) -> None:
        say(f"ssp: {message}")


class PlainReporter(Reporter):
    """A line after a few seconds, then ever fewer, down to one a minute."""

    _due = 2.0

    def tick(self) -> None:
        status = self.status()
        if status.elapsed_seconds >= self._due:
            self._due = status.elapsed_seconds + min(60, max(5, status.elapsed_seconds / 4))
            share = "" if status.fraction is None else f"{math.floor(100 * status.fraction)}%, "
            say(f"{status.phase.capitalize()}: {share}{status.details()}")

    def note(self, message: str) -> None:
        say(message)


class TerminalReporter(PlainReporter):
    _has_room = False
    _bar: Any = None

    @contextmanager
    def showing(self, memory: MemoryManager, least: int) -> Iterator[None]:
        self._has_room = memory.available >= 2 * least + BAR_MEMORY
        with memory.reserve(BAR_MEMORY * self._has_room, "the progress bar"):
            try:
                yield
            finally:
                if self._bar is not None:
                    self._bar.close()

    def tick(self) -> None:
        status = self.status()
        if not self._has_room:
            super().tick()
        elif status.elapsed_seconds >= BAR_AFTER_SECONDS:
            self._bar = self._bar if self._bar is not None else _new_bar()
            gauge = "" if status.fraction is None else " {percentage:3.0f}% |{bar:24}|"
            self._bar.bar_format = f"{status.phase.capitalize()}{gauge} {status.details()}"
            self._bar.n = min(1, status.fraction or 0)
            self._bar.refresh()

    def note(self, message: str) -> None:
        self._clear_bar()
        super().note(message)

    def fail(self, message: str, exit_code: int, *, resumable: bool) -> None:
        self._clear_bar()
        super().fail(message, exit_code, resumable=resumable)

    def _clear_bar(self) -> None:
        if self._bar is not None:
            self._bar.clear()


def _new_bar() -> Any:
    # A class of our own, so that tqdm starts no thread, and the host's bars keep their lock.
    bar: Any = type("Bar", (tqdm,), {"monitor_interval": 0})
    bar.set_lock(threading.RLock())
    return bar(total=1, leave=False, dynamic_ncols=True, bar_format=" ")


class JsonReporter(Reporter):
    """One object a line: a `progress` at each new phase and each second, and a last one on how it ended."""

    _due = 0.0

    def begin_phase(self) -> None:
        self._due = time.monotonic() + 1
        self._emit("progress", **self.status()._asdict())

    def tick(self) -> None:
        if time.monotonic() >= self._due:
            self.begin_phase()

    def note(self, message: str) -> None:
        self._emit("note", message=message)

    def finish(self, summary: str, figures: dict[str, Any]) -> None:
        self._emit("done", **figures)

    def fail(self, message: str, exit_code: int, *, resumable: bool) -> None:
        self._emit("stopped" if resumable else "error", message=message, exit_code=exit_code)

    def _emit(self, event: str, **fields: object) -> None:
        say(json.dumps({"event": event, **fields}))


def reporter_for(style: str | None, *, quiet: bool = False) -> Reporter:
    """`style` is that of --progress. Asking for JSON outweighs `quiet`, as a program will be reading it."""
    if style == "json":
        return JsonReporter()
    if quiet or style is None:
        return Reporter()
    return TerminalReporter() if style == "auto" and sys.stderr.isatty() else PlainReporter()
