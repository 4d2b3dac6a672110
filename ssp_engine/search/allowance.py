"""How the search shares out the memory that it has. Waiting rows get whatever is not in use."""

from ssp_engine.memory import KIB, MIB
from ssp_engine.resources import Resources
from ssp_storage import spill
from ssp_storage.spool import SpoolArea

PARTITIONS_SHARE = 0.5
ARENAS_SHARE = 0.3
BATCHES_SHARE = 0.4
QUEUES_SHARE = 0.1  # for the partly filled last page of each

# With less than this for each, fewer threads do better.
THREAD_ROOM = 8 * MIB
# What a column costs one thread: its tally, its places in frames and indexes, and its bytes in a record.
COLUMN_ROOM = 160
LEAST_MEMORY = spill.RESIDENT_COST + THREAD_ROOM

# Offsets within a partition are 32 bits, and no single step on one this large takes long.
MAX_PARTITION = 1024 * MIB
MAX_BATCH = 20 * MIB
# A larger batch merges more rows, but delivery visits them once for each key, and they fall out of cache.
MAX_CUT_BATCH = 8 * MIB
QUEUE_COST = 5 * KIB
MAX_QUEUES = 4096


class Allowance:
    """The shares at one moment, for a level of a given width."""

    def __init__(self, resources: Resources, area: SpoolArea, width: int) -> None:
        self.room = max(THREAD_ROOM, resources.memory.available + area.resident_bytes)
        self.threads = max(1, min(resources.threads, self.room // (THREAD_ROOM + 4 * COLUMN_ROOM * width)))
        self._shared = max(THREAD_ROOM // 2, self.room - COLUMN_ROOM * width * self.threads)

    @property
    def partition(self) -> int:
        """The load of all partitions that are in memory at once."""
        return min(MAX_PARTITION, int(self._shared * PARTITIONS_SHARE))

    @property
    def arena(self) -> int:
        """One thread's."""
        return int(self._shared * ARENAS_SHARE) // self.threads

    @property
    def arena_once_loaded(self) -> int:
        """One thread's, if the only partition is in memory already."""
        return int(self.arena * (1 + PARTITIONS_SHARE / ARENAS_SHARE))

    @property
    def batch(self) -> int:
        """One thread's."""
        return min(MAX_BATCH, int(self._shared * BATCHES_SHARE) // self.threads)

    @property
    def cut_batch(self) -> int:
        """One thread's, of rows that are to be cut and merged."""
        return min(MAX_CUT_BATCH, self.batch)

    @property
    def least_counting_batch(self) -> int:
        """Counting merges no rows, so small batches cost less than one more tile does."""
        return self.batch // 4

    @property
    def pairs(self) -> int:
        """For counters and frequent pairs, beside the least batches."""
        return self._shared - self.threads * (self.least_counting_batch + MIB)

    @property
    def queues(self) -> int:
        return min(MAX_QUEUES, int(self._shared * QUEUES_SHARE) // QUEUE_COST)
