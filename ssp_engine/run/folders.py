"""The folders that a run writes in: locking one, emptying one, and explaining one that takes no files."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ssp_engine.errors import StoreError


def try_lock(folder: Path) -> int | None:
    """A descriptor that holds the lock until it is closed, or None if another one does.

    The system drops the lock with its process, so none is ever stale.
    """
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(descriptor)
        return None
    return descriptor


def writable(folder: Path) -> Path | None:
    """For working files that should not go to the temporary folder, which may be memory or a small disk."""
    return folder if os.access(folder, os.W_OK) else None


def empty(folder: Path, but: str | None = None) -> None:
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            shutil.rmtree(entry.path, ignore_errors=True)
        elif entry.name != but:
            os.unlink(entry.path)


@contextmanager
def writing_in(folder: Path, flag: str) -> Iterator[None]:
    """`flag` is the option that chooses the folder."""
    try:
        yield
    except OSError as error:
        raise StoreError(
            f"Cannot write in {folder}: {error.strerror or error}. Give {flag} a writable folder with room."
        ) from error
