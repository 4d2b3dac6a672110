"""Keeps the root's delivered rows for a resumed run, once they have begun to spill anyway."""

from ssp_engine.search.context import Context
from ssp_engine.search.level import Level, Queue


def keep_delivery(context: Context, level: Level, next_block: int) -> None:
    """The level's queues have all rows of the blocks before `next_block`, and no others."""
    area = context.stack.area
    if not level.node.path and area.file.is_open:
        queues = [(queue.keys.start, queue.keys.stop, queue.load) for queue in level.queues]
        note = {"settings": context.ledger.settings, "queues": queues, "next_block": next_block}
        area.keep([queue.spool for queue in level.queues], note)


def take_up_delivery(context: Context, level: Level) -> int | None:
    """Gives the level the queues of an earlier attempt, if it can. Returns the block to go on from."""
    if level.node.path or not (found := context.stack.area.take_up()):
        return None
    spools, note = found
    if note["settings"] != context.ledger.settings:
        context.stack.area.file.close()
        return None
    spans = zip(spools, note["queues"], strict=True)
    level.queues = [Queue(range(first, last), spool, load) for spool, (first, last, load) in spans]
    return int(note["next_block"])
