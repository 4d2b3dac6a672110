"""The caller's part in mining: it deals out what the ledger lacks, and commits what comes back."""

import math
from bisect import bisect
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise

from ssp_engine.cfp_tree.outline import Outline, Task
from ssp_engine.cluster.miner import Share, commit_shipment, mine_share
from ssp_engine.cluster.routing import Routed
from ssp_engine.cluster.team import Arguments, Team
from ssp_engine.search.ledger import Ledger
from ssp_engine.search.level import Node, even_ranges


def mine_root(team: Team, catalogue: str, routed: Routed, root: Node, ledger: Ledger) -> None:
    """Only this thread changes the outline, so it may read it at any time."""

    def job_of(tasks: list[Task]) -> Arguments:
        return catalogue, _share_of(tasks, ledger.outline, routed.borders), routed.bundles, routed.delivered

    ranges = _first_ranges(routed, root, team.parts)
    pending = deque(job_of(tasks) for keys in ranges if (tasks := ledger.begin_partition(root.task(keys))))
    with closing(team.replies(mine_share, pending)) as replies:
        for (_, share, *_), reply in replies:
            with team.bench.open(reply.result) as bundle:
                commit_shipment(ledger, iter(bundle.stream(0)))
            team.bench.exchange.discard(reply.result)
            left = [rest for task in share.tasks for rest in ledger.outline.tasks_left(task)]
            pending.extendleft(map(job_of, _divided(left, 2 * team.workers - len(pending))))


def _first_ranges(routed: Routed, root: Node, parts: int) -> list[range]:
    """Delivered queues are many and even, so they are grouped. Those of whole rows are cut if too few."""
    borders, queues = routed.borders, len(routed.borders) - 1
    if routed.delivered and queues >= parts:
        return [range(*ends) for ends in pairwise(borders[queues * i // parts] for i in range(parts + 1))]
    ranges = []
    for first, last in pairwise(borders):
        work = (root.counts[key] * (root.width - key) for key in range(first, last))
        ranges += even_ranges(range(first, last), work, math.ceil(parts / queues))
    return ranges


def _divided(tasks: list[Task], parts: int) -> Iterator[list[Task]]:
    """Into at most so many lots, and at least one. Shallow tasks are the largest, so they are cut finest."""
    rest = deque(sorted(tasks, key=lambda task: len(task.path)))
    while rest and parts > 1:
        path, first, last = rest.popleft()
        cuts = min(last - first, (parts + 1) // 2 if rest else parts)
        for ends in pairwise(first + (last - first) * cut // cuts for cut in range(cuts + 1)):
            yield [Task(path, *ends)]
        parts -= cuts
    if rest:
        yield list(rest)


def _share_of(tasks: list[Task], outline: Outline, borders: list[int]) -> Share:
    paths = {task.path[:depth] for task in tasks for depth in range(len(task.path) + 1)}
    queues: set[int] = set()
    for path, first, last in tasks:
        low, high = (path[0], path[0]) if path else (first, last - 1)
        queues.update(range(bisect(borders, low) - 1, bisect(borders, high)))
    return Share(
        tasks,
        {path: outline.nodes[path].size for path in paths},
        {queue: range(borders[queue], borders[queue + 1]) for queue in sorted(queues)},
    )
