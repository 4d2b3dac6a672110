"""The baskets as the baselines see them: in parts of even size, in scans, or as a random sample."""

from collections.abc import Generator, Iterator
from contextlib import closing

from ssp_engine.coded_input import CodedInput
from ssp_engine.kernels import baselines as kernels
from ssp_engine.memory import KIB, MIB
from ssp_engine.resources import Resources
from ssp_storage.blocks import batches, read_batch

READ_BYTES = 256 * KIB
# A larger batch merges more baskets, but falls out of cache while it is matched.
MAX_BATCH = 16 * MIB
# Shares of the memory. A batch's lists and tables take about twice what its baskets do.
BATCH_SHARE = 1 / 16
KEPT_SHARE = 1 / 3


class Database:
    def __init__(self, coded: CodedInput, resources: Resources, max_len: int | None) -> None:
        self.coded = coded
        self.resources = resources
        self.max_len = max_len
        self.min_count = min(coded.min_count, 2**63 - 1)
        self.item_counts = coded.frequent.counts
        self.width = len(coded.frequent)
        self.job = kernels.Job(resources.memory, resources.control.check, self.width, self.min_count, max_len)
        self.room = max(1, resources.memory.available)
        self.keys = min(coded.key_count, sum(self.item_counts))  # at least the frequent items in all rows
        self.size = kernels.bytes_for_baskets(min(coded.row_count, self.keys), self.keys)  # if none merge
        self.batches = self.parts_within(min(MAX_BATCH, self.room * BATCH_SHARE))
        self.partitions = 1
        self._kept: list[kernels.RowList] | None = None

    def parts_within(self, size: float) -> int:
        """How many parts it takes for each to have about this size at most."""
        return int(self.size / size) + 1

    def whole(self, share: float = 1) -> kernels.RowList:
        """All the baskets at once, or a random share of them."""
        baskets = kernels.RowList(
            self.job, "the baskets", int(min(share * self.size, self.room * KEPT_SHARE))
        )
        for _ in self._fill(baskets, 1, share):
            pass
        return baskets

    def parts(self, count: int) -> Generator[kernels.RowList]:
        """Reads the baskets in at most `count` parts. Each is valid until the next is asked for."""
        with closing(kernels.RowList(self.job, "the baskets", self.size // count)) as baskets:
            yield from self._fill(baskets, count)

    def scan(self) -> Iterator[kernels.RowList]:
        """One pass, in batches. Once all of them fit they stay in memory, as the caller has trimmed them."""
        if self._kept is not None:
            yield from self._kept
            return
        kept, room = [], min(self.room * KEPT_SHARE, self.resources.memory.available / 2)
        for batch in self.parts(self.batches):
            yield batch
            room -= batch.size_in_bytes()
            if room >= 0:
                kept.append(batch.copy())
            while room < 0 and kept:
                kept.pop().close()
        self._kept = kept if room >= 0 else None

    def _fill(self, baskets: kernels.RowList, parts: int, share: float = 1) -> Iterator[kernels.RowList]:
        step = left = sum(self.coded.rows.block_sizes) // parts + 1
        with closing(kernels.Unpacker(self.job, self.coded.item_of_code, share)) as unpacker:
            unpacker.begin(baskets)
            for block in self._blocks():
                while block:
                    taken = unpacker.feed(block, left)
                    block, left = block[taken:], left - taken
                    if left <= 0:
                        yield baskets
                        unpacker.begin(baskets)
                        left = left % step or step
        if baskets.size_in_bytes():
            yield baskets

    def _blocks(self) -> Iterator[memoryview]:
        rows = self.coded.rows
        with closing(self.job.workspace("reading rows")) as workspace:
            buffer = workspace.allocate(max(READ_BYTES, max(rows.block_sizes, default=0)))
            for batch in batches(rows, READ_BYTES):
                self.resources.control.check()
                yield read_batch(rows, batch, buffer)
