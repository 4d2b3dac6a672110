"""Words for what was read."""

from typing import Any
lazy import unicodedata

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
    if summary.get("lookalikes"):
        first, second = (repr(name[:60]) for name in summary["lookalikes"])
        lines.append(
            f"These differ only in case, blanks or a full stop, and stay two items: {first} and {second}."
        )
    return lines


def lookalikes(names: list[str]) -> list[str]:
    """Two names that were probably meant to be one, if there are any."""
    folded = unicodedata.normalize("NFKC", "\0".join(names)).casefold().replace(" ", "").replace(".\0", "\0")
    keys = folded.removesuffix(".").split("\0")
    if len(keys) != len(names) or len(set(keys)) == len(keys):
        return []
    first: dict[str, str] = {}
    pairs = ([first.setdefault(key, name), name] for key, name in sorted(zip(keys, names, strict=True)))
    return next((pair for pair in pairs if pair[0] != pair[1] and len(pair[0]) > 1), [])
