"""Stores to ask, their answers as plain Python values, and the rules that brute force expects."""

import itertools
import random
from fractions import Fraction
from typing import NamedTuple

from oracle import brute_force, random_baskets, write_reference_store
from ssp_engine.analysis.itemsets import list_itemsets
from ssp_engine.analysis.options import ItemsetOptions, RecommendOptions, RuleOptions
from ssp_engine.analysis.recommend import recommend
from ssp_engine.analysis.rules import list_rules
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.memory import MIB, MemoryManager


class Rule(NamedTuple):
    antecedent: tuple
    consequent: tuple
    together: int
    antecedent_count: int
    consequent_count: int

    @property
    def confidence(self):
        return Fraction(self.together, self.antecedent_count)


class Case(NamedTuple):
    baskets: list
    weights: list
    min_count: int
    max_len: int | None
    rng: random.Random

    @property
    def names(self):
        return sorted({item for basket in self.baskets for item in basket})

    def some_names(self, most):
        return self.rng.sample(self.names, self.rng.randint(1, min(most, len(self.names))))

    def expected(self, kind, threshold=None):
        return brute_force(self.baskets, threshold or self.min_count, kind, self.max_len, self.weights)

    def open(self, folder):
        return open_store(folder, self.baskets, self.min_count, self.max_len, self.weights)


def random_case(seed, items=9):
    """Every third has a length limit, and every seventh has counts whose products pass 64 bits."""
    rng = random.Random(seed)
    baskets = random_baskets(seed, items, 25)
    unit = 10**15 + 1 if seed % 7 == 6 else 1
    max_len = rng.randint(1, 5) if seed % 3 == 2 else None
    return Case(baskets, [unit] * len(baskets), unit * rng.randint(1, 4), max_len, rng)


def spelled(text):
    """The baskets of `ab*2 c`: a letter is an item, and `*n` repeats a basket."""
    pairs = [word.partition("*")[::2] for word in text.split()]
    return [list(letters) for letters, times in pairs for _ in range(int(times or 1))]


def open_store(folder, baskets, min_count, max_len=None, weights=None):
    """Under a length limit the reference leaves the number of closed itemsets to its caller."""
    store = write_reference_store(
        folder / f"{len(list(folder.iterdir()))}.ssp", baskets, min_count, max_len, weights
    )
    tree = StoredTree(store, MemoryManager(1024 * MIB))
    if max_len:
        tree.manifest.closed_itemsets = str(len(itemsets(tree)))
    return tree


def _lists(tree, lists):
    return [tuple(map(tree.items.name_of, lists.items[a:b])) for a, b in itertools.pairwise(lists.offsets)]


def _rules(tree, batch):
    sides = _lists(tree, batch.antecedents), _lists(tree, batch.consequents)
    return map(Rule, *sides, batch.counts, batch.antecedent_counts, batch.consequent_counts, strict=True)


def itemsets(tree, **options):
    batches = list_itemsets(tree, ItemsetOptions(**options))
    return [row for batch in batches for row in zip(_lists(tree, batch.items), batch.counts, strict=True)]


def worded(rows):
    return {"".join(items): count for items, count in rows}


def rules(tree, **options):
    return [rule for batch in list_rules(tree, RuleOptions(**options)) for rule in _rules(tree, batch)]


def recommendations(tree, baskets, **options):
    found = [[] for _ in baskets]
    for batch in recommend(tree, baskets, RecommendOptions(**options)):
        for basket, rule in zip(batch.baskets, _rules(tree, batch), strict=True):
            found[basket].append(rule)
    return found


def proper_parts(items):
    return (part for size in range(1, len(items)) for part in itertools.combinations(sorted(items), size))


def every_rule(counts):
    return [
        Rule(left, tuple(sorted(right)), count, counts[frozenset(left)], counts[right])
        for itemset, count in counts.items()
        for left in proper_parts(itemset)
        for right in [itemset.difference(left)]
    ]
