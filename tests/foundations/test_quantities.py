from datetime import timedelta
from fractions import Fraction

import pytest

from ssp_engine.quantities import count_for, parse_duration, parse_size, parse_support


@pytest.mark.parametrize("support", ["0.07", "7%", " 7 % ", "7e-2", 0.07, Fraction(7, 100)])
def test_supports_are_exact(support):
    assert count_for(parse_support(support), 100) == 7


def test_a_float_means_the_simplest_fraction_that_rounds_to_it():
    assert all(count_for(parse_support(k / n), n) == k for n in range(1, 70) for k in range(1, n + 1))


@pytest.mark.parametrize(
    ("support", "remedy"),
    [
        ("0", "--min-count 1"),
        ("5", "5% or --min-count 5"),
        (1, "--min-count 1"),
        ("1.5", "5%"),
        ("-1", "0.8"),
    ],
)
def test_unfit_supports_say_what_to_give(support, remedy):
    with pytest.raises(ValueError, match=remedy):
        parse_support(support)


def test_sizes_are_binary():
    assert [parse_size(size) for size in ["128MiB", "2G", "1.5 kb", 4096]] == [128 << 20, 2 << 30, 1536, 4096]


def test_durations():
    assert [parse_duration(d) for d in ["90", "1h30m", "250ms", timedelta(minutes=2)]] == [
        90,
        5400,
        0.25,
        120,
    ]
