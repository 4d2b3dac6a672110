"""The ledger: the page file and the outline, which threads commit to and checkpoints are taken of."""

import threading
from array import array
from collections import deque
from collections.abc import Iterable
from contextlib import closing, suppress
from functools import cached_property
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from ssp_engine.cfp_tree.outline import Outline, Segment, Task
from ssp_engine.errors import DamagedStoreError
from ssp_engine.resources import Resources
from ssp_engine.search.advice import Samples
from ssp_engine.search.level import Node
from ssp_storage.pages import Extent, PageReader, PageWriter
from ssp_storage.sealed import read_document, write_document

CHECKPOINT_NAME = "checkpoint"


class OpenFrame(NamedTuple):
    """How far a task had come in one node when it was stopped. See `kernels.Driver.open_frames`."""

    head: bytes
    items: bytes
    first: int
    position: int
    last: int
    record: bytes
    descendants_size: int


class Ledger:
    """Goes on from the checkpoint in the scratch folder, if that is whole and of the same search."""

    def __init__(self, resources: Resources, page_file: Path, root: Node, settings: list[int | None]) -> None:
        self._resources = resources
        self._root = root
        self.is_kept = resources.disk.durable  # or else there will be no later attempt
        self.settings = [*settings, root.count, root.width, sum(root.counts) % 2**63]
        self._lock = threading.Lock()
        saved = self._restore(page_file) if self.is_kept else None
        self.pages = PageWriter(page_file, resources.disk, saved["pages"] if saved else 0)
        self.outline = Outline.from_document(saved["outline"]) if saved else Outline(root.items.tobytes())
        self.partitions: int = saved["partitions"] if saved else 0
        self.samples = Samples()
        self.changed = False
        self.mining = False  # the passes over the root's rows have ended
        for path in sorted(self.outline.nodes, key=len, reverse=True):
            if path in self.outline.nodes:
                self.outline.close_nodes(path, self.pages)

    def commit(
        self, task: Task, frames: list[OpenFrame], extents: Iterable[Extent], closed: int
    ) -> list[Task]:
        """Records what a task has done. Returns what is left of it, the shallowest first."""
        unclaimed = deque(extents)
        path, left = task.path, []
        with self._lock:
            for depth, frame in enumerate(frames):
                if depth:
                    path = (*path, frames[depth - 1].position)
                    self.outline.open_node(path, frame.head, frame.items)
                segment = Segment(frame.first, frame.position, bytearray(frame.record))
                _claim(segment, unclaimed, frame.descendants_size)
                self.outline.add(path, segment)
                left.append(Task(path, frame.position + (depth + 1 < len(frames)), frame.last))
            self.outline.closed_entries += closed
            self.changed = True
            self.outline.close_nodes(path, self.pages)
        return [each for each in left if each.first < each.last]

    def begin_partition(self, task: Task) -> list[Task]:
        """What is left to do in a partition that is about to be loaded."""
        if not self.mining:
            self._resources.control.report("mining", None)
        with self._lock:
            self.mining = True
            tasks = self.outline.tasks_left(task)
            self.partitions += bool(tasks)
            return tasks

    def unfinished_keys(self, node: Node, keys: range) -> list[range]:
        with self._lock:
            ranks = self.outline.unfinished_ranks(node.task(keys))
            return [range(each.start + node.evidence, each.stop + node.evidence) for each in ranks]

    def is_open(self, path: tuple[int, ...]) -> bool:
        with self._lock:
            return path in self.outline.nodes

    @cached_property
    def _work_before(self) -> array[float]:
        """A root entry's work grows with its count and with the candidates after it."""
        work = (count * (self._root.width - rank) for rank, count in enumerate(self._root.counts))
        return array("d", accumulate(work, initial=0))

    def fraction_done(self) -> float:
        """A rough share of the work. Below the root, a node's earlier entries count for more."""
        work, done = self._resources.control.work_before or self._work_before, 0.0
        with self._lock:
            nodes = self.outline.nodes
            weights: dict[tuple[int, ...], float] = {
                (rank,): work[rank + 1] - work[rank] for rank in nodes[()].open_children
            }
            done += sum(work[segment.last] - work[segment.first] for segment in nodes[()].segments)
            for path, node in list(nodes.items())[1:]:
                spans = [(segment.first, segment.last) for segment in node.segments]
                done += weights[path] * sum(_share(node.size, *span) for span in spans)
                weights |= {
                    (*path, r): weights[path] * _share(node.size, r, r + 1) for r in node.open_children
                }
        return done / work[-1] if work[-1] else 1.0

    def checkpoint(self) -> None:
        """Makes all that is committed survive a kill or a power cut."""
        with self._lock:
            if not (self.changed and self.is_kept):
                return
            self.changed = False
            document = {
                "pages": self.pages.seal(),
                "outline": self.outline.to_document(),
                "partitions": self.partitions,
            }
        self.pages.sync()
        self.keep(CHECKPOINT_NAME, document)

    def keep(self, name: str, document: dict[str, Any]) -> None:
        """Saves something for a later attempt at the same search."""
        write_document(self._resources.scratch / name, {"settings": self.settings, **document})

    def kept(self, name: str) -> dict[str, Any] | None:
        with suppress(FileNotFoundError, DamagedStoreError):
            document = read_document(self._resources.scratch / name)
            if document["settings"] == self.settings:
                return document
        return None

    def _restore(self, page_file: Path) -> dict[str, Any] | None:
        if saved := self.kept(CHECKPOINT_NAME):
            with suppress(DamagedStoreError), closing(PageReader(page_file, saved["pages"])) as reader:
                reader.check_all(self._resources.control.check)
                return saved
        with suppress(FileNotFoundError):
            (self._resources.scratch / CHECKPOINT_NAME).unlink()
            self._resources.control.note("The work kept earlier is damaged, so the search starts again.")
        return None


def _claim(segment: Segment, extents: deque[Extent], size: int) -> None:
    """Moves the first `size` bytes of the extents to the segment."""
    while size:
        address, available = extents.popleft()
        taken = min(size, available)
        segment.add_extent(address, taken)
        if taken < available:
            extents.appendleft(Extent(address + taken, available - taken))
        size -= taken


def _share(size: int, first: int, last: int) -> float:
    return (1 - first / size) ** 3 - (1 - last / size) ** 3
