"""A worker's part in mining: the ordinary search, on a ledger in which all but its own share is finished.

The worker sends back a log of its commits, which the caller makes again in the real ledger.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

import msgpack

from ssp_engine.cfp_tree import outline
from ssp_engine.cfp_tree.outline import Outline, Segment, Task
from ssp_engine.cluster.bench import Bench
from ssp_engine.cluster.rows import begin_search
from ssp_engine.errors import StoppedError
from ssp_engine.resources import Resources
from ssp_engine.search.engine import LevelSearch
from ssp_engine.search.ledger import Ledger, OpenFrame
from ssp_engine.search.level import Level, Node, Queue, Source, source_of
from ssp_storage.block_file import BlockFile
from ssp_storage.pages import Extent, PageReader

# A task hands in after this long, so that a kill costs seconds and what is left can go to idle workers.
STINT_SECONDS = 5.0
# But it works for this many times its longest wait for rows, which the next task would have again.
WORK_PER_WAIT = 4


class Share(NamedTuple):
    """Some tasks of the search, with what is needed to do them."""

    tasks: list[Task]
    node_sizes: dict[outline.Path, int]  # of the nodes on their paths
    queues: dict[int, range]  # the number and the keys of each queue that has their rows


class _StintOver(StoppedError):
    pass


class _LoggingLedger(Ledger):
    def __init__(self, resources: Resources, page_file: Path, root: Node, settings: list[int | None]) -> None:
        super().__init__(resources, page_file, root, settings)
        self.log = BlockFile(resources.scratch, "commits", resources.disk)
        self._control = resources.control
        self._in_order = threading.Lock()
        self._began = self._last_commit = time.monotonic()
        self._longest_wait = 0.0

    def commit(
        self, task: Task, frames: list[OpenFrame], extents: Iterable[Extent], closed: int
    ) -> list[Task]:
        extents = list(extents)
        with self._in_order:
            self.log.append(msgpack.packb([task, frames, extents, closed]))
            self._keep_time()
            return super().commit(task, frames, extents, closed)

    def _keep_time(self) -> None:
        now = time.monotonic()
        self._longest_wait, self._last_commit = max(self._longest_wait, now - self._last_commit), now
        if now - self._began > max(STINT_SECONDS, WORK_PER_WAIT * self._longest_wait):
            self._control.stop(_StintOver("The stint is over."))

    def shipment(self) -> Iterator[bytes | memoryview]:
        """Each commit, and after it the bytes of its extents."""
        with closing(PageReader(self.pages.path, self.pages.seal())) as pages:
            for commit in self.log.blocks():
                yield commit
                for extent in msgpack.unpackb(commit)[2]:
                    yield from pages.pieces(Extent(*extent))


def commit_shipment(ledger: Ledger, blocks: Iterator[memoryview]) -> None:
    """On the caller. It may stop between any two commits."""
    for commit in blocks:
        task, frames, theirs, closed = msgpack.unpackb(commit, use_list=False)
        extents, missing = [], sum(size for _, size in theirs)
        while missing:
            extents.append(ledger.pages.append(next(blocks)))
            missing -= extents[-1].size
        ledger.commit(Task(*task), [OpenFrame(*frame) for frame in frames], extents, closed)


def mine_share(bench: Bench, catalogue: str, share: Share, bundles: list[str], delivered: bool) -> str:
    context, root = begin_search(bench, catalogue, _LoggingLedger)
    ledger = context.ledger
    assert isinstance(ledger, _LoggingLedger)
    bench.callback(ledger.log.close)
    ledger.outline = _outline_of(share)
    level = Level(root, Source([], 0), context.stack.new_queues(list(share.queues.values())))
    with context.stack.pushed(level):
        _fetch(bench, bundles, dict(zip(share.queues, level.queues, strict=True)))
    with suppress(_StintOver):
        if delivered:
            LevelSearch(context, level).run_delivered()
        else:
            level = Level(root, source_of(level.queues, owned=False))
            LevelSearch(context, level).run()
    with context.stack.pushed(level), bench.create("commits") as bundle:
        bundle.add_stream(ledger.shipment())
        return bundle.finish()


def _fetch(bench: Bench, bundles: list[str], queues: dict[int, Queue]) -> None:
    streams = range(min(queues), max(queues) + 1)
    for bundle in bench.open_in_turn(bundles, streams):
        for number, queue in queues.items():
            queue.load += bundle.notes[number]
            for block in bundle.stream(number, read_on_to=streams.stop):
                bench.resources.control.check()
                queue.spool.append(block)


def _outline_of(share: Share) -> Outline:
    """Everyone else's entries are there as empty segments. So the records that it writes are never used."""
    result = Outline(bytes(4 * share.node_sizes[()]))
    own: dict[outline.Path, list[tuple[int, int]]] = defaultdict(list)
    for path in sorted(share.node_sizes)[1:]:
        result.open_node(path, b"", bytes(4 * share.node_sizes[path]))
        own[path[:-1]].append((path[-1], path[-1] + 1))
    for path, first, last in share.tasks:
        own[path].append((first, last))
    for path, size in share.node_sizes.items():
        done = 0
        for first, last in [*sorted(own[path]), (size, size)]:
            result.add(path, Segment(done, first, bytearray()))
            done = last
    return result
