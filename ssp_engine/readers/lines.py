"""Cuts a stream into blocks of whole lines of checked UTF-8."""

import codecs
from collections.abc import Iterator
from typing import Any, NamedTuple
lazy import unicodedata

from ssp_engine.errors import InputError, MemoryBudgetError
from ssp_engine.kernels import parse
from ssp_engine.memory import MIB
from ssp_engine.readers.context import CHARSETS, Context
from ssp_engine.readers.plan import CHUNK_BYTES, MAX_ROW_BYTES, PADDING, error_at
from ssp_engine.readers.streams import Recoded, Rejoined, Stream, fill

# What spreadsheets save besides UTF-8. Other encodings cannot be told apart reliably, and need --encoding.
_SPREADSHEET_ENCODINGS = ["cp1252", "utf_16", "utf_32"]
# A long line's text, as it is read and as it is normalised, in bytes for each of its own.
_LONG_LINE_COST = 3


class Block(NamedTuple):
    text: bytearray  # ends with a line end at `size`, and has PADDING after that
    size: int
    first_line: int


def lines_end(text: bytearray, filled: int) -> int:
    """Where the last line that is surely complete ends."""
    return text.rfind(b"\n", 0, filled) + 1 or text.rfind(b"\r", 0, max(0, filled - 1)) + 1


class Lines:
    """Iterates over blocks. With `delimiter` set, a block does not end inside a quoted cell."""

    def __init__(self, stream: Stream, context: Context) -> None:
        self.delimiter: str | None = None
        self.encoding: str | None = None  # None for as long as all is ASCII
        self.line = 1
        self._stream = stream
        self._context = context
        self._source: Any = stream.content
        self._offset = 0  # of the first byte of `_rest`, in UTF-8
        self._rest = b""
        self._ended = False
        self._long_line = stream.enter_context(context.resources.memory.reserve(0, "a long line"))
        if context.options.encoding:
            self._recode(context.options.encoding)

    @property
    def position(self) -> list[Any]:
        return [self._offset, self.line, self.encoding]

    @property
    def is_last(self) -> bool:
        return self._ended and not self._rest

    def go_to(self, position: list[Any]) -> None:
        """Goes forward to an earlier run's position."""
        offset, self.line, encoding = position
        if encoding != self.encoding:
            self._recode(encoding)
        if self._stream.compression is None and self.encoding in (None, "utf-8"):
            self._stream.raw.jump_to(offset)
            self._source = self._stream.raw
        else:
            self._source = Rejoined(self._rest, self._source)
            waste = memoryview(bytearray(CHUNK_BYTES))
            for start in range(self._offset, offset, CHUNK_BYTES):
                fill(self._source, waste[: offset - start])
        self._offset, self._rest, self._ended = offset, b"", False

    def put_back(self, block: Block, start: int) -> None:
        """Has the last block come again from `start` on, to be cut where `delimiter` now says."""
        self._rest = bytes(block.text[start : block.size]) + self._rest
        self._offset -= block.size - start  # right again once that much has been taken
        self.line = block.first_line + parse.survey(block.text, start)[0]

    def __iter__(self) -> Iterator[Block]:
        return self

    def __next__(self) -> Block:
        text, filled, size = self._read_whole_lines()
        if self._stream.stop is not None and self._offset + size > self._stream.stop:
            size = self._rows_end(text, max(0, self._stream.stop - self._offset))
        if not size:
            raise StopIteration
        lines, is_ascii, has_nul = parse.survey(text, size)
        try:
            block = Block(text, size, self.line) if is_ascii else self._normalised(text, size)
        except UnicodeDecodeError as error:
            self._rest, self._ended = bytes(text[:filled]), False
            self._recode(self._encoding_of(text, size, error.start))
            return next(self)
        if has_nul:
            raise self._error(
                text,
                text.index(0),
                "this is binary data, with a NUL byte. Give text, Parquet or xlsx, or for UTF-16 without "
                "a byte-order mark, give --encoding utf-16-le",
            )
        self._rest = bytes(text[size:filled])
        self._offset += min(size, filled)
        self.line += lines
        return block

    def _read_whole_lines(self) -> tuple[bytearray, int, int]:
        """A buffer, how much of it was read, and where its whole lines end."""
        text = bytearray(len(self._rest) + CHUNK_BYTES + PADDING + 1)
        filled = len(self._rest)
        text[:filled] = self._rest
        while True:
            filled += 0 if self._ended else self._read(text, filled)
            if filled < len(text) - PADDING - 1:
                self._ended = True
                text[filled] = ord("\n")
                return text, filled, filled + (filled > 0 and text[filled - 1] != ord("\n"))
            size = self._rows_end(text, filled)
            if size or text.find(0, 0, filled) >= 0:
                return text, filled, size or filled
            self._lengthen(text, filled)

    def _rows_end(self, text: bytearray, filled: int) -> int:
        if self.delimiter is None:
            return lines_end(text, filled)
        return int(parse.whole_rows(text, filled, ord(self.delimiter)))

    def _read(self, text: bytearray, filled: int) -> int:
        try:
            return fill(self._source, memoryview(text)[filled : -PADDING - 1])
        except UnicodeError as error:
            problem = f"the text here or just below is not {self.encoding}. Give the right --encoding"
            raise self._error(text, len(text.rstrip(b"\0")), problem) from error
        except self._stream.errors as error:
            raise self._error(text, len(text.rstrip(b"\0")), self._stream.problem(error)) from error

    def _lengthen(self, text: bytearray, filled: int) -> None:
        cause = 'a quote (") is not closed' if b"\n" in text[:CHUNK_BYTES] else "its line ends are missing"
        advice = f"Most likely {cause}"
        if filled > MAX_ROW_BYTES:
            raise self._error(
                text, 0, f"the row is longer than {MAX_ROW_BYTES // MIB} MiB, the limit. {advice}"
            )
        more = min(filled // 2, MAX_ROW_BYTES + 1 - filled)
        try:
            self._long_line.grow(max(0, _LONG_LINE_COST * (filled + more) - self._long_line.size))
        except MemoryBudgetError as error:
            problem = f"the row is longer than {filled / MIB:.1f} MiB. {advice}. If not, give more --memory"
            raise self._error(text, 0, problem) from error
        text += bytes(more)

    def _normalised(self, text: bytearray, size: int) -> Block:
        """In NFC, so that an accent is the same whichever system wrote it, and with no byte-order mark."""
        decoded = str(memoryview(text)[:size], "utf-8")
        self.encoding = self.encoding or "utf-8"
        normal = unicodedata.normalize("NFC", decoded.replace("\ufeff", ""))
        if normal is decoded:
            return Block(text, size, self.line)
        text = bytearray(normal.encode() + bytes(PADDING))
        return Block(text, len(text) - PADDING, self.line)

    def _encoding_of(self, text: bytearray, size: int, fault: int) -> str:
        match = None
        if self.encoding is None:
            charsets = self._context.load(CHARSETS, "text that is not UTF-8")
            evidence = bytes(text[max(0, fault - 64) : min(size, fault + 4096) // 4 * 4 or size])
            match = charsets.from_bytes(evidence, cp_isolation=_SPREADSHEET_ENCODINGS, threshold=100).best()
        if match is None:
            raise self._error(
                text,
                fault,
                f"this is {'binary data' if 0 in text[:size] else 'not UTF-8 text'}. Give text, Parquet or "
                "xlsx, and for text in another encoding give --encoding, such as cp1252 or shift_jis",
            )
        return codecs.lookup(match.encoding).name

    def _recode(self, encoding: str) -> None:
        self.encoding = encoding
        if encoding != "utf-8":
            self._source, self._rest = Recoded(Rejoined(self._rest, self._source), encoding), b""

    def _error(self, text: bytearray, offset: int, problem: str) -> InputError:
        return error_at(self._stream.origin, self.line + parse.survey(text, offset)[0], problem)
