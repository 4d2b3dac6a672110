"""Runs an algorithm alone, on the oracle's coded input, and reads back the tree's bytes."""

import tempfile
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

from ssp_engine import baselines, search
from ssp_engine.baselines import database, sampling
from ssp_engine.baselines.build import ALGORITHMS
from ssp_engine.cfp_tree.tree_file import TreeFile
from ssp_engine.control import Control
from ssp_engine.memory import MIB, MemoryManager
from ssp_engine.resources import Resources
from ssp_storage.disk import DiskBudget
from ssp_storage.pages import Extent

BASELINES = list(ALGORITHMS)


@contextmanager
def resources_of(memory=256 * MIB, control=None):
    with tempfile.TemporaryDirectory() as folder:
        resources = Resources(MemoryManager(memory), DiskBudget(), Path(folder), 1, control or Control())
        try:
            yield resources
        finally:
            assert resources.memory.reserved == 0


@contextmanager
def database_of(coded, max_len=None):
    with resources_of() as resources:
        made = database.Database(coded, resources, max_len)
        with closing(made.job):
            yield made


def tree_in(folder, manifest):
    """As `oracle.reference_tree` gives it."""
    with closing(TreeFile(folder, manifest)) as file:
        extents = zip(file.addresses, file.offsets, file.offsets[1:], strict=False)
        content = b"".join(file.reader.read(Extent(address, end - start)) for address, start, end in extents)
    split = manifest.root_descendants_size
    return content[:split], content[split:], int(manifest.closed_itemsets)


def mine(coded, algorithm, max_len=None, **settings):
    options = search.SearchOptions(algorithm=algorithm, max_len=max_len)
    build_tree = search.build_tree if algorithm == "ssp" else baselines.build_tree
    with resources_of(**settings) as resources:
        outcome = build_tree(coded, options, resources, resources.scratch / "tree")
        return SimpleNamespace(
            tree=tree_in(resources.scratch, outcome.manifest), partitions=outcome.partitions
        )


def as_if_large(monkeypatch, parts=3, kept=True):
    """Makes any data take several batches and partitions, and more than a sample."""
    monkeypatch.setattr(database.Database, "parts_within", lambda *_: parts)
    monkeypatch.setattr(database, "KEPT_SHARE", database.KEPT_SHARE * kept)
    monkeypatch.setattr(sampling, "sample_share", lambda _: 1 / parts)
