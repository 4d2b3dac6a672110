"""A frame of the search's stack: one node of the tree, with its conditional database."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.arena import Arena
    from ssp_engine.kernels.primitives import i64, p_i64, p_u64, u32, u64
    from ssp_engine.kernels.search.key_set import KeySet, key_set_size, take_key_set
    from ssp_engine.kernels.search.rows import Index, Rows
    from ssp_engine.kernels.search.stage import Stage, stage_size, take_stage

# Representations. The first four are wide: they take any number of columns, and give a child its rows.
ARRAY = cython.declare(cython.const[i64], 0)
PSEUDO = cython.declare(cython.const[i64], 1)
TRIE = cython.declare(cython.const[i64], 2)
STREAMED = cython.declare(cython.const[i64], 3)  # not in memory: the caller tallies the rows
BITMAPS = cython.declare(cython.const[i64], 4)
BIT_ROWS = cython.declare(cython.const[i64], 5)
BUCKETS = cython.declare(cython.const[i64], 6)
PAIRS = cython.declare(cython.const[i64], 7)  # counts alone, which is all that the last two levels need
ADAPTIVE = cython.declare(cython.const[i64], -1)

# An item of a conditional database. `key` is what the representation knows it by.
Column = cython.struct(item=u32, key=u32, count=i64)
p_Column = cython.typedef(cython.pointer[Column])
# Marks the key of a slot. Its cutter is in every row that it is in, so it adds nothing as evidence.
NEEDLESS = cython.declare(cython.const[u32], 0x80000000)
COLUMN_CELLS = cython.declare(cython.const[i64], 4)

Frame = cython.struct(
    kind=i64,
    count=i64,  # of the node's itemset
    columns=p_Column,  # evidence in the order it was passed over, then candidates in rank order
    evidence=i64,
    width=i64,
    cutter=u32,  # the first evidence item that is in every row, or NONE
    unclosed=cython.bint,
    # The candidates [first, last) are to be mined, and the one at `position` is next or under way.
    first=i64,
    position=i64,
    last=i64,
    covered=i64,  # in the maximal search, the entries from here on are known to lead to nothing
    found_before=i64,  # the itemsets that were found before the node
    arena_mark=i64,  # the arena's top before the frame
    head_start=i64,  # where the node's own entry starts among the open records
    record_start=i64,
    descendants_start=i64,  # the bytes written before the node's subtree
    # The conditional database. Each representation's file says which of these it uses.
    rows=Rows,
    index=Index,
    size=i64,
    words=p_u64,
    weights=p_i64,
    settled=u64,
    origin=i64,
)
p_Frame = cython.typedef(cython.pointer[Frame])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def toolkit_size(width: i64) -> i64:
    return 8 * width + stage_size(width) + key_set_size(width) + 1024


@cython.final
@cython.cclass
class Toolkit(Apart):
    """What one thread's representations share."""

    arena: Arena
    table: p_i64  # a number for each key: counts, or a mapping to the child. All zero between uses
    stage: Stage
    keys: KeySet  # empty between uses
    min_count: i64
    preferred: i64  # a representation to use wherever it applies, or ADAPTIVE
    cuts_branches: cython.bint  # false under a length limit
    maximal: cython.bint  # only maximal itemsets are wanted
    may_go_pseudo: cython.bint
    effort: i64  # roughly the nanoseconds spent, so that the driver can pause without a clock

    def __init__(self, buffer: memoryview, width: i64, min_count: i64, preferred: i64) -> None:
        self.arena = Arena(buffer)
        self.table = cython.cast(p_i64, self.arena.take(8 * width))
        key: i64
        for key in range(width):
            self.table[key] = 0
        self.stage = take_stage(self.arena, width)
        self.keys = take_key_set(self.arena, width)
        self.min_count = min_count
        self.preferred = preferred

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def first_exact(self, frame: p_Frame) -> i64:
        """The first column whose counts must stay exact, so that rows merge only if they agree from it on.

        Closedness asks only whether evidence is in every row. Maximality asks whether it is frequent.
        """
        return 0 if self.maximal else frame.evidence

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def take_columns(self, child: p_Frame, most: i64) -> cython.bint:
        """Gives the child room for its columns. There is as much again above, for ranking them."""
        if not self.arena.fits(2 * most * cython.sizeof(Column)):
            return False
        child.columns = cython.cast(p_Column, self.arena.take(most * cython.sizeof(Column)))
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def map_keys_to_places(self, frame: p_Frame) -> cython.void:
        """Each column's key gets its place plus one, so that 0 stands for any other key."""
        place: i64
        for place in range(frame.width):
            self.table[frame.columns[place].key] = place + 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def clear_table(self, frame: p_Frame) -> cython.void:
        place: i64
        for place in range(frame.width):
            self.table[frame.columns[place].key] = 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def number_columns(frame: p_Frame) -> cython.void:
    """Makes each column's key its place, once the frame has rows of its own."""
    place: i64
    for place in range(frame.width):
        frame.columns[place].key = place
