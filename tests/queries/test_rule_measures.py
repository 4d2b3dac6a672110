import itertools
import math
import random
from array import array
from fractions import Fraction

import pytest

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.analysis.measures import MEASURES


def fisher_p(both, left, right, baskets):
    ways = (
        math.comb(left, k) * math.comb(baskets - left, right - k) for k in range(both, min(left, right) + 1)
    )
    return Fraction(sum(ways), math.comb(baskets, right))


def textbook(both, left, right, baskets):
    """Every measure but Fisher's, from shares and in exact arithmetic."""
    ab, a, b = (Fraction(count, baskets) for count in (both, left, right))
    confidence = ab / a
    cells = [ab, a - ab, b - ab, 1 - a - b + ab]
    expected = [a * b, a * (1 - b), (1 - a) * b, (1 - a) * (1 - b)]
    chance = expected[0] + expected[3]
    zhang_scale = max(ab * (1 - a), a * (b - ab))
    odds_for, odds_against = cells[0] * cells[3], cells[1] * cells[2]
    return {
        "support": ab,
        "confidence": confidence,
        "lift": confidence / b,
        "antecedent_support": a,
        "consequent_support": b,
        "leverage": ab - a * b,
        "conviction": (1 - b) / (1 - confidence) if confidence < 1 else math.inf,
        "zhangs_metric": (ab - a * b) / zhang_scale if zhang_scale else 0,
        "jaccard": ab / (a + b - ab),
        "certainty": (confidence - b) / (1 - b) if b < 1 else 0,
        "kulczynski": (confidence + ab / b) / 2,
        "interest": confidence - b,
        "chi_squared": baskets * sum((o - e) ** 2 / e for o, e in zip(cells, expected, strict=True) if e),
        "kappa": (cells[0] + cells[3] - chance) / (1 - chance) if chance < 1 else 0,
        "cosine": ab / math.sqrt(a * b),
        "odds_ratio": odds_for / odds_against if odds_against else math.inf if odds_for else 1,
    }


def measured(name, both, left, right, baskets):
    columns = [memoryview(array("q", [count])) for count in (both, left, right)]
    return RuleBatch(None, None, *columns, baskets).measure(name)[0]


def random_table(rng, baskets):
    left, right = rng.randint(1, baskets), rng.randint(1, baskets)
    least, most = max(1, left + right - baskets), min(left, right)
    near_chance = min(most, max(least, left * right // baskets + rng.randint(-9, 9)))
    return rng.choice([rng.randint(least, most), near_chance]), left, right, baskets


def test_every_measure_has_its_textbook_value(seeds):
    small = [
        (both, left, right, baskets)
        for both, left, right, baskets in itertools.product(range(1, 6), repeat=4)
        if both <= min(left, right) and left + right - both <= baskets
    ]
    for table in small + [random_table(random.Random(seed), 30 * seed + 1) for seed in seeds]:
        expected = textbook(*table) | {"fisher_p": fisher_p(*table)}
        for name in MEASURES:
            assert measured(name, *table) == pytest.approx(float(expected[name]), 1e-10, 1e-300), (
                name,
                table,
            )


def test_measures_hold_for_counts_near_the_limit():
    table = 3 * 10**18, 4 * 10**18, 5 * 10**18, 9 * 10**18
    for name, value in textbook(*table).items():
        assert measured(name, *table) == pytest.approx(float(value), 1e-12)
    assert measured("fisher_p", *table) == 0
    assert measured("fisher_p", 1, 2, 3, 10**18) == pytest.approx(6e-18, 1e-9, 0)


@pytest.mark.parametrize("deviation", [10**4, 10**8])
def test_fishers_p_nears_the_normal_tail_in_large_tables(deviation):
    quarter = 4 * deviation**2
    found = measured("fisher_p", quarter + 2 * deviation, 2 * quarter, 2 * quarter, 4 * quarter)
    assert found == pytest.approx(math.erfc(2 / math.sqrt(2)) / 2, 1e-3)
