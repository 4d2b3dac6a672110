"""The `ssp` program, and `python -m ssp_engine`: one command, in a process that it has to itself."""

import gc
import resource
import signal
import sys

M_ARENA_MAX = -8  # of glibc's mallopt
# Starting makes fewer objects than this, and no garbage. At Python's 2,000 it is searched many times.
OBJECTS_PER_COLLECTION = 30_000
THREAD_STACK = 1 << 20  # the kernels keep their stacks in arenas


def main() -> int:
    gc.set_threshold(OBJECTS_PER_COLLECTION)
    if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
        _spare_address_space()
    # Like Ctrl-C, SIGTERM unwinds the command, so that a half-written file is removed.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        from ssp_engine import cli
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    status = cli.main()
    gc.freeze()  # collecting every module on the way out is a tenth of a short command
    return status


def _spare_address_space() -> None:
    """Otherwise each thread takes 72 MiB of what `ulimit -v` allows, for its stack and a heap of its own."""
    import ctypes
    import threading

    threading.stack_size(THREAD_STACK)
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_ARENA_MAX, 1)


if __name__ == "__main__":
    sys.exit(main())
