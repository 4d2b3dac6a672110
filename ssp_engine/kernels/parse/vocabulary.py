"""The items' dictionary that all threads share, and each thread's way into it."""

import threading

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.parse.dictionary import Dictionary, Table, code_in, guess_codes
    from ssp_engine.kernels.parse.names import MAX_NAME_BYTES, NAME_END, Cell, Fault, p_cell, text_of
    from ssp_engine.kernels.primitives import NONE, address_of, i64, p_u8, p_u32, u32
    from ssp_engine.kernels.workspace import Space, Workspace


@cython.final
@cython.cclass
class Vocabulary:
    """Grows up to `limit` bytes, and is then `full` for good. A name that finds no room is a *stray*."""

    dictionary = cython.declare(Dictionary, visibility="readonly")
    limit: i64
    bytes_per_code: i64  # what the threads keep for each code
    full = cython.declare(cython.bint, visibility="public")
    lock: object

    def __init__(self, workspace: Workspace, limit: i64, bytes_per_code: i64) -> None:
        self.dictionary = Dictionary(workspace)
        self.limit = limit
        self.bytes_per_code = bytes_per_code
        self.full = False
        self.lock = threading.Lock()

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=True)
    def admit(self, name: Cell) -> u32:
        """The name's code, or NONE for a stray. The caller holds the lock."""
        if name.size > MAX_NAME_BYTES:
            raise Fault(too_long(name), -1)
        if self.full:
            return code_in(self.dictionary.table, name)
        code: u32 = self.dictionary.intern(name)
        if code != NONE:
            return code
        larger: Dictionary = self.dictionary.outgrown(name.size, self.limit, self.bytes_per_code)
        if larger is None:
            self.full = True
            return NONE
        self.dictionary = larger
        return larger.add(name)

    def add_names(self, names: object, size: i64) -> i64:
        """Admits the NAME_END-ed names among the first `size` bytes. Returns where the last of them ends."""
        text: p_u8 = address_of(names)
        start: i64 = 0
        end: i64
        for end in range(size):
            if text[end] == NAME_END:
                self.admit(Cell(text + start, end - start))
                start = end + 1
        return start


@cython.cfunc
def too_long(name: Cell) -> str:
    return (
        f"{text_of(name)}... has {name.size:,} bytes, and the limit for an item or a basket id is "
        f"{MAX_NAME_BYTES:,}. Check --delimiter and the columns"
    )


@cython.final
@cython.cclass
class Lookup(Apart):
    """One thread's view of the vocabulary, as it was when the thread last held the lock."""

    vocabulary: Vocabulary
    dictionary: Dictionary
    pending: Space
    final: cython.bint  # the vocabulary was full by then, so a miss needs no second look

    def __init__(self, vocabulary: Vocabulary, workspace: Workspace) -> None:
        self.pending = Space(workspace)
        self.vocabulary = vocabulary
        self.refresh()

    def refresh(self) -> None:
        self.settle(cython.NULL, cython.NULL, 0)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def code(self, names: p_cell, codes: p_u32, count: i64) -> i64:
        """Finds or makes each name's code. Returns the number of strays, whose code is NONE."""
        table: Table = self.dictionary.table
        self.pending.hold(4 * (count + 1))
        pending: p_u32 = cython.cast(p_u32, self.pending.base)
        misses: i64 = 0
        index: i64
        for index in range(guess_codes(table, names, codes, count, pending)):
            code: u32 = code_in(table, names[pending[index]])
            codes[pending[index]] = code
            misses += code == NONE
        return self.settle(names, codes, count) if misses and not self.final else misses

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def settle(self, names: p_cell, codes: p_u32, count: i64) -> i64:
        strays: i64 = 0
        index: i64
        vocabulary: Vocabulary = self.vocabulary
        with vocabulary.lock:
            for index in range(count):
                if codes[index] == NONE:
                    codes[index] = vocabulary.admit(names[index])
                    strays += codes[index] == NONE
            self.dictionary = vocabulary.dictionary
            self.final = vocabulary.full
        return strays
