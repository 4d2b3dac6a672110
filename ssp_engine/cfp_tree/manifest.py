"""The manifest: the one small file that makes a folder a finished store. See docs/store-format.md."""

from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ssp_engine.errors import StoreError
from ssp_engine.structs import Struct, field
from ssp_storage.sealed import read_document, sealed, write_document

FORMAT_VERSION = 2  # format 1 is the same, less `maximal`
MANIFEST_NAME = "manifest"


class Manifest(Struct):
    page_file: str  # its name within the store's folder
    pages: int
    sections: dict[str, list[int]]  # the address and size of each section of the page file
    root_record_size: int
    root_descendants_size: int
    transactions: int
    items: int  # distinct ones that occur
    frequent_items: int
    integer_items: bool
    highest_count: int
    min_count: int
    max_len: int | None
    closed_itemsets: str  # in decimal, as under `max_len` it can pass 64 bits
    maximal: bool = False  # only the maximal itemsets can be listed, and `closed_itemsets` counts those
    identity: dict[str, Any] = field(default_factory=dict)  # the input and the settings that gave this result
    reading: dict[str, Any] = field(default_factory=dict)  # the readers' summary
    run: dict[str, Any] = field(default_factory=dict)

    @property
    def length_limit(self) -> int | None:
        """`max_len`, unless no itemset can reach it."""
        return self.max_len if self.max_len and self.max_len <= self.frequent_items else None

    def _document(self) -> dict[str, Any]:
        return {"format": FORMAT_VERSION, **{name: getattr(self, name) for name in self.FIELDS}}

    @cached_property
    def size(self) -> int:
        """The bytes of its file."""
        return sum(map(len, sealed(self._document())))

    def write(self, folder: Path, *, durable: bool = True) -> None:
        write_document(folder / MANIFEST_NAME, self._document(), durable=durable)

    @classmethod
    def read(cls, folder: Path) -> Self:
        document = read_document(folder / MANIFEST_NAME)
        version = document.pop("format")
        if version > FORMAT_VERSION:
            raise StoreError(
                f"{folder} has store format {version}, and this ssp-engine reads up to "
                f"{FORMAT_VERSION}. Upgrade ssp-engine."
            )
        manifest = cls(**document)
        manifest.size = (folder / MANIFEST_NAME).stat().st_size
        return manifest
