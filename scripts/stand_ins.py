"""Invented data of the shapes that the public sets lack. A name may end in a seed, as in `census-2`."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.random import Generator

Baskets = Iterable[Iterable[int]]


def zipf(size: int, offset: float = 1) -> np.ndarray:
    weights = 1 / (np.arange(size) + offset)
    return weights / weights.sum()


def census(chance: Generator) -> Baskets:
    """Like pumsb: 50,000 people of a dozen types, with 74 attributes and about 2,000 values."""
    people, types = 50_000, 12
    type_of = chance.choice(types, people, p=zipf(types))
    columns, first_value = [], 0
    for values in chance.choice([2, 3, 5, 10, 115], 74):
        shares = chance.dirichlet(np.full(values, 0.3))
        typical = chance.choice(values, types, p=shares)[type_of]
        own = chance.choice(values, people, p=shares)
        columns.append(first_value + np.where(chance.random(people) < 0.7, typical, own))
        first_value += values
    return np.transpose(columns).tolist()


def themed(chance: Generator, lengths: np.ndarray, items: int, themes: int, offset: float) -> Baskets:
    """Each basket draws half of its items by popularity, and half from the few dozen of its theme."""
    popularity = zipf(items, offset)
    favourites = chance.choice(items, (themes, 40), p=popularity)
    theme = np.repeat(chance.choice(themes, len(lengths), p=zipf(themes, 5)), lengths)
    themed_item = favourites[theme, chance.choice(40, len(theme), p=zipf(40, 3))]
    drawn = np.where(
        chance.random(len(theme)) < 0.5, themed_item, chance.choice(items, len(theme), p=popularity)
    )
    return (basket.tolist() for basket in np.split(drawn, np.cumsum(lengths)[:-1]))


def till(chance: Generator) -> Baskets:
    """Like BMS-POS: 500,000 receipts of about 6.5 of 1,650 items, with a long tail of large ones."""
    lengths = np.clip(chance.lognormal(1.6, 0.9, 500_000), 1, 200).astype(int)
    return themed(chance, lengths, items=1650, themes=200, offset=2)


def clicks(chance: Generator) -> Baskets:
    """300,000 short visits to 5,000 pages, and 30 crawlers that each see 40% of the 1,500 commonest."""
    visits = themed(chance, chance.geometric(0.25, 300_000), items=5000, themes=500, offset=20)
    return [*visits, *(np.flatnonzero(chance.random(1500) < 0.4).tolist() for _ in range(30))]


def genes(chance: Generator) -> Baskets:
    """64 samples, in each of which about a fifth of 4,000 genes are expressed."""
    return [np.flatnonzero(chance.random(4000) < np.linspace(0.03, 0.35, 4000)).tolist() for _ in range(64)]


STAND_INS: dict[str, Callable[[Generator], Baskets]] = {
    make.__name__: make for make in (census, till, clicks, genes)
}


def lines_of(name: str, seed: int) -> Iterable[bytes]:
    for basket in STAND_INS[name](np.random.default_rng(seed)):
        yield " ".join(map(str, sorted(set(basket)))).encode() + b"\n"
