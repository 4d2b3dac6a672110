"""A finished store, opened for reading, and the cursors that it lends to queries."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path

from ssp_engine.cfp_tree.catalogue import ItemCatalogue
from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.cfp_tree.tree_file import TreeFile
from ssp_engine.errors import DamagedStoreError
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import query
from ssp_engine.memory import KIB, MIB, MemoryManager

# The most bytes of decoded entries that a cursor keeps, budget allowing. A plain scan never goes back, and
# is fastest within the processor's cache.
SCAN_ALLOWANCE = 256 * KIB
MOST_ALLOWANCE = 64 * MIB


class Reader:
    """A cursor, with what it has read so far. It serves one query at a time."""

    def __init__(self, file: TreeFile, memory: MemoryManager) -> None:
        self.workspace = query.Workspace(memory, "reading the store")
        self._listing: query.Listing | None = None
        try:
            self.finder = query.Finder(self.workspace, file, MOST_ALLOWANCE)
        except BaseException:
            self.workspace.close()
            raise

    @cached_property
    def pairs(self) -> query.PairIndex:
        return query.PairIndex(self.workspace, self.finder, True)

    def large_listing(self, scale: int) -> query.Listing:
        """An empty one. It is kept, as fresh memory for it would take a tenth of a query's time."""
        if self._listing is None:
            self._listing = query.Listing(self.workspace, False, scale)
        self._listing.scale = scale
        self._listing.take()
        return self._listing


class StoredTree:
    """Any number of threads may query it at once. `manifest` stands in for one that is not yet written."""

    def __init__(self, folder: Path, memory: MemoryManager, manifest: Manifest | None = None) -> None:
        self.folder = folder
        self.memory = memory
        self._idle: list[Reader] = []
        with ExitStack() as opening:
            self.file = opening.enter_context(closing(self._open_file(manifest or Manifest.read(folder))))
            self.manifest = self.file.manifest
            self.items = opening.enter_context(closing(ItemCatalogue(self.file, memory)))
            opening.enter_context(memory.reclaiming(self._close_idle))
            self._opened = opening.pop_all()

    def _open_file(self, manifest: Manifest) -> TreeFile:
        try:
            return TreeFile(self.folder, manifest)
        except DamagedStoreError:
            # A run with --overwrite may have just replaced the store.
            with suppress(OSError):
                if (newer := Manifest.read(self.folder)).page_file != manifest.page_file:
                    return self._open_file(newer)
            raise

    @property
    def pages_read(self) -> int:
        return self.file.reader.pages_read

    def count(self, numbers: set[int]) -> int:
        """The count of some frequent items together, or 0 if they are not frequent."""
        reader = self._borrow()
        try:
            count: int = reader.finder.count(numbers)
        except BaseException:
            reader.workspace.close()
            raise
        self._give_back(reader)
        return count

    @contextmanager
    def reading(self, purpose: str, *, scan: bool = False) -> Iterator[tuple[Reader, query.Workspace]]:
        """Lends a reader, and memory for the query's own use. A `scan` reads no node twice."""
        reader = self._borrow()
        workspace = query.Workspace(self.memory, purpose)
        sound = False
        try:
            reader.finder.allow(SCAN_ALLOWANCE if scan else MOST_ALLOWANCE, scan)
            yield reader, workspace
            sound = True
        except GeneratorExit:  # a listing was dropped between batches
            sound = True
            raise
        finally:
            workspace.close()
            if sound:
                reader.finder.allow(MOST_ALLOWANCE)
                self._give_back(reader)
            else:
                reader.workspace.close()

    def _borrow(self) -> Reader:
        self.file.check_open()
        try:
            return self._idle.pop()
        except IndexError:
            return Reader(self.file, self.memory)

    def _give_back(self, reader: Reader) -> None:
        self._idle.append(reader)
        if self.file.closed:  # asked last, as another thread may close it at any moment
            self._close_idle()

    def _close_idle(self, _wanted: int = 0) -> int:
        before = self.memory.reserved
        with suppress(IndexError):
            while True:
                self._idle.pop().workspace.close()
        return max(0, before - self.memory.reserved)

    def close(self) -> None:
        self._opened.close()
        self._close_idle()
