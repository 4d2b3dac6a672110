import gzip
import random

import pytest
from reading_harness import read

from ssp_engine.errors import InputError
from ssp_engine.memory import MIB

GOOD = "milk,tea\r\njam\r\n" * 30_000  # more than a chunk


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (GOOD + 'tea,"jam\nmilk\n', {}, "line 60001: a quote"),
        ('a\n"b,c\nd,"e"\n', {}, "line 2: a quote"),
        (GOOD + "a\0b\n", {}, "line 60001: this is binary data"),
        (random.Random(0).randbytes(5000), {}, r"line \d+: this is binary data"),
        (("é\n" + GOOD).encode() + b"\xe9\n", {}, "line 60002: this is not UTF-8.*--encoding"),
        ("a,b\n".encode("utf-16-le"), {}, "line 1: .*--encoding utf-16-le"),
        (b"a\xff\n", {"encoding": "ascii"}, "line 1: .*not ascii"),
        (GOOD + "a," + "b" * 70_000, {}, "line 60001: .*limit for an item"),
        ("order,item\n1,a\n" + "2" * 70_000 + ",b\n", {}, "line 3: .*limit for an item or a basket id"),
        ("order,item\n1,a\n1,b\n2,salt, fine\n", {}, "line 4: 'fine' is in column 3"),
        ("1,a\n-2,b\n", {"weight_col": 1}, "line 2: the weight '-2'"),
        ("1,a\n2.5,b\n", {"weight_col": 1}, "line 2: the weight '2.5'"),
        ("1,a\n1.000,b\n", {"weight_col": 1}, "line 2: the weight '1.000'"),
        ("1,a\n,b\n", {"weight_col": 1}, "line 2: the weight ''"),
        (f"1,a\n{2**63},b\n", {"weight_col": 1}, "line 2: the weight"),
        (f"{2**62},a\n{2**62},b\n", {"weight_col": 1}, "weights add up"),
        ("a,b\n1,0\n0,maybe\n", {"layout": "onehot"}, "line 3: column 'b' has 'maybe'"),
        ("a,1\n,2\n", {"layout": "vertical"}, "line 2: .*no item"),
        ('["a"]\n\n["b"\n', {}, "line 3: this is not JSON Lines"),
        ('["a"]\n{"a": 1}\n', {}, "line 2: this is no JSON array"),
        ("@relation r\n@attribute a {x}\n@data\nx\ny\n", {}, "line 5: this is not valid ARFF"),
        (b"PAR1\x15" + bytes(40), {}, "cannot be read as Parquet"),
        (b"PK\x03\x04" + bytes(40), {}, "cannot be read as a workbook"),
        ("", {}, "no baskets"),
        ("order,item\n", {}, "no baskets"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_bad_input_is_named_with_its_file_and_line(saved, content, options, message):
    with pytest.raises(InputError, match=f"input.csv.*{message}"):
        read(saved(content), **options)


@pytest.mark.parametrize("memory", [None, 40 * MIB])
def test_an_endless_line_is_refused(saved, memory):
    with pytest.raises(InputError, match="line 1: the row is longer than"):
        read(saved(gzip.compress(b"a " * (MIB // 2)) * 1000), memory=memory)


def test_a_basket_past_the_limit_is_refused(saved):
    with pytest.raises(InputError, match="line 2: a basket has more than 1,000,000 items"):
        read(saved("1\n" + " ".join(map(str, range(1_000_001))), "a.dat"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no file .*absent\.csv"):
        read(tmp_path / "absent.csv")
