"""Every error that a user can cause. Each carries its cause, its remedy and its exit status."""

from ssp_storage.errors import DamagedStoreError, DiskLimitError, SspError

__all__ = [
    "DamagedStoreError",
    "DiskLimitError",
    "InputError",
    "MemoryBudgetError",
    "SspError",
    "StoppedError",
    "StoreError",
    "UsageError",
]

RESUMABLE = 75  # the exit status of a run that stopped at a limit, and kept its work


class UsageError(SspError, ValueError):
    """An option or an argument makes no sense."""

    exit_code = 2


class InputError(SspError, ValueError):
    """The input cannot be read, or could be read in more than one way."""

    exit_code = 2


class StoreError(SspError):
    """The store is missing, unfinished, in use, or not the one that the command needs."""

    exit_code = 2


class MemoryBudgetError(SspError):
    """The budget is too small. `needed` is the least that would have let this step go on."""

    exit_code = 2

    def __init__(self, message: str, needed: int = 0) -> None:
        super().__init__(message)
        self.needed = needed


class StoppedError(SspError):
    """The run stopped at a time limit or a signal, and can be resumed."""

    def __init__(self, message: str, exit_code: int = RESUMABLE) -> None:
        super().__init__(message)
        self.exit_code = exit_code
