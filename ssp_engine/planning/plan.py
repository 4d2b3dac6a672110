"""A plan, as data and as text."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from ssp_engine.planning.estimate import Estimate, Range
from ssp_engine.planning.ladder import shares_by_count
from ssp_engine.planning.profile import Profile
from ssp_engine.printable import printable
from ssp_engine.quantities import format_size
from ssp_engine.readers.summary import LONG_BASKET, counted

SHOWN_ITEMS = 5
LONGEST_NAME = 30
NARROW_RANGE = 1.1  # is not worth showing
_POWERS_OF_1000 = ["", "k", "M", "G", "T"]
_TIME_UNITS = [
    ("s", 1, 100),
    ("min", 60, 100),
    ("h", 3600, 48),
    ("days", 86400, 730),
    ("years", 31557600, 1e99),
]


@dataclass(frozen=True, repr=False)
class Plan:
    """Printing it gives what `ssp plan` shows."""

    profile: Profile
    estimates: list[Estimate]  # from the highest threshold down
    suggested: Estimate | None  # None if a threshold was given
    disk_room: int
    kind: str  # of the itemsets that are counted: "closed", "maximal", or under a length limit "stored"

    @property
    def transactions(self) -> int:
        return self.profile.transactions

    @property
    def items(self) -> int:
        return self.profile.items

    def to_dict(self) -> dict[str, Any]:
        """What `ssp plan --json` prints."""
        return {
            **self.profile._asdict(),
            "commonest_items": [
                {"item": item, "count": count} for item, count in self.profile.commonest_items
            ],
            "estimates": [each._asdict() for each in self.estimates],
            "suggested_min_count": self.suggested and self.suggested.min_count,
            "free_disk_bytes": self.disk_room,
        }

    def flag_for(self, estimate: Estimate) -> str:
        """The threshold as one would type it."""
        share = shares_by_count(self.transactions).get(estimate.min_count)
        return f"--min-support {_percent(float(share))}" if share else f"--min-count {estimate.min_count}"

    def __repr__(self) -> str:
        return "\n".join([*_describe(self.profile), "", *self._table(), *self._remarks()])

    def _table(self) -> list[str]:
        rows = [
            ["support", "count", "items", f"{self.kind} itemsets", "", "store", "", "scratch", "", "time", ""]
        ]
        for each in self.estimates:
            share = shares_by_count(self.transactions).get(each.min_count, each.support)
            itemsets = "{:,}".format if each.exact else _rough_number
            figures = [
                (itemsets, each.closed_itemsets, each.closed_itemsets_range),
                (_rough_size, each.store_bytes, each.store_bytes_range),
                (_rough_size, each.scratch_bytes, each.scratch_bytes_range),
                (_rough_time, each.seconds, each.seconds_range),
            ]
            cells = [cell for figure in figures for cell in _cells(*figure, each.lower_bound)]
            rows.append([_percent(float(share)), f"{each.min_count:,}", f"{each.frequent_items:,}", *cells])
        marks = [" ", *("*" if each is self.suggested else " " for each in self.estimates)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return [mark + _line(row, widths) for mark, row in zip(marks, rows, strict=True)]

    def _remarks(self) -> list[str]:
        remarks = []
        if not self.estimates[0].frequent_items:
            remarks.append(
                f"No item is in that many baskets: the commonest is in {self.profile.highest_count:,}."
            )
        if any(each.lower_bound for each in self.estimates):
            remarks.append(
                "> is only a lower bound, and may be far too low. `ssp plan` for one threshold tells more."
            )
        for each in self.estimates:
            if each.store_bytes + each.scratch_bytes > self.disk_room:
                remarks.append(
                    f"At {self.flag_for(each)} the run would not fit the {format_size(self.disk_room)} of "
                    "free disk. --max-len or --maximal needs less."
                )
                break
        if self.suggested:
            remarks.append(
                f"* Suggested: {self.flag_for(self.suggested)}. Its store answers at any higher one too."
            )
        return [""] * bool(remarks) + remarks


def _describe(profile: Profile) -> list[str]:
    weight = f" of total weight {profile.transactions:,}" * (profile.transactions != profile.baskets)
    median = f"over {LONG_BASKET}" if profile.median_length is None else profile.median_length
    lines = [
        f"{counted(profile.baskets, 'basket')}{weight} with {counted(profile.items, 'distinct item')}.",
        f"Items in a basket: mean {profile.mean_length:.1f}, median {median}, "
        f"at most {profile.longest_basket:,}.",
    ]
    if profile.commonest_items:
        shown = [
            f"{_shortened(printable(str(item)))} ({_percent(count / profile.transactions)})"
            for item, count in profile.commonest_items[:SHOWN_ITEMS]
        ]
        lines.append(f"Commonest: {', '.join(shown)}.")
    if profile.long_baskets:
        lines.append(
            f"Long enough to make trouble: {counted(profile.long_baskets, 'basket')} of more than "
            f"{LONG_BASKET} items. They make itemsets explode at low counts."
        )
    return lines


def _shortened(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 3]}..."


def _line(cells: list[str], widths: list[int]) -> str:
    """Figures are set to the right, and each range to the left, next to its figure."""
    is_range = [place > 3 and place % 2 == 0 for place in range(len(cells))]
    return "".join(
        f" {cell:<{width}}" * bool(width) if ranged else f"  {cell:>{width}}"
        for cell, width, ranged in zip(cells, widths, is_range, strict=True)
    ).rstrip()[1:]


def _cells(written: Callable[[float], str], value: float, span: Range, lower_bound: bool) -> list[str]:
    if lower_bound:
        return [f">{written(value)}", ""]
    low, high = written(span.low), written(span.high)
    if span.high <= NARROW_RANGE * span.low or low == high:
        return [written(value), ""]
    unit = high.partition(" ")[2]
    if unit and low.endswith(f" {unit}") and written(value).endswith(f" {unit}"):
        low, high = low.split()[0], high.split()[0]
    return [written(value), f"({low}-{high})"]


def _percent(share: float) -> str:
    return f"{Decimal(f'{100 * share:.3g}'):f}%"


def _two_digits(number: float) -> str:
    return f"{float(f'{number:.2g}'):g}"


def _rough_number(number: float) -> str:
    rounded = float(f"{number:.2g}")
    power = (len(f"{rounded:.0f}") - 1) // 3
    return (
        f"{rounded / 1000**power:g}{_POWERS_OF_1000[power]}"
        if power < len(_POWERS_OF_1000)
        else f"{rounded:g}"
    )


def _rough_size(size: float) -> str:
    number, unit = format_size(int(size)).split()
    return f"{_two_digits(float(number.replace(',', '')))} {unit}"


def _rough_time(seconds: float) -> str:
    name, length = next((name, length) for name, length, most in _TIME_UNITS if seconds < most * length)
    return f"{_two_digits(max(0.01, round(seconds / length, 2)))} {name}"
