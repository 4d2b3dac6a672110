"""All that reading has done so far, in the form in which it survives a kill."""

import shutil
from array import array
from pathlib import Path
from typing import Any

from ssp_engine.errors import DamagedStoreError, InputError
from ssp_engine.quantities import MAX_COUNT
from ssp_engine.resources import Resources
from ssp_storage.block_file import BlockFile
from ssp_storage.disk import writing
from ssp_storage.sealed import read_document, write_document

# The stages of reading, in order.
CODING, GROUPING, COUNTING_STRAYS, REJOINING, FINISHED = range(5)

_FORMAT = 1
_LARGEST = ("longest_basket", "highest_count")


class Ledger:
    """A few block files and a document that says how much of each is good.

    Counts change in place, so each checkpoint writes them to the one of two files that the last
    checkpoint did not use.
    """

    def __init__(self, resources: Resources, identity: Any) -> None:
        self._resources = resources
        self._identity = [_FORMAT, identity]
        self.folder: Path = resources.scratch / "input"
        self._files: dict[str, BlockFile] = {}
        self.rows = self._file("rows")
        self.lines = self._file("lines")  # order lines that wait to be grouped
        self.deferred = self._file("deferred")  # baskets with items that the dictionary had no room for
        # Once the strays are counted, the dictionary is a new one, of the frequent items alone.
        self.all_names = self._file("names")
        self.frequent_names = self._file("frequent-names")
        self.successors = self._file("successors")  # for each code of the old one, that in the new
        self.rare_names = self._file("rare-names")
        self._snapshots = [self._file("snapshot-0"), self._file("snapshot-1")]
        self.state: dict[str, Any] = {}
        self._start()

    @property
    def has_all_names(self) -> bool:
        return bool(self.state["stage"] < COUNTING_STRAYS)

    @property
    def names(self) -> BlockFile:
        """The dictionary's."""
        return self.all_names if self.has_all_names else self.frequent_names

    def _file(self, name: str) -> BlockFile:
        self._files[name] = BlockFile(self.folder, name, self._resources.disk)
        return self._files[name]

    def _start(self) -> None:
        self.state = {"stage": CODING, "position": None, "figures": {}, "findings": {}, "snapshot": 0}

    def start_over(self) -> None:
        for file in self._files.values():
            file.clear()
        shutil.rmtree(self.folder, ignore_errors=True)
        self._start()

    def take_up(self) -> bool:
        """Loads the last checkpoint, if it is whole and is one of this input."""
        try:
            document = read_document(self.folder / "checkpoint")
            if document["identity"] != self._identity:
                return False
            for name, file in self._files.items():
                file.take_up(document["sizes"][name], self._resources.control.check)
        except FileNotFoundError, DamagedStoreError:
            return False
        self.state = document["state"]
        return True

    def save(self, snapshot: list[memoryview], drop: tuple[BlockFile, ...] = ()) -> None:
        """A checkpoint. The files to `drop` are not part of it, and are removed once it stands."""
        drop = (*drop, self._snapshots[self.state["snapshot"]])
        self.state["snapshot"] ^= 1
        for part in snapshot:
            self._snapshots[self.state["snapshot"]].extend(part.cast("B"))
        if self._resources.disk.durable:
            sizes = {name: 0 if file in drop else file.size for name, file in self._files.items()}
            with writing(self.folder):
                self.folder.mkdir(exist_ok=True)
            write_document(
                self.folder / "checkpoint", {"identity": self._identity, "sizes": sizes, "state": self.state}
            )
        for file in drop:
            file.clear()

    def load_snapshot(self, parts: list[memoryview | bytearray | array[int]]) -> None:
        block = 0
        for part in parts:
            block = self._snapshots[self.state["snapshot"]].read_all(memoryview(part).cast("B"), block)

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def figure(self, name: str) -> int:
        return int(self.state["figures"].get(name, 0))

    def add_figures(self, figures: dict[str, int]) -> None:
        totals = self.state["figures"]
        for name, value in figures.items():
            so_far = totals.get(name, 0)
            totals[name] = max(so_far, value) if name in _LARGEST else so_far + value
        if totals.get("transactions", 0) > MAX_COUNT:
            raise InputError("The weights add up to more than 2^63 - 1. Scale them down.")
