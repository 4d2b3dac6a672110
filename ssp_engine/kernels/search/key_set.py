"""A set of keys that gives them back in order, at the cost of its members and not of its range.

It has a bit for each key, and above those a bit for each word that has one.
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.arena import Arena
    from ssp_engine.kernels.primitives import bit, i64, lowest_bit, p_u32, p_u64, u32, u64

KeySet = cython.struct(words=p_u64, summaries=p_u64, summary_count=i64)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def key_set_size(width: i64) -> i64:
    return 8 * ((width >> 6) + (width >> 12) + 2)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def take_key_set(arena: Arena, width: i64) -> KeySet:
    words: p_u64 = cython.cast(p_u64, arena.take(key_set_size(width)))
    memset(words, 0, key_set_size(width))
    return KeySet(words, words + (width >> 6) + 1, (width >> 12) + 1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add_key(keys: KeySet, key: u32) -> cython.void:
    keys.words[key >> 6] |= bit(key & 63)
    keys.summaries[key >> 12] |= bit((key >> 6) & 63)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def take_keys(keys: KeySet, into: p_u32) -> i64:
    """Empties the set into an ascending list, and returns its length."""
    size: i64 = 0
    group: i64
    for group in range(keys.summary_count):
        summary: u64 = keys.summaries[group]
        keys.summaries[group] = 0
        while summary:
            index: i64 = 64 * group + lowest_bit(summary)
            summary &= summary - 1
            word: u64 = keys.words[index]
            keys.words[index] = 0
            while word:
                into[size] = 64 * index + lowest_bit(word)
                word &= word - 1
                size += 1
    return size
