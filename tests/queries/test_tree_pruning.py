"""Each of the tree's three pruning properties, shown by the pages that a query reads."""

import itertools

import pytest
from answers import itemsets

from oracle import write_reference_store
from ssp_engine.analysis.lookup import count_of
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.memory import MemoryManager

GROUPS = range(12)
WIDTH = 13


def write_groups(folder, stride):
    """Groups that share no item, each with pages of itemsets. A later group has higher counts.

    Items that occur alone fill each group up to `stride` item numbers.
    """
    baskets, weights = [], []
    for group in GROUPS:
        items = [f"{group}.{member:03}" for member in range(stride)]
        baskets += [*itertools.combinations(items[:WIDTH], WIDTH - 1), *([item] for item in items[WIDTH:])]
        weights += [20**group] * WIDTH + [20**group * (WIDTH - 1)] * (stride - WIDTH)
    return write_reference_store(folder / "groups.ssp", baskets, 1, None, weights)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_groups(tmp_path_factory.mktemp("pruning"), WIDTH)


def pages_read(folder, **options):
    """The number of itemsets, and the pages read for them beyond those of the root."""
    tree = StoredTree(folder, MemoryManager())
    count_of(tree, ["0.000"])
    before = tree.pages_read
    return len(itemsets(tree, **options)), tree.pages_read - before


def test_the_apriori_property_skips_the_subtrees_of_rare_entries(folder):
    _, whole = pages_read(folder)
    found, pages = pages_read(folder, min_count=20 ** GROUPS[-1])
    assert found == 2**WIDTH - 2
    assert whole > 2 * len(GROUPS)
    assert pages <= whole // len(GROUPS) + 2


def test_left_containment_skips_the_subtrees_after_an_item(tmp_path):
    # At this stride the groups all set the same bits, so no hash bitmap can tell them apart.
    folder = write_groups(tmp_path, 128)
    found, pages = pages_read(folder, contains=["0.009"])
    assert found == 2 ** (WIDTH - 1) - 1
    assert pages <= 3
    assert pages_read(folder, contains=[f"{GROUPS[-1]}.009"])[1] >= 2 * len(GROUPS)


def test_the_hash_bitmap_skips_the_subtrees_before_an_item_that_lack_it(folder):
    found, pages = pages_read(folder, contains=[f"{GROUPS[-1]}.009"])
    assert found == 2 ** (WIDTH - 1) - 1
    assert pages <= len(GROUPS) + 3  # a subtree too small for a bitmap costs a page in each group
