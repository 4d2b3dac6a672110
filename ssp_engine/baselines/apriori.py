"""Apriori (Agrawal and Srikant, 1994): one scan for each length, of candidates joined from the last."""

from collections.abc import Callable, Iterable
from contextlib import closing

from ssp_engine.baselines.database import Database
from ssp_engine.kernels import baselines as kernels

# A triple in a hash table that is a third full on average, against 8 bytes for a cell of the matrix.
TRIPLE_BYTES = 48

Scan = Callable[[], Iterable["kernels.RowList"]]


def apriori(database: Database) -> kernels.RowList:
    candidates = kernels.Candidates(database.job, database.item_counts)
    find_pairs(database, database.scan, candidates, database.min_count)
    find_longer(database.scan, candidates, kernels.Matcher(database.job, candidates), database.min_count)
    return candidates.frequent_itemsets()


def find_pairs(database: Database, scan: Scan, candidates: kernels.Candidates, min_count: int) -> None:
    if database.max_len != 1:
        counts = pair_counts(database)
        for baskets in scan():
            counts.count(baskets)
        counts.hand_over(candidates, min_count)


def find_longer(scan: Scan, candidates: kernels.Candidates, matcher: kernels.Matcher, min_count: int) -> None:
    length = 3
    while candidates.join(min_count):
        for baskets in scan():
            matcher.trim(baskets, length)
            matcher.count(baskets)
        length += 1


def pair_counts(database: Database) -> kernels.Triangle | kernels.Triples:
    """The triangular matrix, unless too few pairs can occur to fill it or there is no room for it."""
    matrix = kernels.triangle_bytes(database.width)
    fits = matrix < database.resources.memory.available - database.room // 4
    if fits and matrix <= TRIPLE_BYTES * estimate_pairs(database)[0]:
        return kernels.Triangle(database.job)
    return kernels.Triples(database.job)


def estimate_pairs(database: Database) -> tuple[float, float]:
    """The pairs in all baskets, without and with their weights, going by the first batch."""
    with closing(database.parts(database.batches)) as batches:
        pairs, weighted = next(map(kernels.pairs_in, batches), (0, 0))
    return pairs * database.batches, weighted * database.batches
