"""The kernels that join several readers' work, compiled and as checked Python."""

from array import array

import pytest

from ssp_engine.kernels import parse
from ssp_engine.memory import MemoryManager
from ssp_engine.readers.plan import PADDING, Holdings, terms_of

NONE = 0xFFFFFFFF


@pytest.fixture
def space(either_kernel):
    with Holdings(MemoryManager(), "a test") as space:
        yield space


def record(name, weight=1, value=0, tail=b""):
    header = len(name) | (weight != 1) << 16 | bool(tail) << 17 | (len(tail) or value) << 18
    return header.to_bytes(6, "little") + name + weight.to_bytes(8, "little") * (weight != 1) + tail


def test_counts_become_weighted_records_of_the_items_that_occur(space):
    blocks = []
    outlet = parse.Outlet(space.buffers, lambda block: blocks.append(bytes(block)))
    parse.list_counts(terms_of(["tea", "jam", "wholemeal bread"], space), array("q", [1, 0, 1 << 40]), outlet)
    assert blocks == [record(b"tea") + record(b"wholemeal bread", 1 << 40)]


def test_names_are_looked_up_in_another_dictionary(space):
    names, codes = b"wholemeal bread\xffjam\xfftea\xff", array("I", [7] * 3)
    parse.look_up_names(
        terms_of(["tea", "wholemeal bread"], space), names + bytes(PADDING), len(names), codes
    )
    assert list(codes) == [1, NONE, 0]


def test_lines_get_codes_for_as_long_as_the_dictionary_has_room(space):
    vocabulary, blocks = parse.Vocabulary(space.buffers, 0, 0), []
    writer = parse.BasketWriter(vocabulary, space.buffers, None, None, 100)
    coder = parse.LineCoder(writer.lookup, space.buffers, lambda block: blocks.append(bytes(block)))
    room, coded = vocabulary.dictionary.capacity, record(b"coded", value=5)
    lines = [record(b"order %d" % i, 1 + i % 2, tail=b"item %d" % i) for i in range(room + 3)]
    batch = coded + b"".join(lines)
    coder.code(batch + bytes(PADDING), len(batch))
    expected = [record(b"order %d" % i, 1 + i % 2, value=i) for i in range(room)]
    assert b"".join(blocks) == b"".join([coded, *expected, *lines[room:]])
