"""The other algorithms of `--algorithm`. Each lists itemsets, and one builder makes the tree of them."""

from ssp_engine.baselines.build import build_tree

__all__ = ["build_tree"]
