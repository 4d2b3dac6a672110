"""The columns of each open level of a depth-first search, on one stack."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.baselines.tally import Tally
    from ssp_engine.kernels.primitives import NONE, address_of, i64, p_i64, u32
    from ssp_engine.kernels.workspace import Space, Workspace

# A candidate item, and where its `size` rows, nodes or tids begin. Only the builder has a `cutter`.
Column = cython.struct(item=u32, cutter=u32, count=i64, first=i64, size=i64)
p_Column = cython.typedef(cython.pointer[Column])
COLUMN_CELLS = cython.declare(cython.const[i64], 8)

# A level's columns are in key order, commonest first, and are mined from the last to the first.
Level = cython.struct(base=i64, width=i64, depth=i64)


@cython.final
@cython.cclass
class Columns:
    space: Space
    root: Level

    def __init__(self, workspace: Workspace, item_counts: object, width: i64) -> None:
        self.space = Space(workspace, width * cython.sizeof(Column))
        self.root = Level(0, width, 1)
        counts: p_i64 = cython.cast(p_i64, address_of(item_counts))
        item: i64
        for item in range(width):
            self.of(self.root)[item] = Column(item, NONE, counts[item], NONE, 0)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def of(self, level: Level) -> p_Column:
        """Valid until the next `push`."""
        return cython.cast(p_Column, self.space.base) + level.base

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def below(self, level: Level, tally: Tally) -> Level:
        return Level(level.base + level.width, tally.width, level.depth + 1)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def push(self, level: Level, tally: Tally) -> cython.int:
        """Makes the columns of the level `below` this one, from the keys that were just ranked."""
        self.space.hold((level.base + level.width + tally.width) * cython.sizeof(Column))
        parents: p_Column = self.of(level)
        key: i64
        for key in range(tally.width):
            item: u32 = parents[tally.ranked[key].key].item
            parents[level.width + key] = Column(item, NONE, tally.ranked[key].count, NONE, 0)
        return 0
