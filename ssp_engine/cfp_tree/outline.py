"""The outline of a tree under construction: which parts are finished, and where their bytes lie.

A node is known by its *path*: the rank of the entry taken at each node from the root down. A node that
several tasks share stays open until all of its entries are in. It then becomes one entry of its parent.
"""

from array import array
from bisect import bisect
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

from ssp_engine.cfp_tree.sections import Tree
from ssp_engine.kernels import search as kernels
from ssp_engine.structs import Struct, field
from ssp_storage.pages import Extent, PageWriter

Path = tuple[int, ...]


class Task(NamedTuple):
    """The entries [first, last) of a node, with their subtrees. Any rows that include theirs will do."""

    path: Path
    first: int
    last: int


class Segment(Struct):
    """What a task leaves: its entries, and the extents of their subtrees."""

    first: int
    last: int
    record: bytearray
    extents: array[int] = field(default_factory=lambda: array("Q"))  # addresses and sizes in turn

    def add_extent(self, address: int, size: int) -> None:
        if self.extents and self.extents[-2] + self.extents[-1] == address:
            self.extents[-1] += size
        elif size:
            self.extents.extend((address, size))

    def absorb(self, later: Segment) -> None:
        self.last = later.last
        self.record += later.record
        if later.extents:
            self.add_extent(*later.extents[:2])
            self.extents += later.extents[2:]


class OpenNode(Struct):
    head: bytes  # of the parent's entry
    items: bytes  # of its own entries, 32 bits each
    segments: list[Segment] = field(default_factory=list)  # in order, and never adjacent
    open_children: set[int] = field(default_factory=set)

    @property
    def size(self) -> int:
        return len(self.items) // 4

    def insert(self, segment: Segment) -> None:
        place = bisect(self.segments, segment.first, key=lambda each: each.first)
        self.segments.insert(place, segment)
        for left in (place, place - 1):
            if (
                0 <= left < len(self.segments) - 1
                and self.segments[left].last == self.segments[left + 1].first
            ):
                self.segments[left].absorb(self.segments.pop(left + 1))

    def is_complete(self) -> bool:
        return sum(each.last - each.first for each in self.segments) == self.size


class Outline:
    """Not safe for threads: its owner holds a lock."""

    def __init__(self, root_items: bytes) -> None:
        self.nodes: dict[Path, OpenNode] = {(): OpenNode(b"", root_items)}
        self.closed_entries = 0

    def open_node(self, path: Path, head: bytes, items: bytes) -> None:
        self.nodes[path] = OpenNode(head, items)
        self.nodes[path[:-1]].open_children.add(path[-1])

    def add(self, path: Path, segment: Segment) -> None:
        if segment.last > segment.first:
            self.nodes[path].insert(segment)

    def close_nodes(self, path: Path, pages: PageWriter) -> None:
        """Writes the record of each node that is now complete, from this one up. The root stays open."""
        while path and self.nodes[path].is_complete():
            node = self.nodes[path]
            (whole,) = node.segments
            link = kernels.encode_link(len(whole.record), sum(whole.extents[1::2]), node.items)
            whole.add_extent(*pages.append(memoryview(whole.record)))
            del self.nodes[path]
            path, rank = path[:-1], path[-1]
            self.nodes[path].open_children.remove(rank)
            self.add(path, Segment(rank, rank + 1, bytearray(node.head + link), whole.extents))

    def unfinished_ranks(self, within: Task) -> Iterator[range]:
        """The entries of a task that are not complete. Its node may have closed, or not be open yet."""
        first = within.first
        if within.path not in self.nodes:
            return
        for segment in self.nodes[within.path].segments:
            if first < min(segment.first, within.last):
                yield range(first, min(segment.first, within.last))
            first = max(first, segment.last)
        if first < within.last:
            yield range(first, within.last)

    def tasks_left(self, within: Task) -> list[Task]:
        """What remains of a task, the shallowest first."""
        tasks, parts = [], [within]
        for part in parts:
            for ranks in self.unfinished_ranks(part):
                first = ranks.start
                for rank in sorted(each for each in self.nodes[part.path].open_children if each in ranks):
                    child = (*part.path, rank)
                    parts.append(Task(child, 0, self.nodes[child].size))
                    tasks.append(Task(part.path, first, rank))
                    first = rank + 1
                tasks.append(Task(part.path, first, ranks.stop))
        return [task for task in tasks if task.first < task.last]

    def finish(self, pages: PageWriter) -> Tree:
        """Writes the root's record, once all its entries are in."""
        root = self.nodes[()]
        assert root.is_complete()
        whole = root.segments[0] if root.segments else Segment(0, 0, bytearray())
        record: Extent = pages.append(memoryview(whole.record))
        directory = whole.extents + array("Q", record if record.size else ())
        return Tree(directory, record.size, sum(whole.extents[1::2]), self.closed_entries)

    def to_document(self) -> dict[str, Any]:
        nodes = [
            (
                path,
                node.head,
                node.items,
                [(s.first, s.last, bytes(s.record), s.extents.tobytes()) for s in node.segments],
            )
            for path, node in self.nodes.items()
        ]
        return {"nodes": nodes, "closed_entries": self.closed_entries}

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        outline = cls(document["nodes"][0][2])
        outline.closed_entries = document["closed_entries"]
        for path, head, items, segments in document["nodes"]:
            if path:
                outline.open_node(tuple(path), head, items)
            for first, last, record, extents in segments:
                outline.add(tuple(path), Segment(first, last, bytearray(record), array("Q", extents)))
        return outline
