"""Itemset queries."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ssp_engine.analysis.batches import RuleBatch, itemset_batches, listed_batches
from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.analysis.scope import NO_LIMIT, Scope, has_leaves_only, length_limit_of
from ssp_engine.analysis.stretches import Finish, Search, in_tree_order
from ssp_engine.cfp_tree.stored_tree import Reader, StoredTree
from ssp_engine.kernels import query
from ssp_engine.quantities import MAX_COUNT

Shapes = Counter[tuple[int, int]]  # families, by their numbers of fixed and of free items


class Tally(NamedTuple):
    itemsets: int
    items: int  # their lengths, summed


def list_itemsets(
    tree: StoredTree, options: ItemsetOptions, finish: Finish[Any] | None = None
) -> Iterator[Any]:
    """Batches, or what `finish` makes of them: in tree order, or with `top` by descending count."""
    scope = _scope_of(tree, options)
    if scope is None:
        return
    kind, transactions = options.kind_in(tree.manifest), tree.manifest.transactions
    folded = kind == "all" and finish is not None and finish.unfolds
    scale = finish.scale if finish and not folded else 1
    if tree.manifest.max_len is None:
        sweeping = folded or kind == "closed" or scope.leaves_only
    else:  # a sweep knows neither of unclosed entries nor of the limit
        sweeping = folded and scope.length_limit == NO_LIMIT

    @contextmanager
    def start() -> Iterator[Search[RuleBatch]]:
        with _searching(tree, scope, kind, "listing itemsets") as (walk, search, workspace, reader):
            listing = reader.large_listing(scale) if scale > 1 else query.Listing(workspace, folded, 1)
            search.list_into(listing, tree.items.name_ranks, sweeping)
            yield Search(walk, search.run, lambda: listed_batches(listing, transactions, lent=bool(finish)))

    @contextmanager
    def start_ranking() -> Iterator[Search[RuleBatch]]:
        purpose = f"holding the top {options.top:,} itemsets"
        with _searching(tree, scope, kind, purpose) as (walk, search, workspace, _):
            rows = query.Rows(workspace, True, options.top)
            search.rank_into(rows, tree.items.name_ranks)
            yield Search(walk, search.run, lambda: itemset_batches(rows, transactions))

    ranked = options.top is not None
    yield from in_tree_order(tree, start_ranking if ranked else start, finish, divisible=not ranked)


def tally_itemsets(tree: StoredTree, options: ItemsetOptions) -> Tally:
    """The size of a listing, found without making it unless it has a `top`."""
    if options.top is None:
        return _tally(tree, options, MAX_COUNT)
    sizes = [(len(batch), len(batch.items.items)) for batch in list_itemsets(tree, options)]
    return Tally(sum(itemsets for itemsets, _ in sizes), sum(items for _, items in sizes))


def count_itemsets(tree: StoredTree, options: ItemsetOptions, at_most: int | None = None) -> int:
    """Exact at any size. With `at_most`, counting stops there."""
    limits = [limit for limit in (options.top, at_most) if limit is not None]
    manifest, as_mined = tree.manifest, ItemsetOptions()
    same_kind = options.kind_in(manifest) == as_mined.kind_in(manifest)
    if same_kind and _scope_of(tree, options) == _scope_of(tree, as_mined):
        return min([int(manifest.closed_itemsets), *limits])
    return min([_tally(tree, options, min([MAX_COUNT, *limits])).itemsets, *limits])


def _tally(tree: StoredTree, options: ItemsetOptions, enough: int) -> Tally:
    lengths = count_by_length(tree, options, enough)
    return Tally(lengths.total(), sum(length * itemsets for length, itemsets in lengths.items()))


def count_by_length(tree: StoredTree, options: ItemsetOptions, enough: int, floor: int = 0) -> Counter[int]:
    """How many itemsets have each length. Counting may stop once they are `enough` in all.

    Itemsets rarer than `floor` are left out. Unlike a threshold, it does not change what is maximal.
    """
    lengths: Counter[int] = Counter()
    scope = _scope_of(tree, options)
    if scope is None:
        return lengths
    kind, above_floor = options.kind_in(tree.manifest), scope._replace(floor=floor)

    @contextmanager
    def start() -> Iterator[Search[Shapes]]:
        with _searching(tree, above_floor, kind, "counting itemsets") as (walk, search, *_):
            yield Search(walk, lambda: search.tally(enough), lambda: [search.take_shapes()])

    shapes: Shapes = Counter()
    for some in in_tree_order(tree, start):
        shapes.update(some)
        if shapes.total() >= enough:
            break
    for (fixed, free), families in shapes.items():
        for length, ways in _ways_to_choose(scope, kind, fixed, free):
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
    every = options.kind_in(tree.manifest) == "all"
    length_limit = length_limit_of(tree.manifest)
    required, infrequent = tree.items.numbers_of(options.contains or ())
    banned, _ = tree.items.numbers_of(options.excludes or ())
    allowed = None if options.within is None else tree.items.numbers_of(options.within)[0]
    shortest, longest = max(1, options.min_len), min(options.max_len or NO_LIMIT, length_limit)
    if infrequent or required & banned or not (allowed is None or required <= allowed) or shortest > longest:
        return None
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
        leaves_only=has_leaves_only(tree.manifest),
    )


@contextmanager
def _searching(
    tree: StoredTree, scope: Scope, kind: str, purpose: str
) -> Iterator[tuple[query.Walk, query.ItemsetSearch, query.Workspace, Reader]]:
    with tree.reading(purpose, scan=kind == "closed" or scope.leaves_only) as (reader, workspace):
        walk = query.Walk(workspace, reader.finder, scope)
        yield walk, query.ItemsetSearch(workspace, walk, kind, scope), workspace, reader
