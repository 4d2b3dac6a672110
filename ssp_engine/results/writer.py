"""What each format's writer offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

from ssp_engine.analysis.stretches import Finish
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.exits import ExitStack
from ssp_engine.results.columns import Columns

Sink = Callable[[bytes | memoryview], object]


class Writer(ABC):
    """Writes one listing. What it holds is released when `scope` ends."""

    finish: Finish[Any] | None = None  # if it is set, the writer takes what that makes of the batches

    def __init__(self, format: str, tree: StoredTree, columns: Columns, scope: ExitStack) -> None:
        self.format = format
        self.tree = tree
        self.columns = columns
        self.scope = scope

    @abstractmethod
    def write(self, batches: Iterable[Any], sink: Sink) -> None:
        """Gives a whole file to `sink`, piece by piece. It may be called more than once."""

    def bytes_per_row(self, sample: Any) -> float:
        sizes: list[int] = []
        self.write([sample], lambda piece: sizes.append(len(piece)))
        return sum(sizes) / len(sample)
