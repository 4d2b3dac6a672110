"""Words for what was read."""

from typing import Any

LONG_BASKET = 100  # items. A few baskets this long can hold most of a sparse input's itemsets
_UNUSUAL_SHARE = 0.05  # where more baskets than this are long, that is simply what the data is like


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe_reading(summary: dict[str, Any]) -> list[str]:
    """Lines for the closing summary, from `CodedInput.summary`."""
    if "baskets" not in summary:
        return []
    read = f"Read {counted(summary['baskets'], 'basket')}"
    if summary["transactions"] != summary["baskets"]:
        read += f" of total weight {summary['transactions']:,}"
    parts = [f"{read} with {counted(summary['items'], 'distinct item')}"]
    for key, noun, fate in [
        ("repeats_merged", "repeated item", "merged"),
        ("empty_cells", "empty cell", "skipped"),
        ("lines_without_id", "line", "without a basket id skipped"),
    ]:
        if summary[key]:
            parts.append(f"{counted(summary[key], noun)} {fate}")
    lines = ["; ".join(parts) + "."]
    if 0 < summary["long_baskets"] <= max(1, _UNUSUAL_SHARE * summary["baskets"]):
        lines.append(
            f"Unusually long: {counted(summary['long_baskets'], 'basket')} of more than {LONG_BASKET} items, "
            f"the longest with {summary['longest_basket']:,}. These often explain a slow run."
        )
    return lines
