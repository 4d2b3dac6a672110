"""Stores that earlier releases wrote, from datasets/corner-shop.csv at a count of 5, open whole."""

from pathlib import Path

import pytest

import ssp_engine as ssp

TESTS = Path(__file__).parents[1]


@pytest.mark.parametrize(("name", "max_len"), [("format-1", None), ("format-1-pairs", 2)])
def test_a_released_store_answers_as_a_new_one_does(name, max_len):
    new = ssp.mine(TESTS.parent / "datasets" / "corner-shop.csv", min_count=5, max_len=max_len)
    with new, ssp.open(TESTS / "released_stores" / name) as old:
        old.verify()
        for kind in "closed", "all", "maximal":
            assert list(old.itemsets(kind=kind)) == list(new.itemsets(kind=kind)) != []
        assert list(old.rules(min_confidence=0.3)) == list(new.rules(min_confidence=0.3)) != []
