import random
import statistics
from collections import Counter
from itertools import combinations
from pathlib import Path

import pytest

from ssp_engine.kernels import generate
from ssp_engine.memory import MemoryManager
from ssp_engine.quest import Model, Shape, basket_text


def text_of(name, seed=0):
    return b"".join(map(bytes, basket_text(Shape.named(name), seed, MemoryManager())))


def baskets_of(name):
    return [list(map(int, line.split())) for line in text_of(name).splitlines()]


def test_names_give_sizes_and_default_to_10k_items_and_patterns():
    assert Shape.named("T40I10D2mN5kP300") == (40, 10, 2_000_000, 5000, 300)
    assert Shape.named("t10.i4.d100K") == (10, 4, 100_000, 10_000, 10_000)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("retail", "not a name"),
        ("T0I4D1k", "give T a value"),
        ("T5I4D1kN999m", "give N"),
        ("T9I2D5N3", "at least T"),
    ],
)
def test_a_bad_name_is_explained(ssp, name, cause):
    result = ssp(f"generate {name} -o out.dat")
    assert result.status == 2
    assert cause in result.err
    assert not Path("out.dat").exists()


def test_baskets_are_ascending_sets_of_about_the_asked_size():
    baskets = baskets_of("T40I10D5kN10kP10k")
    assert len(baskets) == 5000
    assert all(basket and basket == sorted(set(basket)) and basket[-1] < 10_000 for basket in baskets)
    assert statistics.mean(map(len, baskets)) == pytest.approx(40, abs=1)


def test_items_come_together_far_more_often_than_by_chance():
    baskets = baskets_of("T10I4D5kN1kP100")
    singles = Counter(item for basket in baskets for item in basket)
    pairs = Counter(pair for basket in baskets for pair in combinations(basket, 2))
    lifts = [count * len(baskets) / singles[a] / singles[b] for (a, b), count in pairs.most_common(20)]
    assert statistics.median(lifts) > 3


@pytest.mark.parametrize("name", ["T1I1D50N1P1", "T5I5D50N5P1", "T2I30D50N30P2", "T1000I1000D5N1kP3"])
def test_extreme_shapes_give_all_their_baskets(name):
    assert len(baskets_of(name)) == Shape.named(name).baskets


def test_the_seed_alone_decides_the_baskets(ssp):
    ssp("generate T10I4D1kN1kP100 --seed 7 -o seven.dat")
    assert Path("seven.dat").read_text() == ssp("generate T10I4D1kN1kP100 --seed 7").out
    assert Path("seven.dat").read_bytes() != text_of("T10I4D1kN1kP100", seed=8)


def test_the_text_does_not_depend_on_the_buffer():
    def text(size):
        writer = generate.BasketWriter(Model(Shape.named("T10I4D1N500P50"), random.Random(1)), 1)
        buffer, pieces, remaining = memoryview(bytearray(size)), [], 300
        while remaining:
            lines, filled = writer.write(buffer, remaining)
            pieces.append(bytes(buffer[:filled]))
            remaining -= lines
        return pieces

    assert len(text(2000)) > 5
    assert [b"".join(text(2000))] == text(1 << 20)


def test_the_interpreted_kernel_stays_in_bounds_and_agrees(request):
    names = ["T10I4D100N2kP50", "T3I12D50N12P4"]
    compiled = [text_of(name) for name in names]
    request.getfixturevalue("interpreted")
    assert [text_of(name) for name in names] == compiled
