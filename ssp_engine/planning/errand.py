"""Work on the side, such as a search of a sample: it has a folder of its own, and can be stopped alone."""

import math
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ssp_engine.control import Control, Progress
from ssp_engine.errors import DiskLimitError, StoppedError
from ssp_engine.resources import Resources


class Overdue(Exception):
    """An errand has taken more than it was allowed. Whoever sent it goes on."""


class ErrandControl(Control):
    """Stops when the run does, but never stops the run."""

    def __init__(self, run: Control, on_progress: Callable[[Progress], None] | None = None) -> None:
        super().__init__(on_progress)
        self._run = run
        self._due = math.inf

    def limit_time(self, seconds: float) -> None:
        self._due = time.monotonic() + seconds

    def stopping(self) -> bool:
        if time.monotonic() >= self._due:
            self.stop(Overdue())
        return self._run.stopping() or super().stopping()

    def check(self) -> None:
        self._run.check()
        super().check()


@contextmanager
def errand(
    resources: Resources, name: str, control: Control | None = None, *, resumable: bool = False
) -> Iterator[Resources]:
    """Its folder in the scratch goes when the block ends, unless it is resumable and the run was stopped."""
    folder = resources.scratch / name
    if not resumable:
        shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(exist_ok=True)
    keep = False
    try:
        yield resources.replaced(scratch=folder, control=control or ErrandControl(resources.control))
    except StoppedError, DiskLimitError, KeyboardInterrupt:
        keep = resumable
        raise
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)
