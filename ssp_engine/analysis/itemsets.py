"""Itemset queries."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

from ssp_engine.analysis.batches import ItemsetBatch, itemset_batches
from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.analysis.scope import NO_LIMIT, Scope, length_limit_of
from ssp_engine.analysis.stretches import Search, in_tree_order
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.kernels import query
from ssp_engine.quantities import MAX_COUNT

if TYPE_CHECKING:
    from ssp_engine.kernels.query import ItemsetSearch, Walk, Workspace

Shapes = Counter[tuple[int, int]]  # families, by their numbers of fixed and of free items


class Tally(NamedTuple):
    itemsets: int
    items: int  # their lengths, summed


def list_itemsets(tree: StoredTree, options: ItemsetOptions) -> Iterator[ItemsetBatch]:
    """In tree order, or with `top` by descending count."""
    scope = _scope_of(tree, options)
    if scope is None:
        return
    ranked = options.top is not None
    purpose = f"holding the top {options.top:,} itemsets" if ranked else "listing itemsets"

    @contextmanager
    def start() -> Iterator[Search[ItemsetBatch]]:
        with _searching(tree, scope, options.kind, purpose) as (walk, search, workspace):
            rows = query.Rows(workspace, ranked, options.top)
            search.list_into(rows, tree.items.name_ranks)
            yield Search(walk, search.run, lambda: itemset_batches(rows))

    yield from in_tree_order(tree, start, divisible=not ranked)


def tally_itemsets(tree: StoredTree, options: ItemsetOptions) -> Tally:
    """The size of a listing, found without making it unless it has a `top`."""
    if options.top is None:
        return _tally(tree, options, MAX_COUNT)
    sizes = [(len(batch), len(batch.items.items)) for batch in list_itemsets(tree, options)]
    return Tally(sum(itemsets for itemsets, _ in sizes), sum(items for _, items in sizes))


def count_itemsets(tree: StoredTree, options: ItemsetOptions, at_most: int | None = None) -> int:
    """Exact at any size. With `at_most`, counting stops there."""
    limits = [limit for limit in (options.top, at_most) if limit is not None]
    if options.kind == "closed" and _scope_of(tree, options) == _scope_of(tree, ItemsetOptions()):
        return min([int(tree.manifest.closed_itemsets), *limits])
    return min([_tally(tree, options, min([MAX_COUNT, *limits])).itemsets, *limits])


def _tally(tree: StoredTree, options: ItemsetOptions, enough: int) -> Tally:
    lengths = count_by_length(tree, options, enough)
    return Tally(lengths.total(), sum(length * itemsets for length, itemsets in lengths.items()))


def count_by_length(tree: StoredTree, options: ItemsetOptions, enough: int) -> Counter[int]:
    """How many itemsets have each length. Counting may stop once they are `enough` in all."""
    lengths: Counter[int] = Counter()
    scope = _scope_of(tree, options)
    if scope is None:
        return lengths

    @contextmanager
    def start() -> Iterator[Search[Shapes]]:
        with _searching(tree, scope, options.kind, "counting itemsets") as (walk, search, _):
            yield Search(walk, lambda: search.tally(enough), lambda: [search.take_shapes()])

    shapes: Shapes = Counter()
    for some in in_tree_order(tree, start):
        shapes.update(some)
        if shapes.total() >= enough:
            break
    for (fixed, free), families in shapes.items():
        for length, ways in _ways_to_choose(scope, options.kind, fixed, free):
            lengths[length] += families * ways
    return lengths


def _ways_to_choose(scope: Scope, kind: str, fixed: int, free: int) -> Iterator[tuple[int, int]]:
    """Each length that a family's listed itemsets have, and how many have it."""
    most = min(free, scope.longest - fixed)
    least = max(0, scope.shortest - fixed) if kind == "all" else most
    ways = math.comb(free, least)
    for chosen in range(least, most + 1):
        yield fixed + chosen, ways
        ways = ways * (free - chosen) // (chosen + 1)


def _scope_of(tree: StoredTree, options: ItemsetOptions) -> Scope | None:
    """None if no itemset can match."""
    threshold = options.threshold(tree.manifest)
    length_limit = length_limit_of(tree.manifest)
    required, infrequent = tree.items.numbers_of(options.contains or ())
    banned, _ = tree.items.numbers_of(options.excludes or ())
    allowed = None if options.within is None else tree.items.numbers_of(options.within)[0]
    shortest, longest = max(1, options.min_len), min(options.max_len or NO_LIMIT, length_limit)
    if infrequent or required & banned or not (allowed is None or required <= allowed) or shortest > longest:
        return None
    every = options.kind == "all"
    return Scope(
        threshold,
        length_limit,
        shortest,
        longest,
        required,
        banned,
        allowed,
        whole_runs=not every and (longest < length_limit or length_limit == NO_LIMIT),
        through_slots=every,
    )


@contextmanager
def _searching(
    tree: StoredTree, scope: Scope, kind: str, purpose: str
) -> Iterator[tuple["Walk", "ItemsetSearch", "Workspace"]]:
    with tree.reading(purpose, scan=kind == "closed") as (reader, workspace):
        walk = query.Walk(workspace, reader.finder, scope)
        yield walk, query.ItemsetSearch(workspace, walk, kind, scope.length_limit), workspace
