"""Each baseline takes the steps that make it that algorithm, and the builder takes any fitting list."""

import itertools
import random
from array import array

import pytest
from baseline_harness import BASELINES, as_if_large, database_of, mine, tree_in

from oracle import brute_force, coded_input, random_baskets, reference_tree
from ssp_engine.baselines import apriori, sampling
from ssp_engine.baselines.build import write_tree
from ssp_engine.baselines.database import Database
from ssp_engine.kernels import baselines as kernels

# Every itemset of up to four of the five items is frequent at 2, and none has a perfect extension.
FOURS = [list(basket) for size in range(1, 5) for basket in itertools.combinations("abcde", size)] * 2


@pytest.fixture
def scans(monkeypatch):
    """Gets an entry each time the coded input is read to its end."""
    ended, blocks = [], Database._blocks

    def counted(database):
        yield from blocks(database)
        ended.append(True)

    monkeypatch.setattr(Database, "_blocks", counted)
    as_if_large(monkeypatch, kept=False)
    return ended


@pytest.mark.parametrize(
    ("algorithm", "expected"), [("apriori", 4), ("pcy", 5), ("fpgrowth", 1), ("eclat", 1), ("partition", 2)]
)
def test_the_number_of_scans_after_the_items_are_counted(algorithm, expected, scans):
    mine(coded_input(FOURS, 2), algorithm)
    assert len(scans) == expected


def test_sampling_scans_again_only_if_its_border_is_frequent(scans, monkeypatch):
    coded = coded_input(FOURS * 20, 40)
    mine(coded, "sampling")
    assert len(scans) == 2  # one to draw the sample, and one to check it
    monkeypatch.setattr(sampling, "LOWERING", -8)
    assert mine(coded, "sampling").tree == reference_tree(coded)
    assert len(scans) > 4


def test_the_join_makes_no_candidate_with_an_infrequent_subset():
    def candidate_triples(baskets):
        with database_of(coded_input(list(map(list, baskets)), 2)) as database:
            candidates = kernels.Candidates(database.job, database.item_counts)
            apriori.find_pairs(database, database.scan, candidates, 2)
            return candidates.join(2)

    others = ["b", "c"] * 4  # so that a is the prefix of ab and ac
    assert candidate_triples(["ab", "ac", "bc"] * 2 + others) == 1
    assert candidate_triples(["ab", "ac"] * 2 + ["bc", *others]) == 0


def test_pairs_are_counted_as_triples_only_when_few_occur():
    def counter_for(baskets):
        with database_of(coded_input(baskets, 1)) as database:
            return type(apriori.pair_counts(database))

    assert counter_for(FOURS) is kernels.Triangle
    assert counter_for([[item, item + 1] for item in range(100)]) is kernels.Triples


def test_pcy_trims_more_of_the_baskets_than_apriori(monkeypatch):
    def sizes_in_scans(algorithm):
        sizes, scan = [], Database.scan

        def measured(database):
            sizes.append(0)
            for baskets in scan(database):
                yield baskets
                sizes[-1] += baskets.size_in_bytes()

        with monkeypatch.context() as patch:
            patch.setattr(Database, "scan", measured)
            mine(coded, algorithm)
        return sizes[-3:]  # the scans for three, four and five items

    # Two groups of items, and baskets that mix them too seldom to make a frequent pair.
    second = [[item.upper() for item in basket] for basket in FOURS]
    coded = coded_input(FOURS + second + [list("abcdA"), list("ABCDe"), list("cBCD"), list("abcE")], 2)
    trimmed, plain = sizes_in_scans("pcy"), sizes_in_scans("apriori")
    assert all(ours < theirs for ours, theirs in zip(trimmed, plain, strict=True))


@pytest.mark.parametrize("algorithm", BASELINES)
def test_items_that_always_come_together_are_not_combined_one_by_one(algorithm):
    coded = coded_input([list(range(60))] * 2 + [list(range(30)), [99]], 1)
    assert mine(coded, algorithm).tree == reference_tree(coded)


@pytest.mark.parametrize("seed", range(20))
def test_the_builder_takes_the_closed_itemsets_among_any_other_frequent_ones(seed):
    chance, baskets = random.Random(seed), random_baskets(seed, items=8)
    coded, listed = coded_input(baskets, 2), brute_force(baskets, 2)
    listed |= {
        items: count for items, count in brute_force(baskets, 2, "all").items() if chance.random() < 0.3
    }
    ends = coded.frequent.name_ends
    names = [coded.frequent.names[start:end].decode() for start, end in itertools.pairwise([0, *ends])]
    with database_of(coded) as database:
        itemsets = kernels.RowList(database.job, "the itemsets")
        for items in chance.sample(sorted(listed, key=sorted), len(listed)):
            itemsets.append(array("I", map(names.index, items)), listed[items])
        folder = database.resources.scratch
        assert tree_in(folder, write_tree(itemsets, database, folder / "tree")) == reference_tree(coded)
