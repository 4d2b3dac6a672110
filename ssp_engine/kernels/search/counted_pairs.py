"""A tile of pair counts as a representation. It can count a child, and cannot project one.

Uses `words` (the counters), `weights` (where each key's start in the whole matrix) and `size` (where the
tile's do).
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.primitives import NONE, i64, p_u8, p_u64
    from ssp_engine.kernels.search.frame import NEEDLESS, PAIRS, Column, Toolkit, p_Column, p_Frame
    from ssp_engine.kernels.search.pairs import PairTile, counter_at, counter_size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def take_tile(frame: p_Frame, tile: PairTile) -> cython.void:
    """Marks each later key whose rows all have one of the tile's, so tiles must come in order."""
    frame.kind = PAIRS
    frame.words = cython.cast(p_u64, tile.counters)
    frame.weights = tile.starts
    frame.size = tile.starts[tile.first]
    key: i64
    for key in range(tile.first, tile.last):
        count: i64 = frame.columns[key].count
        later: i64 = max(key + 1, frame.evidence)
        while later < frame.width and frame.columns[later].count <= count:
            if counter_at(tile.counters_of(key), counter_size(count), later) == frame.columns[later].count:
                frame.columns[later].key |= NEEDLESS
            later += 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_pairs(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.bint:
    if not space.take_columns(child, frame.width):
        return False
    counters: p_u8 = cython.cast(p_u8, frame.words) + (frame.weights[frame.position] - frame.size)
    size: i64 = counter_size(child.count)
    later: p_Column = frame.columns + (frame.position + 1)
    width: i64 = 0
    place: i64
    for place in range(frame.width - frame.position - 1):
        count: i64 = counter_at(counters, size, place)
        if count >= space.min_count:
            child.columns[width] = Column(later[place].item, 0, count)
            width += 1
    space.effort += frame.width - frame.position
    child.width = width
    child.evidence = 0
    # Under a length limit it matters only whether there is a cutter.
    child.cutter = 0 if frame.columns[frame.position].key & NEEDLESS else NONE
    return True
