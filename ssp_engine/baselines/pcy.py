"""PCY (Park, Chen and Yu, 1995): Apriori that counts only the pairs that hash to a frequent bucket.

From then on it trims each basket as their DHP does. The readers have counted the items already, so
the buckets take a scan of their own.
"""

from contextlib import closing

from ssp_engine.baselines.apriori import estimate_pairs, find_longer
from ssp_engine.baselines.database import Database
from ssp_engine.kernels import baselines as kernels

# The mean count of a bucket, as a share of the threshold. A quarter lets few rare pairs through.
BUCKET_LOAD = 1 / 4
BUCKETS_SHARE = 1 / 3  # of the memory
BUCKET_BYTES = 4


def pcy(database: Database) -> kernels.RowList:
    candidates = kernels.Candidates(database.job, database.item_counts)
    if database.max_len != 1:
        count_hashed_pairs(database).hand_over(candidates, database.min_count)
    matcher = kernels.TrimmingMatcher(database.job, candidates)
    find_longer(database.scan, candidates, matcher, database.min_count)
    return candidates.frequent_itemsets()


def count_hashed_pairs(database: Database) -> kernels.Triples:
    with closing(kernels.PairBuckets(database.job, bucket_bits(database))) as buckets:
        for baskets in database.scan():
            buckets.count(baskets)
        buckets.shrink_to_bitmap()
        triples = kernels.Triples(database.job)
        for baskets in database.scan():
            buckets.sift(baskets, triples)
    return triples


def bucket_bits(database: Database) -> int:
    """Enough buckets for a light load, but no more than fit, nor than a few for each possible pair."""
    wanted = min(estimate_pairs(database)[1] / (BUCKET_LOAD * database.min_count), 2 * database.width**2)
    most = database.room * BUCKETS_SHARE / BUCKET_BYTES
    return max(1, min(int(wanted).bit_length(), int(most).bit_length() - 1))
