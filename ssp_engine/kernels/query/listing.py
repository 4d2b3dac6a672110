"""Itemsets in tree order, gathered straight into the columns of a batch."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.primitives import bit, i64, p_i64, p_u32
    from ssp_engine.kernels.query.columns import CHUNK_ITEMS
    from ssp_engine.kernels.query.folding import MOST_OPTIONAL
    from ssp_engine.kernels.query.rows import BATCH_ITEMS, BATCH_ROWS
    from ssp_engine.kernels.workspace import Space, Words, Workspace

BATCH_ITEMSETS = cython.declare(cython.const[i64], 1 << 17)  # that the rows of a batch stand for


@cython.final
@cython.cclass
class Listing:
    """To add a row, `make_room` for it, write its items at `next_items`, and call `add`.

    In a `folded` listing up to MOST_OPTIONAL of a row's items are optional, and the row stands for an
    itemset with each subset of them.
    """

    folded: cython.bint
    scale: i64  # how many times the usual size a batch has
    size: i64
    itemsets: i64
    count_space: Space
    counts: p_i64
    offsets: Words  # these and `optional_offsets` are indexed by row, and their own sizes stay 0
    items: Words
    optional_offsets: Words
    optional: Words

    def __init__(self, workspace: Workspace, folded: bool, scale: int) -> None:
        self.scale = scale
        self.folded = folded
        self.count_space = Space(workspace)
        self.offsets = Words(workspace)
        self.items = Words(workspace)
        self.optional_offsets = Words(workspace)
        self.optional = Words(workspace)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def full(self) -> cython.bint:
        return (
            self.size >= self.scale * BATCH_ROWS
            or self.items.size >= self.scale * BATCH_ITEMS
            or self.itemsets >= BATCH_ITEMSETS
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def make_room(self, rows: i64, items: i64) -> cython.int:
        self.count_space.hold(8 * (self.size + rows))
        self.counts = cython.cast(p_i64, self.count_space.base)
        self.offsets.make_room(self.size + rows + 1)
        if self.folded:
            self.optional_offsets.make_room(self.size + rows + 1)
            self.optional.make_room(rows * MOST_OPTIONAL)
        return self.items.make_room(items + CHUNK_ITEMS)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def next_items(self) -> p_u32:
        return self.items.at + self.items.size

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add(self, count: i64, length: i64, optional: p_u32, optional_length: i64) -> cython.void:
        """In a folded listing, `optional` must be readable for MOST_OPTIONAL items."""
        row: i64 = self.size
        end: i64 = self.items.size + length
        self.size = row + 1
        self.items.size = end
        self.counts[row] = count
        self.offsets.at[row + 1] = end
        if self.folded:
            start: i64 = self.optional.size
            memcpy(self.optional.at + start, optional, 4 * MOST_OPTIONAL)
            self.optional.size = self.optional_offsets.at[row + 1] = start + optional_length
            self.itemsets += bit(optional_length)

    def take(self) -> list[Any]:
        """Empties it. Lends the offsets, items and counts, and if folded the lists of optional items.

        They are good until the next row is added. With no rows there are none.
        """
        columns = [
            (self.offsets.space.view, 4 * (self.size + 1), "i"),
            (self.items.space.view, 4 * self.items.size, "I"),
            (self.count_space.view, 8 * self.size, "q"),
            (self.optional_offsets.space.view, 4 * (self.size + 1), "i"),
            (self.optional.space.view, 4 * self.optional.size, "I"),
        ]
        wanted: i64 = 0 if self.size == 0 else 5 if self.folded else 3
        self.size = self.itemsets = self.items.size = self.optional.size = 0
        return [view[:size].cast(code) for view, size, code in columns[:wanted]]
