"""Joins what several readers made, each with a dictionary of its own. Only names mean the same to all."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.parse.dictionary import Dictionary, code_in
    from ssp_engine.kernels.parse.names import NAME_END, Cell, copy_name, p_cell
    from ssp_engine.kernels.parse.outlet import Outlet
    from ssp_engine.kernels.parse.records import RECORD_ROOM, Record, record_at, start_record
    from ssp_engine.kernels.parse.vocabulary import Lookup
    from ssp_engine.kernels.primitives import NONE, address_of, i64, p_i64, p_u8, p_u32, u32
    from ssp_engine.kernels.workspace import Workspace

# Lines are looked up this many at a time, so that their cache misses overlap.
LINES_AT_ONCE = cython.declare(cython.const[i64], 256)


def list_counts(names: Dictionary, counts: object, outlet: Outlet) -> None:
    """Writes a record for each name that occurs, weighted by its count, to be added up as strays are."""
    totals: p_i64 = cython.cast(p_i64, address_of(counts))
    code: i64
    with cython.nogil:
        for code in range(names.count):
            if totals[code]:
                name: Cell = names.name_of(code)
                outlet.make_room(RECORD_ROOM + name.size)
                outlet.keep(start_record(outlet.end(), name, totals[code], 0, False))
    outlet.flush()


def look_up_names(dictionary: Dictionary, names: object, size: i64, into: object) -> None:
    """Gives each NAME_END-ed name its code, or NONE."""
    text: p_u8 = address_of(names)
    codes: p_u32 = cython.cast(p_u32, address_of(into))
    start: i64 = 0
    end: i64
    with cython.nogil:
        for end in range(size):
            if text[end] == NAME_END:
                codes[0] = code_in(dictionary.table, Cell(text + start, end - start))
                codes += 1
                start = end + 1


@cython.final
@cython.cclass
class LineCoder:
    """One thread's way from order lines that spell out their items to lines that have codes for them."""

    lookup: Lookup
    outlet: Outlet
    buffer: object
    names: p_cell
    codes: p_u32

    def __init__(self, lookup: Lookup, workspace: Workspace, deliver: object) -> None:
        self.lookup = lookup
        self.outlet = Outlet(workspace, deliver)
        self.buffer = workspace.allocate(LINES_AT_ONCE * (cython.sizeof(Cell) + 4))
        self.names = cython.cast(p_cell, address_of(self.buffer))
        self.codes = cython.cast(p_u32, self.names + LINES_AT_ONCE)

    def code(self, batch: object, size: i64) -> None:
        """A line that has a code already keeps it, and one whose item finds no room keeps its name."""
        start: p_u8 = address_of(batch)
        end: p_u8 = start + size
        with cython.nogil:
            while start < end:
                stop: p_u8 = start + self.look_up_next(start, end)
                self.rewrite(start, stop)
                start = stop
        self.outlet.flush()

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def look_up_next(self, start: p_u8, end: p_u8) -> i64:
        """Codes the items of the next few lines. Returns the bytes of those lines."""
        line: p_u8 = start
        spelled: i64 = 0
        while line < end and spelled < LINES_AT_ONCE:
            record: Record = record_at(line)
            self.names[spelled] = Cell(record.tail, record.value)
            spelled += record.has_tail and not record.is_run
            line = record.end
        self.lookup.code(self.names, self.codes, spelled)
        return line - start

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def rewrite(self, start: p_u8, end: p_u8) -> cython.int:
        spelled: i64 = 0
        while start < end:
            record: Record = record_at(start)
            is_spelled: cython.bint = record.has_tail and not record.is_run
            code: u32 = self.codes[spelled] if is_spelled else NONE
            spelled += is_spelled
            self.outlet.make_room(RECORD_ROOM + (record.end - start))
            if code == NONE:
                self.outlet.keep(copy_name(self.outlet.end(), Cell(start, record.end - start)))
            else:
                self.outlet.keep(start_record(self.outlet.end(), record.name, record.weight, code, False))
            start = record.end
        return 0
