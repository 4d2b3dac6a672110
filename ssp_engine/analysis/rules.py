"""Association rules."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ssp_engine.analysis.batches import RuleBatch, rule_batches
from ssp_engine.analysis.measures import MEASURES
from ssp_engine.analysis.options import RuleOptions, refuse_if_maximal
from ssp_engine.analysis.scope import NO_LIMIT, Scope, length_limit_of
from ssp_engine.analysis.stretches import Finish, Search, in_tree_order
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.kernels import query
from ssp_engine.quantities import MAX_COUNT


def list_rules(tree: StoredTree, options: RuleOptions, finish: Finish[Any] | None = None) -> Iterator[Any]:
    """Batches, or what `finish` makes of them: in tree order, or with `top` or `by` the best first."""
    scope = _scope_of(tree, options)
    if scope is None:
        return
    ranked = bool(options.top or options.by)

    @contextmanager
    def start() -> Iterator[Search[RuleBatch]]:
        with _searching(tree, scope, options, ranked=ranked) as (walk, search, rows):
            yield Search(walk, search.run, lambda: rule_batches(rows, tree.manifest.transactions))

    yield from in_tree_order(tree, start, finish, divisible=not ranked)


def count_rules(tree: StoredTree, options: RuleOptions, at_most: int | None = None) -> int:
    """With `at_most`, counting stops there."""
    scope = _scope_of(tree, options)
    if scope is None:
        return 0
    enough = min(limit for limit in (options.top, at_most, MAX_COUNT) if limit is not None)

    @contextmanager
    def start() -> Iterator[Search[int]]:
        with _searching(tree, scope, options, ranked=False) as (walk, search, _):
            yield Search(walk, lambda: search.count(enough), lambda: [search.take_count()])

    found = 0
    for some in in_tree_order(tree, start):
        if (found := found + some) >= enough:
            return enough
    return found


def _scope_of(tree: StoredTree, options: RuleOptions) -> Scope | None:
    """None if no rule can match."""
    refuse_if_maximal(tree.manifest, "rules")
    threshold = options.threshold(tree.manifest)
    required, infrequent = tree.items.numbers_of(options.antecedent or ())
    choices = None if options.consequent is None else tree.items.numbers_of(options.consequent)[0] - required
    if infrequent or choices == set():
        return None
    if choices and len(choices) == 1:
        required |= choices
    longest = min(options.max_len or NO_LIMIT, length_limit_of(tree.manifest))
    return Scope(
        threshold, shortest=2, longest=longest, required=required, choices=choices, through_slots=True
    )


@contextmanager
def _searching(
    tree: StoredTree, scope: Scope, options: RuleOptions, *, ranked: bool
) -> Iterator[tuple[query.Walk, query.RuleSearch, query.Rows]]:
    purpose = "holding the ranked rules, of which a smaller --top holds fewer" if ranked else "finding rules"
    with tree.reading(purpose) as (reader, workspace):
        rows = query.Rows(workspace, ranked, options.top if ranked else None)
        measure = MEASURES.index(options.by or "confidence")
        sieve = query.RuleSieve(workspace, reader.finder, options, rows, measure)
        walk = query.Walk(workspace, reader.finder, scope)
        longest_consequent = options.max_consequent_len or NO_LIMIT
        search = query.RuleSearch(workspace, walk, sieve, longest_consequent, tree.items.name_ranks)
        yield walk, search, rows
