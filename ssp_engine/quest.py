"""The IBM Quest generator, after Agrawal and Srikant, "Fast Algorithms for Mining Association Rules".

Baskets are filled with *patterns*, the itemsets that people tend to buy together. This module draws
the patterns, and the kernel draws the baskets.
"""

import math
import random
import re
from array import array
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple, Self

from ssp_engine.errors import UsageError
from ssp_engine.kernels import generate
from ssp_engine.memory import MIB, MemoryManager

CORRELATION = 0.5  # the mean share of a pattern's items that come from the pattern before it
CORRUPTION_MEAN = 0.5
CORRUPTION_VARIANCE = 0.1
# At 1 a pattern would always lose all its items, and a basket might never fill.
MAX_CORRUPTION = 0.99
# Ordering a basket takes quadratic time, and items and their places in patterns have 32 bits.
LIMITS = {"T": 1000, "I": 1000, "D": 10**15, "N": 10**8, "P": 10**6}

_NAME = re.compile(r"T(\d+)\.?I(\d+)\.?D(\d+[KM]?)(?:\.?N(\d+[KM]?))?(?:\.?P(\d+[KM]?))?")


class Shape(NamedTuple):
    """What a name such as T40I10D2mN10kP10k says, in that order."""

    basket_size: int  # a mean
    pattern_size: int  # a mean
    baskets: int
    items: int
    patterns: int

    @classmethod
    def named(cls, name: str) -> Self:
        match = _NAME.fullmatch(name.strip().upper()[:100])
        if not match:
            raise UsageError(
                f"{name!r} is not a name such as T40I10D2m or T40I10D2mN10kP10k: the mean basket size, the "
                "mean pattern size, and the numbers of baskets, items and patterns."
            )
        shape = cls(*(int(part.replace("K", "000").replace("M", "000000")) for part in match.groups("10K")))
        for (letter, limit), value in zip(LIMITS.items(), shape, strict=True):
            if not 1 <= value <= limit:
                raise UsageError(f"{name}: give {letter} a value from 1 to {limit:,}.")
        if shape.items < max(shape.basket_size, shape.pattern_size):
            raise UsageError(f"{name}: N, the number of items, must be at least T and I.")
        return shape


class Model:
    """The patterns. Odds are cumulative weights."""

    def __init__(self, shape: Shape, chance: random.Random) -> None:
        self.items = shape.items
        self.size_odds = _size_odds(shape.basket_size)
        self.pattern_odds = _exponential_odds(shape.patterns, chance)
        self.corruption = array("d")
        self.pattern_ends = array("I")
        self.pattern_items = array("I")
        self.longest_pattern = 0
        for pattern in _patterns(shape, chance):
            level = chance.gauss(CORRUPTION_MEAN, math.sqrt(CORRUPTION_VARIANCE))
            self.corruption.append(min(level, MAX_CORRUPTION))
            self.pattern_items.extend(pattern)
            self.pattern_ends.append(len(self.pattern_items))
            self.longest_pattern = max(self.longest_pattern, len(pattern))


def basket_text(shape: Shape, seed: int, memory: MemoryManager) -> Iterator[memoryview]:
    """The baskets as lines of ascending numbers. Each piece is valid until the next is asked for."""
    model_size = 10 * shape.items + shape.patterns * (24 + 5 * shape.pattern_size)
    with memory.reserve(model_size + MIB, "the generator's patterns"):
        chance = random.Random(seed)
        writer = generate.BasketWriter(Model(shape, chance), chance.getrandbits(64))
        buffer = memoryview(bytearray(MIB))
        remaining = shape.baskets
        while remaining:
            lines, size = writer.write(buffer, remaining)
            remaining -= lines
            yield buffer[:size]


def _patterns(shape: Shape, chance: random.Random) -> Iterator[list[int]]:
    size_odds = _size_odds(shape.pattern_size)[: shape.items]
    # Items differ in popularity too. That is what leaves a tenth of them unused in the published data sets.
    item_odds = _exponential_odds(shape.items, chance)
    pattern: list[int] = []
    for _ in range(shape.patterns):
        (size,) = chance.choices(range(1, len(size_odds) + 1), cum_weights=size_odds)
        inherited = min(size, len(pattern), round(size * chance.expovariate(1 / CORRELATION)))
        chosen = dict.fromkeys(chance.sample(pattern, inherited))
        fresh = chance.choices(range(shape.items), cum_weights=item_odds, k=size - inherited)
        chosen.update(dict.fromkeys(fresh))
        while len(chosen) < size:  # an item came twice
            chosen[chance.randrange(shape.items)] = None
        pattern = list(chosen)
        yield pattern


def _size_odds(mean: int) -> array[float]:
    """For the sizes from 1 up: one item, and a Poisson number of further ones."""
    rate = mean - 1
    if not rate:
        return array("d", [1.0])
    further = range(rate + 8 * math.isqrt(rate) + 16)  # the rest of the tail is below one in 10^12
    return array("d", accumulate(math.exp(k * math.log(rate) - rate - math.lgamma(k + 1)) for k in further))


def _exponential_odds(count: int, chance: random.Random) -> array[float]:
    return array("d", accumulate(chance.expovariate(1) for _ in range(count)))
