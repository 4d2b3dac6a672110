"""FP-growth (Han, Pei and Yin): an FP-tree with header links, and a conditional tree for each item.

A basket is a path from the root, commonest item first. Each column heads the links among its item's
nodes. Walking up from those nodes gives the item's *pattern base*, from which its conditional tree is
planted, with the items ranked again. All open trees lie on one stack of nodes.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.baselines.columns import Column, Columns, Level, p_Column
    from ssp_engine.kernels.baselines.job import Job, check_index
    from ssp_engine.kernels.baselines.listing import Listing
    from ssp_engine.kernels.baselines.row_list import HEAD_CELLS, RowList, keys_of, p_Row, put_sorted
    from ssp_engine.kernels.baselines.table import Table, p_Slot
    from ssp_engine.kernels.baselines.tally import Tally
    from ssp_engine.kernels.baselines.unpacker import tag_of
    from ssp_engine.kernels.primitives import NONE, i64, p_u32, u32, u64
    from ssp_engine.kernels.workspace import Space, Workspace

# `link` is the next node with the same key. A root's key is NONE.
FpNode = cython.struct(count=i64, tag=u32, key=u32, parent=u32, link=u32)
p_FpNode = cython.typedef(cython.pointer[FpNode])


@cython.final
@cython.cclass
class FpGrowth:
    job: Job
    listing: Listing
    columns: Columns
    tally: Tally
    space: Space
    nodes: p_FpNode
    size: i64
    root: i64  # of the newest tree
    branches: Table  # of the newest tree: from a parent and a key to the child, unless that is the next node
    pattern_base: RowList  # each row's `mark` is its tag
    baskets_planted: i64

    def __init__(self, job: Job, item_counts: object, expected_nodes: i64 = 0) -> None:
        workspace: Workspace = job.workspace("its FP-trees")
        self.job = job
        self.listing = Listing(job)
        self.columns = Columns(workspace, item_counts, job.width)
        self.tally = Tally(workspace, job.width)
        self.space = Space(workspace, expected_nodes * cython.sizeof(FpNode))
        self.branches = Table(workspace)
        self.pattern_base = RowList(job, "its FP-trees")
        self.begin_tree(0)

    def plant(self, baskets: RowList) -> None:
        offset: i64 = 0
        with cython.nogil:
            while offset < baskets.cells.size:
                row: p_Row = baskets.at(offset)
                self.baskets_planted += 1
                row.mark = tag_of(self.baskets_planted)
                self.insert(self.columns.root, row)
                offset = baskets.after(offset)

    def mine(self) -> RowList:
        with cython.nogil:
            self.mine_tree(self.columns.root)
        return self.listing.itemsets

    def describe(self, item: int | None = None) -> dict[int, list[tuple[list[int], int]]]:
        """The planted tree, or an item's conditional one: along each item's links, the paths and counts."""
        level: Level = self.columns.root
        if item is not None:
            self.count_pattern_base(self.columns.of(level)[item])
            self.plant_conditional_tree(level)
            level = self.columns.below(level, self.tally)
        columns: p_Column = self.columns.of(level)
        links: dict[int, list[tuple[list[int], int]]] = {columns[key].item: [] for key in range(level.width)}
        for key in range(level.width):
            node: i64 = columns[key].first
            while node != NONE:
                self.pattern_base.cells.make_room(HEAD_CELLS + key)
                above: p_Row = self.path_above(node)
                path = [columns[keys_of(above)[step]].item for step in range(above.length)]
                links[columns[key].item].append((path[::-1], self.nodes[node].count))
                node = self.nodes[node].link
        return links

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def mine_tree(self, level: Level) -> cython.int:
        length: i64 = self.listing.length
        size: i64 = self.size
        key: i64
        for key in range(level.width - 1, -1, -1):
            self.mine_item(level, self.columns.of(level)[key])
            self.listing.length = length
            self.size = size
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def mine_item(self, level: Level, column: Column) -> cython.int:
        self.listing.push(column.item)
        if level.depth == self.job.max_len:
            self.listing.add(column.count)
            return 0
        tag: u32 = self.tag_along(column.first)
        if self.listing.is_subsumed(column.count, tag):
            return self.job.spend(column.size)
        self.count_pattern_base(column)
        self.listing.push_perfect(self.tally, self.columns.of(level))
        self.listing.add_tagged(column.count, tag)
        if self.tally.width:
            self.plant_conditional_tree(level)
            self.mine_tree(self.columns.below(level, self.tally))
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def tag_along(self, node: i64) -> u32:
        tag: u32 = 0
        while node != NONE:
            tag = cython.cast(u32, tag + self.nodes[node].tag)
            node = self.nodes[node].link
        return tag

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def path_above(self, node: i64) -> p_Row:
        """Writes the keys from a node's parent up, as a row just past the end of the pattern base."""
        nodes: p_FpNode = self.nodes
        row: p_Row = self.pattern_base.at(self.pattern_base.cells.size)
        row.weight = nodes[node].count
        row.mark = nodes[node].tag
        length: i64 = 0
        node = nodes[node].parent
        while nodes[node].key != NONE:
            keys_of(row)[length] = nodes[node].key
            length += 1
            node = nodes[node].parent
        row.length = length
        return row

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def count_pattern_base(self, column: Column) -> cython.int:
        self.pattern_base.cells.size = 0
        node: i64 = column.first
        while node != NONE:
            self.pattern_base.cells.make_room(HEAD_CELLS + self.nodes[node].key)
            row: p_Row = self.path_above(node)
            index: i64
            for index in range(row.length):
                self.tally.add(keys_of(row)[index], row.weight)
            self.pattern_base.cells.size += HEAD_CELLS + row.length
            node = self.nodes[node].link
        self.tally.rank(self.job.min_count, column.count)
        self.begin_tree(column.size if self.tally.width else 0)
        return self.job.spend(self.pattern_base.cells.size)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def plant_conditional_tree(self, level: Level) -> cython.int:
        self.columns.push(level, self.tally)
        child: Level = self.columns.below(level, self.tally)
        offset: i64 = 0
        while offset < self.pattern_base.cells.size and child.depth < self.job.max_len:
            row: p_Row = self.pattern_base.at(offset)
            offset = self.pattern_base.after(offset)
            row.length = self.tally.rename(keys_of(row), row.length)
            put_sorted(keys_of(row), self.tally.touched, row.length)
            self.insert(child, row)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def begin_tree(self, paths: i64) -> cython.int:
        self.make_room(1)
        self.root = self.size
        self.nodes[self.root] = FpNode(0, 0, NONE, NONE, NONE)
        self.size += 1
        return self.branches.reset(paths)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def make_room(self, more: i64) -> cython.int:
        check_index(self.size + more)
        self.space.hold((self.size + more) * cython.sizeof(FpNode))
        self.nodes = cython.cast(p_FpNode, self.space.base)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def insert(self, level: Level, row: p_Row) -> cython.int:
        """Follows the row's keys down the newest tree while there are nodes for them, then adds the rest."""
        self.make_room(row.length)
        keys: p_u32 = keys_of(row)
        node: i64 = self.root
        index: i64
        for index in range(row.length):
            child: i64 = node + 1
            if child == self.size or self.nodes[child].parent != node or self.nodes[child].key != keys[index]:
                branch: u64 = cython.cast(u64, node + 1) << 32 | keys[index]
                slot: p_Slot = self.branches.find(branch)
                if slot.key == 0:
                    self.branches.put(slot, branch, self.size)
                    self.add_nodes(self.columns.of(level), node, row, index)
                    break
                child = slot.value
            node = child
            self.nodes[node].count += row.weight
            self.nodes[node].tag = cython.cast(u32, self.nodes[node].tag + row.mark)
        return self.job.spend(row.length)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def add_nodes(self, columns: p_Column, parent: i64, row: p_Row, first: i64) -> cython.void:
        index: i64
        for index in range(first, row.length):
            key: u32 = keys_of(row)[index]
            self.nodes[self.size] = FpNode(row.weight, row.mark, key, parent, columns[key].first)
            columns[key].first = parent = self.size
            columns[key].size += 1
            self.size += 1
