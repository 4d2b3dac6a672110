"""Reads the numbers that users type, exactly: sizes, durations, supports and ratios."""

import math
import operator
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any

_DECIMAL = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{1,3})?"
_SIZE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"]
_SECONDS: dict[str, int | Fraction] = {
    "": 1,
    "ms": Fraction(1, 1000),
    "s": 1,
    "m": 60,
    "min": 60,
    "h": 3600,
    "d": 86400,
}
MAX_COUNT = 2**63 - 1


def parse_size(value: Any) -> int:
    """Bytes, from an int or from text such as 128MiB or 2G. Units are binary."""
    match = re.fullmatch(rf"({_DECIMAL}) ?(?:([kmgt])i?)?b?", str(value).strip().lower())
    if not match or not Fraction(match[1]):
        raise ValueError(f"{value!r} is not a size. Give one such as 128MiB or 2G.")
    return int(Fraction(match[1]) * 1024 ** " kmgt".index(match[2] or " "))


def format_size(size: int) -> str:
    power = min(len(_SIZE_UNITS) - 1, max(0, size.bit_length() - 1) // 10)
    return f"{size / 1024**power:,.{1 if power else 0}f} {_SIZE_UNITS[power]}"


def parse_duration(value: Any) -> float:
    """Seconds, from a number, a timedelta, or text such as 90s, 15m or 1h30m."""
    text = str(value.total_seconds() if hasattr(value, "total_seconds") else value).lower().replace(" ", "")
    if not re.fullmatch(rf"(?:{_DECIMAL}(?:ms|min|[smhd]))*(?:{_DECIMAL})?", text) or not text:
        raise ValueError(f"{value!r} is not a duration. Give one such as 90s, 15m or 1h30m.")
    return float(
        sum(Fraction(number) * _SECONDS[unit] for number, unit in re.findall(rf"({_DECIMAL})([a-z]*)", text))
    )


def whole_number(least: int) -> Callable[[Any], int]:
    def parse(value: Any) -> int:
        try:
            number = int(value) if isinstance(value, str) else operator.index(value)
        except ValueError, TypeError:
            raise ValueError(f"{value!r} is not a whole number.") from None
        if not least <= number <= MAX_COUNT:
            raise ValueError(f"give a whole number from {least} to 2^63 - 1, not {number}.")
        return number

    return parse


def _simplest_between(low: Fraction, high: Fraction) -> Fraction:
    """The fraction with the least denominator strictly between two non-negative ones."""
    whole = math.floor(low)
    if whole + 1 < high:
        return Fraction(whole + 1)
    if low == whole:
        return whole + Fraction(1, math.floor(1 / (high - whole)) + 1)
    return whole + 1 / _simplest_between(1 / (high - whole), 1 / (low - whole))


def parse_ratio(value: Any) -> Fraction:
    """Text is an exact decimal or percentage. A float means the simplest fraction that rounds to it."""
    if isinstance(value, Fraction) and value >= 0:
        return value
    if isinstance(value, float) and 0 < value < 2**53:
        below, above = (Fraction(math.nextafter(value, toward)) for toward in (0, math.inf))
        return _simplest_between((below + Fraction(value)) / 2, (above + Fraction(value)) / 2)
    match = re.fullmatch(rf"({_DECIMAL}) ?(%?)", str(value).strip().lower())
    if not match:
        raise ValueError(f"{value!r} is not a number such as 0.8 or 80%.")
    return Fraction(match[1]) / (100 if match[2] else 1)


def parse_support(value: Any) -> Fraction:
    support = parse_ratio(value)
    if support == 0:
        raise ValueError(
            "a support of 0 takes in itemsets that never occur. For all that do, give --min-count 1."
        )
    if str(value).strip().isdigit() and not isinstance(value, Fraction):
        whole = "100%" if support == 1 else f"{support}%"
        raise ValueError(f"{value} could be a share or a count. Give {whole} or --min-count {support}.")
    if support > 1:
        raise ValueError(
            f"{value} is more than all baskets. Give a share such as 0.05 or 5%, or --min-count."
        )
    return support


def count_for(support: Fraction, transactions: int) -> int:
    """The least count that reaches a support."""
    return max(1, math.ceil(support * transactions))
