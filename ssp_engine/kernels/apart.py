"""Keeps each thread's state out of the other threads' cache lines.

Python packs small objects together, whichever thread makes them. Where two threads then write to one line,
a search can take half as long again.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import i64

GAP = cython.declare(cython.const[i64], 128)  # processors fetch lines of 64 bytes in pairs


@cython.cclass
class Apart:
    """The base of a class whose fields a thread keeps writing."""

    gap: cython.char[128]


def bytes_apart(size: i64) -> memoryview:
    """Zeros, for a small buffer that a thread keeps writing."""
    return memoryview(bytearray(size + 2 * GAP))[GAP : GAP + size]
