"""Codes the items that were selected from a window of rows, and writes them as baskets or order lines."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.parse.baskets import BasketWriter, refuse_name, same_name
    from ssp_engine.kernels.parse.names import MAX_NAME_BYTES, Cell, copy_name, key_of, p_cell
    from ssp_engine.kernels.parse.outlet import Outlet
    from ssp_engine.kernels.parse.records import RECORD_ROOM, start_record, write_run
    from ssp_engine.kernels.primitives import NONE, i64, p_u32, u32
    from ssp_engine.kernels.workspace import Space, Workspace

LONGEST_RUN = cython.declare(cython.const[i64], 1024)  # so that a record is a small part of a block

# A row's items, and the basket that they are in.
Selection = cython.struct(
    end=i64,  # where its items end; they start where those of the one before end
    weight=i64,
    key=Cell,  # the basket's id, where baskets have ids
    row=i64,
)
p_selection = cython.typedef(cython.pointer[Selection])


@cython.final
@cython.cclass
class SelectionWriter(Apart):
    """One thread's."""

    baskets: BasketWriter
    lines: Outlet
    code_space: Space
    selections: p_selection
    items: p_cell
    codes: p_u32
    is_in_order: cython.bint  # as in a `readers.plan.Plan`
    row: i64  # of the selection in hand, or -1 while the names are looked up

    def __init__(self, baskets: BasketWriter, workspace: Workspace, lines: object) -> None:
        self.baskets = baskets
        self.lines = Outlet(workspace, lines)
        self.code_space = Space(workspace)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def write(
        self, selections: p_selection, count: i64, items: p_cell, item_count: i64, has_keys: cython.bint
    ) -> cython.int:
        self.code_space.hold(4 * item_count)
        self.selections, self.items, self.codes = selections, items, cython.cast(p_u32, self.code_space.base)
        self.row = -1
        has_strays: cython.bint = self.baskets.lookup.code(items, self.codes, item_count) > 0
        if self.is_in_order or not has_keys:
            self.baskets.prepare(item_count)
        if has_keys:
            return self.write_lines(count, has_strays)
        return self.write_baskets(count, has_strays)

    @cython.cfunc
    def row_at_fault(self) -> i64:
        """Names are looked up a window at a time, so the row of one that is too long is found here."""
        if self.row >= 0:
            return self.row
        index: i64 = 0
        while self.items[index].size <= MAX_NAME_BYTES:
            index += 1
        selection: p_selection = self.selections
        while selection.end <= index:
            selection += 1
        return selection.row

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def write_baskets(self, count: i64, has_strays: cython.bint) -> cython.int:
        start: i64 = 0
        index: i64
        for index in range(count):
            selection: p_selection = self.selections + index
            size: i64 = selection.end - start
            self.row = selection.row
            if has_strays:
                self.baskets.write_with_strays(self.codes + start, self.items + start, size, selection.weight)
            else:
                self.baskets.write(self.codes + start, size, selection.weight)
            start += size
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def write_lines(self, count: i64, has_strays: cython.bint) -> cython.int:
        """Most logs have a basket's lines side by side, and those become one record.

        Where all baskets are like that, only the window's first and last can have lines elsewhere.
        """
        start: i64 = 0
        selection: p_selection = self.selections
        last: p_selection = selection + count
        while selection < last:
            first: Selection = selection[0]
            may_be_whole: cython.bint = self.is_in_order and not has_strays and selection > self.selections
            self.row = first.row
            end: i64 = first.end
            selection += 1
            while not has_strays and selection < last and same_basket(first, selection):
                end = selection.end
                selection += 1
            if may_be_whole and selection < last and start < end:
                self.baskets.write(self.codes + start, end - start, first.weight)
                start = end
            while start < end:
                size: i64 = 1 if has_strays else min(end - start, LONGEST_RUN)
                self.write_record(first.key, first.weight, start, size)
                start += size
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def write_record(self, key: Cell, weight: i64, start: i64, size: i64) -> cython.int:
        code: u32 = self.codes[start]
        name: Cell = self.items[start]
        if max(key.size, name.size) > MAX_NAME_BYTES:
            refuse_name(key if key.size > name.size else name)
        self.lines.make_room(RECORD_ROOM + key.size + max(name.size, 4 * size))
        if size > 1:
            self.lines.keep(write_run(self.lines.end(), key, weight, self.codes + start, size))
        elif code == NONE:
            self.lines.keep(copy_name(start_record(self.lines.end(), key, weight, name.size, True), name))
        else:
            self.lines.keep(start_record(self.lines.end(), key, weight, code, False))
        return 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def same_basket(first: Selection, other: p_selection) -> cython.bint:
    """A short name is its own key."""
    if first.key.size > 8:
        return first.weight == other.weight and same_name(first.key, other.key)
    return (first.key.size == other.key.size) & (first.weight == other.weight) and (
        key_of(first.key) == key_of(other.key)
    )
