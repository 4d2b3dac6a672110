"""Association rules: visits each frequent itemset, and splits it in every way that is confident enough."""

from typing import Any

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import i64, p_u8, p_u32, u32, u64
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.query.members import Members
    from ssp_engine.kernels.query.parts import Parts
    from ssp_engine.kernels.query.remainders import Remainders, p_Prefix, p_Remainder
    from ssp_engine.kernels.query.roles import CHOICE, IN_CONSEQUENT, REQUIRED
    from ssp_engine.kernels.query.rows import Rows
    from ssp_engine.kernels.query.rule_sieve import RuleSieve
    from ssp_engine.kernels.query.subsets import Subsets
    from ssp_engine.kernels.query.walk import Walk
    from ssp_engine.kernels.workspace import Words, Workspace

STRIDE = cython.declare(cython.const[i64], 4)


@cython.final
@cython.cclass
class RuleSearch(Apart):
    """Moving an item to the consequent never raises the confidence, so long ones grow from confident ones."""

    finder: Finder
    walk: Walk
    sieve: RuleSieve
    rows: Rows
    members: Members
    subsets: Subsets  # of the family's free items
    remainders: Remainders
    epoch: i64  # of the remainders' entries
    itemset: Words  # in name order, or empty until a rule needs it
    name_ranks: Words  # of those
    longest_consequent: i64
    confident: Words  # the itemset's items that are confident as a consequent on their own
    splits: Subsets  # of those
    parts: Parts  # only for long consequents
    listing: cython.bint
    needs_items: cython.bint
    found: i64
    taken: i64

    def __init__(
        self, workspace: Workspace, walk: Walk, sieve: RuleSieve, longest_consequent: int, name_ranks: Any
    ) -> None:
        self.finder = walk.finder
        self.walk = walk
        self.sieve = sieve
        self.rows = sieve.rows
        self.members = Members(workspace, walk, name_ranks)
        self.subsets = Subsets(workspace)
        self.remainders = Remainders(workspace, walk.finder, sieve.non_redundant and longest_consequent == 1)
        self.itemset = Words(workspace)
        self.name_ranks = Words(workspace)
        self.longest_consequent = longest_consequent
        self.confident = Words(workspace)
        self.splits = Subsets(workspace)
        if longest_consequent > 1:
            self.parts = Parts(workspace, walk.finder)
        self.needs_items = sieve.non_redundant

    def run(self) -> bool:
        """Adds rows until they are full. Returns False at the end of the stretch."""
        self.listing = self.needs_items = True
        more: cython.bint = True
        with cython.nogil:
            while more and not self.rows.full():
                more = self.advance()
        return more

    def count(self, enough: i64) -> bool:
        """Counts rules to the end of the stretch, or returns True once there have been `enough`."""
        with cython.nogil:
            while self.found < enough and self.advance():
                pass
        return self.found >= enough

    def take_count(self) -> int:
        """The rules counted since the last call."""
        count: i64 = self.found - self.taken
        self.taken = self.found
        return count

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def advance(self) -> cython.int:
        """Tries one long consequent, or all the single ones of the next itemset. Returns 0 at the end."""
        self.walk.threshold = max(self.walk.threshold, self.sieve.least_count())
        if self.walk.top.count < self.walk.threshold:
            self.splits.stop()
            self.subsets.stop()
        if self.longest_consequent > 1 and self.splits.advance():
            self.try_split()
            return 1
        if self.subsets.advance():
            self.walk.refresh()
            self.remainders.length = self.walk.fixed.size + self.subsets.chosen.size - 1
        elif not self.next_family():
            return 0
        # A root entry's item is the rarest of all in its subtree and in those after it.
        if self.longest_consequent == 1 and not self.sieve.allows_consequent(self.walk.frames[1].count):
            return 0
        self.update_remainders()
        if not self.remainders.prefixes[self.remainders.length].fertile:
            self.subsets.barren = True
            if self.subsets.chosen.size == 0:
                self.walk.skip_below()
        self.try_singles()
        return 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def next_family(self) -> cython.int:
        if not self.walk.step():
            return 0
        self.members.note_step()
        self.remainders.length = min(self.remainders.length, self.walk.kept_fixed)
        hopeless: cython.bint = self.walk.needs_choice and not self.walk.top.roles & CHOICE
        self.subsets.start(self.walk.top.free, 0, 0 if hopeless else self.walk.longest - self.walk.top.fixed)
        return 1

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def update_remainders(self) -> cython.int:
        """Pushes the items that they lack: as a rule the last one, and after a change of epoch all."""
        if self.epoch != self.finder.cursor.epoch:
            self.epoch = self.finder.cursor.epoch
            self.remainders.length = 0
        fixed: i64 = self.walk.fixed.size
        place: i64
        for place in range(self.remainders.length, fixed + self.subsets.chosen.size):
            item: u32 = (
                self.walk.fixed.at[place]
                if place < fixed
                else self.walk.free.at[self.subsets.chosen.at[place - fixed]]
            )
            entry: i64 = self.walk.top.entry
            if place < fixed - 1:
                entry = self.finder.extend(self.remainders.prefixes[place].entry, item)
            self.remainders.push(item, entry, self.may_be_consequent(item))
            if self.longest_consequent > 1:
                self.parts.join(item, place)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def may_be_consequent(self, item: u32) -> cython.int:
        if not self.walk.roles[item] & CHOICE and (
            self.walk.needs_choice or self.walk.roles[item] & REQUIRED
        ):
            return 0
        return 1 if self.longest_consequent > 1 else self.sieve.allows_consequent(self.item_count(item))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def item_count(self, item: u32) -> i64:
        return self.finder.count_at(self.finder.cursor.root_entry(item))

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def try_singles(self) -> cython.int:
        length: i64 = self.remainders.length
        prefix: p_Prefix = self.remainders.prefixes + length
        self.itemset.size = self.confident.size = 0
        self.confident.make_room(length)
        place: i64
        for place in range(prefix.start, prefix.end if length > 1 else 0):
            rest: p_Remainder = self.remainders.at + place
            if self.sieve.is_confident(prefix.count, rest.count):
                self.confident.at[self.confident.size] = rest.without
                self.confident.size += 1
                self.rows.sketch(prefix.count, rest.count, self.item_count(rest.without), length, 1)
                if self.sieve.admits():
                    if self.needs_items:
                        self.write_single(rest.without)
                    self.offer()
        if self.longest_consequent > 1:
            self.splits.start(self.confident.size, 2, min(self.longest_consequent, length - 1))
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def try_split(self) -> cython.int:
        self.finder.cursor.tidy()
        self.write_split()
        items: p_u32 = self.rows.next_items()
        moved: i64 = self.splits.chosen.size
        length: i64 = self.itemset.size
        stayed: i64 = length - moved
        consequent: u64 = self.parts.part_of(items + stayed, moved, length)
        antecedent_count: i64 = self.parts.count(self.parts.rest_of(consequent, length), items, stayed)
        if not self.sieve.is_confident(self.walk.top.count, antecedent_count):
            self.splits.barren = True
            return 0
        consequent_count: i64 = self.parts.count(consequent, items + stayed, moved)
        self.rows.sketch(self.walk.top.count, antecedent_count, consequent_count, length, moved)
        return self.offer() if self.sieve.admits() else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def offer(self) -> cython.int:
        if self.sieve.is_redundant():
            return 0
        self.found += 1
        return self.sieve.keep() if self.listing else 0

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def prepare_to_write(self) -> cython.int:
        if self.itemset.size == 0:
            self.members.catch_up()
            self.itemset.make_room(self.members.size + STRIDE)
            self.name_ranks.make_room(self.members.size + STRIDE)
            self.itemset.size = self.members.write(0, self.subsets.taken, self.itemset.at)
            place: i64
            for place in range(self.itemset.size):
                self.name_ranks.at[place] = self.members.ranks[self.itemset.at[place]]
        return self.rows.items.make_room(self.itemset.size + STRIDE)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def write_single(self, consequent: u32) -> cython.int:
        """Writes the draft's items: the antecedent, and then the consequent."""
        self.prepare_to_write()
        itemset: p_u32 = self.itemset.at
        out: p_u32 = self.rows.next_items()
        ranks: p_u32 = self.name_ranks.at
        rank: u32 = self.members.ranks[consequent]
        place: i64
        # Whole strides and no branch, so that this is a few vector operations.
        for place in range((self.itemset.size + STRIDE - 2) & -STRIDE):
            here: u32 = itemset[place]
            following: u32 = itemset[place + 1]
            out[place] = here if ranks[place] < rank else following
        out[self.itemset.size - 1] = consequent
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1)
    def write_split(self) -> cython.int:
        self.prepare_to_write()
        roles: p_u8 = self.walk.roles
        itemset: p_u32 = self.itemset.at
        out: p_u32 = self.rows.next_items()
        size: i64 = self.itemset.size
        moved: i64 = self.splits.chosen.size
        place: i64
        for place in range(moved):
            roles[self.confident.at[self.splits.chosen.at[place]]] |= IN_CONSEQUENT
        written: i64 = 0  # of the consequent's items
        for place in range(size):
            item: u32 = itemset[place]
            moves: i64 = roles[item] & IN_CONSEQUENT != 0
            left: i64 = place - written
            right: i64 = size - moved + written
            out[left + moves * (right - left)] = item
            written += moves
        for place in range(size - moved, size):
            roles[out[place]] &= ~IN_CONSEQUENT
        return 0
