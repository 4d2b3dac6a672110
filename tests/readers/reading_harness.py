"""Reads an input, and decodes the result into baskets of names again."""

import random
import tempfile
from array import array
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

from ssp_engine.control import Control
from ssp_engine.memory import MemoryManager
from ssp_engine.readers import InputOptions, open_input, read_input
from ssp_engine.resources import Resources
from ssp_storage.disk import DiskBudget

PRODUCTS = ["milk", "rye bread", "eggs", "green tea", "café", "茶", "extra virgin olive oil", "jam", "NA"]


def shop(seed=0, count=60, products=PRODUCTS):
    rng = random.Random(seed)
    return [rng.sample(products, rng.randint(1, 5)) for _ in range(count)]


def bag(baskets, weights=None):
    """The weight of each distinct basket that is not empty."""
    counts = Counter()
    for basket, weight in zip(baskets, weights or [1] * len(baskets), strict=True):
        counts[frozenset(map(str, basket))] += weight
    del counts[frozenset()]
    return +counts


def _number(cells, at):
    number = shift = 0
    while True:
        number |= (cells[at] & 0x7FFF) << shift
        at, shift = at + 1, shift + 15
        if cells[at - 1] < 0x8000:
            return number, at


def _rows(block):
    cells, at = array("H", block), 0
    while at < len(cells):
        header = cells[at]
        length, at = _number(cells, at + 1) if header >> 2 == 0x3FFF else (header >> 2, at + 1)
        weight, at = _number(cells, at) if header & 1 else (1, at)
        end = at + length * (2 if header & 2 else 1)
        keys = array("I" if header & 2 else "H", cells[at:end].tobytes())
        assert len(set(keys)) == len(keys)
        yield keys, weight
        at = end


def read(source, min_count=1, *, scratch=None, threads=2, memory=None, control=None, **options):
    notes = []
    with tempfile.TemporaryDirectory() as folder:
        manager = MemoryManager(memory)
        control = control or Control(on_note=notes.append)
        resources = Resources(manager, DiskBudget(), Path(scratch or folder), threads, control)
        with open_input(source, InputOptions(**options)) as opened:
            result = _decoded(read_input(opened, lambda _: min_count, resources))
        assert manager.reserved == 0
    result.notes = notes
    return result


def _decoded(coded):
    frequent = coded.frequent
    ends = frequent.name_ends
    names = [frequent.names[start:end].decode() for start, end in zip([0, *ends], ends, strict=False)]
    rows = [row for block in coded.rows.blocks() for row in _rows(block)]
    assert len(rows) <= coded.row_count
    assert sum(len(keys) for keys, _ in rows) <= coded.key_count
    items = [[coded.item_of_code[key] for key in keys] for keys, _ in rows]
    return SimpleNamespace(
        baskets=bag([[names[i] for i in row if i != 0xFFFFFFFF] for row in items], [w for _, w in rows]),
        names=names,
        counts=dict(zip(names, frequent.counts, strict=True)),
        name_order=[name for _, name in sorted(zip(frequent.name_ranks, names, strict=True))],
        rare=sorted(name.decode() for name in b"".join(coded.rare_names()).split(b"\xff")[:-1]),
        integers=frequent.integers,
        transactions=coded.transactions,
        distinct_items=coded.distinct_items,
        highest_count=coded.highest_count,
        summary=coded.summary,
    )


def assert_holds(result, baskets, min_count=1, weights=None):
    """The result is what brute force makes of the baskets."""
    weights = weights or [1] * len(baskets)
    counts = Counter()
    for basket, weight in zip(baskets, weights, strict=True):
        counts.update(dict.fromkeys(map(str, basket), weight))
    frequent = {item: count for item, count in counts.items() if count >= min_count}
    assert result.counts == frequent
    assert result.rare == sorted(item for item, count in counts.items() if 0 < count < min_count)
    assert result.baskets == bag([[i for i in basket if str(i) in frequent] for basket in baskets], weights)
    assert result.transactions == sum(weights)
    assert result.distinct_items == len(+counts)
    assert result.highest_count == max(counts.values(), default=0)


def order_lines(baskets, seed=0):
    lines = [[f"A-{number}", item] for number, basket in enumerate(baskets) for item in basket]
    random.Random(seed).shuffle(lines)
    return lines


def joined(rows, delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, row)) + end for row in rows)
