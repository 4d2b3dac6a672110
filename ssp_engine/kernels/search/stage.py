"""Copies scattered rows' keys into one flat run.

A loop over one short row ends in a mispredicted branch, and the next row's cache miss waits behind it.
Copying a fixed number of cells from each row has no such branch, so misses overlap, and the work on
the keys is then one long loop.
"""

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.arena import Arena
    from ssp_engine.kernels.primitives import i64, p_u32, p_u64
    from ssp_engine.kernels.search.rows import OVERREAD, ROW_HEADER, Rows, row_at

COPY_CELLS = cython.declare(cython.const[i64], 8)  # one 256-bit register
# A run and what is computed from it should stay in the first-level cache.
STAGE_KEYS = cython.declare(cython.const[i64], 768)
STAGE_ROWS = cython.declare(cython.const[i64], 128)

Stage = cython.struct(
    keys=p_u32,
    starts=p_u32,  # of each row's keys, and one more for the end
    running=p_u64,  # for the caller: a number before each key, and one at the end
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def stage_size(width: i64) -> i64:
    return 12 * (STAGE_KEYS + width + OVERREAD) + 4 * (STAGE_ROWS + 1) + 64


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def take_stage(arena: Arena, width: i64) -> Stage:
    keys: p_u32 = cython.cast(p_u32, arena.take(4 * (STAGE_KEYS + width + OVERREAD)))
    starts: p_u32 = cython.cast(p_u32, arena.take(4 * (STAGE_ROWS + 1)))
    return Stage(keys, starts, cython.cast(p_u64, arena.take(8 * (STAGE_KEYS + width + 1))))


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def usual_length(rows: Rows) -> i64:
    """A length that few of the measured rows pass."""
    return min(OVERREAD, 3 * rows.keys // (2 * rows.size + 1) + 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def stage_rows(stage: Stage, rows: Rows, first: i64, usual: i64) -> i64:
    """Copies rows from `first` on until the stage is full. Returns how many, which is at least one."""
    most: i64 = min(STAGE_ROWS, rows.size - first)
    size: i64 = 0
    end: i64 = 0
    while size < most and end < STAGE_KEYS:
        row: p_u32 = row_at(rows, first + size)
        length: i64 = row[0]
        wanted: i64 = max(usual, length)
        copied: i64 = 0
        while copied < wanted:
            memcpy(stage.keys + (end + copied), row + (ROW_HEADER + copied), 4 * COPY_CELLS)
            copied += COPY_CELLS
        stage.starts[size] = end
        end += length
        size += 1
    stage.starts[size] = end
    return size
