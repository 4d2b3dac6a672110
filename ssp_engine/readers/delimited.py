"""Delimited text: CSV and its kin, FIMI, and SPMF with its names for numbers."""

import itertools
import re
from collections.abc import Iterator
from typing import Any

from ssp_engine.input_options import BLANKS, DELIMITER_NAMES
from ssp_engine.kernels import parse
from ssp_engine.readers.context import Context
from ssp_engine.readers.delimiters import delimiter_of
from ssp_engine.readers.headers import named_columns
from ssp_engine.readers.lines import Block, Lines
from ssp_engine.readers.plan import ITEM, Chunk, Holdings, Plan, error_at, labels_of, plan_for, terms_of
from ssp_engine.readers.sample import SAMPLE_CELLS, SAMPLE_ROWS, Sample, folded, is_total
from ssp_engine.readers.shapes import Shape
from ssp_engine.readers.streams import Stream

# Its own keywords, or comments above a row of numbers.
_SPMF_START = rb"(?:[#%][^\r\n]*+\s++)*+@(?:CONVERTED_FROM|ITEM=)|(?:[#%@][^\r\n]*+\s++)++\d[\d \t]*+[\r\n]"
_SAMPLE_BYTES = 64 * 1024
_ALIAS_COST = 250  # bytes of Python objects for each @ITEM line, besides its text


def delimited_chunks(stream: Stream, context: Context, position: Any) -> Iterator[Chunk]:
    lines = Lines(stream, context)
    top = _Top(lines, stream, context)
    if top.block is None:
        return
    delimiter = context.options.delimiter or top.delimiter or top.guess_delimiter()
    context.findings.setdefault("delimiter", delimiter)
    lines.put_back(top.block, top.start)
    lines.delimiter = delimiter
    first = next(lines)
    shape, start = _shape(first, delimiter, stream, context)
    plan = top.plan(shape, delimiter)
    context.announce(stream.origin, f"{top.describe(delimiter)}: {shape.description}")
    encoding = lines.encoding
    if position is not None:
        lines.go_to(position)
    for block in lines if position is not None else itertools.chain([first], lines):
        if lines.encoding != encoding and lines.encoding != "utf-8":
            context.resources.control.note(f"Reading {stream.origin} as {lines.encoding} text.")
        encoding = lines.encoding
        chunk = Chunk(
            _without_comments(block) if top.is_spmf else block.text,
            start if position is None else 0,
            block.size,
            plan,
            stream.origin,
            block.first_line,
            lines.position,
            stream.fraction,
        )
        yield _without_total(chunk, context) if lines.is_last and shape.layout != "baskets" else chunk
        start = 0


class _Top:
    """Reads what comes above the table: skipped rows, Excel's `sep=` line, and SPMF's comments and names."""

    def __init__(self, lines: Lines, stream: Stream, context: Context) -> None:
        self.delimiter: str | None = None
        self.aliases: dict[str, str] = {}
        self.is_spmf = self._has_comments = False
        self._lines, self._stream, self._context = lines, stream, context
        self._booked = stream.enter_context(context.resources.memory.reserve(0, "the items' names"))
        self._to_skip = context.options.skip_rows or 0
        self.block: Block | None = None
        self.start = 0
        for block in lines:
            self.start = self._pass_over(block)
            if self.start < block.size:
                self.block = block
                break

    def _pass_over(self, block: Block) -> int:
        """The offset of the block's first row that may belong to the table."""
        if not self._to_skip and block.text[0] not in b"@#%s`\r\n \t":
            return 0
        if not self.is_spmf:
            self.is_spmf = bool(re.match(_SPMF_START, block.text))
        for line in re.finditer(rb"([^\r\n]*)(?:\r\n?|\n)", memoryview(block.text)[: block.size]):
            content = line[1].decode().strip()
            if self._to_skip:
                self._to_skip -= 1
            elif re.fullmatch("sep=[^\\w]", line[1].decode(), re.ASCII) and line[1].isascii():
                self.delimiter = line[1].decode()[-1]
            elif self.is_spmf and content.startswith("@ITEM="):
                number, _, name = content.removeprefix("@ITEM=").partition("=")
                self._booked.grow(_ALIAS_COST + 4 * len(content))
                if number.strip().isdigit() and len(number) < 100 and name.strip():
                    self.aliases[number.strip()] = name.strip()
            elif content.startswith("```"):
                number = block.first_line + parse.survey(block.text, line.start())[0]
                raise error_at(
                    self._stream.origin, number, "this is a code fence. Remove it, and its closing one"
                )
            elif content.startswith("# ") and not self._may_be_header(content):
                self._has_comments = True
            elif content and not (self.is_spmf and content[0] in "#%@"):
                return line.start()
        return block.size

    def _may_be_header(self, comment: str) -> bool:
        options = self._context.options
        return options.skip_rows is not None or any(
            folded(name) in folded(comment) for name in named_columns(options)
        )

    def guess_delimiter(self) -> str:
        assert self.block is not None
        if self.is_spmf:
            return BLANKS
        head = self.block.text[self.start : min(self.block.size, self.start + _SAMPLE_BYTES)]
        head = head[: head.rfind(b"\n") + 1] or head
        earlier = self._context.findings.get("delimiter")
        return delimiter_of(head.decode(errors="ignore"), self._stream.origin, self._stream.suffix, earlier)

    def plan(self, shape: Shape, delimiter: str) -> Plan:
        plan = plan_for(shape.roles, shape.names, self._context.options.item_separator, self._context.space)
        if self.aliases and ITEM in shape.roles:
            terms = terms_of(self.aliases, self._context.space)
            plan = plan._replace(labels=labels_of(list(self.aliases.values())), terms=terms)
        return plan._replace(delimiter=ord(delimiter))

    def describe(self, delimiter: str) -> str:
        names = {character: name for name, character in DELIMITER_NAMES.items()} | {BLANKS: "blank"}
        kind = "SPMF" if self.aliases else f"{names.get(delimiter, repr(delimiter))}-separated"
        encoding = "" if self._lines.encoding in (None, "utf-8") else f" {self._lines.encoding}"
        return f"{kind}{encoding} text{', below its comments' if self._has_comments else ''}"


def _shape(block: Block, delimiter: str, stream: Stream, context: Context) -> tuple[Shape, int]:
    """The table's shape, and the offset of its first row of data."""
    with Holdings(context.resources.memory, "a long line") as space:
        splitter = parse.Splitter(space.buffers)
        try:
            found = parse.split_rows(
                splitter, block.text, block.size, ord(delimiter), SAMPLE_ROWS, SAMPLE_CELLS
            )
        except parse.Fault as fault:
            plan = Plan(delimiter=ord(delimiter))
            raise Chunk(block.text, 0, 0, plan, stream.origin, block.first_line, None).error(
                *fault.args
            ) from None
    rows = [list(filter(None, cells)) if delimiter == BLANKS else cells for _, cells in found]
    shape = context.shape_of(Sample(stream.origin, rows, blank_separated=delimiter == BLANKS))
    return shape, found[shape.first_row - 1][0] if shape.first_row else 0


def _without_comments(block: Block) -> bytearray:
    if not any(block.text.find(mark, 0, block.size) >= 0 for mark in b"#%@"):
        return block.text
    return bytearray(re.sub(rb"(?m)^[#%@][^\r\n]*", lambda comment: b" " * len(comment[0]), block.text))


def _without_total(chunk: Chunk, context: Context) -> Chunk:
    """Leaves out a last row that starts with the word Total."""
    delimiter = bytes([chunk.plan.delimiter])
    text = bytes(chunk.text[: chunk.end]).rstrip(b"\r\n \t" + delimiter)
    start = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
    cells = [cell.strip(b' "').decode() for cell in text[start:].split(delimiter, SAMPLE_CELLS)]
    is_whole_row = (
        start >= chunk.start and (start or chunk.first_line > 1) and text.count(b'"', start) % 2 == 0
    )
    if not (is_whole_row and is_total(cells)):
        return chunk
    context.note_totals(chunk.origin)
    return chunk._replace(end=start)
