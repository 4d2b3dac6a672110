"""Finds a table's header, under whatever title is above it, and knows the names that columns usually have."""

import itertools

from ssp_engine.errors import InputError
from ssp_engine.input_options import InputOptions
from ssp_engine.readers.sample import (
    Row,
    Sample,
    all_distinct,
    column_of,
    filled,
    folded,
    has_digit,
    is_mark,
    is_number,
    is_position,
    listed,
    places_of,
    usual,
)

_TITLE_ROWS = 20  # how far down a header is looked for
_ENOUGH_ROWS = 8  # to tell a title from a first basket


def _compounds(stems: str, endings: str) -> frozenset[str]:
    return frozenset(map("".join, itertools.product(stems.split(), ["", *endings.split()])))


_NUMBERINGS = "id no nr num number key code ref"
BASKET_NAMES = {"tid"} | _compounds(
    "order transaction trans txn tx invoice basket receipt bill cart session ticket purchase visit",
    _NUMBERINGS,
)
# Who bought it. That is the basket only if there is nothing else that could be.
OWNER_NAMES = {"id", "uid", "index", "unnamed0", "indexlevel0"} | _compounds(
    "customer user member client row", _NUMBERINGS
)
ITEM_NAMES = {"stockcode", "description"} | _compounds(
    "item product article sku", _NUMBERINGS + " s name title description desc list"
)
ID_NAMES = BASKET_NAMES | OWNER_NAMES
_KNOWN_NAMES = ID_NAMES | ITEM_NAMES


def is_id_name(name: str) -> bool:
    return not name or folded(name) in ID_NAMES or "id" in name.lower().replace("_", " ").split()


def _numbered_stem(row: Row) -> str | None:
    """The stem of `Item 1, Item 2, Item 3`, or "" for `0, 1, 2`. Two other names may be among them."""
    numbered = [(stem, cell[len(stem) :]) for cell in row if (stem := cell.rstrip("0123456789")) != cell]
    stem = numbered[len(numbered) // 2][0] if numbered else ""
    numbers = sorted(int(number[:9]) for other, number in numbered if other == stem)
    if len(numbers) < max(2, filled(row) - 2) or numbers[0] > 2:
        return None
    return stem if numbers == list(range(numbers[0], numbers[0] + len(numbers))) else None


def _stands_out(cell: str, below: Row) -> bool:
    """A word above numbers, dates, codes or marks."""
    if not cell or len(below) < 2 or cell in below or is_number(cell):
        return False
    if all(map(is_number, below)) or (all(map(is_mark, below)) and not is_mark(cell)):
        return True
    return not has_digit(cell) and len(below) >= 4 and all(map(has_digit, below))


def is_header(row: Row, below: list[Row]) -> bool | None:
    """None where the rows do not show it either way."""
    below = [other for other in below if any(other)]
    transposed = itertools.zip_longest(row, *below, fillvalue="")
    columns = [list(filter(None, column[1:])) for column in itertools.islice(transposed, len(row))]
    cells = [cell for cell in row if cell]
    recurring = sum(cell in column for cell, column in zip(row, columns, strict=True))
    elsewhere = set(cells).intersection(itertools.chain.from_iterable(below))
    stem = _numbered_stem(row)
    if not cells or (2 * recurring >= len(cells) and stem is None):
        return False
    if not elsewhere and any(folded(cell) in _KNOWN_NAMES for cell in cells):
        return True
    if stem is not None and len(row) >= max(map(len, below), default=0):
        words = [cell for column in columns for cell in column if not is_mark(cell)]
        if not stem:
            return len(cells) > 2 and len(below) > 1 and 2 * sum(map(is_number, words)) <= len(words)
        return len(below) > 1 and not any(word.startswith(stem) and has_digit(word) for word in words)
    if not any(map(is_number, cells)) and any(map(_stands_out, row, columns, strict=True)):
        return True
    return False if elsewhere or any(map(has_digit, cells)) else None


def named_columns(options: InputOptions) -> list[str]:
    given = [*options.transaction_col, options.item_col, options.weight_col, *options.ignore_col]
    return [str(column) for column in given if column is not None and not is_position(column)]


def _first_wide_row(rows: list[Row]) -> int:
    """Passes over rows at the top that are too narrow to belong to a table as regular as the one below."""
    content = [index for index, row in enumerate(rows) if any(row)]
    width, share = usual(filled(rows[index]) for index in content)
    if share < 0.5 or width < 2:
        return content[0]
    return next(
        index for index in content if filled(rows[index]) >= max(2, width - 1) or index >= _TITLE_ROWS
    )


def _after_gap(rows: list[Row], first: int) -> int | None:
    """The row that follows the first empty one below `first`, if that is near the top."""
    pairs = itertools.pairwise(range(first, min(len(rows), _TITLE_ROWS)))
    return next((index for above, index in pairs if any(rows[index]) and not any(rows[above])), None)


def _header_candidates(rows: list[Row]) -> list[int]:
    top = next(index for index, row in enumerate(rows) if any(row))
    candidates = [_first_wide_row(rows), top]
    gap = _after_gap(rows, top)
    return candidates if gap is None else [gap, *candidates]


def header_row(sample: Sample, options: InputOptions) -> int | None:
    """The index of the row that names the columns, if one clearly does or the options say so."""
    rows = sample.rows
    if options.header is False or not any(map(any, rows)):
        return None
    candidates = _header_candidates(rows)
    named = named_columns(options)
    for index in range(min(len(rows), _TITLE_ROWS) if named else 0):
        if all(places_of(name, rows[index]) for name in named):
            return index
    if options.skip_rows is not None:
        candidates = candidates[-1:]
    # Above ragged rows, only a header that numbers its columns shows where a title ends.
    numbering = [index for index, row in enumerate(rows[:_TITLE_ROWS]) if _numbered_stem(row)][:1]
    found = next(
        (index for index in candidates + numbering if is_header(rows[index], rows[index + 1 :])), None
    )
    if found is not None:
        return found
    likeliest = candidates[-1] if options.layout in ("baskets", "vertical") else candidates[-2:][0]
    if named or options.header:
        return likeliest
    verdict = is_header(rows[likeliest], rows[likeliest + 1 :])
    if options.layout == "onehot":
        return None if all(map(is_mark, rows[likeliest])) else likeliest
    if options.layout == "table":
        is_unlike_data = all_distinct(rows[likeliest]) and not any(map(is_number, rows[likeliest]))
        recurs = any(cell in column_of(rows[likeliest + 1 :], at) for at, cell in enumerate(rows[likeliest]))
        return likeliest if verdict is None or (is_unlike_data and not recurs) else None
    if verdict is None and (options.layout == "long" or options.transaction_col):
        raise sample.unclear(
            "its first row could be a header or an order line",
            {"a header": "--header", "an order line": "--no-header"},
        )
    return None


def refuse_second_header(sample: Sample, header: int) -> None:
    """A row of units or of further names would otherwise be mined as a basket."""
    row, *below = [row for row in sample.rows[header + 1 :] if any(row)] or [[]]
    if len(below) >= _ENOUGH_ROWS and is_header(row, below):
        raise sample.unclear(
            f"{listed(row[:3])} looks like a second row of the header",
            {
                "that row as the header": f"--skip-rows {header + 1} (or else remove it from the file)",
                "that row as data": "--header",
            },
        )


def refuse_doubtful_header(sample: Sample, header: int, options: InputOptions) -> None:
    """Above baskets, a row that is merely unlike the others may be a basket too."""
    row = sample.rows[header]
    is_known = all(folded(cell) in _KNOWN_NAMES for cell in row if cell)
    if not (is_known or _numbered_stem(row) is not None or named_columns(options)):
        raise sample.unclear(
            f"{listed(row[:3])} could be a header or a basket",
            {"a header": "--header", "a basket": "--no-header"},
        )


def refuse_title(sample: Sample) -> None:
    """With no header below it, a title is known only by standing apart and sharing nothing with the rest."""
    rows = sample.rows
    top = next((index for index, row in enumerate(rows) if any(row)), 0)
    gap = _after_gap(rows, top)
    if gap is None or sum(map(any, rows[gap:])) < _ENOUGH_ROWS or _after_gap(rows, gap) is not None:
        return
    above = set(itertools.chain.from_iterable(rows[:gap])) - {""}
    if not all(map(is_number, above)) and above.isdisjoint(itertools.chain.from_iterable(rows[gap:])):
        raise sample.unclear(
            "what is above the empty row looks like a title",
            {"a title": f"--skip-rows {gap}", "data": "--skip-rows 0"},
        )


def no_such_column(sample: Sample, flag: str, column: object, names: Row | None, width: int) -> InputError:
    known = (
        f"Its columns are {listed(names)}"
        if names
        else f"It has no header: give a position from 1 to {width}"
    )
    return InputError(f"{flag}: {sample.origin} has no column {column!r}. {known}.")
