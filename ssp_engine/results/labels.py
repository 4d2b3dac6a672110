"""The items' names as a format writes them, worked out once for all of a listing."""

from bisect import bisect_right
from collections.abc import Iterator

from ssp_engine.cfp_tree.catalogue import ItemCatalogue
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import formats
from ssp_engine.memory import MemoryManager
from ssp_engine.results.dialects import Dialect

PURPOSE = "the names of the items"
PADDING = 32  # the kernel reads this far past the end of a name


class Labels:
    """`text` and `ends` are laid out as the catalogue's names are. Their memory lasts as long as `scope`."""

    def __init__(
        self, catalogue: ItemCatalogue, dialect: Dialect, column: str, memory: MemoryManager, scope: ExitStack
    ) -> None:
        self._catalogue = catalogue
        self._dialect = dialect
        self._column = column
        self.refused: bytearray | None = None  # marks the items that the format cannot carry, if any

        def allocate(size: int) -> memoryview:
            return scope.enter_context(memory.allocate(size, PURPOSE)).view

        # Two passes, so that no list of changed names grows beside the books.
        growth = sum(len(label) - len(self._name(item)) for item, label in self._changes())
        self.text = allocate(len(catalogue.names) + growth + PADDING)
        self.ends = catalogue.name_ends
        if growth:
            self.ends = allocate(8 * len(catalogue)).cast("Q")
            self._fill()
        else:
            self.text[: len(catalogue.names)] = catalogue.names
        self.slots = allocate(formats.slots_size(len(catalogue)))
        formats.fill_slots(self.slots, self.text, self.ends, dialect.separator.encode())
        self.longest: int = formats.longest_name(self.text, self.ends)

    def _name(self, item: int) -> memoryview:
        ends = self._catalogue.name_ends
        return self._catalogue.names[ends[item - 1] if item else 0 : ends[item]]

    def _changes(self) -> Iterator[tuple[int, bytes]]:
        """Each item whose label is not its name. The label is then the longer."""
        position = 0
        while match := self._dialect.special.search(self._catalogue.names, position):
            item = bisect_right(self._catalogue.name_ends, match.start())
            position = self._catalogue.name_ends[item]
            name = str(self._name(item), "utf-8")
            label = self._dialect.label(name, self._column)
            if label is None:
                self.refused = self.refused or bytearray(len(self._catalogue))
                self.refused[item] = True
            elif label != name:
                yield item, label.encode()

    def _fill(self) -> None:
        changes = self._changes()
        changed, changed_label = next(changes)
        end = 0
        for item in range(len(self._catalogue)):
            label = changed_label if item == changed else self._name(item)
            if item == changed:
                changed, changed_label = next(changes, (-1, b""))
            self.text[end : end + len(label)] = label
            end = self.ends[item] = end + len(label)
