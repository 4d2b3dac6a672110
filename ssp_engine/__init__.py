"""Frequent itemsets and association rules under a hard memory cap.

`mine` makes a store from baskets, and `open` opens one that was made before. Both return a `Store`.
`plan` estimates beforehand what `mine` would find and cost.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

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

__version__ = "0.3.2"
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

# Imported on first use, so that each command pays only for what it runs.
_HOMES = {**dict.fromkeys(["mine", "open", "plan"], "ssp_engine.api"), "Store": "ssp_engine.store"}

if TYPE_CHECKING:
    from ssp_engine.api import mine, open, plan
    from ssp_engine.store import Store
else:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
