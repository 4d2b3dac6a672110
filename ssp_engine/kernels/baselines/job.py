"""What the kernels of one run share: the thresholds, the memory, and a way to be stopped."""

from collections.abc import Callable
from typing import Any

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import NONE, i64
    from ssp_engine.kernels.workspace import Workspace

# A step takes from 1 to 100 ns, so a stop is noticed within a tenth of a second.
STEPS_BETWEEN_CHECKS = cython.declare(cython.const[i64], 1 << 20)
NO_LIMIT = cython.declare(cython.const[i64], 1 << 40)


@cython.final
@cython.cclass
class Job:
    """Keys run from 0 to `width`. `check` raises if the run should stop. Closing it frees all memory."""

    memory: Any
    check: Any
    workspaces: list[Any]
    width: i64
    min_count: i64
    max_len: i64
    cuts_branches: cython.bint  # false under a length limit
    steps: i64

    def __init__(
        self, memory: Any, check: Callable[[], None], width: i64, min_count: i64, max_len: int | None
    ) -> None:
        self.memory = memory
        self.check = check
        self.workspaces = []
        self.width = width
        self.min_count = min_count
        self.max_len = min(max_len or NO_LIMIT, NO_LIMIT)
        self.cuts_branches = max_len is None

    def workspace(self, purpose: str) -> Workspace:
        made: Workspace = Workspace(self.memory, purpose)
        self.workspaces.append(made)
        return made

    def close(self, spared: Workspace | None = None) -> None:
        for each in self.workspaces:
            if each is not spared:
                each.close()
        self.workspaces = [] if spared is None else [spared]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def spend(self, steps: i64) -> cython.int:
        self.steps += steps
        return self.pause() if self.steps > STEPS_BETWEEN_CHECKS else 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def pause(self) -> cython.int:
        self.steps = 0
        with cython.gil:
            self.check()
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1)
def check_index(index: i64) -> cython.int:
    """Rows and nodes know each other by 32-bit numbers, which caps a structure at 16 GiB or more."""
    if index >= NONE:
        with cython.gil:
            raise OverflowError
    return 0
