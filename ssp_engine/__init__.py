"""Frequent itemsets and association rules under a hard memory cap.

`mine` makes a store from baskets, and `open` opens one that was made before. Both return a `Store`.
`plan` estimates beforehand what `mine` would find and cost.
"""

from ssp_engine.errors import (
    DamagedStoreError,
    DiskLimitError,
    InputError,
    MemoryBudgetError,
    SspError,
    StoppedError,
    StoreError,
    UsageError,
)
lazy from ssp_engine.api import mine, open, plan
lazy from ssp_engine.store import Store

__version__ = "0.4.1"
__all__ = [
    "DamagedStoreError",
    "DiskLimitError",
    "InputError",
    "MemoryBudgetError",
    "SspError",
    "StoppedError",
    "Store",
    "StoreError",
    "UsageError",
    "mine",
    "open",
    "plan",
]
