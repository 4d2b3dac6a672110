"""Pair counts add up, so each worker counts in its own rows, and only the counters are exchanged."""

import math
from array import array
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

lazy import numpy

from ssp_engine.cluster.bench import Bench
from ssp_engine.cluster.rows import Rows, begin_search
from ssp_engine.cluster.team import Team
from ssp_engine.kernels import search as kernels
from ssp_engine.memory import MIB
from ssp_engine.search.delivery import Delivery, size_delivery
from ssp_engine.search.engine import DELIVERY_QUEUE_BYTES, MAX_DELIVERY_QUEUES
from ssp_engine.search.level import Level, Node, Source, even_ranges
from ssp_engine.search.pair_counting import PairCounting

# Each task writes a whole matrix, so there is one for each worker, unless its rows would pass this.
MOST_ROW_BYTES = 4096 * MIB
MATRICES_AT_ONCE = 6
_SUM_BYTES = 1 * MIB
PAIRINGS, PAIRS, PAIRED, WANTED = range(4)  # the streams of a bundle of partners


class DeliveryPlan(NamedTuple):
    bundle: str
    borders: list[int]  # of the queues
    volume: float


def counting_tasks(team: Team, rows: list[Rows]) -> int:
    rounds = math.ceil(sum(each.size for each in rows) / (MOST_ROW_BYTES * team.size))
    return min(len(rows), rounds * team.size)


def plan_delivery(team: Team, catalogue: str, rows: list[Rows], load: int) -> DeliveryPlan | None:
    """None if the frequent pairs are too many for a worker's memory. `load` is that of all the rows."""
    tasks, largest_first = counting_tasks(team, rows), sorted(rows, key=lambda each: -each.size)
    matrices = team.map(
        count_pairs,
        [(catalogue, largest_first[task::tasks]) for task in range(tasks)],
        lambda fraction: team.bench.resources.control.report("counting pairs", fraction),
    )
    while len(matrices) > MATRICES_AT_ONCE:
        tasks = math.ceil(len(matrices) / MATRICES_AT_ONCE)
        matrices = team.map(add_matrices, [(matrices[task::tasks],) for task in range(tasks)])
    plan = team.do(find_partners, catalogue, matrices, load, len(rows), team.parts)
    return DeliveryPlan(*plan) if plan else None


# On the workers.


def count_pairs(bench: Bench, catalogue: str, rows: list[Rows]) -> str:
    context, root = begin_search(bench, catalogue)
    with context.stack.area.lending(), bench.create("pairs") as matrix:
        with max(rows, key=lambda each: each.codes).opened(bench) as source:  # the tiles leave room for it
            counting = PairCounting(context, Level(root, source))
        for keys, counters in bench.enter_context(closing(counting.empty_tiles())):
            for each in rows:
                with each.opened(bench) as source:
                    counting.count(counters, keys, source)
            matrix.extend(counters)
        matrix.end_stream()
        return matrix.finish()


class _Addend:
    """A matrix in the exchange, which is added to others from its start to its end."""

    def __init__(self, bench: Bench, name: str) -> None:
        stream = bench.enter_context(bench.open(name)).stream(0)
        self.size = sum(stream.block_sizes)
        self._blocks: Iterator[memoryview] = iter(stream)
        self._rest = memoryview(b"")
        self._check = bench.resources.control.check

    def add_next(self, total: memoryview) -> None:
        """No sum overflows its counter, so counters of any width can be added eight bytes at a time."""
        while total:
            self._check()
            block = self._rest or next(self._blocks)
            size = min(len(block), len(total))
            words = numpy.frombuffer(total[:size], numpy.uint64)
            words += numpy.frombuffer(block[:size], numpy.uint64)
            self._rest, total = block[size:], total[size:]


def add_matrices(bench: Bench, names: list[str]) -> str:
    addends = [_Addend(bench, name) for name in names]
    with bench.create("pairs") as matrix:
        for start in range(0, addends[0].size, _SUM_BYTES):
            total = memoryview(bytearray(min(_SUM_BYTES, addends[0].size - start)))
            for addend in addends:
                addend.add_next(total)
            matrix.extend(total)
        matrix.end_stream()
        return matrix.finish()


def find_partners(
    bench: Bench, catalogue: str, matrices: list[str], load: int, lots: int, least_queues: int
) -> DeliveryPlan | None:
    context, root = begin_search(bench, catalogue)
    level, allowance = Level(root, Source([], load)), context.allowance(root)
    addends = [_Addend(bench, name) for name in matrices]
    pairings = _allocate(bench, kernels.partners_overhead(root.width))
    partners = kernels.Partners(pairings, root.width, context.min_count)
    counting = PairCounting(context, level)
    pairs, filled = _allocate(bench, counting.pairs_room), 0
    for keys, counters in bench.enter_context(closing(counting.empty_tiles())):
        for addend in addends:
            addend.add_next(counters)
        if (found := partners.gather(counting.open_tile(counters, keys), pairs[filled:])) < 0:
            return None
        filled += found
    keys = range(root.width)
    delivery = size_delivery(context, level, partners, [keys], lots + load // allowance.cut_batch)
    volume = sum(delivery.volumes)
    queues = max(least_queues, min(MAX_DELIVERY_QUEUES, int(volume) // DELIVERY_QUEUE_BYTES))
    ranges = even_ranges(keys, delivery.volumes, min(queues, allowance.queues // 2))
    with bench.create("partners") as bundle:
        bundle.add_buffers(pairings, pairs[:filled], delivery.paired, delivery.wanted)
        return DeliveryPlan(bundle.finish(), [0, *(each.stop for each in ranges)], volume)


def load_delivery(bench: Bench, name: str, root: Node, min_count: int) -> Delivery:
    """What `find_partners` left, less the volumes. It lasts as long as the bench."""
    pairings = _allocate(bench, kernels.partners_overhead(root.width))
    partners = kernels.Partners(pairings, root.width, min_count)
    paired, wanted = bytearray(root.width), bytearray(root.width)
    with bench.open(name) as bundle:
        size = sum(bundle.stream(PAIRS).block_sizes)
        with bench.memory.allocate(size, "frequent pairs") as pairs:
            for stream, into in {
                PAIRINGS: pairings,
                PAIRS: pairs.view,
                PAIRED: paired,
                WANTED: wanted,
            }.items():
                bundle.stream(stream).read_all(into)
            partners.list_by_key(pairs.view, _allocate(bench, size))
    return Delivery(partners, paired, wanted, array("d"))


def _allocate(bench: Bench, size: int) -> memoryview:
    return bench.enter_context(bench.memory.allocate(size, "frequent pairs")).view
