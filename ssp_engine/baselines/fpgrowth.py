"""FP-growth (Han, Pei and Yin, 2000): one scan plants the FP-tree, and all the rest is done in memory."""

from ssp_engine.baselines.database import Database
from ssp_engine.kernels import baselines as kernels

NODE_BYTES = 24
# The tree starts with room for a node for each item of each basket, up to this share of the memory.
# Growing later needs room for two copies.
TREE_SHARE = 1 / 2


def fpgrowth(database: Database) -> kernels.RowList:
    nodes = min(database.keys, int(database.room * TREE_SHARE) // NODE_BYTES)
    tree = kernels.FpGrowth(database.job, database.item_counts, nodes)
    for baskets in database.parts(database.batches):
        tree.plant(baskets)
    return tree.mine()
