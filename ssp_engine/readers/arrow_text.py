"""Arrow's columns as rows of text. Arrow casts them and a kernel joins them, so no cell meets Python."""

import threading
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from typing import Any
from unicodedata import is_normalized, normalize

lazy import pyarrow
lazy from pyarrow import compute, types

from ssp_engine.kernels import parse
from ssp_engine.readers.plan import CHUNK_BYTES, ITEM, KEY, SURPLUS, Plan

_BATCH_CELLS = 32_768
# The roles of a plain order log's columns, and which of the two has the ids.
_ID_COLUMN = {(KEY + ITEM + SURPLUS).encode(): 0, (ITEM + KEY + SURPLUS).encode(): 1}
_SHORT_NAME_BYTES = 4096  # well below the longest name allowed, however it is composed
_CHOOSING_ALLOCATOR = threading.RLock()


def batch_rows(rows: int, size: int, columns: int) -> int:
    """How many rows to convert at a time, given the bytes that `rows` of them take."""
    return max(1, min(_BATCH_CELLS // max(1, min(columns, 64)), 2 * CHUNK_BYTES * rows // max(1, size)))


def decoded_size(column: Any) -> int:
    """About the bytes of an array once each row has its own copy of a repeated value."""
    if types.is_dictionary(column.type) and len(column.dictionary):
        return int(len(column) * column.dictionary.nbytes // len(column.dictionary))
    return int(column.nbytes)


def longest_value(texts: Any) -> int:
    """In bytes, or 0 if there is none."""
    return int(compute.max(compute.binary_length(texts)).as_py() or 0)


@contextmanager
def system_allocator() -> Iterator[None]:
    """Arrow's own allocator keeps tens of MiB that it has freed, and not every call can be given another."""
    with _CHOOSING_ALLOCATOR:  # or one thread could take another's choice for the host's, and leave it
        usual = pyarrow.default_memory_pool()
        pyarrow.set_memory_pool(pyarrow.system_memory_pool())
        try:
            yield
        finally:
            pyarrow.set_memory_pool(usual)
            usual.release_unused()


def is_list(kind: Any) -> bool:
    return hasattr(kind, "value_field")


def value_type(kind: Any) -> Any:
    while hasattr(kind, "value_type"):
        kind = kind.value_type
    return kind


def item_type(kind: Any) -> type:
    """What the items of such a column are in results."""
    return int if types.is_integer(value_type(kind)) else str


def is_named_by_arrow(kind: Any) -> bool:
    """Whether a cast gives the text that Python's values would."""
    if is_list(kind) and (is_list(kind.value_type) or "view" in type(kind).__name__.lower()):
        return False
    kind = value_type(kind)
    tests = [types.is_string, types.is_large_string, types.is_string_view, types.is_integer, types.is_boolean]
    tests += [types.is_float32, types.is_float64, types.is_date, types.is_timestamp, types.is_null]
    return any(test(kind) for test in tests)


def joined(columns: list[Any], plan: Plan, *, composes: bool = False) -> tuple[bytearray, int, Plan]:
    """The rows' text, its size and its plan. `composes` brings it to Unicode's composed form, as in files."""
    with system_allocator():
        columns = [
            each.combine_chunks() if isinstance(each, pyarrow.ChunkedArray) else each for each in columns
        ]
        place = None if plan.item_separator else _ID_COLUMN.get(plan.roles)
        if place is not None and (orders := _folded(columns[place], columns[1 - place])):
            columns, plan = orders, plan._replace(roles=(KEY + ITEM).encode())
        texts = [_as_text(column, composes) for column in columns]
    text, size = parse.join_columns(texts, len(columns[0]))
    return text, size, plan


def _folded(ids: Any, items: Any) -> list[Any] | None:
    """Neighbouring lines of one order as one row with a list, so that its id is spelled and read only once.

    That loses the lines' numbers, so it is only for lines that cannot be at fault.
    """
    if not types.is_integer(ids.type) or ids.null_count or not _are_short_names(items):
        return None
    if items.nbytes > 4 * CHUNK_BYTES:  # a list's values are copied once more
        return None
    runs = compute.run_end_encode(ids, run_end_type=pyarrow.int64())
    count = len(runs.values)
    if 2 * count > len(ids):
        return None
    ends = pyarrow.py_buffer(bytes(8) + runs.run_ends.buffers()[1][: 8 * count].to_pybytes())
    kind = pyarrow.large_list(items.type)
    return [runs.values, pyarrow.Array.from_buffers(kind, count, [None, ends], children=[items])]


def _are_short_names(items: Any) -> bool:
    if types.is_string(items.type) or types.is_large_string(items.type):
        return longest_value(items) <= _SHORT_NAME_BYTES
    return bool(types.is_integer(items.type))


def _as_text(column: Any, composes: bool) -> tuple[Any, memoryview, memoryview | None]:
    """A column as `parse.join_columns` takes it. What is missing is empty."""
    if not is_list(column.type):
        return *_text_of(column, composes), None
    # A copy of a slice has only that slice's values.
    lists = pyarrow.concat_arrays([column]).cast(pyarrow.large_list(column.type.value_type))
    if lists.null_count:  # a missing list may span values, and taking the rows drops those
        lists = lists.take(compute.indices_nonzero(pyarrow.nulls(len(lists)).is_null()))
    return *_text_of(lists.values, composes), _offsets_of(lists)


def _text_of(values: Any, composes: bool) -> tuple[Any, memoryview]:
    if types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if types.is_floating(values.type):
        values = compute.if_else(compute.is_nan(values), pyarrow.nulls(len(values), values.type), values)
    texts = compute.cast(values, pyarrow.large_string())
    if texts.null_count:
        texts = compute.coalesce(texts, _large_strings([""])[0])
    ends, content = _offsets_of(texts), memoryview(texts.buffers()[2] or b"")
    if (used := bytes(content[ends[0] : ends[-1]])).isascii():
        return content, ends
    texts.validate(full=True)
    if composes and not is_normalized("NFC", used.decode()):
        texts = _large_strings([normalize("NFC", text) for text in texts.to_pylist()])
    return memoryview(texts.buffers()[2]), _offsets_of(texts)


def _offsets_of(large: Any) -> memoryview:
    """Of an array of large strings or large lists."""
    if not len(large):
        return memoryview(array("q", [0]))
    return memoryview(large.buffers()[1]).cast("B")[8 * large.offset :][: 8 * (len(large) + 1)].cast("q")


def _large_strings(texts: list[str]) -> Any:
    """Made from buffers, since `pyarrow.array` imports pandas wherever that is installed."""
    encoded = [text.encode() for text in texts]
    buffers = array("q", accumulate(map(len, encoded), initial=0)), b"".join(encoded)
    return pyarrow.Array.from_buffers(
        pyarrow.large_string(), len(texts), [None, *map(pyarrow.py_buffer, buffers)]
    )
