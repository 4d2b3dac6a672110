"""Sampling (Toivonen, 1996): mines a random sample at a lowered threshold, and checks the result in one scan.

The scan counts the sample's frequent itemsets and their *negative border*: the itemsets that are not
frequent in the sample although all their subsets are. Those are just the candidates that Apriori rejects.
If none of the border turns out frequent, nothing was missed. Otherwise further scans extend what was.
"""

import math
from collections.abc import Iterator
from contextlib import closing

from ssp_engine.baselines.apriori import find_longer, find_pairs
from ssp_engine.baselines.database import Database
from ssp_engine.kernels import baselines as kernels

# A sample has this many baskets, and more if the threshold would otherwise be too low to mean much in it.
SAMPLE_BASKETS = 20_000
SAMPLE_THRESHOLD = 400
SAMPLE_SHARE = 1 / 4  # of the memory, at most
# The threshold is lowered by this many standard deviations, so 1% of the borderline itemsets are missed.
LOWERING = 2.33


def sampling(database: Database) -> kernels.RowList:
    candidates = kernels.Candidates(database.job, database.item_counts)
    matcher = kernels.Matcher(database.job, candidates)
    share = sample_share(database)
    with closing(database.whole(share)) as sample:
        lowered = lowered_threshold(database, share)
        find_pairs(database, lambda: [sample], candidates, lowered)
        find_longer(lambda: [sample], candidates, matcher, lowered)
    if share < 1:
        correct(database, candidates, matcher)
    return candidates.frequent_itemsets()


def correct(database: Database, candidates: kernels.Candidates, matcher: kernels.Matcher) -> None:
    """Every pair is frequent in the sample or in its border, so pairs are counted as Apriori counts them."""

    def scan() -> Iterator[kernels.RowList]:
        for baskets in database.scan():
            matcher.count(baskets)
            yield baskets

    candidates.count_again(3)
    find_pairs(database, scan, candidates, database.min_count)
    while candidates.join(database.min_count, everywhere=True):
        for baskets in database.scan():
            matcher.count(baskets)


def sample_share(database: Database) -> float:
    wanted = max(SAMPLE_BASKETS / max(1, database.coded.row_count), SAMPLE_THRESHOLD / database.min_count)
    return min(1, wanted, database.room * SAMPLE_SHARE / max(1, database.size))


def lowered_threshold(database: Database, share: float) -> int:
    """The sample's count of an itemset at the threshold is binomial."""
    if share == 1:
        return database.min_count
    mean = share * database.min_count
    return max(1, math.floor(mean - LOWERING * math.sqrt(mean * (1 - share))))
