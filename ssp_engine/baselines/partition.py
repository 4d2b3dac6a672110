"""Partition (Savasere, Omiecinski and Navathe, 1995): two scans, however long the itemsets are.

An itemset that reaches the threshold in n partitions together reaches an nth of it in one of them. So the
first scan mines each partition in memory, and the second counts all that any of them found.
"""

from contextlib import closing

from ssp_engine.baselines.database import Database
from ssp_engine.baselines.eclat import eclat
from ssp_engine.kernels import baselines as kernels

# Of the memory. A partition's tid lists and its table of equal baskets take up to twice as much again.
PARTITION_SHARE = 1 / 4


def partition(database: Database) -> kernels.RowList:
    database.partitions = database.parts_within(database.room * PARTITION_SHARE)
    if database.partitions == 1:
        return eclat(database)  # what is frequent in the only partition needs no second count
    candidates = kernels.Candidates(database.job, database.item_counts)
    local_count = -(-database.min_count // database.partitions)
    with closing(kernels.LocalSearch(database.job, candidates, local_count)) as search:
        for baskets in database.parts(database.partitions):
            search.add_candidates(baskets)
    candidates.count_again(2)
    matcher = kernels.Matcher(database.job, candidates)
    for baskets in database.parts(max(database.partitions, database.batches)):
        matcher.count(baskets)
    return candidates.frequent_itemsets()
