"""The page file of a finished store, opened for reading: its sections, and where the tree's bytes are."""

from array import array
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.errors import DamagedStoreError, StoreError
from ssp_storage.pages import PAGE_PAYLOAD, PAGE_SIZE, Extent, PageReader


class TreeFile:
    """Any number of threads may read it at once."""

    page_size = PAGE_SIZE
    page_payload = PAGE_PAYLOAD

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self.pages = manifest.pages
        self.reader = PageReader(folder / manifest.page_file, manifest.pages)
        self.closed = False
        self.shared_frames: object = None  # where its page caches meet, once one has room for all of it
        try:
            self._read_directory()
        except BaseException:
            self.close()
            raise

    def _read_directory(self) -> None:
        content = self.reader.read(self.extent_of("directory"))
        directory = array("Q", content if len(content) % 16 == 0 else b"")
        tree_size = self.manifest.root_descendants_size + self.manifest.root_record_size
        self.addresses, sizes = directory[::2], directory[1::2]
        if sum(sizes) != tree_size or max(directory, default=0) > self.pages * PAGE_PAYLOAD:
            raise self.damage("its directory does not add up to the tree")
        self.offsets = array("Q", accumulate(sizes, initial=0))

    def extent_of(self, section: str) -> Extent:
        extent = Extent(*self.manifest.sections[section])
        if extent.address + extent.size > self.pages * PAGE_PAYLOAD:
            raise self.damage(f"its section {section} runs past its end")
        return extent

    def pieces(self, section: str) -> Iterator[memoryview]:
        """A section's bytes, a page at a time. Each piece is valid until the next is asked for."""
        self.check_open()
        return self.reader.pieces(self.extent_of(section))

    def read_pages(self, first: int, into: memoryview) -> None:
        try:
            self.reader.read_pages(first, into)
        finally:  # if another thread has closed the file, that is the cause of any failure
            self.check_open()

    def check_open(self) -> None:
        if self.closed:
            raise StoreError(f"{self.reader.path.parent} has been closed. Open it again to query it.")

    def damage(self, fault: str) -> DamagedStoreError:
        return DamagedStoreError(self.reader.path, fault)

    def close(self) -> None:
        self.closed = True
        self.reader.close()
