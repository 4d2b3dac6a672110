"""The folder of a store that was given no name. It lasts until the store is closed."""

import os
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

from ssp_engine.run.folders import try_lock, writing_in

PREFIX = "ssp-temporary-"


class TemporaryStore:
    """It is also removed when this object is collected, and as Python exits."""

    def __init__(self, home: Path | None) -> None:
        home = (home or Path(tempfile.gettempdir())).absolute()
        with writing_in(home, "--scratch"):
            home.mkdir(parents=True, exist_ok=True)
            holder = Path(tempfile.mkdtemp(prefix=PREFIX, dir=home))
        self.folder = holder / "store.ssp"
        self._remove = weakref.finalize(self, _remove, holder, try_lock(holder), os.getpid())
        for other in home.glob(f"{PREFIX}*/{self.folder.name}"):
            _remove_if_abandoned(other.parent)

    def close(self) -> None:
        self._remove()


def _remove(holder: Path, lock: int | None, owner: int) -> None:
    if os.getpid() == owner:  # a forked child leaves it to its parent
        shutil.rmtree(holder, ignore_errors=True)
    if lock is not None:
        os.close(lock)


def _remove_if_abandoned(holder: Path) -> None:
    """A holder is locked before its store is made, so one that has a store and no lock lost its process."""
    with suppress(OSError):
        if holder.lstat().st_uid == os.getuid() and (lock := try_lock(holder)) is not None:
            _remove(holder, lock, os.getpid())
