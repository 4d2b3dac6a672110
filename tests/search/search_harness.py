"""Runs the search alone, on the oracle's coded input, and reads back the tree's bytes."""

import tempfile
from array import array
from pathlib import Path
from types import SimpleNamespace

from oracle import reference_tree
from ssp_engine.control import Control
from ssp_engine.memory import MIB, MemoryManager
from ssp_engine.resources import Resources
from ssp_engine.search import SearchOptions, build_tree
from ssp_engine.search.allowance import Allowance
from ssp_storage.disk import DiskBudget
from ssp_storage.pages import Extent, PageReader

REPRESENTATIONS = {
    "adaptive": -1,
    "array": 0,
    "pseudo": 1,
    "trie": 2,
    "bitmaps": 4,
    "bit rows": 5,
    "buckets": 6,
}


def search(coded, folder=None, threads=2, control=None, disk=None, memory=256 * MIB, **options):
    with tempfile.TemporaryDirectory() as temporary:
        folder = folder or Path(temporary)
        manager = MemoryManager(memory)
        resources = Resources(manager, DiskBudget(disk), folder, threads, control or Control())
        try:
            outcome = build_tree(coded, SearchOptions(**options), resources, folder / "tree")
        finally:
            assert manager.reserved == 0
        pages = PageReader(folder / "tree", outcome.manifest.pages)
        directory = array("Q", pages.read(Extent(*outcome.manifest.sections["directory"])))
        content = b"".join(pages.read(Extent(*directory[i : i + 2])) for i in range(0, len(directory), 2))
        pages.close()
    split = outcome.manifest.root_descendants_size
    assert len(content) == split + outcome.manifest.root_record_size
    tree = content[:split], content[split:], int(outcome.manifest.closed_itemsets)
    return SimpleNamespace(tree=tree, spilled=resources.spilled_bytes, **outcome._asdict())


def assert_matches_reference(coded, **options):
    found = search(coded, **options)
    expected = vars(coded).setdefault("reference_trees", {})
    max_len = options.get("max_len")
    if max_len not in expected:
        expected[max_len] = reference_tree(coded, max_len)
    assert found.tree == expected[max_len]
    return found


def shrink(monkeypatch, **shares):
    """Fixes some of the allowance's shares, in bytes, so that small data behaves as large data does."""
    for name, size in shares.items():
        monkeypatch.setattr(Allowance, name, size)
