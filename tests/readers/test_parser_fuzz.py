"""Seeded fuzzing. Under `interpreted`, every pointer access of the kernels is checked."""

import csv
import io
import os
import random
from contextlib import suppress

import pytest
from reading_harness import assert_holds, joined, order_lines, read, shop

from ssp_engine.errors import InputError, UsageError
from ssp_engine.readers import crew, partitioner

ROUNDS = int(os.environ.get("SSP_FUZZ_ROUNDS", "1"))
PIECES = [
    *'aab01,,,;; \t\t"""\n\n\n\r@#=[]{}\'.-',
    "\r\n",
    "é",
    "\u00a0",
    "\u3000",
    "\ufeff",
    "²",
    "true",
    "1e5",
    "order",
]
PIECES += ["item", "Total", "abcdefghijklmnopq", "@ITEM=1=", "sep=", "9" * 25]
BYTES = [b"\0", b"\xff", b"\xfe", b"\xc2", b"\x1f\x8b"]
SEEDS = [
    joined(shop(count=12)),
    joined([["order", "item", "w"], *([*line, 2] for line in order_lines(shop(count=5)))]),
    "id,a,b\n1,0,1\n2,1,1\n3,true,0\n",
    "@CONVERTED_FROM_TEXT\n@ITEM=1=a\n1 2\n2 3 4\n",
    '{"id": 1, "items": ["a", 2]}\n{"id": 2, "items": []}\n',
    '["a", 1.5]\n[null, true]\n',
    "@relation r\n@attribute a {x,'y z'}\n@attribute n integer\n@data\nx,1\n{0 'y z'}\n",
    "",
]
OPTIONS = {
    "layout": ["baskets", "long", "onehot", "table", "vertical"],
    "delimiter": [",", " ", "\t", "a"],
    "header": [True, False],
    "skip_rows": [0, 1, 3],
    "transaction_col": [1, [2, 1], "order"],
    "item_col": [2, "item", "items"],
    "item_separator": [",", " "],
    "weight_col": [1, 3],
    "ignore_col": [1, [1, 2]],
    "ignore_item": ["a", ""],
    "encoding": ["utf-8", "cp1252", "utf-16"],
}


def fuzz(saved, seed):
    rng = random.Random(seed)
    content = bytearray(rng.choice(SEEDS).encode())
    for _ in range(rng.choice([0, 1, 3, 10, 60])):
        at = rng.randint(0, len(content))
        piece = rng.choice(BYTES) if rng.random() < 0.01 else rng.choice(PIECES).encode()
        content[at : at + rng.choice([0, 0, 1, 4])] = piece * rng.choice([1] * 40 + [0, 3, 700])
    options = {name: rng.choice(values) for name, values in OPTIONS.items() if rng.random() < 0.15}
    if rng.random() < 0.5:
        options["layout"] = rng.choice(OPTIONS["layout"])
    with suppress(InputError, UsageError):
        result = read(saved(bytes(content)), **options)
        for item, count in result.counts.items():
            assert count == sum(weight for basket, weight in result.baskets.items() if item in basket)
        return True
    return False


def test_damaged_files_are_read_or_refused(saved):
    assert sum(fuzz(saved, seed) for seed in range(600 * ROUNDS)) > 100


def test_damaged_files_stay_within_their_buffers(saved, interpreted):
    assert sum(fuzz(saved, -seed) for seed in range(60 * ROUNDS)) > 10


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_what_the_csv_module_writes_is_read_back(saved, quoting, delimiter):
    rng = random.Random(quoting)
    pieces = [piece for piece in PIECES if piece != "\ufeff"]
    rows = [["x"]] + [
        ["".join(rng.choices(pieces, k=rng.randint(0, 5))) for _ in range(rng.randint(0, 6))]
        for _ in range(12_000)
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(rows)
    baskets = [basket for row in rows if (basket := [cell.strip() for cell in row if cell.strip()])]
    options = {"layout": "baskets", "header": False, "skip_rows": 0}
    assert_holds(read(saved(text.getvalue()), delimiter=delimiter, **options), baskets)


def test_strays_parts_and_python_rows_stay_within_their_buffers(saved, interpreted, monkeypatch):
    monkeypatch.setattr(crew, "DICTIONARY_SHARE", 0)
    monkeypatch.setattr(partitioner, "_PART_BYTES", 10_000)
    baskets = [[f"a long name {number % 1100}", number % 7] for number in range(1200)]
    assert_holds(read(saved(joined([["order", "item"], *order_lines(baskets)])), 2), baskets, 2)
    assert_holds(read([[1, -2, 2**70], [], [10, None]]), [[1, -2, 2**70], [], [10]])
