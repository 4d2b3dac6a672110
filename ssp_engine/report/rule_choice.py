"""Chooses the rules of a report, in bounded time and space however many the store implies."""

import heapq
import math
from collections.abc import Iterable, Iterator
from operator import itemgetter

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.analysis.itemsets import count_by_length
from ssp_engine.analysis.options import ItemsetOptions, RuleOptions
from ssp_engine.analysis.rules import list_rules
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.report.options import ReportOptions
from ssp_engine.structs import Struct

MOST_ITEMSETS = 400_000  # to draw rules from, which takes about a second
SHORT_RULES = (4, 3, 2)  # the limits on a rule's items that are tried in turn when the itemsets are more
CLOSE_ENOUGH = 1.15  # a raised threshold is within this factor of the lowest that fits
MOST_SAMPLED = 50_000  # about 10 bytes each in the file, and sorted by a browser at once
BEST_KEPT = 1000
RANKINGS = (
    ("lift", "support"),
    ("confidence", "support"),
    ("support", "lift"),
)  # a measure, and its tiebreak

# The count, the antecedent's count, the consequent, then the antecedent's items. Flat, as there are many.
Rule = tuple[int, ...]


class RuleChoice(Struct):
    query: RuleOptions
    raised: bool  # the query's threshold is higher than the one that was asked for
    found: int  # by the query
    rules: list[
        Rule
    ]  # all that were found, or the best and an even sample of the rest. The highest lift first


def choose_rules(tree: StoredTree, options: ReportOptions) -> RuleChoice | None:
    """None if even the pairs among the commonest items are too many."""
    asked = options.threshold(tree.manifest)
    choice = None
    for min_count, max_len in _affordable_limits(tree, asked):
        query = options.rules(min_count, max_len)
        found, rules = _thinned(list_rules(tree, query))
        # Stable sorts on one number each, the last tiebreak first, take less memory than one on a tuple.
        rules.sort(key=itemgetter(1))
        rules.sort(key=itemgetter(0), reverse=True)
        rules.sort(key=lambda rule: rule[0] / (rule[1] * tree.items.counts[rule[2]]), reverse=True)
        choice = RuleChoice(query, min_count > asked, found, rules)
        if found or not choice.raised:
            break
    return choice


def _affordable_limits(tree: StoredTree, asked: int) -> Iterator[tuple[int, int | None]]:
    """Thresholds and lengths that leave few enough itemsets, the longest rules first."""
    if _fits(tree, asked, None):
        yield asked, None
    for max_len in SHORT_RULES:
        if max_len > (tree.manifest.max_len or max_len):
            continue
        if _fits(tree, asked, max_len):
            yield asked, max_len
        elif _fits(tree, tree.manifest.highest_count, max_len):
            yield _lowest_fitting(tree, asked, max_len), max_len


def _lowest_fitting(tree: StoredTree, too_low: int, max_len: int) -> int:
    fitting = tree.manifest.highest_count
    while fitting > max(too_low + 1, too_low * CLOSE_ENOUGH):
        middle = max(too_low + 1, math.isqrt(too_low * fitting))
        if _fits(tree, middle, max_len):
            fitting = middle
        else:
            too_low = middle
    return fitting


def _fits(tree: StoredTree, min_count: int, max_len: int | None) -> bool:
    """Counting stops by families, and where many items go together a few slow ones hold all the itemsets."""
    sources = ItemsetOptions(min_count=min_count, kind="all", min_len=2, max_len=max_len)
    stages = (MOST_ITEMSETS // share + 1 for share in (2048, 256, 16, 1))
    return all(count_by_length(tree, sources, families).total() <= MOST_ITEMSETS for families in stages)


def _thinned(batches: Iterable[RuleBatch]) -> tuple[int, list[Rule]]:
    """How many rules there are, and the best by each ranking with every n-th of all."""
    podiums = [_Podium(*ranking) for ranking in RANKINGS]
    sample: list[Rule] = []
    found, stride = 0, 1
    for batch in batches:
        while found + len(batch) > stride * MOST_SAMPLED:
            del sample[1::2]
            stride *= 2
        sample += [_rule_at(batch, row) for row in range(-found % stride, len(batch), stride)]
        found += len(batch)
        for podium in podiums:
            podium.consider(batch)
    best = {rule for podium in podiums for _, rule in podium.heap}
    return found, sorted([*best, *(rule for rule in sample if rule not in best)])


class _Podium:
    """The BEST_KEPT best rules by one measure."""

    def __init__(self, measure: str, tiebreak: str) -> None:
        self._measures = measure, tiebreak
        self.heap: list[tuple[tuple[float, ...], Rule]] = []

    def consider(self, batch: RuleBatch) -> None:
        bar = self.heap[0][0] if len(self.heap) == BEST_KEPT else ()
        scores = zip(*map(batch.measure, self._measures), strict=True)
        contenders = ((score, row) for row, score in enumerate(scores) if score > bar)
        for score, row in heapq.nlargest(BEST_KEPT, contenders):
            keep = heapq.heappushpop if len(self.heap) == BEST_KEPT else heapq.heappush
            keep(self.heap, (score, _rule_at(batch, row)))


def _rule_at(batch: RuleBatch, row: int) -> Rule:
    offsets, items = batch.antecedents
    antecedent = items[offsets[row] : offsets[row + 1]]
    return batch.counts[row], batch.antecedent_counts[row], batch.consequents.items[row], *antecedent
