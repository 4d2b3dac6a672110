"""Counts a child of a wide frame: from the rows of one entry to the columns that are frequent in them."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import NONE, i64, p_i64, p_u32, u32
    from ssp_engine.kernels.search.frame import NEEDLESS, Column, Toolkit, p_Column, p_Frame
    from ssp_engine.kernels.search.key_set import add_key, take_keys
    from ssp_engine.kernels.search.rows import ROW_HEADER, Rows, clear_tally, row_at, tally_rows, weight_of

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
def collect_span(
    space: Toolkit, frame: p_Frame, first: i64, last: i64, found: p_Column, left_out: u32
) -> i64:
    table: p_i64 = space.table
    columns: p_Column = frame.columns
    min_count: i64 = space.min_count
    size: i64 = 0
    place: i64
    for place in range(first, last):
        key: u32 = columns[place].key & (NEEDLESS - 1)
        count: i64 = table[key]
        table[key] = 0
        found[size] = Column(columns[place].item, key, count)
        size += (count >= min_count) & (columns[place].key & left_out == 0)
    return size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def collect_by_columns(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.void:
    """Moves the tally's frequent columns to the child. Costs the frame's width."""
    space.table[frame.columns[frame.position].key & (NEEDLESS - 1)] = 0
    child.evidence = collect_span(space, frame, 0, frame.position, child.columns, NEEDLESS)
    later: i64 = collect_span(
        space, frame, frame.position + 1, frame.width, child.columns + child.evidence, 0
    )
    child.width = child.evidence + later
    note_cutter(child)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def collect_by_rows(space: Toolkit, frame: p_Frame, child: p_Frame, rows: Rows) -> cython.void:
    """The same, at the cost of the rows' keys. Each key must be its column's place."""
    table: p_i64 = space.table
    min_count: i64 = space.min_count
    table[frame.position] = 0
    index: i64
    place: i64
    for index in range(rows.size):
        row: p_u32 = row_at(rows, index)
        for place in range(ROW_HEADER, ROW_HEADER + row[0]):
            if table[row[place]] >= min_count:
                add_key(space.keys, row[place])
            else:
                table[row[place]] = 0
    keys: p_u32 = space.stage.keys
    size: i64 = 0
    evidence: i64 = 0
    for place in range(take_keys(space.keys, keys)):
        key: u32 = keys[place]
        child.columns[size] = Column(frame.columns[key].item, key, table[key])
        table[key] = 0
        is_useful: cython.bint = frame.columns[key].key < NEEDLESS
        evidence += (key < frame.position) & is_useful
        size += (key > frame.position) | is_useful
    child.width = size
    child.evidence = evidence
    note_cutter(child)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_cutter(space: Toolkit, frame: p_Frame, child: p_Frame, is_tallied: cython.bint) -> cython.bint:
    """Looks for it in one row, since it is in all. Unless they are tallied, that must be the only row."""
    row: p_u32 = row_at(child.rows, 0)
    first: u32 = frame.position
    place: i64
    for place in range(ROW_HEADER, ROW_HEADER + row[0]):
        count: i64 = space.table[row[place]] if is_tallied else weight_of(row)
        first = min(first, row[place] if count == child.count else NONE)
    child.cutter = frame.columns[first].item
    return first < frame.position


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_rows(space: Toolkit, frame: p_Frame, child: p_Frame, keys_are_places: cython.bint) -> cython.bint:
    """Counts `child.rows`, which the frame's representation has chosen. False if the arena is full."""
    rows: Rows = child.rows
    sparse: cython.bint = keys_are_places and rows.keys * SPARSE_RATIO < frame.width
    if not space.take_columns(child, rows.keys if sparse else frame.width):
        return False
    space.effort += 4 * rows.keys
    may_cut: cython.bint = keys_are_places and space.cuts_branches and rows.size > 0
    if may_cut and rows.size == 1 and find_cutter(space, frame, child, False):
        return True
    tally_rows(rows, space.table)
    if sparse and may_cut and find_cutter(space, frame, child, True):
        clear_tally(rows, space.table)
    elif sparse:
        collect_by_rows(space, frame, child, rows)
    else:
        collect_by_columns(space, frame, child)
        space.effort += frame.width
    return True
