"""Ctrl-C, SIGTERM and the time limit ask a run to stop, and end it if it does not."""

import os
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ssp_engine.control import Control
from ssp_engine.errors import StoppedError

# A run checkpoints and stops well within this, unless it waits on a pipe or a slow disk. Ending it
# then is as safe as any kill, and keeps the promise of two seconds.
GRACE_SECONDS = 1.6
LONGEST_TIMER = 1e8  # seconds; some systems refuse more
_WORDS = {signal.SIGINT: "Interrupted.", signal.SIGTERM: "Stopped by SIGTERM."}


@contextmanager
def stopping(
    control: Control, time_limit: float | None, report: Callable[[StoppedError], object]
) -> Iterator[None]:
    """`report` is called only if the process has to be ended from here."""

    def end(*_: object) -> None:
        try:
            control.check()
        except Exception as reason:
            stop = reason if isinstance(reason, StoppedError) else StoppedError(str(reason))
            try:
                report(stop)
            finally:
                os._exit(stop.exit_code)

    def ask(number: int, _: object) -> None:
        control.stop(StoppedError(_WORDS[signal.Signals(number)], 128 + number))
        remaining, _ = signal.getitimer(signal.ITIMER_REAL)
        signal.setitimer(signal.ITIMER_REAL, min(remaining or GRACE_SECONDS, GRACE_SECONDS))

    handlers: dict[int, Callable[[int, object], None]] = {**dict.fromkeys(_WORDS, ask), signal.SIGALRM: end}
    earlier = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    if time_limit is not None:
        signal.setitimer(signal.ITIMER_REAL, min(time_limit + GRACE_SECONDS, LONGEST_TIMER))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in earlier.items():
            signal.signal(number, handler)
