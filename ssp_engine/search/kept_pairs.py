"""How far pair counting has come. At the root this is kept on disk, so that a resumed run goes on from it."""

from contextlib import suppress
from typing import Any

from ssp_engine.memory import MIB
from ssp_engine.search.context import Context
from ssp_engine.search.level import Node
from ssp_storage.checksums import crc32
from ssp_storage.sealed import replacing

DOCUMENT_NAME = "frequent-pairs"
COUNTERS_NAME = "pair-counters"
# More would not fit the least budget as it is read back, or would take more than a few percent to write.
MAX_PAIRS_BYTES = 4 * MIB
MAX_COUNTERS_BYTES = 128 * MIB


class KeptPairs:
    """Fills the buffers of a `kernels.Partners` from an earlier attempt, if there was one."""

    def __init__(self, context: Context, node: Node, pairings: memoryview, pairs: memoryview) -> None:
        self._context = context
        self._is_kept = not node.path and context.ledger.is_kept
        self._pairings = pairings
        self._pairs = pairs
        self._counters_file = context.resources.scratch / COUNTERS_NAME
        self.next_key = 0  # the keys before it are counted
        self.filled = 0  # the bytes of their frequent pairs
        self.open_tile = range(0)  # the keys of the counters on disk
        self._next_block = self._checksum = self._booked = 0
        saved = context.ledger.kept(DOCUMENT_NAME) if self._is_kept else None
        if saved and len(saved["pairs"]) <= len(pairs):
            self.filled = len(saved["pairs"])
            pairs[: self.filled] = saved["pairs"]
            pairings[:] = saved["pairings"]
            self.next_key, last_key, self._next_block, self._checksum = saved["position"]
            self.open_tile = range(self.next_key, last_key)

    def load_counters(self, keys: range, counters: memoryview) -> int:
        """Returns the block to go on from: 0 unless these keys' counters were kept whole."""
        if keys == self.open_tile:
            with suppress(FileNotFoundError), self._counters_file.open("rb") as file:
                if file.readinto(counters) == len(counters) and crc32(counters) == self._checksum:
                    return self._next_block
                for start in range(0, len(counters), MIB):
                    counters[start : start + MIB] = bytes(len(counters[start : start + MIB]))
        return 0

    def save_counters(self, keys: range, counters: memoryview, next_block: int) -> None:
        """Does nothing if the disk is short, as the counters can be made again."""
        disk, size = self._context.resources.disk, len(counters)
        if self._is_kept and size <= min(MAX_COUNTERS_BYTES, disk.room(self._counters_file.parent) // 4):
            disk.adopt(size - self._booked)
            self._booked = size
            checksum = crc32(counters)
            with replacing(self._counters_file) as file:
                file.write(counters)
            self._save([keys.start, keys.stop, next_block, checksum])

    def finish_tile(self, keys: range, pairs_bytes: int, *, save: bool) -> None:
        self.next_key, self.open_tile = keys.stop, range(0)
        self.filled += pairs_bytes
        if self._is_kept:
            if save:
                self._save([keys.stop, keys.stop, 0, 0])
            self._counters_file.unlink(missing_ok=True)
            self._context.resources.disk.refund(self._booked)
            self._booked = 0

    def _save(self, position: list[int]) -> None:
        # A document is packed in memory, in a buffer that doubles and is then copied.
        packing = 3 * (self.filled + len(self._pairings))
        if self.filled <= MAX_PAIRS_BYTES and packing <= self._context.resources.memory.available:
            pairs = self._pairs[: self.filled]
            document: dict[str, Any] = {"pairings": self._pairings, "pairs": pairs, "position": position}
            self._context.ledger.keep(DOCUMENT_NAME, document)
