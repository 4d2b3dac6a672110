"""Keeps the root's delivered rows for a resumed run, once they have begun to spill anyway."""

from ssp_engine.search.context import Context
from ssp_engine.search.level import Level, Queue


def keep_delivery(context: Context, level: Level, served: list[range], next_block: int) -> None:
    """For the keys that are served, the queues have all rows of the blocks before `next_block`."""
    area = context.stack.area
    if not level.node.path and area.file.is_open and context.ledger.is_kept:
        note = {
            "settings": context.ledger.settings,
            "served": [(keys.start, keys.stop) for keys in served],
            "queues": [(queue.keys.start, queue.keys.stop, queue.load) for queue in level.queues],
            "next_block": next_block,
        }
        area.keep([queue.spool for queue in level.queues], note)


def take_up_delivery(context: Context, level: Level, unfinished: list[range]) -> int | None:
    """Gives the level the queues of an earlier attempt, if it can. Returns the block to go on from."""
    if level.node.path or not (found := context.stack.area.take_up()):
        return None
    spools, note = found
    # More keys are unfinished than were served if the checkpoint has been lost since.
    served = all(any(a <= keys.start and keys.stop <= b for a, b in note["served"]) for keys in unfinished)
    if note["settings"] != context.ledger.settings or not served:
        context.stack.area.file.close()
        return None
    spans = zip(spools, note["queues"], strict=True)
    level.queues = [Queue(range(first, last), spool, load) for spool, (first, last, load) in spans]
    return int(note["next_block"])
