"""Goes down into one conditional database that is too large for memory, by streaming it twice."""

from array import array

from ssp_engine.exits import ExitStack
from ssp_engine.search.context import Context
from ssp_engine.search.level import Level, Node, Source
from ssp_engine.search.loading import streamed_partition
from ssp_engine.search.miner import Miner
from ssp_engine.search.routing import route
from ssp_engine.search.stream import Batches, Stream


def descend(context: Context, node: Node, source: Source, key: int) -> Level | None:
    """Writes the key's entry, and builds its child, if it has one, as a level with merged rows of its own."""
    stream = Stream(context, node, source._replace(required=key))
    counted = _count_entry(stream, key)
    if counted is None:
        return None
    child, keys = counted
    (queue,) = context.stack.new_queues([range(1)])
    with context.stack.pushed(Level(child, Source([queue.spool], 0))):
        route(stream, [queue], lambda router: router.project(keys, child.evidence))
    return Level(child, Source([queue.spool], queue.load))


def _count_entry(stream: Stream, key: int) -> tuple[Node, list[int]] | None:
    """The entry's child, with the key that each of its columns has in the stream."""
    context, node = stream.context, stream.node
    task = node.task(range(key, key + 1))
    path = (*node.path, task.first)
    with ExitStack() as keep:
        miner = Miner(context, node, 0, keep)
        driver = miner.attach(streamed_partition(context, node, keep))
        driver.start((), task.first, task.last)

        def tally(batches: Batches) -> None:
            for batch in batches:
                driver.tally(batch)

        stream.share(tally, threads=1)
        driver.run(1)
        # A thread that ran out of arena below this entry, or an earlier attempt, may have written it.
        if not context.ledger.is_open(path) and not miner.commit(task):
            return None
        columns, count, evidence, unclosed = driver.top_frame()
    items, keys, counts = zip(*columns, strict=True)
    return Node(path, array("I", items), array("q", counts), count, evidence, unclosed), list(keys)
