"""Checks a whole store: its checksums, its structure, and closedness against the tree."""

from typing import NamedTuple

from ssp_engine.analysis.itemsets import tally_itemsets
from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.analysis.scope import Scope, has_leaves_only
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.coded_input import NAME_END
from ssp_engine.kernels import query


class Verified(NamedTuple):
    pages: int
    entries: int
    closed_itemsets: int  # or maximal ones, if the store has only those


def verify(tree: StoredTree) -> Verified:
    """Raises DamagedStoreError at the first fault."""
    manifest = tree.manifest
    tree.file.reader.check_all(tree.file.check_open)
    _check_items(tree)
    with tree.reading("checking the store") as (reader, workspace):
        walk = query.Walk(workspace, reader.finder, Scope(manifest.min_count))
        audit = query.Audit(workspace, walk, manifest.max_len, has_leaves_only(manifest))
        entries, closed = audit.run(tree.items.counts)
    if manifest.max_len:
        closed = tally_itemsets(tree, ItemsetOptions()).itemsets
    if str(closed) != manifest.closed_itemsets:
        kind = ItemsetOptions().kind_in(manifest)
        raise tree.file.damage(
            f"it has {closed} {kind} itemsets, not its manifest's {manifest.closed_itemsets}"
        )
    return Verified(manifest.pages, entries, closed)


def _check_items(tree: StoredTree) -> None:
    items = tree.items
    if len(items) + sum(block.count(NAME_END) for block in items.rare_names()) != tree.manifest.items:
        raise tree.file.damage("it does not name as many items as its manifest counts")
    try:
        misnamed = any(items.number_of(items.name_of(number)) != number for number in range(len(items)))
    except ValueError:
        misnamed = True
    if misnamed:
        raise tree.file.damage("an item's name is unreadable, or is another's too")
    with tree.memory.allocate(len(items) + 1, "checking the store") as seen:
        for rank in items.name_ranks:
            if rank >= len(items) or seen.view[rank]:
                raise tree.file.damage("the order of its items' names is not an order")
            seen.view[rank] = 1
