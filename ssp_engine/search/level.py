"""A level of the active stack: a node of the tree whose conditional database is handled out of core."""

from array import array
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ssp_engine.cfp_tree.outline import Path, Task
from ssp_engine.coded_input import CodedInput
from ssp_engine.kernels import search as kernels
from ssp_engine.structs import Struct, field
from ssp_storage.blocks import Blocks
from ssp_storage.spool import Spool

NO_KEY = 0xFFFFFFFF


class Node(Struct):
    """A node's columns: evidence, then candidates in rank order. A column's key is its place here."""

    path: Path
    items: array[int]
    counts: array[int]
    count: int  # of the node's itemset
    evidence: int = 0
    unclosed: bool = False

    @property
    def width(self) -> int:
        return len(self.items)

    def task(self, keys: range) -> Task:
        return Task(self.path, keys.start - self.evidence, keys.stop - self.evidence)


class Source(NamedTuple):
    """Packed rows, and how to read them as rows of a level."""

    parts: Sequence[Blocks]
    load: int  # at least the memory that they take unpacked
    key_map: array[int] | None = None  # the level's key for each stored key, or NO_KEY
    owned: bool = False  # they were delivered: each serves only its first key
    required: int | None = None  # only the rows of this key

    def keeping(self, wanted: bytes | bytearray) -> Source:
        """The same rows with only the keys that are marked."""
        if 0 not in wanted:
            return self
        keys = self.key_map or range(len(wanted))
        return self._replace(key_map=array("I", (k if k != NO_KEY and wanted[k] else NO_KEY for k in keys)))


class Queue(Struct):
    """The waiting conditional databases of some neighbouring candidates."""

    keys: range
    spool: Spool
    load: int = 0


class Level(Struct):
    node: Node
    source: Source
    queues: list[Queue] = field(default_factory=list)  # left to right. Replaced, never changed in place

    def clear_source(self) -> None:
        """Frees the level's own rows, unless they are the coded input."""
        for part in self.source.parts:
            if isinstance(part, Spool):
                part.clear(reuse_disk=True)


def source_of(queues: Sequence[Queue], *, owned: bool) -> Source:
    return Source([queue.spool for queue in queues], sum(queue.load for queue in queues), owned=owned)


def root_level(coded: CodedInput) -> Level:
    """Ranks ascend by count, so they run the other way from item numbers."""
    width = len(coded.frequent)
    node = Node((), array("I", range(width - 1, -1, -1)), coded.frequent.counts[::-1], coded.transactions)
    key_map = coded.item_of_code[:]
    kernels.reverse_numbers(key_map, width)
    keys = min(coded.key_count, sum(node.counts))
    return Level(node, Source([coded.rows], kernels.total_load(min(coded.row_count, keys), keys), key_map))


def even_ranges(keys: range, weights: Iterable[float], parts: int) -> list[range]:
    """Cuts keys into at most about 2 * `parts` ranges of like weight. A heavy key gets a range of its own."""
    if parts >= len(keys):
        return [range(key, key + 1) for key in keys]
    positive = array("d", (weight + 1 for weight in weights))
    target = sum(positive) / parts
    ranges, first, filled = [], keys.start, 0.0
    for key, weight in zip(keys, positive, strict=True):
        if filled and filled + weight > target:
            ranges.append(range(first, key))
            first, filled = key, 0.0
        filled += weight
    return [*ranges, range(first, keys.stop)]
