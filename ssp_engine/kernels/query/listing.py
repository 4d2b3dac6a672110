"""Itemsets in tree order, gathered straight into the columns of a batch."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import bit, i64, p_i64, p_u32
    from ssp_engine.kernels.query.columns import CHUNK_ITEMS
    from ssp_engine.kernels.query.folding import MOST_OPTIONAL
    from ssp_engine.kernels.query.rows import BATCH_ITEMS, BATCH_ROWS
    from ssp_engine.kernels.workspace import Space, Workspace

BATCH_ITEMSETS = cython.declare(cython.const[i64], 1 << 17)  # that the rows of a batch stand for


@cython.final
@cython.cclass
class Listing(Apart):
    """To add a row, `make_room` for it, write its items at `next_items`, and call `add`.

    In a `folded` listing up to MOST_OPTIONAL of a row's items are optional, and the row stands for an
    itemset with each subset of them.
    """

    folded: cython.bint
    scale = cython.declare(i64, visibility="public")  # how many times the usual size a batch has
    size: i64
    itemsets: i64
    item_count: i64
    optional_count: i64
    counts: p_i64
    offsets: p_u32
    items: p_u32
    optional_offsets: p_u32
    optional: p_u32
    count_space: Space
    offset_space: Space
    item_space: Space
    optional_offset_space: Space
    optional_space: Space

    def __init__(self, workspace: Workspace, folded: bool, scale: int) -> None:
        self.scale = scale
        self.folded = folded
        self.count_space = Space(workspace)
        self.offset_space = Space(workspace)
        self.item_space = Space(workspace)
        self.optional_offset_space = Space(workspace)
        self.optional_space = Space(workspace)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def full(self) -> cython.bint:
        return (
            self.size >= self.scale * BATCH_ROWS
            or self.item_count >= self.scale * BATCH_ITEMS
            or self.itemsets >= BATCH_ITEMSETS
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def make_room(self, rows: i64, items: i64) -> cython.int:
        self.count_space.hold(8 * (self.size + rows))
        self.counts = cython.cast(p_i64, self.count_space.base)
        self.offset_space.hold(4 * (self.size + rows + 1))
        self.offsets = cython.cast(p_u32, self.offset_space.base)
        self.item_space.hold(4 * (self.item_count + items + CHUNK_ITEMS))
        self.items = cython.cast(p_u32, self.item_space.base)
        if self.folded:
            self.optional_offset_space.hold(4 * (self.size + rows + 1))
            self.optional_offsets = cython.cast(p_u32, self.optional_offset_space.base)
            self.optional_space.hold(4 * (self.optional_count + rows * MOST_OPTIONAL))
            self.optional = cython.cast(p_u32, self.optional_space.base)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def next_items(self) -> p_u32:
        return self.items + self.item_count

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add(self, count: i64, length: i64, optional: p_u32, optional_length: i64) -> cython.void:
        """In a folded listing, `optional` must be readable for MOST_OPTIONAL items."""
        row: i64 = self.size
        end: i64 = self.item_count + length
        self.size = row + 1
        self.item_count = end
        self.counts[row] = count
        self.offsets[row + 1] = end
        if self.folded:
            start: i64 = self.optional_count
            memcpy(self.optional + start, optional, 4 * MOST_OPTIONAL)
            self.optional_count = self.optional_offsets[row + 1] = start + optional_length
            self.itemsets += bit(optional_length)

    def take(self) -> list[Any]:
        """Empties it. Lends the offsets, items and counts, and if folded the lists of optional items.

        They are good until the next row is added. With no rows there are none.
        """
        columns = [
            (self.offset_space.view, 4 * (self.size + 1), "i"),
            (self.item_space.view, 4 * self.item_count, "I"),
            (self.count_space.view, 8 * self.size, "q"),
            (self.optional_offset_space.view, 4 * (self.size + 1), "i"),
            (self.optional_space.view, 4 * self.optional_count, "I"),
        ]
        wanted: i64 = 0 if self.size == 0 else 5 if self.folded else 3
        self.size = self.itemsets = self.item_count = self.optional_count = 0
        return [view[:size].cast(code) for view, size, code in columns[:wanted]]
