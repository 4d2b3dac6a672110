"""A folder that is gone once it has served, even after a kill."""

import os
import tempfile
import weakref
from contextlib import suppress
from functools import cache
from pathlib import Path

from ssp_engine.run.folders import empty, try_lock, writing_in

PREFIX = "ssp-temporary-"


class TemporaryFolder:
    """It is also removed when this object is collected, and as Python exits."""

    def __init__(self, home: Path | None) -> None:
        home = home.absolute() if home else Path(tempfile.gettempdir())
        with writing_in(home, "--scratch"):
            if not home.exists():
                home.mkdir(parents=True, exist_ok=True)
            self.folder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=home))
        self._remove = weakref.finalize(self, _remove, self.folder, try_lock(self.folder), os.getpid())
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


@cache
def _sweep(home: Path) -> None:
    """Once for each process, as the home may have any number of files."""
    with suppress(OSError):  # it may be writable and yet not listable
        for name in os.listdir(home):
            if name.startswith(PREFIX):
                _remove_if_abandoned(home / name)


def _remove_if_abandoned(folder: Path) -> None:
    """A folder is locked before it is written in, so one that has files and no lock lost its process."""
    with suppress(OSError):
        is_ours = not folder.is_symlink() and folder.lstat().st_uid == os.getuid()
        if is_ours and os.listdir(folder) and (lock := try_lock(folder)) is not None:
            _remove(folder, lock, os.getpid())
