"""The figures that the page's scripts draw and list, as one JSON document."""

import json
from collections.abc import Iterator
from typing import Any

from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.report.census import Census
from ssp_engine.report.rendering import shown_name
from ssp_engine.report.rule_choice import Rule
from ssp_engine.run.timeline import Sample
from ssp_engine.store_info import TIMELINE_KEY

COMMONEST_ITEMS = 20


def basket_lengths(manifest: Manifest) -> list[int] | None:
    """The number of baskets of each length from 0, without the very long ones. Not every store has it."""
    reading = manifest.reading
    lengths: list[int] = reading.get("baskets_by_length", [])
    return lengths if lengths and sum(lengths) + reading["long_baskets"] == reading["baskets"] else None


def named_items(tree: StoredTree, census: Census, rules: list[Rule]) -> list[int]:
    """The items that the page can show."""
    named = set(_commonest(tree))
    named.update(item for itemset in census.listed for item in itemset.items)
    named.update(item for rule in rules for item in rule[2:])
    return sorted(named)


def figures_json(tree: StoredTree, census: Census, rules: list[Rule], named: list[int]) -> Iterator[bytes]:
    """In pieces, as the names may be many. Items go by number, and `items` has each one's name and count."""
    manifest = tree.manifest
    figures = {
        "transactions": manifest.transactions,
        "commonest": _commonest(tree),
        "basketLengths": basket_lengths(manifest),
        "longBaskets": manifest.reading.get("long_baskets", 0),
        "bands": [
            {"count": band.least_count, "support": band.least_support, "lengths": lengths}
            for band, lengths in census.bands.items()
        ],
        "itemsets": census.listed,
        "rules": rules,
        "timeline": [Sample(*each)._asdict() for each in manifest.run.get(TIMELINE_KEY, [])],
    }
    yield _json(figures).removesuffix(b"}") + b',"items":['
    for place, item in enumerate(named):
        yield b"," * bool(place) + _json(
            [item, shown_name(tree.items.name_of(item)), tree.items.counts[item]]
        )
    yield b"]}"


def _commonest(tree: StoredTree) -> list[int]:
    return list(range(min(COMMONEST_ITEMS, len(tree.items))))


def _json(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode()
