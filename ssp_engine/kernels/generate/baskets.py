"""Fills baskets with corrupted patterns, as in Agrawal and Srikant's generator."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy

if not cython.compiled:
    from ssp_engine.kernels.primitives import (
        GOLDEN_RATIO,
        address_of,
        f64,
        i64,
        p_f64,
        p_u8,
        p_u32,
        u32,
        u64,
    )

ITEM_TEXT = cython.declare(cython.const[i64], 11)  # the most digits of an item, and its separator


@cython.final
@cython.cclass
class BasketWriter:
    """One seeded stream of baskets. The text does not depend on how it is cut into buffers."""

    owned: object
    state: u64
    # The model. See `ssp_engine.quest.Model`.
    size_odds: p_f64
    sizes: i64
    pattern_odds: p_f64
    patterns: i64
    pattern_ends: p_u32
    pattern_items: p_u32
    corruption: p_f64
    # The corrupted pattern in hand. One that did not fit waits here for the next basket.
    hand: p_u32
    hand_length: i64
    basket: p_u32
    ordered: p_u32
    longest: i64  # no basket has more items
    in_basket: p_u8

    def __init__(self, model: Any, seed: int) -> None:
        self.state = seed
        self.sizes = len(model.size_odds)
        self.patterns = len(model.pattern_odds)
        self.longest = self.sizes + model.longest_pattern
        lists, marks = bytearray(3 * 4 * self.longest), bytearray(model.items)
        self.owned = (model, lists, marks)
        self.size_odds = cython.cast(p_f64, address_of(model.size_odds))
        self.pattern_odds = cython.cast(p_f64, address_of(model.pattern_odds))
        self.pattern_ends = cython.cast(p_u32, address_of(model.pattern_ends))
        self.pattern_items = cython.cast(p_u32, address_of(model.pattern_items))
        self.corruption = cython.cast(p_f64, address_of(model.corruption))
        self.hand = cython.cast(p_u32, address_of(lists))
        self.basket = self.hand + self.longest
        self.ordered = self.basket + self.longest
        self.in_basket = address_of(marks)

    def write(self, buffer: memoryview, wanted: i64) -> tuple[int, int]:
        """Writes up to `wanted` lines. Returns the number of lines, and of bytes."""
        start: p_u8 = address_of(buffer)
        last_start: i64 = len(buffer) - self.longest * ITEM_TEXT
        out: p_u8 = start
        lines: i64 = 0
        length: i64
        with cython.nogil:
            while lines < wanted and out - start <= last_start:
                length = self.fill_basket()
                if length:
                    self.order_basket(length)
                    out = put_line(out, self.ordered, length)
                    lines += 1
        return lines, out - start

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def fill_basket(self) -> i64:
        """Returns its length, which is 0 if the first pattern was left for the next basket."""
        room: i64 = 1 + self.choose(self.size_odds, self.sizes)
        length: i64 = 0
        index: i64
        while room > 0:
            if not self.hand_length:
                self.draw_pattern()
            if self.hand_length > room and self.uniform() < 0.5:
                break
            for index in range(self.hand_length):
                item: u32 = self.hand[index]
                self.basket[length] = item
                length += 1 - self.in_basket[item]
                self.in_basket[item] = 1
            room -= self.hand_length
            self.hand_length = 0
        for index in range(length):
            self.in_basket[self.basket[index]] = 0
        return length

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def draw_pattern(self) -> cython.void:
        """Takes a pattern in hand, and drops items from it while chance stays under its corruption level."""
        pattern: i64 = self.choose(self.pattern_odds, self.patterns)
        first: i64 = self.pattern_ends[pattern - 1] if pattern else 0
        length: i64 = self.pattern_ends[pattern] - first
        memcpy(self.hand, self.pattern_items + first, 4 * length)
        while length and self.uniform() < self.corruption[pattern]:
            dropped: i64 = cython.cast(i64, self.uniform() * length)
            length -= 1
            self.hand[dropped] = self.hand[length]
        self.hand_length = length

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(check=False)
    def order_basket(self, length: i64) -> cython.void:
        """Places each item by counting the smaller ones: quadratic, but in vectors and with no branch."""
        basket: p_u32 = self.basket
        index: i64
        other: i64
        for index in range(length):
            item: u32 = basket[index]
            smaller: u32 = 0
            for other in range(length):
                smaller += basket[other] < item
            self.ordered[smaller] = item

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def choose(self, odds: p_f64, choices: i64) -> i64:
        """An index, drawn by cumulative weights."""
        point: f64 = self.uniform() * odds[choices - 1]
        first: i64 = 0
        while choices > 1:
            half: i64 = choices >> 1
            first += half * (odds[first + half - 1] <= point)
            choices -= half
        return first

    @cython.cfunc
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def uniform(self) -> f64:
        """The next number in [0, 1), by Steele, Lea and Flood's SplitMix64."""
        self.state = cython.cast(u64, self.state + GOLDEN_RATIO)
        mixed: u64 = self.state
        mixed = cython.cast(u64, (mixed ^ (mixed >> 30)) * cython.cast(u64, -0x40A7B892E31B1A47))
        mixed = cython.cast(u64, (mixed ^ (mixed >> 27)) * cython.cast(u64, -0x6B2FB644ECCEEE15))
        return cython.cast(f64, (mixed ^ (mixed >> 31)) >> 11) / 9007199254740992.0


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def put_line(out: p_u8, items: p_u32, length: i64) -> p_u8:
    """Writes ascending items in decimal, and returns the end of the line."""
    digits: i64 = 1
    bound: i64 = 10
    index: i64
    place: i64
    for index in range(length):
        item: u32 = items[index]
        while item >= bound:
            digits += 1
            bound *= 10
        for place in range(digits - 1, -1, -1):
            out[place] = ord("0") + item % 10
            item //= 10
        out[digits] = ord(" ") if index < length - 1 else ord("\n")
        out += digits + 1
    return out
