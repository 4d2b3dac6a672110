"""Counts a child of a wide frame: from the rows of one entry to the columns that are frequent in them."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import NONE, i64, p_i64, p_u32, u32
    from ssp_engine.kernels.search.frame import Column, Workspace, p_Column, p_Frame
    from ssp_engine.kernels.search.ranking import rank
    from ssp_engine.kernels.search.rows import ROW_HEADER, Rows, row_at, tally_rows

# Going through the rows again beats going through the columns when those are this many times more.
SPARSE_RATIO = cython.declare(cython.const[i64], 3)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def note_cutter(child: p_Frame) -> cython.void:
    child.cutter = NONE
    place: i64
    for place in range(child.evidence):
        if child.columns[place].count == child.count:
            child.cutter = child.columns[place].item
            return


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def collect_span(space: Workspace, frame: p_Frame, first: i64, last: i64, found: p_Column) -> i64:
    table: p_i64 = space.table
    columns: p_Column = frame.columns
    min_count: i64 = space.min_count
    size: i64 = 0
    place: i64
    for place in range(first, last):
        count: i64 = table[columns[place].key]
        table[columns[place].key] = 0
        found[size] = Column(columns[place].item, columns[place].key, count)
        size += count >= min_count
    return size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def collect_by_columns(space: Workspace, frame: p_Frame, child: p_Frame) -> cython.void:
    """Moves the tally's frequent columns to the child. Costs the frame's width."""
    space.table[frame.columns[frame.position].key] = 0
    child.evidence = collect_span(space, frame, 0, frame.position, child.columns)
    later: i64 = collect_span(space, frame, frame.position + 1, frame.width, child.columns + child.evidence)
    child.width = child.evidence + later
    note_cutter(child)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def collect_by_rows(space: Workspace, frame: p_Frame, child: p_Frame, rows: Rows) -> cython.void:
    """The same, at the cost of the rows' keys. Each key must be its column's place."""
    table: p_i64 = space.table
    found: p_Column = child.columns
    min_count: i64 = space.min_count
    table[frame.position] = 0
    size: i64 = 0
    index: i64
    place: i64
    for index in range(rows.size):
        row: p_u32 = row_at(rows, index)
        for place in range(ROW_HEADER, ROW_HEADER + row[0]):
            key: u32 = row[place]
            if table[key] >= min_count:
                size += 1
                found[size - 1] = Column(0, key, table[key])
            table[key] = 0
    # Ranking by key restores the frame's order. The table holds the counts meanwhile.
    for place in range(size):
        table[found[place].key] = found[place].count
        found[place].count = found[place].key
    rank(space.arena, found, size)
    child.width = size
    child.evidence = 0
    for place in range(size):
        key = found[place].key
        found[place] = Column(frame.columns[key].item, key, table[key])
        table[key] = 0
        child.evidence += key < frame.position
    note_cutter(child)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_rows(space: Workspace, frame: p_Frame, child: p_Frame, keys_are_places: cython.bint) -> cython.bint:
    """Counts `child.rows`, which the frame's representation has chosen. False if the arena is full."""
    rows: Rows = child.rows
    sparse: cython.bint = keys_are_places and rows.keys * SPARSE_RATIO < frame.width
    if not space.take_columns(child, rows.keys if sparse else frame.width):
        return False
    tally_rows(rows, space.table)
    if sparse:
        collect_by_rows(space, frame, child, rows)
    else:
        collect_by_columns(space, frame, child)
    space.effort += 4 * rows.keys + (0 if sparse else frame.width)
    return True
