"""Turns the coded input's packed rows into baskets of frequent items, with equal ones merged."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.baselines.job import Job
    from ssp_engine.kernels.baselines.row_list import HEAD_CELLS, RowList
    from ssp_engine.kernels.baselines.table import Table
    from ssp_engine.kernels.packed_rows import PackedRow, packed_key, packed_row_at
    from ssp_engine.kernels.primitives import NONE, address_of, i64, p_u16, p_u32, scramble, u32, u64
    from ssp_engine.kernels.workspace import Space, Workspace


def bytes_for_baskets(rows: i64, keys: i64) -> int:
    return 4 * (HEAD_CELLS * rows + keys)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def tag_of(number: i64) -> u32:
    """32 bits that look random, even when those of many numbers are added up."""
    mixed: u64 = scramble(number + 1)
    return scramble(mixed ^ (mixed >> 29)) >> 32


@cython.final
@cython.cclass
class Unpacker:
    """Takes each row with a probability of `share`. The same rows give the same sample."""

    job: Job
    workspace: Workspace
    item_of_code: object
    items: p_u32
    space: Space
    seen: Table
    baskets: RowList
    odds: i64  # out of 2**32
    rows_read: i64

    def __init__(self, job: Job, item_of_code: object, share: float) -> None:
        self.job = job
        self.workspace = job.workspace("the baskets")
        self.item_of_code = item_of_code
        self.items = cython.cast(p_u32, address_of(item_of_code))
        self.space = Space(self.workspace, 4 * (job.width + 1))
        self.seen = Table(self.workspace)
        self.odds = int(share * 2**32)

    def begin(self, baskets: RowList) -> None:
        baskets.clear()
        self.baskets = baskets
        self.seen.reset(self.seen.size)

    def feed(self, block: memoryview, limit: i64) -> int:
        """Takes the rows that start in the first `limit` bytes of a block. Returns the bytes taken."""
        start: p_u16 = cython.cast(p_u16, address_of(block))
        end: p_u16 = start + (min(limit, len(block)) + 1) // 2
        packed: p_u16 = start
        with cython.nogil:
            while packed < end:
                row: PackedRow = packed_row_at(packed)
                packed = row.end
                self.rows_read += 1
                if row.weight and tag_of(self.rows_read) < self.odds:
                    self.take(row)
        return 2 * (packed - start)

    def close(self) -> None:
        self.workspace.close()

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def take(self, row: PackedRow) -> cython.int:
        keys: p_u32 = cython.cast(p_u32, self.space.base)
        length: i64 = 0
        index: i64
        for index in range(row.length):
            item: u32 = self.items[packed_key(row, index)]
            keys[length] = item
            length += item != NONE
        if length:
            self.baskets.merge_last(self.baskets.add(keys, length, row.weight), self.seen)
        return self.job.spend(row.length)
