"""Routes the coded rows into queues, each of which has all that some of the root's entries need.

Delivery is the usual way. Push-right would make each queue wait for the one before, so where delivery
does not pay, a whole row is copied to every queue that it has a key for.
"""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

from ssp_engine.cluster import pairs
from ssp_engine.cluster.bench import Bench
from ssp_engine.cluster.exchange import blocks_of
from ssp_engine.cluster.rows import Rows, begin_search
from ssp_engine.cluster.team import Team
from ssp_engine.kernels import search as kernels
from ssp_engine.search.delivery import CACHED_LOAD, may_deliver
from ssp_engine.search.level import Level, Node, even_ranges
from ssp_engine.search.pair_counting import counter_starts
from ssp_engine.search.routing import route
from ssp_engine.search.stream import Stream

MOST_COPY_QUEUES = 64  # each takes a pass over every batch of rows


class Routed(NamedTuple):
    bundles: list[str]  # each has a stream for every queue, and their loads as its notes
    borders: list[int]
    delivered: bool


def route_root(team: Team, catalogue: str, rows: list[Rows], root: Level) -> Routed:
    borders, copies = _copying(root, team.parts)
    plan = _delivery_if_better(team, catalogue, rows, root, copies * sum(each.size for each in rows))
    borders = plan.borders if plan else borders
    bundles = team.map(
        route_rows,
        [(catalogue, each, borders, plan and plan.bundle) for each in rows],
        lambda fraction: team.bench.resources.control.report("routing", fraction),
    )
    return Routed(bundles, borders, plan is not None)


def _copying(root: Level, parts: int) -> tuple[list[int], float]:
    """The queues for whole rows, and at most how many of those a row is read from on average.

    If most would be read from most, or they are few, all the entries share one queue.
    """
    node = root.node
    ranges = even_ranges(range(node.width), node.counts, min(parts, MOST_COPY_QUEUES // 2))
    copies = sum(min(1, sum(node.counts[keys.start : keys.stop]) / node.count) for keys in ranges)
    if root.source.load <= CACHED_LOAD or 2 * copies > len(ranges):
        return [0, node.width], parts
    return [0, *(keys.stop for keys in ranges)], copies


def _delivery_if_better(
    team: Team, catalogue: str, rows: list[Rows], root: Level, copied_bytes: float
) -> pairs.DeliveryPlan | None:
    options = team.bench.terms.search
    is_asked_for = options.routing == "deliver"
    counters = counter_starts(root.node)[-1] * pairs.counting_tasks(team, rows)
    is_promising = root.source.load > CACHED_LOAD and counters <= copied_bytes
    if not may_deliver(options) or not (is_asked_for or is_promising):
        return None
    plan = pairs.plan_delivery(team, catalogue, rows, root.source.load)
    return plan if plan and (is_asked_for or plan.volume <= copied_bytes) else None


# On the workers.


def route_rows(bench: Bench, catalogue: str, rows: Rows, borders: list[int], partners: str | None) -> str:
    context, root = begin_search(bench, catalogue)
    delivery = pairs.load_delivery(bench, partners, root, context.min_count) if partners else None
    queues = context.stack.new_queues([range(*ends) for ends in pairwise(borders)])
    with (
        bench.create("queues") as bundle,
        rows.opened(bench) as source,
        context.stack.pushed(Level(root, source, queues)),
    ):
        if delivery:
            route(Stream(context, root, source.keeping(delivery.paired)), queues, delivery.configure)
        elif len(queues) == 1:
            route(Stream(context, root, source), queues, partial(_merge_equal_rows, root))
        else:
            route(Stream(context, root, source), queues, to_all=True)
        for queue in queues:
            bundle.add_stream(blocks_of(queue.spool))
        return bundle.finish([queue.load for queue in queues])


def _merge_equal_rows(root: Node, router: kernels.Router) -> None:
    router.project(list(range(root.width)), 0)
