"""Writes CSV, JSON Lines and FIMI. The threads that search make the lines, and the caller writes them."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from itertools import chain, islice
from typing import Any

from ssp_engine.analysis.batches import RuleBatch
from ssp_engine.analysis.measures import MEASURES
from ssp_engine.analysis.stretches import Finish
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import UsageError
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import formats
from ssp_engine.memory import KIB, MIB
from ssp_engine.results.columns import BASKET, ITEM, Columns, item_lists, numbers
from ssp_engine.results.dialects import DIALECTS
from ssp_engine.results.labels import Labels
from ssp_engine.results.sheets import SHEET_SIZE, Sheets
from ssp_engine.results.writer import Sink, Writer

PURPOSE = "formatting the results"
# A tail of few measures is made anew about as fast as it is fetched from beyond the processor's cache.
TAIL_MEMORY_PER_MEASURE = 512 * KIB
LEAST_TAIL_MEMORY = 128 * KIB
MOST_TAIL_MEMORY = 6 * MIB
# A family's lines are made together, so with longer names than this they would seldom fit a sheet.
LONGEST_FOLDED_NAME = 128


class Lines:
    """Whole lines, in the first `size` bytes of a sheet."""

    def __init__(self, sheet: memoryview, size: int, rows: int) -> None:
        self.sheet, self.size, self.rows = sheet, size, rows

    def __len__(self) -> int:
        return self.rows


class TextWriter(Writer):
    def __init__(self, format: str, tree: StoredTree, columns: Columns, scope: ExitStack) -> None:
        super().__init__(format, tree, columns, scope)
        self._dialect = DIALECTS[format](columns, tree.items.integers)
        in_lists = Labels(tree.items, self._dialect, columns.subjects[-1], tree.memory, scope)
        self._labels = dict.fromkeys(columns.subjects, in_lists)
        if ITEM in columns.subjects:
            self._labels[ITEM] = Labels(tree.items, self._dialect, ITEM, tree.memory, scope)
        self._longest = in_lists.longest
        self._sheets = scope.enter_context(closing(Sheets(tree.memory, PURPOSE)))
        wanted = min(TAIL_MEMORY_PER_MEASURE * max(1, len(columns.measures)), MOST_TAIL_MEMORY)
        self._tail_memory = max(LEAST_TAIL_MEMORY, min(wanted, tree.memory.available // 16))
        self.finish = Finish(
            self._formatting, self._tail_memory + SHEET_SIZE, unfolds=self._longest <= LONGEST_FOLDED_NAME
        )

    def write(self, batches: Iterable[Lines], sink: Sink) -> None:
        pending = iter(batches)
        first = list(islice(pending, 1))  # a query that fails at once leaves no header
        sink(self._dialect.header.encode())
        for lines in chain(first, pending):
            sink(lines.sheet[: lines.size])
            self._sheets.give_back(lines.sheet)

    def bytes_per_row(self, sample: Lines) -> float:
        return sample.size / sample.rows

    @contextmanager
    def _formatting(self) -> Iterator[Callable[[RuleBatch], Iterator[Lines]]]:
        """What one thread formats with."""
        joints, subjects = self._dialect.joints(), self.columns.subjects
        layouts = [
            (formats.packed_pieces([joint, self._dialect.separator]), labels.text, labels.ends, labels.slots)
            for joint, labels in zip(joints, self._labels.values(), strict=False)
        ]
        with (
            self.tree.memory.allocate(self._tail_memory, PURPOSE) as kept,
            self.tree.memory.allocate(len(self.tree.items), PURPOSE) as marks,
        ):
            tails = formats.Tails(
                formats.packed_pieces([*joints[len(subjects) :], self._dialect.infinity]),
                bytes(map(MEASURES.index, self.columns.measures)),
                self.tree.manifest.transactions,
                _power_table(),
                kept.view,
            )
            families = formats.Families(tails, marks.view, min(self._longest, LONGEST_FOLDED_NAME))
            yield partial(self._lines_of, formats.LineWriter(layouts, tails), families)

    def _lines_of(self, kernel: Any, families: Any, batch: RuleBatch) -> Iterator[Lines]:
        self._check_names(batch)
        kernel.aim_at(
            [
                (None, numbers(batch, name)) if name == BASKET else item_lists(batch, name)
                for name in self.columns.subjects
            ]
        )
        write = kernel.write if batch.optional is None else partial(kernel.write_folded, families)
        row, sheet_size = 0, SHEET_SIZE
        while row < len(batch):
            sheet = self._sheets.take(sheet_size)
            row, rows, size = write(batch, row, sheet)
            if rows:
                yield Lines(sheet, size, rows)
            else:
                self._sheets.give_back(sheet)
                sheet_size *= 2

    def _check_names(self, batch: RuleBatch) -> None:
        for column in self.columns.of_items:
            if refused := self._labels[column].refused:
                for item in filter(refused.__getitem__, item_lists(batch, column).items):
                    raise UsageError(
                        f"FIMI cannot carry the item {self.tree.items.name_of(item)!r}, as its lines are "
                        "plain names with blanks between them. Use the format csv, jsonl or parquet."
                    )


@cache
def _power_table() -> bytes:
    table: bytes = formats.power_table()
    return table
