"""Cuts the input into splits that workers can read side by side.

A split of text cannot know that the line end before it is not inside a quoted cell, so it assumes that.
The split before it does know. Where the two do not meet, the later one is read again from the right place.
"""

import math
import os
from collections.abc import Generator, Iterator
from contextlib import closing
from enum import IntEnum
from itertools import accumulate, groupby, pairwise, takewhile
from typing import Any, NamedTuple

from ssp_engine.cluster.bench import Bench
from ssp_engine.cluster.exchange import ClusterError
from ssp_engine.cluster.team import Team, tasks_for
from ssp_engine.errors import InputError
from ssp_engine.memory import KIB, MIB
from ssp_engine.readers import Input, remote
from ssp_engine.readers.context import PARQUET, Context, blaming
from ssp_engine.readers.files import container_of, file_chunks
from ssp_engine.readers.inputs import ends_checksum, status_of
from ssp_engine.readers.lines import lines_end
from ssp_engine.readers.plan import Chunk, Holdings
from ssp_engine.readers.streams import RawFile, Stream, fill

LEAST_SPLIT_BYTES = 1 * MIB
# Bounds what a lost worker costs, and a task's local disk. Smaller ones make more bundles to be read from.
MOST_SPLIT_BYTES = 4096 * MIB
_LOOK_BACK_BYTES = 64 * KIB
_AS_STORED = (None, "utf-8")  # the encodings whose offsets are the file's own

Findings = dict[str, Any]


class File(NamedTuple):
    path: str
    size: int
    checksum: int


class Start(IntEnum):
    """What is known of the place where a split starts."""

    SURE = 0  # all, so an error in the split is the input's
    ROUGH = 1  # it is after the last line end before the offset
    UNCONFIRMED = 2  # the split before it ended there, but may itself have started wrongly


class Split(NamedTuple):
    """Some whole files, or a part of one."""

    files: list[File]
    position: Any = None  # as a `Chunk` gives it: offset, line and encoding for text, and a row for Parquet
    stop: int | None = None  # an offset, or a row
    start: Start = Start.SURE


class Span(NamedTuple):
    """The positions between which a split was read. `end` is None if reading failed."""

    start: Any
    end: Any


def split_bytes(input_bytes: int, workers: int) -> int:
    """Such that every worker gets as many splits."""
    splits = max(tasks_for(workers), workers * math.ceil(input_bytes / (MOST_SPLIT_BYTES * workers)))
    return max(LEAST_SPLIT_BYTES, math.ceil(input_bytes / splits))


def plan_splits(team: Team, source: Input) -> tuple[list[list[Split]], Findings]:
    """The splits, with those of one file in one list, and what the first file says of the layout."""
    paths = [path if remote.is_url(path) else os.path.abspath(path) for path in source.paths]
    files = list(map(File, paths, source.sizes, map(ends_checksum, paths), strict=True))
    findings: Findings = team.do(find_layout, files)
    size = split_bytes(sum(source.sizes), team.size)
    large = [file for file in files if file.size >= 1.5 * size]
    found = team.map(find_cuts, [(file, findings, round(file.size / size)) for file in large])
    chains = [_splits_of(file, cuts) for file, cuts in zip(large, found, strict=True)]
    small = [file for file in files if file.size < 1.5 * size]
    return chains + [[Split(some)] for some in _gathered(small, size)], findings


def _gathered(files: list[File], size: int) -> Iterator[list[File]]:
    ends = accumulate(file.size for file in files)
    for _, some in groupby(zip(files, ends, strict=True), lambda pair: (pair[1] - pair[0].size // 2) // size):
        yield [file for file, _ in some]


def _splits_of(file: File, cuts: list[Any]) -> list[Split]:
    if cuts and isinstance(cuts[0], int):
        return [Split([file], row, stop) for row, stop in pairwise([0, *cuts, None])]
    stops = [position[0] for position in cuts]
    starts = [Start.SURE] + [Start.ROUGH] * len(cuts)
    return [Split([file], *rest) for rest in zip([None, *cuts], [*stops, None], starts, strict=True)]


def revised(splits: list[Split], spans: list[Span]) -> list[Split]:
    """One file's splits, changed where they must be read again. They are right once nothing changes."""
    if splits[-1].start is Start.SURE and not isinstance(splits[-1].position, list):
        return splits
    if any(span.end and span.end[2] not in _AS_STORED for span in spans):
        return [Split(splits[0].files)]
    result = splits[:1]
    truth = spans[0].end  # the real position, for as long as all the splits so far have met
    for split, (before, span) in zip(splits[1:], pairwise(spans), strict=True):
        if before.end and before.end[0] != span.start[0]:
            split = split._replace(position=[before.end[0], *split.position[1:]], start=Start.UNCONFIRMED)
            truth = None
        elif truth and not span.end:
            split, truth = split._replace(position=truth, start=Start.SURE), None
        elif truth:
            truth = [span.end[0], truth[1] + span.end[1] - span.start[1], span.end[2] or truth[2]]
        result.append(split)
    return result


# On the workers.


def find_layout(bench: Bench, files: list[File]) -> Findings:
    """Reads as far as the first rows, which decide how all later files are read."""
    context = _context(bench, {})
    for file in files:
        _require_same(file)
        with closing(file_chunks(file.path, context, None)) as chunks:
            if any("layout" in context.findings for _ in chunks):
                break
    return context.findings


def find_cuts(bench: Bench, file: File, findings: Findings, parts: int) -> list[Any]:
    """The positions at which the file may be cut. None if it can only be read from its start."""
    _require_same(file)
    context = _context(bench, findings)
    with Stream(file.path, bench.resources) as stream:
        container = container_of(stream)
        if container == "parquet" and not stream.compression:
            return _row_group_cuts(stream, context, parts)
    if stream.compression or container not in ("delimited", "jsonl"):
        return []
    with closing(file_chunks(file.path, context, None)) as chunks:
        head = next((chunk.position for chunk in chunks if chunk.position), None)
    if head is None or head[2] not in _AS_STORED:
        return []
    offsets = (file.size * part // parts for part in range(1, parts))
    return [[offset, *head[1:]] for offset in offsets if offset > head[0]]


def _row_group_cuts(stream: Stream, context: Context, parts: int) -> list[int]:
    library = context.load(PARQUET, "Parquet")
    with blaming(stream.origin, "Parquet", ValueError, OSError):
        metadata = library.read_metadata(stream.seekable())
    groups = metadata.num_row_groups
    rows = [*accumulate((metadata.row_group(group).num_rows for group in range(groups)), initial=0)]
    return sorted({rows[groups * part // parts] for part in range(parts)} - {0})


class SplitReader:
    """`span` follows the chunks as they are taken."""

    def __init__(self, bench: Bench, split: Split, findings: Findings) -> None:
        self._split = split
        self.context = _context(bench, findings)
        for file in split.files:
            _require_same(file)
        start = split.position
        if split.start is Start.ROUGH:
            start = [_line_start(bench, split.files[0], start[0]), *start[1:]]
        self.span = Span(start, start)

    def chunks(self) -> Generator[Chunk]:
        start, stop = self.span.start, self._split.stop
        last_row = stop if stop is not None and isinstance(start, int) else None
        for file in self._split.files:
            with closing(file_chunks(file.path, self.context, start, stop)) as chunks:
                for chunk in takewhile(lambda chunk: last_row is None or chunk.position <= last_row, chunks):
                    self.span = Span(start, chunk.position or self.span.end)
                    yield chunk


def _line_start(bench: Bench, file: File, offset: int) -> int:
    text = bytearray(min(offset, _LOOK_BACK_BYTES))
    with closing(RawFile(file.path, bench.resources.control.check)) as raw:
        raw.jump_to(offset - len(text))
        return offset - len(text) + lines_end(text, fill(raw, memoryview(text)))


def _context(bench: Bench, findings: Findings) -> Context:
    space = bench.enter_context(Holdings(bench.memory, "reading"))
    return Context(bench.terms.input, bench.resources, space, dict(findings))


def _require_same(file: File) -> None:
    try:
        status = status_of(file.path)
        if status and File(file.path, status.size, ends_checksum(file.path)) == file:
            return
        fault = "it sees other content there than the caller does"
    except (OSError, InputError) as error:
        fault = str(getattr(error, "strerror", None) or error).rstrip(".")
    raise ClusterError(
        f"it cannot read {file.path} ({fault}). The input must be at the same path on every machine, "
        "or on object storage, and must not change."
    )
