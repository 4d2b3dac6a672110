"""The stages between text and counted rows. Each goes on from the ledger's position."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
lazy import unicodedata

from ssp_engine.coded_input import NAME_END
from ssp_engine.errors import InputError, MemoryBudgetError
from ssp_engine.input_options import InputOptions
from ssp_engine.kernels import parse
from ssp_engine.readers.crew import Crew, Worker
from ssp_engine.readers.ledger import COUNTING_STRAYS
from ssp_engine.readers.partitioner import BatchReader, Partitioner
from ssp_engine.readers.plan import CHUNK_BYTES, PADDING, Chunk
from ssp_engine.resources import Resources
from ssp_storage import spill
from ssp_storage.blocks import Blocks, batches

# Of the free memory, for the groupers' limits together. They may take half as much again while they
# grow, and the rest is for the spools.
_GROUPING_SHARE = 0.45
_RECONCILE_CHUNKS = 16  # measuring the process costs a tenth of what coding a chunk does


def admit_ignored(crew: Crew, options: InputOptions) -> int:
    """Ignored items take the first codes. Returns how many, as their counts must be wiped at the end."""
    if not options.ignore_item:
        return 0
    given = [item.strip() for item in options.ignore_item if item.strip()]
    names = dict.fromkeys(given + [unicodedata.normalize("NFC", item) for item in given])
    encoded = dict.fromkeys(name.encode(errors="replace")[:0xFFFF].rstrip(b"\0") or b"\1" for name in names)
    text = NAME_END.join(encoded) + NAME_END if encoded else b""
    crew.vocabulary.add_names(text + bytes(PADDING), len(text))
    if crew.vocabulary.dictionary.count < len(encoded):
        raise MemoryBudgetError("The memory budget is too small for the items to ignore. Give more --memory.")
    return len(encoded)


def code_text(crew: Crew, chunks: Iterable[Chunk]) -> None:
    """Text becomes coded rows, order lines and deferred baskets."""
    ledger, resources = crew.ledger, crew.resources

    def jobs() -> Iterator[Chunk]:
        for index, chunk in enumerate(chunks):
            ledger.state["position"] = chunk.position
            yield chunk
            resources.control.report("reading", chunk.fraction)
            if index % _RECONCILE_CHUNKS == 0:
                resources.memory.reconcile()

    def code(worker: Worker, chunk: Chunk) -> None:
        worker.coder = worker.coder or parse.RowCoder(worker.writer, worker.space, ledger.lines.append)
        worker.coder.follow(chunk.plan)
        try:
            worker.coder.code(chunk.text, chunk.start, chunk.end)
        except parse.Fault as fault:
            raise chunk.error(*fault.args) from None

    with resources.memory.reserve(2 * CHUNK_BYTES * (crew.threads + 1), "reading"):
        crew.run(jobs(), code)


def group_lines(crew: Crew, origin: str) -> None:
    """Order lines become coded rows and deferred baskets."""
    try:
        _group(crew, crew.ledger.lines, "add_lines", lambda _, grouper: grouper.write_baskets())
    except parse.Fault as fault:
        raise InputError(f"{origin}: {fault.args[0]}.") from None


def retire_rare_items(crew: Crew) -> None:
    """Leaves the ledger with a dictionary of the frequent items alone, for a new crew to take up."""
    ledger, codes = crew.ledger, crew.vocabulary.dictionary.count
    ranking = crew.sift()
    successors = crew.space.allocate(4 * codes)
    ranking.pass_on(parse.Outlet(crew.space, ledger.frequent_names.append), successors)
    ledger.successors.extend(successors)
    ledger.state |= {"stage": COUNTING_STRAYS, "position": None, "retired": codes}
    ledger.state |= {"codes": ranking.frequent, "full": False}
    ledger.save([crew.counts[: 8 * ranking.frequent]], (ledger.lines, ledger.all_names))


def count_strays(crew: Crew, min_count: int) -> None:
    """The items that the dictionary had no room for are counted, and the frequent ones get codes."""
    try:
        _group(
            crew,
            crew.ledger.deferred,
            "add_strays",
            lambda w, grouper: grouper.write_strays(min_count, w.rare),
        )
    except parse.Fault as fault:
        raise InputError(f"Too many items are frequent: {fault.args[0]}.") from None


def rejoin(crew: Crew) -> None:
    """Deferred baskets become coded rows."""
    deferred, state = crew.ledger.deferred, crew.ledger.state
    readers = {worker: BatchReader(worker.space) for worker in crew.workers}

    def jobs() -> Iterator[int]:
        for index in range(state["position"] or 0, len(deferred.block_sizes)):
            crew.resources.control.report("reading", index / len(deferred.block_sizes))
            state["position"] = index + 1
            yield index

    crew.run(
        jobs(),
        lambda worker, i: worker.writer.rejoin(
            *readers[worker].read(deferred, range(i, i + 1)), state["retired"]
        ),
    )


def grouping_limit(resources: Resources, threads: int) -> int:
    """The memory of one grouper."""
    resources.memory.reconcile()
    room = resources.memory.available - spill.RESIDENT_COST
    return max(2 * CHUNK_BYTES, int(_GROUPING_SHARE * room / threads))


def _group(crew: Crew, records: Blocks, add: str, write: Callable[[Worker, parse.Grouper], None]) -> None:
    """Brings records together by name. `add` names the grouper's method that takes a batch of them."""
    control, state = crew.resources.control, crew.ledger.state
    limit = grouping_limit(crew.resources, crew.threads)
    tools: dict[Worker, tuple[parse.Grouper, BatchReader]] = {}

    def group(worker: Worker, part: Blocks) -> None:
        if worker not in tools:
            tools[worker] = (
                parse.Grouper(worker.writer, worker.space, limit),
                BatchReader(worker.space),
            )
        grouper, reader = tools[worker]
        grouper.start()
        for batch in batches(part, CHUNK_BYTES):
            getattr(grouper, add)(*reader.read(part, batch))
        write(worker, grouper)

    with closing(Partitioner(crew.resources, limit, crew.threads)) as partitioner:
        done, count = state["position"] or (0, partitioner.part_count(records))
        wanted = [index >= done for index in range(count)]
        parts = partitioner.split(records, wanted, lambda fraction: control.report("grouping", fraction / 2))

        def jobs() -> Iterator[Blocks]:
            for index in range(done, count):
                control.report("grouping", (1 + index / count) / 2)
                state["position"] = [index + 1, count]
                yield parts[index]

        crew.run(jobs(), lambda worker, part: partitioner.consume(part, lambda piece: group(worker, piece)))
