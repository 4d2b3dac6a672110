"""Weka's ARFF, dense or sparse. It is a table unless the options say otherwise, and `?` is no item."""

import itertools
import re
from collections.abc import Iterator

from ssp_engine.readers.context import ARFF, Context
from ssp_engine.readers.lines import Lines
from ssp_engine.readers.plan import Chunk, error_at
from ssp_engine.readers.rows import BATCH_BYTES, Projection, RowText, sample_of, take_sample
from ssp_engine.readers.streams import Stream


def arff_chunks(stream: Stream, context: Context, position: int | None) -> Iterator[Chunk]:
    library = context.load(ARFF, "ARFF")
    stream.enter_context(context.resources.memory.reserve(BATCH_BYTES, "ARFF"))
    options = context.options
    if not (options.layout or options.transaction_col or options.item_col is not None):
        context = context.replaced(options=options.replaced(layout="table"))
    number = 0

    def lines() -> Iterator[str]:
        nonlocal number
        for block in Lines(stream, context):
            for number, line in enumerate(block.text[: block.size].splitlines(), block.first_line):  # noqa: B007
                yield _as_the_library_wants(line.decode().strip())

    try:
        document = library.load(lines(), return_type=library.DENSE_GEN)
        rows = document["data"]
        head = take_sample(rows)
        sample = sample_of(stream.origin, head, [name.strip() for name, _ in document["attributes"]])
        shape = context.shape_of(sample)
        context.announce(stream.origin, f"ARFF: {shape.description}")
        projection = Projection(shape, sample, context)
        plan = projection.plan._replace(keeps_empty_rows=shape.layout in ("table", "onehot"))
        rest = itertools.islice(itertools.chain(head, rows), position, None)
        if len(projection.columns) < len(shape.names):
            rest = ([row[index] for index in projection.columns] for row in rest)  # type: ignore[assignment]
        text = RowText(stream.origin, plan, first_row=(position or 0) + 1)
        yield from text.chunks(rest, lambda _: stream.fraction)
    except (library.ArffException, ValueError, IndexError, OverflowError) as error:
        if hasattr(error, "exit_code"):
            raise
        what = type(error).__name__.removeprefix("Bad")
        problem = f"this is not valid ARFF (bad {what}). Check it against the attributes above"
        raise error_at(stream.origin, number, problem) from error


def _as_the_library_wants(line: str) -> str:
    """Weka allows a comment at the end of any line, and a tab after a keyword."""
    if "%" in line:
        line = re.sub(r"""('(?:\\.|[^'\\])*+'?|"(?:\\.|[^"\\])*+"?)|%.*""", r"\1", line).rstrip()
    return " ".join(line.split(None, 1)) if line.startswith("@") else line
