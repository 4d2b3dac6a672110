"""What the commands say when something goes wrong."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from ssp_engine.errors import SspError, StoppedError


@contextmanager
def explained() -> Iterator[None]:
    """Turns what the system can do to a command into an error with a message and an exit status."""
    try:
        yield
    except BrokenPipeError:
        raise
    except KeyboardInterrupt:
        raise StoppedError("Interrupted.", 128 + signal.SIGINT) from None
    except MemoryError:
        raise SspError(
            "The system refused more memory. Give a smaller --memory, or raise the limit (ulimit -v)."
        ) from None
    except OSError as error:
        subject = f"{error.filename}: " if error.filename else ""
        raise SspError(f"{subject}{error.strerror or error}.") from error
