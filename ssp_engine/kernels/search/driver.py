"""The one search driver: depth first, on an explicit stack. It ranks, prunes and writes the tree.

A frame's finished entries wait among the *open records*. When the frame is done its record moves to
the output, after those of its descendants, and its parent's entry gets the link to it.
"""

from array import array

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import NONE, address_of, i64, p_u8, p_u32, u32
    from ssp_engine.kernels.search.frame import (
        COLUMN_CELLS,
        Column,
        Frame,
        Toolkit,
        p_Column,
        p_Frame,
        toolkit_size,
    )
    from ssp_engine.kernels.search.look_ahead import APART, EXTENDED, look_ahead
    from ssp_engine.kernels.search.partition import Partition
    from ssp_engine.kernels.search.ranking import rank
    from ssp_engine.kernels.search.representations import count_child, note_slot, project_child
    from ssp_engine.kernels.search.row_buffer import RowBuffer
    from ssp_engine.kernels.search.rows import tally_rows
    from ssp_engine.kernels.tree.encoder import (
        MAX_ENTRY_BYTES,
        MAX_ITEM_BYTES,
        ItemList,
        put_head,
        put_link,
        put_slot,
    )
    from ssp_engine.kernels.tree.layout import HAS_CHILD, UNCLOSED

# Why `run` returned, in the order of `search.miner.Pause`.
DONE = cython.declare(cython.const[i64], 0)
EFFORT_SPENT = cython.declare(cython.const[i64], 1)
OUTPUT_FULL = cython.declare(cython.const[i64], 2)
RECORDS_FULL = cython.declare(cython.const[i64], 3)
ARENA_FULL = cython.declare(cython.const[i64], 4)

# A deeper search goes on from a new level of the active stack, as when the arena is full.
MAX_FRAMES = cython.declare(cython.const[i64], 256)
ENTRY_EFFORT = cython.declare(cython.const[i64], 20)
# In the maximal search a slot is any entry that leads to no maximal itemset, and its cutter means nothing.
NO_CUTTER = cython.declare(cython.const[u32], 0)


def least_arena(width: i64) -> int:
    """Enough for the stack, and for counting one entry of a partition this wide."""
    return (
        min(width + 2, MAX_FRAMES) * cython.sizeof(Frame)
        + 2 * cython.sizeof(Column) * width
        + toolkit_size(width)
    )


def least_records(width: i64) -> int:
    """Enough open records for any one entry."""
    return MAX_ITEM_BYTES * width + 3 * MAX_ENTRY_BYTES


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def items_of(columns: p_Column, size: i64) -> ItemList:
    return ItemList(cython.cast(p_u32, columns), COLUMN_CELLS, size)


@cython.final
@cython.cclass
class Driver(Apart):
    """Mines tasks of one partition. The output buffer is at least as large as that of the open records."""

    buffers: object
    partition: Partition
    space: Toolkit
    frames: p_Frame
    frames_end: p_Frame
    floor: p_Frame  # the frame whose range the task is
    top: p_Frame
    deepest: i64  # under a length limit, the depth of the frames whose entries are plain leaves
    records: p_u8
    records_size: i64
    record_top: i64
    output: p_u8
    output_size: i64
    written: i64
    taken: i64  # of the written bytes, those that have left the output buffer
    closed: i64

    def __init__(
        self, partition: Partition, arena: memoryview, records: memoryview, output: memoryview
    ) -> None:
        self.buffers = (records, output)
        self.partition = partition
        width: i64 = partition.frame.width
        self.space = Toolkit(arena, width, partition.space.min_count, partition.space.preferred)
        self.space.maximal = partition.space.maximal
        frames: i64 = min(width + 2, MAX_FRAMES)
        self.frames = self.floor = self.top = cython.cast(
            p_Frame, self.space.arena.take(frames * cython.sizeof(Frame))
        )
        self.frames_end = self.frames + frames
        memcpy(self.frames, partition.frame, cython.sizeof(Frame))
        self.records = address_of(records)
        self.records_size = len(records)
        self.output = address_of(output)
        self.output_size = len(output)

    def configure(self, levels_left: int | None, may_go_pseudo: bool) -> None:
        """`levels_left` is the length limit less the partition's depth."""
        self.space.cuts_branches = levels_left is None
        self.deepest = -1 if levels_left is None else levels_left - 1
        self.space.may_go_pseudo = may_go_pseudo

    def start(self, path: tuple[int, ...], first: i64, last: i64) -> bool:
        """Goes down a path of ranks, keeping the frames that are on it. False if the arena is full."""
        frame: p_Frame = self.frames
        for rank_taken in path:
            position: i64 = frame.evidence + rank_taken
            if frame == self.top or frame.position != position:
                self.unwind(frame)
                frame.position = position
                self.record_top = 0
                with cython.nogil:
                    entered: cython.bint = self.expand(frame, False)
                if not entered:
                    return False
            frame += 1
        self.unwind(frame)
        self.floor = frame
        frame.first = frame.position = frame.evidence + first
        frame.last = frame.evidence + last
        self.record_top = self.written = self.taken = self.closed = frame.record_start = (
            frame.descendants_start
        ) = 0
        return True

    def tally(self, batch: RowBuffer) -> None:
        """Adds rows of the one entry that a streamed partition is about to count."""
        with cython.nogil:
            tally_rows(batch.rows(), self.space.table)

    def run(self, effort: i64) -> int:
        """Searches for about `effort` nanoseconds, and at least one step. Returns why it paused."""
        with cython.nogil:
            pause: i64 = self.search(effort)
        return pause

    def take_output(self) -> int:
        """Empties the output buffer, and returns how many bytes it holds."""
        size: i64 = self.written - self.taken
        self.taken = self.written
        return size

    def closed_entries(self) -> int:
        return self.closed

    def whereabouts(self) -> tuple[int, int]:
        """The depth and the count of the entry that was written last."""
        return self.top - self.frames + 1, self.top.columns[
            max(self.top.evidence, self.top.position - 1)
        ].count

    def open_frames(self) -> list[tuple[bytes, bytes, int, int, int, bytes, int]]:
        """The task so far, as the fields of a `search.miner.OpenFrame` for each frame from its own up."""
        found = []
        frame: p_Frame = self.floor
        while frame <= self.top:
            below: p_Frame = frame + 1
            is_top: cython.bint = frame == self.top
            head, items = b"", array("I")
            if frame != self.floor:
                head = self.open_records(frame.head_start, frame.record_start)
                items.extend([frame.columns[place].item for place in range(frame.evidence, frame.width)])
            ranks = (
                frame.first - frame.evidence,
                frame.position - frame.evidence,
                frame.last - frame.evidence,
            )
            record = self.open_records(frame.record_start, self.record_top if is_top else below.head_start)
            descendants = (self.written if is_top else below.descendants_start) - frame.descendants_start
            found.append((head, items.tobytes(), *ranks, record, descendants))
            frame += 1
        return found

    def top_frame(self) -> tuple[list[tuple[int, int, int]], int, int, bool]:
        """The item, key and count of each of its columns; its count; its evidence; whether it is unclosed."""
        columns: p_Column = self.top.columns
        listed = [
            (columns[place].item, columns[place].key, columns[place].count) for place in range(self.top.width)
        ]
        return listed, self.top.count, self.top.evidence, bool(self.top.unclosed)

    @cython.cfunc
    def open_records(self, start: i64, end: i64) -> bytes:
        return cython.cast(cython.p_char, self.records)[start:end]

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def unwind(self, frame: p_Frame) -> cython.void:
        if frame < self.top:
            self.space.arena.top = (frame + 1).arena_mark
            self.top = frame

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def search(self, effort: i64) -> i64:
        self.space.effort = 0
        while self.space.effort < effort:
            frame: p_Frame = self.top
            if frame.position == frame.last and frame == self.floor:
                return DONE
            if self.record_top + MAX_ITEM_BYTES * frame.width + 2 * MAX_ENTRY_BYTES > self.records_size:
                return RECORDS_FULL
            if frame.position < frame.last:
                if not self.expand(frame, self.space.maximal):
                    return ARENA_FULL
            elif not self.finish(frame):
                return OUTPUT_FULL
        return EFFORT_SPENT

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def expand(self, frame: p_Frame, looks_ahead: cython.bint) -> cython.bint:
        """Writes the head of the frame's current entry, and pushes its child if it has one.

        False, with nothing changed, if the arena is full.
        """
        self.space.effort += ENTRY_EFFORT
        if frame - self.frames == self.deepest:
            self.closed += 1
            return self.pass_over(frame, self.put_current_head(frame, items_of(frame.columns, 0), 0))
        if looks_ahead and frame.position >= frame.covered:
            return self.cut(frame, NO_CUTTER)

        child: p_Frame = frame + 1
        if child == self.frames_end:
            return False
        child.arena_mark = self.space.arena.top
        child.count = frame.columns[frame.position].count
        if not count_child(self.space, frame, child):
            return self.give_up(child)
        # First pruning condition: an item passed over earlier is in every row, so nothing below is closed.
        if child.cutter != NONE and self.space.cuts_branches:
            self.space.arena.top = child.arena_mark
            note_slot(frame)
            return self.cut(frame, child.cutter)
        child.unclosed = frame.unclosed or child.cutter != NONE

        # Second pruning condition: a candidate in every row leaves the search and joins the itemset.
        rank(
            self.space.arena,
            child.columns + child.evidence,
            child.width - child.evidence,
            self.space.min_count,
        )
        frequent: i64 = child.width
        while child.width > child.evidence and child.columns[child.width - 1].count == child.count:
            child.width -= 1
        run: ItemList = items_of(child.columns + child.width, frequent - child.width)
        together: i64 = look_ahead(self.space, frame, child) if looks_ahead else APART
        if together != APART and frequent - child.evidence == frame.width - frame.position - 1:
            frame.covered = frame.position + 1
        if together == EXTENDED:
            self.space.arena.top = child.arena_mark
            return self.cut(frame, NO_CUTTER)

        has_child: cython.bint = child.width > child.evidence
        marks: i64 = (HAS_CHILD if has_child else 0) | (UNCLOSED if child.unclosed else 0)
        head_end: p_u8 = self.put_current_head(frame, run, marks)
        if not has_child:
            self.closed += not child.unclosed
            self.space.arena.top = child.arena_mark
            return self.pass_over(frame, head_end)
        needs_rows: cython.bint = together == APART and child - self.frames != self.deepest
        if needs_rows and not project_child(self.space, frame, child):
            return self.give_up(child)
        self.closed += not (child.unclosed or self.space.maximal)
        self.push(child, head_end)
        if together != APART:
            self.take_all_candidates(child, together)
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def count_step(self, frame: p_Frame) -> i64:
        is_first: cython.bint = frame.position == frame.evidence
        previous: i64 = self.space.min_count if is_first else frame.columns[frame.position - 1].count
        return frame.columns[frame.position].count - previous

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def put_current_head(self, frame: p_Frame, run: ItemList, marks: i64) -> p_u8:
        item: u32 = frame.columns[frame.position].item
        return put_head(self.records + self.record_top, item, self.count_step(frame), run, marks)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def cut(self, frame: p_Frame, cutter: u32) -> cython.bint:
        """Makes the frame's current entry a slot."""
        item: u32 = frame.columns[frame.position].item
        return self.pass_over(
            frame, put_slot(self.records + self.record_top, item, self.count_step(frame), cutter)
        )

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def push(self, child: p_Frame, head_end: p_u8) -> cython.void:
        child.first = child.position = child.evidence
        child.last = child.covered = child.width
        child.found_before = self.closed
        child.head_start = self.record_top
        child.record_start = self.record_top = head_end - self.records
        child.descendants_start = self.written
        self.top = child

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def take_all_candidates(self, frame: p_Frame, count: i64) -> cython.void:
        """The frame's first entry becomes the maximal itemset that look-ahead found. The rest are slots."""
        first: p_Column = frame.columns + frame.position
        others: ItemList = items_of(first + 1, frame.width - frame.position - 1)
        out: p_u8 = self.records + self.record_top
        self.pass_over(frame, put_head(out, first.item, count - self.space.min_count, others, 0))
        frame.covered = frame.position
        self.closed += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def give_up(self, child: p_Frame) -> cython.bint:
        self.space.arena.top = child.arena_mark
        return False

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def pass_over(self, frame: p_Frame, entry_end: p_u8) -> cython.bint:
        """The frame's current entry is complete, and its item is evidence from now on."""
        self.record_top = entry_end - self.records
        frame.position += 1
        return True

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def finish(self, frame: p_Frame) -> cython.bint:
        """Pops a frame whose entries are all complete. False if the output has no room for its record."""
        if self.space.maximal and self.closed == frame.found_before:
            self.record_top = frame.head_start
            self.unwind(frame - 1)
            return self.cut(frame - 1, NO_CUTTER)
        record: p_u8 = self.records + frame.record_start
        record_size: i64 = self.record_top - frame.record_start
        if self.written - self.taken + record_size > self.output_size:
            return False
        memcpy(self.output + (self.written - self.taken), record, record_size)
        items: ItemList = items_of(frame.columns + frame.evidence, frame.width - frame.evidence)
        entry_end: p_u8 = put_link(record, record_size, self.written - frame.descendants_start, items)
        self.written += record_size
        self.unwind(frame - 1)
        return self.pass_over(frame - 1, entry_end)
