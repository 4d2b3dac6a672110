"""The SSP search of one level: route its rows, mine the partitions that fit, and recurse on the rest."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

from ssp_engine.exits import ExitStack
from ssp_engine.memory import KIB, MIB
from ssp_engine.search.context import Context
from ssp_engine.search.crew import Crew, Job
from ssp_engine.search.delivery import plan_delivery
from ssp_engine.search.descent import descend
from ssp_engine.search.kept_delivery import keep_delivery, take_up_delivery
from ssp_engine.search.last_pairs import mine_from_pair_counts
from ssp_engine.search.level import Level, Queue, Source, even_ranges, source_of
from ssp_engine.search.loading import load_words
from ssp_engine.search.routing import route
from ssp_engine.search.strategies import STRATEGIES, leading_queues
from ssp_engine.search.stream import Stream

# Delivered rows serve one key each, so nothing is gained by loading many at once, and cache is lost.
DELIVERED_PARTITION = 4 * MIB
DELIVERY_QUEUE_BYTES = 128 * KIB
MAX_DELIVERY_QUEUES = 512
# A spill during delivery makes room for this share of its volume, so that it writes few, large blocks.
VOLUME_AHEAD = 1 / 16
# A queue of several keys that has grown too large is cut into about this many for each partition's worth.
REFINEMENT = 4


class LevelSearch:
    def __init__(self, context: Context, level: Level) -> None:
        self._context = context
        self._level = level
        self._node = level.node
        self._strategy = STRATEGIES[context.options.strategy]

    def run(self) -> str:
        """Finishes every entry of the level's node. Returns the routing that it used."""
        context, level, node = self._context, self._level, self._node
        with self._on_the_stack():
            candidates = range(node.evidence, node.width)
            if context.levels_left(node) == 1:
                self._mine([Job(candidates, Source([], 0))])
            elif context.ledger.unfinished_keys(node, candidates):
                self._mine_as_words(candidates)
            unfinished = context.ledger.unfinished_keys(node, candidates)
            if unfinished and context.levels_left(node) == 2 and not level.source.owned:
                mine_from_pair_counts(context, level, unfinished[0].start)
                unfinished = context.ledger.unfinished_keys(node, candidates)
            if not unfinished:
                return "none"
            keys = range(unfinished[0].start, node.width)
            if self._deliver(keys, unfinished):
                self._mine_delivered()
                return "deliver"
            if self._strategy.holds_all_that_fits and level.source.load <= context.allowance(node).partition:
                self._mine([Job(keys, level.source)])
                return "none"
            self._push_right(keys)
            return "push-right"

    def run_delivered(self) -> None:
        """The same for a level whose queues a cluster has filled."""
        with self._on_the_stack():
            self._mine_delivered()

    @contextmanager
    def _on_the_stack(self) -> Iterator[None]:
        memory = self._context.resources.memory
        with (
            self._context.stack.pushed(self._level),
            memory.reserve(12 * self._node.width, "the active stack"),
        ):
            yield

    def _mine_as_words(self, keys: range) -> None:
        """Mines as much of a narrow level as fits in memory as bit rows."""
        context, node, source = self._context, self._node, self._level.source
        if context.options.routing == "auto" and self._strategy.holds_all_that_fits:
            with ExitStack() as keep:
                if partition := load_words(context, node, source, keep):
                    Crew(context, node, [Job(keys, source, partition)], context.allowance(node)).mine()

    def _deliver(self, keys: range, unfinished: list[range]) -> bool:
        """Fills the level's queues by delivery, unless push-right is the better routing."""
        context, level = self._context, self._level
        with ExitStack() as keep:
            delivery = plan_delivery(context, level, unfinished, keep)
            if delivery is None:
                return False
            stream = self._stream(level.source.keeping(delivery.paired))
            first_block = take_up_delivery(context, level, unfinished)
            if first_block is None:
                volumes = delivery.volumes[keys.start :]
                most = min(MAX_DELIVERY_QUEUES, stream.allowance.queues // 2)
                parts = min(most, 2 + int(sum(volumes)) // DELIVERY_QUEUE_BYTES)
                level.queues = context.stack.new_queues(even_ranges(keys, volumes, parts))
            keep.enter_context(context.stack.expecting(int(sum(delivery.volumes) * VOLUME_AHEAD)))
            for stint, _ in enumerate(stream.stints(first_block or 0)):
                route(stream, level.queues, delivery.configure, context.reporter(self._node, "routing"))
                if stint or first_block or not stream.has_ended:  # one short pass is not worth keeping
                    keep_delivery(context, level, unfinished, stream.next_block)
        self._retire(sum(queue.keys.stop <= keys.start for queue in level.queues), owned=True)
        return True

    def _mine_delivered(self) -> None:
        """Delivered partitions share no rows, so each thread mines its own."""
        level = self._level
        while level.queues:
            self._settle()
            allowance = self._context.allowance(self._node)
            limit = allowance.partition // allowance.threads
            groups, rest = [], level.queues
            while rest and rest[0].load <= limit:
                groups.append(leading_queues(rest, min(limit, DELIVERED_PARTITION)))
                rest = rest[len(groups[-1]) :]
            if groups or not self._refine(allowance.partition, owned=True):
                self._mine([_job(group, owned=True) for group in groups or [rest[:1]]])
                self._retire(max(1, len(level.queues) - len(rest)), owned=True)

    def _push_right(self, keys: range) -> None:
        context, level, node = self._context, self._level, self._node
        level.queues = context.stack.new_queues(self._strategy.queue_ranges(context, level, keys))
        route(self._stream(level.source), level.queues, progress=context.reporter(node, "routing"))
        while level.queues:
            if not context.ledger.unfinished_keys(node, keys):  # the later keys are other workers'
                self._retire(len(level.queues), owned=False)
                break
            self._settle()
            limit = context.allowance(node).partition
            if not self._refine(limit, owned=False):
                group = self._strategy.next_partition(level.queues, limit)
                self._mine([_job(group, owned=False)])
                route(self._stream(source_of(group, owned=False)), level.queues[len(group) :])
                self._retire(len(group), owned=False)

    def _settle(self) -> None:
        """Drops the level's own rows, which are all in queues now, and spills as the strategy says."""
        self._level.clear_source()
        if self._strategy.spills_eagerly:
            self._context.stack.spill_queues(self._level.queues[1:])

    def _refine(self, limit: int, *, owned: bool) -> bool:
        """Cuts the next queue into several if it is too large and has several keys."""
        context, level = self._context, self._level
        first = level.queues[0]
        if first.load <= limit or len(first.keys) == 1:
            return False
        parts = min(REFINEMENT * (first.load // limit + 1), context.allowance(self._node).queues // 4)
        counts = self._node.counts[first.keys.start : first.keys.stop]
        finer = context.stack.new_queues(even_ranges(first.keys, counts, parts))
        level.queues = [first, *finer, *level.queues[1:]]
        route(self._stream(source_of([first], owned=owned)), finer)
        self._retire(1, owned=owned)
        return True

    def _retire(self, queues: int, *, owned: bool) -> None:
        """Drops the first queues. The root's delivered rows stay on disk, for a resumed run."""
        reuse_disk = bool(self._node.path) or not owned
        for queue in self._level.queues[:queues]:
            queue.spool.clear(reuse_disk=reuse_disk)
        self._level.queues = self._level.queues[queues:]

    def _stream(self, source: Source) -> Stream:
        return Stream(self._context, self._node, source)

    def _mine(self, jobs: list[Job]) -> None:
        """Whatever does not fit in memory, itself or through its descendants, becomes a new level."""
        context, node = self._context, self._node
        allowance = context.allowance(node)
        if fitting := [job for job in jobs if job.source.load <= allowance.partition]:
            Crew(context, node, fitting, allowance).mine()
        for job in jobs:
            for key in chain.from_iterable(context.ledger.unfinished_keys(node, job.keys)):
                if child := descend(context, node, job.source, key):
                    LevelSearch(context, child).run()
                    child.clear_source()


def _job(queues: list[Queue], *, owned: bool) -> Job:
    return Job(range(queues[0].keys.start, queues[-1].keys.stop), source_of(queues, owned=owned))
