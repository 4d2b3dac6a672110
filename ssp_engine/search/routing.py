"""Moves rows into a level's queues: by push-right, by delivery, or as a new conditional database."""

from array import array
from collections.abc import Callable

from ssp_engine.kernels import search as kernels
from ssp_engine.search.context import Context
from ssp_engine.search.level import Queue
from ssp_engine.search.stream import Batches, Stream


def route(
    stream: Stream,
    queues: list[Queue],
    configure: Callable[[kernels.Router], None] | None = None,
    progress: Callable[[float], None] | None = None,
    *,
    to_all: bool = False,
) -> None:
    """Pushes each row to the first of the queues that it has a key for, unless `configure` says otherwise.

    With `to_all`, each of those queues gets a copy, so that none waits for another.
    """
    if not queues:
        return
    context, node, source = stream.context, stream.node, stream.source
    memory = context.resources.memory
    rounds = [(each, _borders(each)) for each in ([[queue] for queue in queues] if to_all else [queues])]
    batch_size = stream.allowance.cut_batch if configure else stream.allowance.batch
    # Room for a whole batch's output lets a thread work on while another one spills.
    output_room = min(source.load, batch_size) // 3
    cutting_room = min(2 * source.load, stream.allowance.batch // 2) if configure else 0

    def work(batches: Batches) -> None:
        with (
            memory.allocate(kernels.least_cutting_arena(node.width) + cutting_room, "routing rows") as arena,
            memory.allocate(kernels.least_router_output(node.width) + output_room, "routing rows") as output,
        ):
            in_force = memoryview(array("I", rounds[0][1]))
            router = kernels.Router(arena.view, output.view, node.width, in_force)
            if context.options.looks_ahead:
                router.count_evidence()
            if configure:
                configure(router)
            for batch in batches:
                for targets, borders in rounds:
                    in_force[:] = borders
                    router.begin(batch)
                    _fill_queues(context, router, output.view, targets)

    stream.share(work, progress, batch=batch_size)


def _borders(queues: list[Queue]) -> array[int]:
    return array("I", [*(queue.keys.start for queue in queues), queues[-1].keys.stop])


def _fill_queues(context: Context, router: kernels.Router, output: memoryview, queues: list[Queue]) -> None:
    while pieces := router.next_pieces():
        context.resources.control.check()
        context.resources.memory.reconcile()
        with context.stack.area.lock:
            for index, start, end, load in pieces:
                queues[index].spool.append(output[start:end])
                queues[index].load += load
