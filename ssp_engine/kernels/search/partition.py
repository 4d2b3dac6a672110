"""A partition in memory: the bottom frame of the search, which any number of threads may share."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import NONE, address_of, i64, p_i64, p_u32
    from ssp_engine.kernels.search.frame import (
        ARRAY,
        STREAMED,
        Column,
        Frame,
        Workspace,
        p_Column,
        p_Frame,
        workspace_size,
    )
    from ssp_engine.kernels.search.representations import build_from_rows, choose
    from ssp_engine.kernels.search.row_buffer import RowBuffer
    from ssp_engine.kernels.search.rows import index_rows


def partition_overhead(width: i64) -> int:
    """The size of a `Partition`'s own buffer."""
    return workspace_size(width) + cython.sizeof(Column) * width


@cython.final
@cython.cclass
class Partition:
    """Starts with its rows streamed, for counting one entry that is too large for memory."""

    space: Workspace
    buffer: object
    frame: p_Frame

    def __init__(self, buffer: memoryview, node: object, min_count: i64, preferred: i64) -> None:
        """`node` has the fields of `search.level.Node`."""
        width: i64 = len(node.items)
        self.buffer = buffer
        self.space = Workspace(buffer, width, min_count, preferred)
        frame: p_Frame = cython.cast(p_Frame, self.space.arena.take(cython.sizeof(Frame)))
        frame.columns = cython.cast(p_Column, self.space.arena.take(width * cython.sizeof(Column)))
        items: p_u32 = cython.cast(p_u32, address_of(node.items))
        counts: p_i64 = cython.cast(p_i64, address_of(node.counts))
        place: i64
        for place in range(width):
            frame.columns[place] = Column(items[place], place, counts[place])
        frame.kind = STREAMED
        frame.count = node.count
        frame.evidence = node.evidence
        frame.width = width
        frame.cutter = NONE
        frame.unclosed = node.unclosed
        self.frame = frame

    def hold(self, buffer: RowBuffer, first: i64, last: i64) -> None:
        """Takes over a buffer that has every row of the columns [first, last)."""
        frame: p_Frame = self.frame
        self.space.arena = buffer.arena
        with cython.nogil:
            frame.rows = buffer.rows()
            kind: i64 = ARRAY if buffer.owned else choose(self.space, frame, frame.rows.size, False)
            if kind == ARRAY or not build_from_rows(self.space, frame, kind):
                frame.kind = ARRAY
                frame.index = index_rows(buffer.arena, frame.rows, first, last, buffer.owned, cython.NULL)
