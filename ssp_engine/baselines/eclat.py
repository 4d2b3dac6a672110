"""Eclat (Zaki, 2000): one scan makes each item's list of baskets, and all the rest is joins of lists."""

from ssp_engine.baselines.database import Database
from ssp_engine.kernels import baselines as kernels


def eclat(database: Database) -> kernels.RowList:
    return kernels.Eclat(database.job, database.item_counts, database.whole()).mine()
