"""Turns rows of cells into baskets or order lines, as a plan's layout and column roles say."""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.parse.baskets import BasketWriter
    from ssp_engine.kernels.parse.cells import QUOTE, SPACE, Splitter, dialect_of, stripped
    from ssp_engine.kernels.parse.dictionary import Dictionary, code_in
    from ssp_engine.kernels.parse.names import (
        CELL_END,
        Cell,
        Fault,
        copy_name,
        p_cell,
        text_of,
    )
    from ssp_engine.kernels.parse.selections import Selection, SelectionWriter, p_selection
    from ssp_engine.kernels.parse.values import UNREADABLE, quantity_mark, weight_in
    from ssp_engine.kernels.primitives import NONE, address_of, i64, p_u8, p_u32, u8, u32
    from ssp_engine.kernels.workspace import Space, Workspace

# A column's role. The letters are those of readers/plan.py.
IGNORED = cython.declare(cython.const[u8], 0x2D)  # "-"
ITEM = cython.declare(cython.const[u8], 0x69)  # "i": the cell is an item
VALUE = cython.declare(cython.const[u8], 0x76)  # "v": the column's label and the cell are an item
MARK = cython.declare(cython.const[u8], 0x6D)  # "m": the column's label is an item if the cell says so
KEY = cython.declare(cython.const[u8], 0x6B)  # "k": the cell is part of the basket's id
BASKET = cython.declare(cython.const[u8], 0x62)  # "b": the cell is the id of one basket with the row's item
WEIGHT = cython.declare(cython.const[u8], 0x77)  # "w"


@cython.final
@cython.cclass
class Labels:
    """A list of names, for a plan's columns or for the items that numbers stand for."""

    text: object
    ends: object
    start: p_u8
    offsets: p_u32

    def __init__(self, text: object, offsets: object) -> None:
        self.text, self.ends = text, offsets
        self.start = address_of(text)
        self.offsets = cython.cast(p_u32, address_of(offsets))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def at(self, index: i64) -> Cell:
        return Cell(self.start + self.offsets[index], self.offsets[index + 1] - self.offsets[index])


@cython.final
@cython.cclass
class RowCoder(Apart):
    """One thread's path from text to its basket writer, or to order lines that wait to be grouped."""

    splitter: Splitter
    out: SelectionWriter
    item_space: Space
    selection_space: Space
    composed: Space  # names and ids that are made of several cells

    plan: object
    roles: p_u8  # the last stands for all further columns
    last_role: i64
    labels: Labels
    terms: Dictionary  # the words of one-hot cells, or the numbers that stand for items
    has_terms: cython.bint
    true_terms: i64  # how many of those words come first and mean "present"
    item_separator: u8
    is_plain: cython.bint  # every cell is an item as it stands
    has_keys: cython.bint
    has_values: cython.bint
    has_weights: cython.bint
    key_columns: i64
    keeps_empty_rows: cython.bint

    items: p_cell
    item_count: i64
    selections: p_selection
    selection_count: i64
    composed_end: p_u8
    row: i64  # the row of the window that is in hand, for messages; -1 once all are selected
    empty_cells: i64
    lines_without_id: i64

    def __init__(self, writer: BasketWriter, workspace: Workspace, lines: object) -> None:
        self.out = SelectionWriter(writer, workspace, lines)
        self.splitter = Splitter(workspace)
        self.item_space = Space(workspace)
        self.selection_space = Space(workspace)
        self.composed = Space(workspace)
        self.plan = None

    def follow(self, plan: object) -> None:
        """Takes a `readers.plan.Plan` for the text to come."""
        if plan is self.plan:
            return
        self.plan = plan
        self.roles, self.last_role = address_of(plan.roles), len(plan.roles) - 1
        self.labels, self.terms, self.true_terms = plan.labels, plan.terms, plan.true_terms
        self.has_terms = plan.terms is not None
        self.item_separator = plan.item_separator
        self.is_plain = plan.roles == b"i" and not self.has_terms and not self.item_separator
        self.key_columns = plan.roles.count(b"k")
        self.has_keys = self.key_columns > 0 or b"b" in plan.roles
        self.has_values, self.has_weights = b"v" in plan.roles, b"w" in plan.roles
        self.keeps_empty_rows = plan.keeps_empty_rows
        self.out.is_in_order = plan.is_in_order
        self.splitter.dialect = dialect_of(plan.delimiter)
        self.splitter.drop_empty = self.is_plain or plan.delimiter == SPACE

    def code(self, text: object, start: i64, end: i64) -> None:
        """Codes whole rows. A `Fault` tells where the row at fault is."""
        self.splitter.text = address_of(text)
        try:
            with cython.nogil:
                while start < end:
                    start = self.code_window(start, end)
        except Fault as fault:
            problem, offset = fault.args
            if offset < 0:
                row: i64 = self.row if self.row >= 0 else self.out.row_at_fault()
                offset = self.splitter.row_start(row)
            raise Fault(problem, offset) from None

    def hand_in(self) -> dict[str, int]:
        self.out.lines.flush()
        figures = {"empty_cells": self.empty_cells, "lines_without_id": self.lines_without_id}
        self.empty_cells = self.lines_without_id = 0
        return figures

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def code_window(self, start: i64, end: i64) -> i64:
        end = self.splitter.split(start, end)
        if self.is_plain:
            self.select_all()
        else:
            self.select_by_role(end - start)
        self.row = -1
        self.out.write(self.selections, self.selection_count, self.items, self.item_count, self.has_keys)
        return end

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def select_all(self) -> cython.int:
        self.selection_space.hold((self.splitter.row_count + 1) * cython.sizeof(Selection))
        selections: p_selection = cython.cast(p_selection, self.selection_space.base)
        row_ends: p_u32 = self.splitter.row_ends
        row_stops: p_u32 = self.splitter.row_stops
        count: i64 = 0
        empty: i64 = 0
        row: i64
        for row in range(self.splitter.row_count):
            size: i64 = row_ends[row + 1] - row_ends[row]
            selection: p_selection = selections + count
            selection.end, selection.weight, selection.row = row_ends[row + 1], 1, row
            count += (size > 0) | self.keeps_empty_rows
            empty += row_stops[row + 1] - row_stops[row] - size if size else 0
        if self.splitter.dialect.delimiter != SPACE:
            self.empty_cells += empty
        self.items, self.item_count = self.splitter.cells, row_ends[self.splitter.row_count]
        self.selections, self.selection_count = selections, count
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def select_by_role(self, text_size: i64) -> cython.int:
        row_ends: p_u32 = self.splitter.row_ends
        cell_count: i64 = row_ends[self.splitter.row_count]
        most_items: i64 = cell_count + 1 + (text_size if self.item_separator else 0)
        most_selections: i64 = max(cell_count if self.has_keys else 0, self.splitter.row_count)
        self.item_space.hold(most_items * cython.sizeof(Cell))
        self.selection_space.hold((most_selections + 1) * cython.sizeof(Selection))
        self.composed.hold(text_size + self.label_bytes())
        self.items = cython.cast(p_cell, self.item_space.base)
        self.selections = cython.cast(p_selection, self.selection_space.base)
        self.composed_end = self.composed.base
        self.item_count = self.selection_count = 0
        row: i64
        for row in range(self.splitter.row_count):
            cells: p_cell = self.splitter.cells + row_ends[row]
            size: i64 = row_ends[row + 1] - row_ends[row]
            if self.keeps_empty_rows or not all_empty(cells, size):
                self.row = row
                self.select_row(cells, size)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def label_bytes(self) -> i64:
        """The most that the labels of VALUE columns can add to the window's text."""
        if not self.has_values:
            return 0
        row_ends: p_u32 = self.splitter.row_ends
        total: i64 = 0
        row: i64
        for row in range(self.splitter.row_count):
            total += self.labels.offsets[min(row_ends[row + 1] - row_ends[row], self.last_role)]
        return total

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def select_row(self, cells: p_cell, size: i64) -> cython.int:
        first_item: i64 = self.item_count
        key: Cell = Cell(self.composed_end, 0)
        key_parts: i64 = 0
        weight: i64 = UNREADABLE if self.has_weights else 1
        column: i64
        for column in range(size):
            role: u8 = self.roles[min(column, self.last_role)]
            cell: Cell = cells[column]
            if role in (IGNORED, BASKET):
                continue
            if cell.size == 0:
                self.empty_cells += role in (ITEM, VALUE)
            elif role == MARK:
                self.items[self.item_count] = self.labels.at(column)
                self.item_count += self.is_marked(cell, column)
            elif role == ITEM:
                self.select_items(cell)
            elif role == KEY:
                key = self.joined(key, cell) if key_parts else cell
                key_parts += 1
            elif role == VALUE:
                name: p_u8 = self.composed_end
                self.composed_end = copy_name(copy_name(name, self.labels.at(column)), cell)
                self.select_item(Cell(name, self.composed_end - name))
            elif role == WEIGHT:
                weight = weight_in(cell)
                if weight == UNREADABLE:
                    self.refuse(role, cell, column)
            else:
                self.refuse(role, cell, column)
        if weight == UNREADABLE:
            self.refuse(WEIGHT, Cell(self.composed_end, 0), 0)
        if self.has_keys and not self.key_columns:
            return self.select_baskets(cells, size, first_item)
        if key_parts < self.key_columns:
            self.lines_without_id += self.item_count > first_item
            self.item_count = first_item
        else:
            self.close_selection(key, weight)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def select_baskets(self, cells: p_cell, size: i64, first_item: i64) -> cython.int:
        """A row of the vertical layout: one selection of its item for each of its baskets."""
        if self.item_count == first_item:
            self.refuse(BASKET, cells[0], 0)
        item: Cell = self.items[first_item]
        self.item_count = first_item
        column: i64
        for column in range(size):
            if self.roles[min(column, self.last_role)] == BASKET and cells[column].size:
                self.select_item(item)
                self.close_selection(cells[column], 1)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def close_selection(self, key: Cell, weight: i64) -> cython.void:
        self.selections[self.selection_count] = Selection(self.item_count, weight, key, self.row)
        self.selection_count += 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def select_item(self, name: Cell) -> cython.void:
        self.items[self.item_count] = name
        self.item_count += name.size > 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def select_items(self, cell: Cell) -> cython.void:
        if self.has_terms:
            term: u32 = code_in(self.terms.table, cell)
            self.select_item(cell if term == NONE else self.labels.at(term))
        elif self.item_separator:
            self.select_listed(cell)
        else:
            self.select_item(cell)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def select_listed(self, cell: Cell) -> cython.void:
        """The items of `a, b`, of `{a,b}` or of `['a', 'b']`."""
        items: Cell = within(within(cell, ord("["), ord("]")), ord("{"), ord("}"))
        start: i64 = 0
        end: i64
        for end in range(items.size + 1):
            if end == items.size or items.start[end] == self.item_separator:
                item: Cell = stripped(items.start + start, end - start)
                if items.size < cell.size:
                    item = within(within(item, ord("'"), ord("'")), QUOTE, QUOTE)
                self.select_item(item)
                start = end + 1

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def joined(self, key: Cell, part: Cell) -> Cell:
        """The id with one more part. An id that is already composed grows in place."""
        if key.start + key.size != self.composed_end:
            copy: p_u8 = self.composed_end
            self.composed_end = copy_name(copy, key)
            key = Cell(copy, key.size)
        self.composed_end[0] = CELL_END
        self.composed_end = copy_name(self.composed_end + 1, part)
        return Cell(key.start, key.size + 1 + part.size)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def is_marked(self, cell: Cell, column: i64) -> i64:
        if cell.size == 1 and cell.start[0] | 1 == ord("1"):
            return cell.start[0] & 1
        term: u32 = code_in(self.terms.table, cell)
        mark: i64 = quantity_mark(cell) if term == NONE else term < self.true_terms
        return self.refuse(MARK, cell, column) if mark == UNREADABLE else mark

    @cython.cfunc
    @cython.with_gil
    @cython.exceptval(-1, check=False)
    def refuse(self, role: u8, cell: Cell, column: i64) -> cython.int:
        if role == WEIGHT:
            problem = f"the weight {text_of(cell)} is not a whole number of 0 or more. Check --weight-col"
        elif role == MARK:
            problem = (
                f"column {text_of(self.labels.at(column))} has {text_of(cell)}, which is no quantity, nor "
                "true or false. Correct it, give --ignore-col for that column, or give --layout table"
            )
        elif role == BASKET:
            problem = "the row has basket ids but no item. Fill it in, or remove the row"
        else:
            problem = (
                f"{text_of(cell)} is in column {column + 1}, and the table has only {self.last_role}. "
                "Put quotes around any cell that contains the delimiter, or check --delimiter"
            )
        raise Fault(problem, -1)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def all_empty(cells: p_cell, size: i64) -> cython.bint:
    column: i64 = 0
    while column < size and cells[column].size == 0:
        column += 1
    return column == size


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def within(cell: Cell, opening: u8, closing: u8) -> Cell:
    """What is between the two bytes, if the cell starts and ends with them."""
    if cell.size >= 2 and cell.start[0] == opening and cell.start[cell.size - 1] == closing:
        return stripped(cell.start + 1, cell.size - 2)
    return cell
