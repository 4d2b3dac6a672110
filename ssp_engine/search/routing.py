"""Moves rows into a level's queues: by push-right, by delivery, or as a new conditional database."""

from array import array
from collections.abc import Callable

from ssp_engine.kernels import search as kernels
from ssp_engine.search.level import Queue
from ssp_engine.search.stream import Batches, Stream


def route(
    stream: Stream,
    queues: list[Queue],
    configure: Callable[["kernels.Router"], None] | None = None,
    progress: Callable[[float], None] | None = None,
) -> None:
    """Pushes each row to the first of the queues that it has a key for, unless `configure` says otherwise."""
    if not queues:
        return
    context, node, source = stream.context, stream.node, stream.source
    memory = context.resources.memory
    borders = array("I", [*(queue.keys.start for queue in queues), queues[-1].keys.stop])
    # Room for a whole batch's output lets a thread work on while another one spills.
    output_room = min(source.load, stream.allowance.batch) // 3
    cutting_room = min(2 * source.load, stream.allowance.batch // 2) if configure else 0

    def work(batches: Batches) -> None:
        with (
            memory.allocate(kernels.least_cutting_arena(node.width) + cutting_room, "routing rows") as arena,
            memory.allocate(kernels.least_router_output(node.width) + output_room, "routing rows") as output,
        ):
            router = kernels.Router(arena.view, output.view, node.width, memoryview(borders))
            if context.options.looks_ahead:
                router.count_evidence()
            if configure:
                configure(router)
            for batch in batches:
                router.begin(batch)
                while pieces := router.next_pieces():
                    context.resources.control.check()
                    memory.reconcile()
                    with context.stack.area.lock:
                        for index, start, end, load in pieces:
                            queues[index].spool.append(output.view[start:end])
                            queues[index].load += load

    stream.share(work, progress)
