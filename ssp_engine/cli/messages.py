"""Messages go to stderr, and leave stdout to the results."""

import sys
from contextlib import suppress

from ssp_engine.printable import printable


def say(message: str) -> None:
    """Prints a message of one or more lines. A log that is closed or full is no reason to stop."""
    with suppress(OSError):
        sys.stderr.write("".join(f"{printable(line)}\n" for line in message.split("\n")))
        sys.stderr.flush()
