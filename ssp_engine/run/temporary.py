"""A folder that is gone once it has served, even after a kill."""

import os
import re
import stat
import time
import weakref
from contextlib import suppress
from pathlib import Path
lazy import tempfile

from ssp_engine.run.folders import empty, try_lock, writing_in
from ssp_engine.store_folder import TEMPORARY_PREFIX

NAME = re.compile(TEMPORARY_PREFIX + "[0-9a-f]{16}")
# A process looks for abandoned folders this often at most, as their home may have any number of files.
SWEEP_SECONDS = 60
LOCKING_SECONDS = 60  # an empty folder that is younger may be about to get its lock

_next_sweeps: dict[Path, float] = {}


class TemporaryFolder:
    """It is also removed when this object is collected, and as Python exits."""

    def __init__(self, home: Path | None) -> None:
        home = home.absolute() if home else Path(tempfile.gettempdir())
        self.folder = home / f"{TEMPORARY_PREFIX}{os.urandom(8).hex()}"
        with writing_in(home, "--scratch"):
            self.folder.mkdir(mode=0o700, parents=True)
        self._remove = weakref.finalize(self, _remove, self.folder, try_lock(self.folder), os.getpid())
        if time.monotonic() >= _next_sweeps.get(home, 0):
            _next_sweeps[home] = time.monotonic() + SWEEP_SECONDS
            _sweep(home)

    def close(self) -> None:
        self._remove()


def _remove(folder: Path, lock: int | None, owner: int) -> None:
    if os.getpid() == owner:  # a forked child leaves it to its parent
        with suppress(OSError):
            empty(folder)
            folder.rmdir()
    if lock is not None:
        os.close(lock)


def _sweep(home: Path) -> None:
    with suppress(OSError):  # it may be writable and yet not listable
        for name in filter(NAME.fullmatch, os.listdir(home)):
            with suppress(OSError):
                _remove_if_abandoned(home / name)


def _remove_if_abandoned(folder: Path) -> None:
    """A folder is locked before it is written in, so one that has files and no lock lost its process."""
    status = folder.lstat()
    if stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid():
        was_locked = os.listdir(folder) or time.time() - status.st_mtime > LOCKING_SECONDS
        if was_locked and (lock := try_lock(folder)) is not None:
            _remove(folder, lock, os.getpid())
