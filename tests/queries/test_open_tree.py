"""Sharing a store, closing it, and staying within the budget."""

import itertools
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from answers import itemsets, open_store, recommendations, rules, spelled

import ssp_engine as ssp
from ssp_engine.analysis.itemsets import list_itemsets
from ssp_engine.analysis.lookup import count_of
from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.analysis.verify import verify
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import MemoryBudgetError, StoreError
from ssp_engine.memory import MIB, MemoryManager


@pytest.fixture(scope="module")
def sparse(tmp_path_factory):
    """More frequent pairs than the small budget can index at once."""
    rng = random.Random(0)
    baskets = [rng.sample(range(3000), 12) for _ in range(2000)]
    folder = tmp_path_factory.mktemp("sparse") / "sparse.ssp"
    ssp.mine(baskets, folder, min_count=1).close()
    return folder, baskets


def test_a_small_budget_gives_the_same_answers_and_all_of_it_back(sparse):
    folder, baskets = sparse
    answers = []
    for budget in 1024 * MIB, 10 * MIB:
        memory = MemoryManager(budget)
        tree = StoredTree(folder, memory)
        answers.append(
            [itemsets(tree, kind="maximal"), recommendations(tree, baskets[:2], top=9), verify(tree)]
        )
        tree.close()
        assert memory.reserved == 0
    assert answers[0] == answers[1]
    assert {items for items, _ in answers[0][0]} == {tuple(sorted(basket)) for basket in baskets}


def test_a_cursor_whose_growth_is_refused_forgets_and_goes_on(sparse, monkeypatch):
    folder, baskets = sparse
    questions = [basket[:2] for basket in baskets] * 2
    roomy, tight = (StoredTree(folder, MemoryManager()) for _ in range(2))
    count_of(tight, questions[0])
    refused = []

    def refuse(size, purpose):
        refused.append(size)
        raise MemoryBudgetError(purpose)

    monkeypatch.setattr(tight.memory, "allocate", refuse)
    assert [count_of(tight, each) for each in questions] == [count_of(roomy, each) for each in questions]
    assert refused


def test_more_ranked_rules_than_the_budget_holds_are_refused(sparse):
    tree = StoredTree(sparse[0], MemoryManager(16 * MIB))
    with pytest.raises(MemoryBudgetError, match="smaller --top"):
        rules(tree, by="lift")
    assert len(rules(tree, top=3)) == 3


def test_many_threads_query_one_tree_at_once(sparse):
    folder, baskets = sparse
    tree = StoredTree(folder, MemoryManager())

    def ask(basket):
        return (
            count_of(tree, basket[:2]),
            itemsets(tree, contains=basket[:2]),
            recommendations(tree, [basket], top=3),
        )

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, baskets[:24])) == list(map(ask, baskets[:24]))


def test_listings_may_be_interleaved_or_dropped(tmp_path):
    tree = open_store(tmp_path, spelled("abcdefghijklmnop"), 1)
    one, other = (list_itemsets(tree, ItemsetOptions(kind="all")) for _ in range(2))
    for mine, theirs in itertools.islice(zip(one, other, strict=True), 3):
        assert vars(mine) == vars(theirs)
        assert count_of(tree, "ap") == 1
    one.close()
    tree.close()
    with pytest.raises(StoreError, match="has been closed"):
        next(other)
    with pytest.raises(StoreError, match="has been closed"):
        count_of(tree, "a")
    assert tree.memory.reserved == 0


def test_dropping_a_listing_ends_its_threads(tmp_path, threaded):
    """The first stretch has the items 0 and 1. The rest has more itemsets than could ever be listed."""
    tree = open_store(tmp_path, [[0, 1], [0], [1], *[range(100, 160)] * 3], 1)
    before = threading.active_count()
    listing = list_itemsets(tree, ItemsetOptions(kind="all"))
    assert len(list(itertools.islice(listing, 50))) == 50
    assert threading.active_count() > before
    listing.close()
    assert threading.active_count() == before


def test_a_listing_that_is_left_open_ends_quietly_with_the_program(sparse):
    script = "import sys, ssp_engine; rows = iter(ssp_engine.open(sys.argv[1]).rules()); next(rows)"
    ended = subprocess.run([sys.executable, "-c", script, sparse[0]], capture_output=True, timeout=60)
    assert (ended.returncode, ended.stderr) == (0, b"")


def test_a_node_may_have_more_than_65535_entries_and_span_pages(tmp_path):
    size = 70_000
    ssp.mine([[item, item + 1] for item in range(size)], tmp_path / "wide.ssp", min_count=1).close()
    tree = StoredTree(tmp_path / "wide.ssp", MemoryManager())
    assert sorted(itemsets(tree, kind="maximal")) == [((item, item + 1), 1) for item in range(size)]
    assert [rule.consequent for rule in recommendations(tree, [[69_000]])[0]] == [(68_999,), (69_001,)]
    assert verify(tree).closed_itemsets == 2 * size - 1


def test_readers_that_come_back_to_the_pages_share_one_copy_of_them(sparse):
    tree = StoredTree(sparse[0], MemoryManager())
    expected = itemsets(tree, kind="maximal")
    with tree.reading("keeping the first reader away"):
        for _ in range(3):
            assert itemsets(tree, kind="maximal") == expected
        with tree.reading("keeping the second away too"):
            before = tree.pages_read
            assert itemsets(tree, kind="maximal") == expected
            assert tree.pages_read - before < tree.file.pages // 4
    tree.close()
    assert tree.memory.reserved == 0


@pytest.mark.parametrize("read_fails", [False, True])
def test_closing_in_the_middle_of_a_read_frees_all_and_says_so(sparse, monkeypatch, read_fails):
    tree = StoredTree(sparse[0], MemoryManager())

    def closing_read(*_):
        tree.close()
        if read_fails:
            raise OSError("Bad file descriptor")

    monkeypatch.setattr(tree.file.reader, "read_pages", closing_read)
    with pytest.raises(StoreError, match="has been closed"):
        tree.count({0, 1})
    assert tree.memory.reserved == 0


def test_a_count_that_ends_after_the_store_was_closed_frees_its_reader(sparse, monkeypatch):
    tree = StoredTree(sparse[0], MemoryManager())
    expected, reader = tree.count({0, 1}), tree._borrow()
    monkeypatch.setattr(tree, "_borrow", lambda: reader)
    tree.close()
    assert tree.count({0, 1}) == expected
    assert tree.memory.reserved == 0
