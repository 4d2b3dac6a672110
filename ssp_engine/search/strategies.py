"""The three SSP strategies, as policies of one engine: where a waiting conditional database lives."""

from array import array

from ssp_engine.kernels import search as kernels
from ssp_engine.search.context import Context
from ssp_engine.search.level import Level, Queue, even_ranges
from ssp_engine.search.stream import Batches, Stream

# Borders fall only between buckets of ranks, which keeps the matrix at 8 MiB. Loads are exact all the same.
MAX_MATRIX_BUCKETS = 1024


class Strategy:
    holds_all_that_fits = True
    spills_eagerly = True  # all queues but the next go to disk after every step

    def queue_ranges(self, context: Context, level: Level, keys: range) -> list[range]:
        """The queues that push-right moves rows among."""
        raise NotImplementedError

    def next_partition(self, queues: list[Queue], limit: int) -> list[Queue]:
        """The leftmost queues, which are mined together."""
        return queues[:1]


class Naive(Strategy):
    """One conditional database in memory at a time. Neighbours share a queue only if there are too many."""

    holds_all_that_fits = False

    def queue_ranges(self, context: Context, level: Level, keys: range) -> list[range]:
        return even_ranges(keys, level.node.counts[keys.start :], context.allowance(level.node).queues)


class Static(Strategy):
    """One more scan finds the borders of the largest partitions that fit."""

    def queue_ranges(self, context: Context, level: Level, keys: range) -> list[range]:
        return [partition for partition, _ in static_partitions(context, level, keys)]


class Dynamic(Strategy):
    """Nothing is written until a reservation fails, and a partition is as many queues as turn out to fit."""

    spills_eagerly = False
    QUEUES_PER_PARTITION = 4

    def queue_ranges(self, context: Context, level: Level, keys: range) -> list[range]:
        node, allowance = level.node, context.allowance(level.node)
        counts = node.counts[keys.start :]
        partitions = level.source.load * sum(counts) // (node.count * allowance.partition) + 1
        return even_ranges(keys, counts, min(allowance.queues // 2, self.QUEUES_PER_PARTITION * partitions))

    def next_partition(self, queues: list[Queue], limit: int) -> list[Queue]:
        return leading_queues(queues, limit)


STRATEGIES = {"naive": Naive(), "static": Static(), "dynamic": Dynamic()}


def leading_queues(queues: list[Queue], limit: int) -> list[Queue]:
    """As many as fit in a load of `limit`, and at least one."""
    load = 0
    for taken, queue in enumerate(queues):
        load += queue.load
        if load > limit:
            return queues[: max(1, taken)]
    return queues


def static_partitions(context: Context, level: Level, keys: range) -> list[tuple[range, int]]:
    """Each partition's keys and load, grown greedily from the differential matrix."""
    node, allowance = level.node, context.allowance(level.node)
    most = min(MAX_MATRIX_BUCKETS, allowance.queues)
    buckets = even_ranges(keys, node.counts[keys.start :], most if len(keys) <= most else most // 2)
    bucket_of = array("I", [len(buckets)]) * keys.start
    bucket_of.extend(index for index, bucket in enumerate(buckets) for _ in bucket)
    with context.resources.memory.allocate(
        kernels.matrix_size(len(buckets)), "the differential matrix"
    ) as buffer:
        matrix = kernels.DifferentialMatrix(buffer.view, len(buckets), bucket_of)

        def add(batches: Batches) -> None:
            for batch in batches:
                matrix.add(batch)

        Stream(context, node, level.source, allowance).share(add, threads=1)
        partitions, first, load = [], 0, 0
        for index, bucket in enumerate(buckets):
            if index > first and load + matrix.added_load(first, index) > allowance.partition:
                partitions.append((range(buckets[first].start, bucket.start), load))
                first, load = index, 0
            load += matrix.added_load(first, index)
    return [*partitions, (range(buckets[first].start, keys.stop), load)]
