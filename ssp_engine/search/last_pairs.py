"""The fast path for a length limit's last two levels: pair counts are the entries, so no row moves."""

from bisect import bisect_left
from contextlib import closing

from ssp_engine.exits import ExitStack
from ssp_engine.search.context import Context
from ssp_engine.search.crew import Crew, Job
from ssp_engine.search.delivery import choose_pair_counting
from ssp_engine.search.level import Level
from ssp_engine.search.loading import streamed_partition


def mine_from_pair_counts(context: Context, level: Level, first: int) -> None:
    """Finishes the entries from the key `first` on, unless counting pairs is not the quicker way."""
    node = level.node
    # An entry is unclosed if an earlier key is in all its rows, which among candidates takes an equal count.
    first = 0 if node.evidence else bisect_left(node.counts, node.counts[first])
    with ExitStack() as keep:
        partition = streamed_partition(context, node, keep)
        if counting := choose_pair_counting(context, level):
            keep.enter_context(context.stack.area.lending())
            for keys, tile in keep.enter_context(closing(counting.tiles(first))):
                partition.hold_pairs(tile)
                if candidates := range(max(keys.start, node.evidence), keys.stop):
                    job = Job(candidates, level.source, partition)
                    Crew(context, node, [job], context.allowance(node)).mine()
