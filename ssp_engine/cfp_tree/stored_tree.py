"""A finished store, opened for reading."""

from pathlib import Path

from ssp_engine.cfp_tree.catalogue import ItemCatalogue
from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.memory import MemoryManager


class StoredTree:
    """Any number of threads may query it at once. `manifest` stands in for one that is not yet written."""

    items: ItemCatalogue
    pages_read: int

    def __init__(self, folder: Path, memory: MemoryManager, manifest: Manifest | None = None) -> None:
        self.folder = folder
        self.memory = memory
        self.manifest = manifest or Manifest.read(folder)

    def close(self) -> None:
        raise NotImplementedError
