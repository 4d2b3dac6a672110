"""The prefix trie, for dense data with more columns than one word has bits.

A row's candidates, most frequent first, are a path from the root, so rows share their prefixes. A node
keeps the weight of the rows through it and the set of columns that they all have: its path, and their
common evidence. Each node of an item is therefore one merged row of that item's conditional database.

Uses `index` (each candidate's nodes), `weights`, `words` (the sets) and `size` (words in a set).
"""

import cython
from cython.cimports.libc.string import memset

if not cython.compiled:
    from ssp_engine.kernels.primitives import (
        ALL_BITS,
        bit,
        i64,
        lowest_bit,
        p_i64,
        p_u32,
        p_u64,
        popcount,
        u32,
        u64,
    )
    from ssp_engine.kernels.search.arrays import kept_keys_of
    from ssp_engine.kernels.search.counting import count_rows
    from ssp_engine.kernels.search.frame import Toolkit, number_columns, p_Frame
    from ssp_engine.kernels.search.rows import (
        OVERREAD,
        ROW_HEADER,
        Index,
        Rows,
        row_at,
        rows_with,
        set_weight,
        weight_of,
    )

# Node 0 is the root, so 0 also stands for no child and no sibling.
TrieNode = cython.struct(place=u32, parent=u32, first_child=u32, next_sibling=u32)
p_TrieNode = cython.typedef(cython.pointer[TrieNode])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def bit_of_place(frame: p_Frame, place: i64) -> i64:
    """Sets run from the most frequent column down, the order of a path. Maps a bit back to its place too."""
    return frame.width - 1 - place


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def add_trie_node(trie: p_Frame, nodes: p_TrieNode, node: u32, parent: u32, place: u32) -> cython.void:
    nodes[node] = TrieNode(place, parent, 0, nodes[parent].first_child if node else 0)
    nodes[parent].first_child = node
    trie.weights[node] = 0
    word: i64
    for word in range(trie.size):
        trie.words[node * trie.size + word] = ALL_BITS


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def join_trie_node(trie: p_Frame, node: i64, columns: p_u64, weight: i64) -> cython.void:
    trie.weights[node] += weight
    word: i64
    for word in range(trie.size):
        trie.words[node * trie.size + word] &= columns[word]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def insert_path(trie: p_Frame, nodes: p_TrieNode, used: i64, columns: p_u64, weight: i64) -> i64:
    """Adds a row at the end of its path only; sums are carried up later. Returns the nodes in use."""
    node: u32 = 0
    word: i64
    for word in range(trie.size):
        rest: u64 = columns[word]
        while rest:
            place: i64 = bit_of_place(trie, 64 * word + lowest_bit(rest))
            rest &= rest - 1
            if place < trie.evidence:
                break
            below: u32 = nodes[node].first_child
            while below and nodes[below].place != place:
                below = nodes[below].next_sibling
            if not below:
                below = used
                used += 1
                add_trie_node(trie, nodes, below, node, place)
            node = below
    join_trie_node(trie, node, columns, weight)
    return used


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def index_trie(space: Toolkit, trie: p_Frame, nodes: p_TrieNode, used: i64) -> cython.void:
    """Carries weights and shared columns up to the root, and lists each candidate's nodes."""
    starts: p_u32 = cython.cast(p_u32, space.arena.take(4 * (trie.width + 1)))
    listed: p_u32 = cython.cast(p_u32, space.arena.take(4 * used))
    memset(starts, 0, 4 * (trie.width + 1))
    node: i64
    for node in range(used - 1, 0, -1):
        join_trie_node(trie, nodes[node].parent, trie.words + node * trie.size, trie.weights[node])
        starts[nodes[node].place] += 1
    place: i64
    for place in range(trie.width):
        starts[place + 1] += starts[place]
    for node in range(used - 1, 0, -1):
        starts[nodes[node].place] -= 1
        listed[starts[nodes[node].place]] = node
    trie.index = Index(cython.NULL, listed, starts, 0)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def build_trie(space: Toolkit, child: p_Frame) -> cython.bint:
    """Takes up to half of the free arena, since the number of nodes is known only afterwards."""
    child.size = (child.width + 64) >> 6  # with a spare bit for keys that are dropped
    node_size: i64 = cython.sizeof(TrieNode) + 8 + 8 * child.size + 4
    capacity: i64 = min(
        kept_keys_of(child, child.evidence) + child.width + 1,
        (space.arena.size - space.arena.top) // (2 * node_size),
    )
    if capacity <= child.width or not space.arena.fits(
        capacity * node_size + 4 * child.width + 8 * child.size
    ):
        return False
    nodes: p_TrieNode = cython.cast(p_TrieNode, space.arena.take(capacity * cython.sizeof(TrieNode)))
    child.weights = cython.cast(p_i64, space.arena.take(8 * capacity))
    child.words = cython.cast(p_u64, space.arena.take(8 * capacity * child.size))
    columns: p_u64 = cython.cast(p_u64, space.arena.take(8 * child.size))
    space.map_keys_to_places(child)
    place: i64
    add_trie_node(child, nodes, 0, 0, 0)
    used: i64 = 1
    index: i64 = 0
    while index < child.rows.size and used + child.width <= capacity:
        row: p_u32 = row_at(child.rows, index)
        memset(columns, 0, 8 * child.size)
        for place in range(ROW_HEADER, ROW_HEADER + row[0]):
            position: i64 = bit_of_place(child, space.table[row[place]] - 1)
            columns[position >> 6] |= bit(position & 63)
        columns[child.width >> 6] &= ~bit(child.width & 63)
        used = insert_path(child, nodes, used, columns, weight_of(row))
        index += 1
    space.clear_table(child)
    if index < child.rows.size:
        return False
    index_trie(space, child, nodes, used)
    number_columns(child)
    return True


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def count_trie(space: Toolkit, frame: p_Frame, child: p_Frame) -> cython.bint:
    nodes: Rows = rows_with(frame.index, frame.position)
    keys: i64 = 0
    index: i64
    word: i64
    for index in range(nodes.size):
        for word in range(frame.size):
            keys += popcount(frame.words[nodes.offsets[index] * frame.size + word])
    if not space.arena.fits(4 * (keys + (ROW_HEADER + 1) * nodes.size + OVERREAD)):
        return False
    offsets: p_u32 = cython.cast(p_u32, space.arena.take(4 * nodes.size))
    cells: p_u32 = cython.cast(p_u32, space.arena.take(4 * (keys + ROW_HEADER * nodes.size + OVERREAD)))
    end: i64 = 0
    for index in range(nodes.size):
        start: i64 = end
        end += ROW_HEADER
        for word in range(frame.size):
            rest: u64 = frame.words[nodes.offsets[index] * frame.size + word]
            highest: i64 = bit_of_place(frame, 64 * word)
            while rest:
                cells[end] = highest - lowest_bit(rest)
                rest &= rest - 1
                end += 1
        offsets[index] = start
        cells[start] = end - start - ROW_HEADER
        set_weight(cells + start, frame.weights[nodes.offsets[index]])
    child.rows = Rows(cells, offsets, nodes.size, keys)
    return count_rows(space, frame, child, True)
