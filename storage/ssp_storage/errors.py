"""The errors of storage, and the base class of every error that a user can cause."""


class SspError(Exception):
    """The message gives the cause and the remedy. The command line prints it and exits with `exit_code`."""

    exit_code = 1


class DamagedStoreError(SspError):
    """Stored bytes are missing, or are not those that were written."""

    exit_code = 2

    def __init__(self, path: object, fault: str) -> None:
        super().__init__(path, fault)

    def __str__(self) -> str:
        path, fault = self.args
        return f"{path} is damaged: {fault}. Restore it from a copy, or mine again with --overwrite."


class DiskLimitError(SspError):
    """A write would pass the disk's space or a limit on it. What is already on disk is intact."""

    exit_code = 2  # a run that can be resumed says otherwise
