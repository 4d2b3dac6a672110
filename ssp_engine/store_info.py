"""The facts about a store that `ssp info` and `Store.info` give."""

from typing import Any

from ssp_engine.cfp_tree.manifest import Manifest
from ssp_storage.pages import PAGE_SIZE

FROM_MANIFEST = ("transactions", "items", "frequent_items", "min_count", "max_len", "maximal")
# The memory over time, among the manifest's figures of the run. The report draws it.
TIMELINE_KEY = "timeline"


def info_of(manifest: Manifest) -> dict[str, Any]:
    itemsets = int(manifest.closed_itemsets)
    return {
        "complete": True,
        **{name: getattr(manifest, name) for name in FROM_MANIFEST},
        "closed_itemsets": None if manifest.maximal else itemsets,
        "maximal_itemsets": itemsets if manifest.maximal else None,
        "store_bytes": manifest.pages * PAGE_SIZE + manifest.size,
        "run": {name: figure for name, figure in manifest.run.items() if name != TIMELINE_KEY},
    }


def info_of_unfinished() -> dict[str, Any]:
    """The same keys, with no figure that could be taken for a result."""
    unknown = [*FROM_MANIFEST, "closed_itemsets", "maximal_itemsets", "store_bytes", "run"]
    return {"complete": False, **dict.fromkeys(unknown)}
