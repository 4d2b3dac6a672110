"""Reads a report's page without a browser."""

import json
import re
import zlib
from base64 import b64decode
from html import unescape
from pathlib import Path

from ssp_engine.cfp_tree.manifest import Manifest

SHOP = Path(__file__).resolve().parents[2] / "datasets" / "corner-shop.csv"
HOSTILE_NAMES = [
    "</script><script>window.hacked = 1</script>",
    '<img src=x onerror="window.hacked = 1">',
    '<a href="javascript:hacked=1">a</a>',
    "<b>bold</b><br>",
    "<!-- <script>",
    "&lt;i&gt; &amp; &#65;",
    "%{x} {{ 7 * 7 }} ${7}",
    "$x^2$ \\ ' \" `",
    "__proto__",
    "007",
    "a, b",
    "茶 🍵 café",
]


def hostile_baskets():
    """Each name is in rules with its partner, and is among the commonest items."""
    pairs = zip(HOSTILE_NAMES[::2], HOSTILE_NAMES[1::2], strict=True)
    return [basket for place, pair in enumerate(pairs) for basket in [pair] * (3 + place) + [pair[:1]]]


def figures_of(report):
    packed = re.search(r'id="packed-figures">([^<]*)<', report.html)[1]
    figures = json.loads(zlib.decompress(b64decode(packed)))
    figures["names"] = {number: name for number, name, _ in figures["items"]}
    return figures


def rules_of(report):
    """Maps each rule's sides to its count and its antecedent's."""
    figures = figures_of(report)
    name = figures["names"].get
    return {
        (frozenset(map(name, given)), name(then)): (count, given_count)
        for count, given_count, then, *given in figures["rules"]
    }


def words_of(report):
    body = report.html.partition("<body>")[2].partition("<script")[0]
    return " ".join(unescape(re.sub(r"<[^>]*>", "", body)).split())


def forget_records(folder):
    """Makes a store like one of format 1, which has neither a timeline nor the baskets' lengths."""
    manifest = Manifest.read(folder)
    del manifest.run["timeline"], manifest.reading["baskets_by_length"], manifest.reading["item_occurrences"]
    manifest.write(folder)
