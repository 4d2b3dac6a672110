"""The best K of a stream, in a heap. With no limit on K it is the queries' one sort."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import f64, i64
    from ssp_engine.kernels.workspace import Space, Workspace

# Better means a higher score, then a higher merit, then an earlier order.
Rank = cython.struct(score=f64, merit=i64, order=i64, subject=i64)
p_Rank = cython.typedef(cython.pointer[Rank])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def outranks(one: Rank, other: Rank) -> cython.bint:
    if one.score != other.score:
        return one.score > other.score
    if one.merit != other.merit:
        return one.merit > other.merit
    return one.order < other.order


@cython.final
@cython.cclass
class Ranking(Apart):
    """Until `sort`, the worst rank is first. Setting `size` to 0 empties it."""

    space: Space
    ranks: p_Rank
    size: i64
    limit: i64

    def __init__(self, workspace: Workspace, limit: int | None = None) -> None:
        self.space = Space(workspace)
        self.limit = limit or 2**63 - 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def full(self) -> cython.bint:
        return self.size == self.limit

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def admits(self, rank: Rank) -> cython.bint:
        return not self.full() or outranks(rank, self.ranks[0])

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def offer(self, rank: Rank) -> cython.int:
        if self.full():
            if outranks(rank, self.ranks[0]):
                self.sink(rank, self.size)
            return 0
        self.space.hold((self.size + 1) * cython.sizeof(Rank))
        self.ranks = cython.cast(p_Rank, self.space.base)
        place: i64 = self.size
        self.size += 1
        while place and outranks(self.ranks[(place - 1) >> 1], rank):
            self.ranks[place] = self.ranks[(place - 1) >> 1]
            place = (place - 1) >> 1
        self.ranks[place] = rank
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sink(self, rank: Rank, size: i64) -> cython.void:
        """Puts a rank in place of the worst among the first `size`."""
        place: i64 = 0
        while 2 * place + 1 < size:
            child: i64 = 2 * place + 1
            if child + 1 < size and outranks(self.ranks[child], self.ranks[child + 1]):
                child += 1
            if not outranks(rank, self.ranks[child]):
                break
            self.ranks[place] = self.ranks[child]
            place = child
        self.ranks[place] = rank

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def sort(self) -> cython.void:
        """Puts the best first."""
        last: i64
        for last in range(self.size - 1, 0, -1):
            worst: Rank = self.ranks[0]
            self.sink(self.ranks[last], last)
            self.ranks[last] = worst
