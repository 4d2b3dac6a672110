"""Steps through the subsets of 0..n-1 that have a size within bounds, depth first."""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import i64, p_u8
    from ssp_engine.kernels.workspace import Space, Words, Workspace


@cython.final
@cython.cclass
class Subsets(Apart):
    """The order is that of counting in binary, so forcing an element in or out leaves the rest in order.

    Each subset is an earlier one plus an element below all of its own, and `chosen` lists them so.
    """

    chosen: Words
    space: Space
    taken: p_u8  # at 1 + element: whether it is chosen. At 0: always 1
    elements: i64
    least: i64
    most: i64
    barren: cython.bint  # set it to skip all that would be built on the present subset

    def __init__(self, workspace: Workspace) -> None:
        self.chosen = Words(workspace)
        self.space = Space(workspace)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def start(self, elements: i64, least: i64, most: i64) -> cython.int:
        """Goes to the empty subset, whatever the bounds."""
        self.chosen.size = 0
        self.chosen.make_room(elements)
        self.space.hold(elements + 1)
        self.taken = self.space.base
        self.taken[0] = 1
        if elements:
            memset(self.taken + 1, 0, elements)
        self.elements = elements
        self.least = least
        self.most = most if least <= most else 0
        self.barren = False
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def stop(self) -> cython.void:
        self.chosen.size = self.most = 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def advance(self) -> cython.bint:
        """Goes to the next subset that is not empty. False, from then on, if there is none."""
        size: i64 = self.chosen.size
        while True:
            # Leave enough elements below this one to reach the least size.
            element: i64 = max(0, self.least - size - 1)
            if size >= self.most or self.barren:
                element = self.elements
            self.barren = False
            while element >= (self.chosen.at[size - 1] if size else self.elements):
                if size == 0:
                    self.stop()
                    return False
                size -= 1
                element = self.chosen.at[size] + 1
                self.taken[element] = 0
            self.chosen.at[size] = element
            self.taken[element + 1] = 1
            size += 1
            if size >= self.least:
                self.chosen.size = size
                return True
