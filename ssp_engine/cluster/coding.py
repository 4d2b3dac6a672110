"""The workers' part in reading. Each task is the ordinary readers at work on a share of the input.

A *piece* is what a task leaves: coded rows, with a dictionary of its own that explains them.
"""

from array import array
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import NamedTuple

from ssp_engine.cluster.bench import Bench
from ssp_engine.cluster.exchange import BundleWriter, blocks_of
from ssp_engine.cluster.splits import Findings, Span, Split, SplitReader, Start
from ssp_engine.coded_input import NAME_END
from ssp_engine.errors import InputError
from ssp_engine.kernels import parse
from ssp_engine.readers import stages
from ssp_engine.readers.crew import Crew, Worker
from ssp_engine.readers.ledger import CODING, COUNTING_STRAYS, Ledger
from ssp_engine.readers.partitioner import OUTER_SEED, Partitioner
from ssp_engine.readers.plan import PADDING
from ssp_storage.block_file import BLOCK_BYTES
from ssp_storage.blocks import Blocks

# The streams of a piece, of a piece's supplement, of a sum of counts, and of the catalogue.
ROWS, PIECE_NAMES, DEFERRED = range(3)
KEY_MAP = ROWS + 1
FREQUENT_NAMES, FREQUENT_COUNTS, RARE_NAMES = range(3)
ROOT_NAMES, ROOT_ITEMS, ROOT_COUNTS = range(3)


class Piece(NamedTuple):
    figures: dict[str, int]
    bundle: str
    codes: int
    row_bytes: int
    counts: str | None = None  # a bundle of its items' counts, in a stream for each part of the names
    lines: str | None = None  # a bundle of order lines, in a stream for each part of the basket ids


def read_split(
    bench: Bench, split: Split, findings: Findings, name_parts: int, line_parts: int
) -> tuple[Span, Piece | None]:
    """With `line_parts`, rows are order lines. Those keep their items' names, to be grouped anywhere."""
    reader = SplitReader(bench, split, findings)
    try:
        with closing(reader.chunks()) as chunks:
            # The first chunk brings in its container's library, and the crew shares out what is left.
            first = list(islice(chunks, 1))
            with _making(bench, "rows", CODING) as (crew, bundle):
                ignored = stages.admit_ignored(crew, bench.terms.input)
                crew.vocabulary.full = bool(line_parts)
                stages.code_text(crew, chain(first, chunks))
                piece = _hand_in(crew, bundle, ignored)
    except InputError:
        if split.start is Start.SURE:
            raise
        return reader.span._replace(end=None), None
    counts = _scatter(bench, crew.ledger.deferred, name_parts, "counts")
    return reader.span, piece._replace(
        counts=counts, lines=_scatter(bench, crew.ledger.lines, line_parts, "lines")
    )


def group_lines(bench: Bench, bundles: list[str], part: int, name_parts: int, origin: str) -> Piece:
    """Makes baskets of one part of all the order lines."""
    with _making(bench, "rows", CODING) as (crew, bundle):
        ignored, lines = stages.admit_ignored(crew, bench.terms.input), crew.ledger.lines
        coders = {w: parse.LineCoder(w.writer.lookup, w.space, lines.append) for w in crew.workers}

        def code(worker: Worker, block: memoryview) -> None:
            coders[worker].code(_padded(block), len(block))

        crew.run(_gather(bench, bundles, part), code)
        if lines.size:
            stages.group_lines(crew, origin)
        piece = _hand_in(crew, bundle, ignored)
    return piece._replace(counts=_scatter(bench, crew.ledger.deferred, name_parts, "counts"))


def add_counts(bench: Bench, bundles: list[str], part: int, min_count: int) -> tuple[str, dict[str, int]]:
    """Finds the frequent and the rare items among one part of the names."""
    with _making(bench, "items", COUNTING_STRAYS) as (crew, bundle):
        for block in _gather(bench, bundles, part):
            crew.ledger.deferred.append(block)
        if crew.ledger.deferred.size:
            stages.count_strays(crew, min_count)
        bundle.add_stream(_name_blocks(crew))
        bundle.add_buffers(crew.counts)
        bundle.add_stream(crew.ledger.rare_names.blocks())
        return bundle.finish(), crew.ledger.state["figures"]


def map_codes(bench: Bench, catalogue: str, piece: str, codes: int) -> tuple[str, int, int]:
    """Makes a piece's supplement: each code's key at the root, and rows of the baskets that it deferred.

    Returns the bundle, the length of its map and the bytes of its rows.
    """
    with bench.open(piece) as own, _making(bench, "keys", COUNTING_STRAYS) as (crew, bundle):
        with bench.open(catalogue) as root:
            add_names(crew, root.stream(ROOT_NAMES))
        dictionary, deferred = crew.vocabulary.dictionary, crew.ledger.deferred
        for block in own.stream(DEFERRED):
            deferred.append(block)
        crew.ledger.state["retired"] = codes
        stages.rejoin(crew)
        bundle.end_stream()
        row_bytes = bundle.size
        for block in own.stream(PIECE_NAMES):
            names = _padded(block)
            keys = array("I", bytes(4 * names.count(NAME_END)))
            parse.look_up_names(dictionary, names, len(block), keys)
            bundle.extend(keys)
        rejoined = dictionary.count if deferred.size else 0
        bundle.add_buffers(array("I", range(rejoined)))
        return bundle.finish(), codes + rejoined, row_bytes


def add_names(crew: Crew, blocks: Iterable[memoryview]) -> None:
    for block in blocks:
        crew.vocabulary.add_names(_padded(block), len(block))
    if crew.vocabulary.full:
        raise InputError("Too many items are frequent: their names pass 2 GiB. Raise the threshold.")


@contextmanager
def _making(bench: Bench, kind: str, stage: int) -> Iterator[tuple[Crew, BundleWriter]]:
    """A crew whose rows go straight into a new bundle."""
    ledger = bench.enter_context(closing(Ledger(bench.resources, None)))
    ledger.start_over()
    ledger.state["stage"] = stage
    with bench.create(kind) as bundle:
        crew = Crew(bench.resources, ledger, bench.resources.threads, is_resumable=False, rows=bundle.append)
        with closing(crew):
            yield crew, bundle


def _hand_in(crew: Crew, bundle: BundleWriter, ignored: int) -> Piece:
    """Finishes the piece. The ledger's deferred records then add up to the count of every item in it."""
    ledger, dictionary, row_bytes = crew.ledger, crew.vocabulary.dictionary, bundle.size
    bundle.end_stream()
    bundle.add_stream(_name_blocks(crew))
    bundle.add_stream(ledger.deferred.blocks())
    crew.counts[: 8 * ignored] = bytes(8 * ignored)
    parse.list_counts(dictionary, crew.counts, parse.Outlet(crew.space, ledger.deferred.append))
    figures = {name: figure for name, figure in ledger.state["figures"].items() if figure}
    return Piece(figures, bundle.finish(), dictionary.count, row_bytes)


def _name_blocks(crew: Crew) -> Iterator[bytes]:
    """The dictionary, cut between names."""
    rest = crew.vocabulary.dictionary.names_from(0)
    while rest:
        block = bytes(rest[:BLOCK_BYTES])
        size = block.rindex(NAME_END) + 1
        yield block[:size]
        rest = rest[size:]


def _scatter(bench: Bench, records: Blocks, parts: int, kind: str) -> str | None:
    """Records with one name end up in the same stream of every such bundle."""
    if not records.block_sizes:
        return None
    resources, threads = bench.resources, bench.resources.threads
    with (
        bench.create(kind) as bundle,
        closing(Partitioner(resources, stages.grouping_limit(resources, threads), threads)) as partitioner,
    ):
        for part in partitioner.split(records, [True] * parts, lambda _: None, OUTER_SEED):
            bundle.add_stream(blocks_of(part))
        return bundle.finish()


def _gather(bench: Bench, bundles: list[str], part: int) -> Iterator[memoryview]:
    for bundle in bench.open_in_turn(bundles, range(part, part + 1)):
        yield from bundle.stream(part)


def _padded(block: memoryview) -> bytes:
    return b"".join([block, bytes(PADDING)])
