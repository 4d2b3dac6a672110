"""The counts of an itemset less each one of its items: the antecedents of its rules with one consequent.

An itemset is its predecessor in the search plus one item, and so is each remainder. A rule therefore
costs one `Finder.extend`, however long it is.
"""

import cython

if not cython.compiled:
    from ssp_engine.kernels.apart import Apart
    from ssp_engine.kernels.primitives import i64, u32
    from ssp_engine.kernels.query.finder import Finder
    from ssp_engine.kernels.tree.cursor import ROOT
    from ssp_engine.kernels.workspace import Space, Workspace

Remainder = cython.struct(count=i64, entry=u32, without=u32)
p_Remainder = cython.typedef(cython.pointer[Remainder])

# The first items of the itemset, in the order they joined.
Prefix = cython.struct(
    entry=i64,
    count=i64,
    start=i64,  # of its remainders
    end=i64,
    lean=cython.bint,  # as far as is known, none of its items is implied by the others
    fertile=cython.bint,  # a longer itemset may still have a rule
)
p_Prefix = cython.typedef(cython.pointer[Prefix])


@cython.final
@cython.cclass
class Remainders(Apart):
    """With `drop_redundant`, it gives up a consequent whose rules are sure to be redundant from here on.

    They are, once the antecedent implies the consequent or one of its own items.
    """

    finder: Finder
    drop_redundant: cython.bint
    prefix_space: Space
    prefixes: p_Prefix
    length: i64  # setting it back pops items
    space: Space
    at: p_Remainder

    def __init__(self, workspace: Workspace, finder: Finder, drop_redundant: bool) -> None:
        self.finder = finder
        self.drop_redundant = drop_redundant
        self.space = Space(workspace)
        self.prefix_space = Space(workspace, cython.sizeof(Prefix))
        self.prefixes = cython.cast(p_Prefix, self.prefix_space.base)
        self.prefixes[0] = Prefix(ROOT, finder.count_at(ROOT), 0, 0, True, True)

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(-1)
    def push(self, item: u32, entry: i64, as_consequent: cython.bint) -> cython.int:
        """Adds an item, given the entry for the itemset with it."""
        count: i64 = self.finder.count_at(entry)
        self.length += 1
        self.prefix_space.hold((self.length + 1) * cython.sizeof(Prefix))
        self.prefixes = cython.cast(p_Prefix, self.prefix_space.base)
        prefix: p_Prefix = self.prefixes + self.length
        before: p_Prefix = prefix - 1
        room: i64 = 2 * before.end - before.start + 1
        self.space.hold(room * cython.sizeof(Remainder))
        self.at = cython.cast(p_Remainder, self.space.base)
        dropping: cython.bint = self.drop_redundant and self.length > 2
        end: i64 = before.end
        place: i64
        for place in range(before.start, before.end):
            old: p_Remainder = self.at + place
            implied: cython.bint = old.count == before.count
            found: i64 = entry if implied else self.finder.extend(old.entry, item)
            self.at[end] = Remainder(self.finder.count_at(found), found, old.without)
            end += not (dropping and (implied or self.finder.count_at(found) == old.count))
        if as_consequent and before.lean:
            self.at[end] = Remainder(before.count, before.entry, item)
            end += 1
        prefix[0] = Prefix(entry, count, before.end, end, True, True)
        if self.drop_redundant and self.length > 1:
            self.judge_fertility(prefix, before)
        return 0

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def judge_fertility(self, prefix: p_Prefix, before: p_Prefix) -> cython.void:
        implied: i64 = 0
        place: i64
        for place in range(prefix.start, prefix.end):
            implied += self.at[place].count == prefix.count
        prefix.lean = before.lean and prefix.count < before.count and implied == 0
        prefix.fertile = prefix.lean or implied < prefix.end - prefix.start
