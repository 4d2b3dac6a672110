"""Text takes its itemsets in families and from sweeps. It must be what the plain walk gives, row by row."""

import io
import random

import pytest

from oracle import random_baskets


def as_fimi(rows):
    return "".join(f"{' '.join(map(str, row.items))} ({row.count})\n" for row in rows)


def check(store, rng, names):
    choices = {
        "contains": rng.sample(names, 1),
        "excludes": rng.sample(names, 1),
        "min_len": rng.randint(2, 4),
        "max_len": rng.randint(2, 12),
        "min_count": rng.randint(1, 4),
    }
    for share in 0, 0.3, 0.6:
        itemsets = store.itemsets("all", **{k: v for k, v in choices.items() if rng.random() < share})
        file = io.BytesIO()
        assert itemsets.write(file, "fimi") == itemsets.count()
        assert file.getvalue().decode() == as_fimi(itemsets)


def with_twins(baskets, rng, twins):
    """Items that copy others make runs, some of them longer than one row can hold as optional."""
    names = sorted({str(item) for basket in baskets for item in basket})
    copies = {
        f"{rng.choice(names)}{'x' * rng.randint(1, 30)}{n}": rng.choice(names[:3]) for n in range(twins)
    }
    texts = [set(map(str, basket)) for basket in baskets]
    return [[*basket, *(copy for copy, of in copies.items() if of in basket)] for basket in texts], names


@pytest.mark.parametrize("seed", range(24))
def test_all_itemsets_as_text_are_those_that_iterating_gives(store_of, seed):
    rng = random.Random(seed)
    baskets, names = with_twins(random_baskets(seed, items=6), rng, seed % 12)
    check(store_of(baskets, max_len=4 if seed % 5 == 4 else None), rng, names)


def test_the_sweep_and_the_families_stay_within_their_buffers(interpreted, store_of):
    for seed in range(3):
        rng = random.Random(seed)
        baskets, names = with_twins(random_baskets(seed, items=5), rng, 2)
        check(store_of(baskets), rng, names)


@pytest.mark.parametrize("shared", [13, 30, 58, 61, 70])
def test_closed_itemsets_of_any_length_are_in_name_order(store_of, shared):
    common = list(range(0, 2 * shared, 2))
    baskets = [[*common, *(2 * n + 1 for n in range(6) if mask >> n & 1)] for mask in range(64)]
    assert sorted(row.items for row in store_of(baskets).itemsets()) == sorted(
        tuple(sorted(b)) for b in baskets
    )
