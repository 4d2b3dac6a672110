"""The disk budget: every write asks first, so that a run stops before the disk is full."""

import errno
import resource
import shutil
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ssp_storage.errors import DiskLimitError

MIB = 1 << 20
# Left free for the last checkpoint, and for other programs.
FREE_SPACE_MARGIN = 16 * MIB
# Free space is looked at again after this many bytes, as other programs write too.
RECHECK_BYTES = 4 * MIB


class DiskBudget:
    """Counts the bytes that a run holds on disk, store and scratch together.

    A run that is not `durable` is never resumed. It keeps no checkpoints, waits for no write to reach the
    disk, and may have `spared` bytes of memory to use in place of it.
    """

    def __init__(self, limit: int | None = None, *, durable: bool = True, spared: int = 0) -> None:
        self.durable = durable
        self._spared = spared
        self.limit = limit
        self.used = 0
        self._vouched: dict[Path, int] = {}  # for each folder, the bytes known to fit
        self._lock = threading.Lock()

    def room(self, folder: Path) -> int:
        """How many more bytes may be written in a folder."""
        free = shutil.disk_usage(folder).free - FREE_SPACE_MARGIN
        return max(0, free if self.limit is None else min(free, self.limit - self.used))

    def charge(self, size: int, folder: Path) -> None:
        """Books bytes that are about to be written in a folder."""
        with self._lock:
            if self.limit is not None and self.used + size > self.limit:
                raise DiskLimitError(
                    f"The run needs more disk than --max-disk allows ({self.limit / MIB:,.1f} MiB)."
                )
            if self._vouched.setdefault(folder, 0) < size:
                room = self.room(folder)
                if room < size:
                    raise _full(folder)
                self._vouched[folder] = min(room, size + RECHECK_BYTES)
            self._vouched[folder] -= size
            self.used += size

    def spare(self, size: int) -> bool:
        """Books bytes that are to stay in memory instead, if there is room for them."""
        with self._lock:
            fits = size <= self._spared
            self._spared -= size * fits
            return fits

    def is_tight(self, at_stake: int) -> bool:
        """Whether that many bytes are a good part of what the limit leaves."""
        return self.limit is not None and 4 * at_stake > self.limit - self.used

    def adopt(self, size: int) -> None:
        """Books bytes that are on disk already."""
        with self._lock:
            self.used += size

    def refund(self, size: int) -> None:
        self.adopt(-size)


def _full(folder: Path) -> DiskLimitError:
    return DiskLimitError(f"The disk that holds {folder} is nearly full. Free some space there.")


def limit_behind_failure(path: Path) -> DiskLimitError | None:
    """The limit that explains a failed write to a file, if there is one."""
    largest, _ = resource.getrlimit(resource.RLIMIT_FSIZE)
    if shutil.disk_usage(path.parent).free < FREE_SPACE_MARGIN:
        return _full(path.parent)
    if largest != resource.RLIM_INFINITY:
        return DiskLimitError(
            f"{path} reached the file size limit of {largest:,} bytes. Raise it (ulimit -f)."
        )
    return None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turns the system's word for a full disk, a quota or a file size limit into a `DiskLimitError`."""
    try:
        yield
    except OSError as error:
        if error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
            raise limit_behind_failure(path) or _full(path.parent) from error
        raise
