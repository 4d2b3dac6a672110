"""JSON Lines: each line is a basket as an array, or a row as an object."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import groupby
from typing import Any

from ssp_engine.errors import InputError
from ssp_engine.readers.context import Context
from ssp_engine.readers.lines import Block, Lines
from ssp_engine.readers.plan import Chunk, error_at, plan_for
from ssp_engine.readers.rows import BATCH_BYTES, Records, RowText, sample_of, take_sample
from ssp_engine.readers.streams import Stream

_OBJECT_COST = 20  # bytes of Python objects for each byte of JSON


@lru_cache(maxsize=4096)
def _as_written(number: str) -> str:
    """A number such as 1.50 stays as it is, unless it is whole."""
    return number.rstrip("0")[:-1] if number.rstrip("0").endswith(".") else number


_DECODER = json.JSONDecoder(
    parse_int=str, parse_float=_as_written, parse_constant=lambda text: None if text == "NaN" else text
)


def jsonl_chunks(stream: Stream, context: Context, position: Any) -> Iterator[Chunk]:
    lines = Lines(stream, context)
    booked = stream.enter_context(context.resources.memory.reserve(BATCH_BYTES, "JSON"))
    table: Records | _Arrays | None = None
    for block in lines:
        booked.grow(max(0, _OBJECT_COST * block.size - booked.size))
        for first_line, values in _runs(block, stream.origin, context.options.skip_rows or 0):
            if table is None:
                table = _table(values, stream.origin, context)
                if position is not None:
                    lines.go_to(position)
                    break
            kind = dict if isinstance(table, Records) else list
            if set(map(type, values)) != {kind}:
                line = first_line + next(at for at, value in enumerate(values) if type(value) is not kind)
                problem = f"this is no JSON {'object' if kind is dict else 'array'}. Give one on every line"
                raise error_at(stream.origin, line, problem)
            rows = table.rows_of(values)
            for chunk in table.text(first_line).chunks(rows):
                yield chunk._replace(position=None, fraction=stream.fraction)
        if table is not None:
            yield Chunk(
                b"", 0, 0, plan_for("i", [], None, context.space), "", 0, lines.position, stream.fraction
            )


def _runs(block: Block, origin: str, skipped: int) -> Iterator[tuple[int, list[Any]]]:
    """The values of each run of lines that are not blank, with the number of its first line."""
    lines = list(map(str.strip, map(bytes.decode, bytes(block.text[: block.size]).splitlines())))
    number = max(block.first_line, skipped + 1)
    for is_filled, group in groupby(lines[number - block.first_line :], bool):
        run = list(group)
        if is_filled:
            yield number, _decode_all(run, origin, number)
        number += len(run)


def _decode_all(lines: list[str], origin: str, first: int) -> list[Any]:
    with suppress(ValueError, RecursionError):
        values, ends = zip(*map(_DECODER.raw_decode, lines), strict=True)
        if sum(ends) == sum(map(len, lines)):
            return list(values)
    return [_decode(line, origin, number) for number, line in enumerate(lines, first)]


def _decode(text: str, origin: str, number: int) -> Any:
    """Slower, but it says what is wrong."""
    try:
        value, end = _DECODER.raw_decode(text)
        if end < len(text):
            raise ValueError("more follows the value")
    except (ValueError, RecursionError) as error:
        problem = (
            f"this is not JSON Lines ({getattr(error, 'msg', error)}). Give one array or object on each line"
        )
        raise error_at(origin, number, problem) from None
    return value


def _table(values: list[Any], origin: str, context: Context) -> Records | _Arrays:
    head = take_sample(iter(values))
    if isinstance(head[0], dict):
        return Records(origin, "JSON Lines", [row for row in head if isinstance(row, dict)], context)
    return _Arrays(origin, [row for row in head if isinstance(row, list)], context)


class _Arrays:
    """Arrays are baskets, unless the options say otherwise."""

    def __init__(self, origin: str, head: list[list[Any]], context: Context) -> None:
        options = context.options
        if options.header:
            raise InputError(f"{origin} has arrays, which have no header. Give columns by position.")
        has_columns = options.transaction_col or options.item_col is not None
        context = context.replaced(
            options=options.replaced(
                layout=options.layout or (None if has_columns else "baskets"), header=False
            ),
        )
        shape = context.shape_of(sample_of(origin, head)._replace(lists=frozenset()))
        context.announce(origin, f"JSON Lines: {shape.description}")
        plan = plan_for(shape.roles, shape.names, options.item_separator, context.space)
        self._plan = plan._replace(keeps_empty_rows=shape.layout == "baskets" and options.weight_col is None)
        self._origin = origin

    def rows_of(self, values: list[Any]) -> list[Any]:
        return values

    def text(self, first_row: int) -> RowText:
        return RowText(self._origin, self._plan, first_row=first_row)
