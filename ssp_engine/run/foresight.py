"""Looks ahead of a long run: weighs the work that is left, and warns if the store will not fit the disk.

A short run pays nothing for this, and a long one a few percent of one core.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ssp_engine.coded_input import CodedInput
from ssp_engine.errors import SspError
from ssp_engine.memory import MIB
from ssp_engine.quantities import format_size
from ssp_engine.resources import Resources
from ssp_engine.run.progress import Reporter
from ssp_engine.run.watcher import TICK_SECONDS, Chore, watching
from ssp_engine.search import SearchOptions
lazy from ssp_engine.planning.errand import ErrandControl, Overdue
lazy from ssp_engine.planning.forecast import forecast

# A forecast comes after so many seconds of mining, then ever more rarely. It takes a share of those seconds.
FIRST_SECONDS = 3.0
SPACING = 4
TIME_SHARE = 0.05
LEAST_SECONDS, MOST_SECONDS = 0.2, 5.0
MEMORY_SHARE = 0.15  # waiting rows can always give this much
LEAST_MEMORY, MOST_MEMORY = 10 * MIB, 256 * MIB
ALARMING_SHARE = 0.05  # of the disk's room. A tree that has taken this much gets its first forecast at once
# Once this much is done, the tree is expected to go on growing as it has, or at least this share as fast.
TELLING_FRACTION, TELLING_SECONDS, CAUTION = 0.1, 10, 0.7


@contextmanager
def foreseeing(
    coded: CodedInput, options: SearchOptions, resources: Resources, reporter: Reporter, page_file: Path
) -> Iterator[None]:
    """Spans the search."""
    if not reporter.is_heard or options.algorithm != "ssp":
        yield
        return
    foresight = _Foresight(coded, options, resources, reporter, page_file)
    with watching([Chore(TICK_SECONDS, foresight.look)], resources.control):
        try:
            yield
        finally:
            foresight.end()


class _Foresight:
    def __init__(
        self,
        coded: CodedInput,
        options: SearchOptions,
        resources: Resources,
        reporter: Reporter,
        page_file: Path,
    ) -> None:
        self._coded = coded
        self._options = options
        self._resources = resources
        self._reporter = reporter
        self._page_file = page_file
        self._began: float | None = None  # to mine
        self._last = 0.0  # the seconds of mining at the last forecast
        self._store_bytes = 0.0
        self._has_warned = self._has_ended = False
        self._call_off: Callable[[], None] = lambda: None

    def end(self) -> None:
        self._has_ended = True
        self._call_off()

    def look(self) -> None:
        status = self._reporter.status()
        if status.phase != "mining" or status.fraction is None:
            return
        self._began = self._began or time.monotonic() - TICK_SECONDS
        seconds, written = time.monotonic() - self._began, self._page_file.stat().st_size
        room = written + self._resources.disk.room(self._page_file.parent)
        is_alarming = not self._last and written > ALARMING_SHARE * room
        if is_alarming or seconds >= max(FIRST_SECONDS, SPACING * self._last):
            self._last = seconds
            self._forecast(min(MOST_SECONDS, max(LEAST_SECONDS, TIME_SHARE * seconds)))
        elif (
            status.fraction >= TELLING_FRACTION
            and seconds >= TELLING_SECONDS
            and self._resources.control.work_before
        ):
            self._store_bytes = written * (1 + CAUTION * (1 / status.fraction - 1))
        if self._store_bytes > room and not self._has_warned:
            self._has_warned = True
            self._reporter.note(
                f"Warning: the store is heading for {format_size(int(self._store_bytes))} or more, and "
                f"there is room for {format_size(room)}. The run will stop when that is used up. A higher "
                "threshold, --max-len or --maximal needs less, and `ssp plan` says how much."
            )

    def _forecast(self, seconds: float) -> None:
        """The search comes first: if it wants the memory back, or anything fails, there is no forecast."""
        memory, control = self._resources.memory, ErrandControl(self._resources.control)
        room = min(MOST_MEMORY, max(LEAST_MEMORY, int(MEMORY_SHARE * memory.capacity)))
        released, own_thread = threading.Event(), threading.current_thread()
        self._call_off = lambda: control.stop(Overdue())

        def give_back(_: int) -> int:
            if threading.current_thread() is own_thread or released.is_set():
                return 0
            self._call_off()
            released.wait()
            return room

        with suppress(Overdue, SspError, OSError, MemoryError), memory.reclaiming(give_back):
            try:
                with memory.reserve(room, "a forecast"):
                    if self._has_ended:
                        return
                    resources = self._resources.replaced(control=control)
                    found = forecast(self._coded, self._options, resources, room, seconds)
            finally:
                released.set()
            self._store_bytes = found.store_bytes
            if found.work_before and found.work_before[-1]:
                self._resources.control.work_before = found.work_before
                self._reporter.expect(found.seconds)
