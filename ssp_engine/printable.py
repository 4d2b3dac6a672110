"""Users' text stays text: nothing in it may steer a terminal."""

import sys
from contextlib import suppress

# C0 and C1 controls, and the marks that reverse the direction of the text around them.
_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}


def printable(text: str) -> str:
    """One line, with each control character written as Python would write it."""
    return text.translate(_ESCAPES)


def say(message: str) -> None:
    """Prints one or more lines on stderr. A log that is closed or full is no reason to stop."""
    with suppress(OSError):
        sys.stderr.write("".join(f"{printable(line)}\n" for line in message.split("\n")))
        sys.stderr.flush()
