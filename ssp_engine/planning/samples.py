"""Smaller inputs that are made from a coded input: at a higher threshold, or of some of its rows."""

from array import array
from bisect import bisect
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from operator import neg
from typing import NamedTuple, Self

from ssp_engine.coded_input import NAME_END, CodedInput, FrequentItems
from ssp_engine.exits import ExitStack
from ssp_engine.kernels import sampling
from ssp_engine.kernels import search as kernels
from ssp_engine.resources import Resources
from ssp_engine.search.level import NO_KEY
from ssp_storage.block_file import BLOCK_BYTES, BlockFile
from ssp_storage.blocks import batches, read_batch

# Below this, a sample says little of what is frequent, so its threshold is not scaled down any further.
LEAST_SAMPLE_COUNT = 3
# A sample comes from at least so many parts of the input, and takes at most this share of each.
LEAST_READS = 200
MOST_DRAWN = 0.2
# What a frequent item costs while a list of them is sorted: a Python int and its key, and their places.
SORTING_BYTES = 96
NAMES_A_PIECE = 1024


class Scale(NamedTuple):
    """A sample: the chance that a basket is in it, and the threshold that stands for the input's."""

    rate: float
    min_count: int

    @classmethod
    def near(cls, rate: float, min_count: int) -> Self:
        """A count is whole, so the rate is made to fit it. A count of m stands for all from m - 1/2 up."""
        count = int(rate * (min_count - 0.5) + 0.5)
        if rate >= 1 or count < LEAST_SAMPLE_COUNT:
            return cls(min(1, rate), min_count if rate >= 1 else min(min_count, LEAST_SAMPLE_COUNT))
        return cls((count - 0.5) / (min_count - 0.5), count)


def items_reaching(coded: CodedInput, min_count: int) -> int:
    """They are the first items, as counts descend."""
    return bisect(coded.frequent.counts, -min_count, key=neg)


def load_of(coded: CodedInput) -> int:
    """At least the memory that the rows take as one partition."""
    keys = min(coded.key_count, sum(coded.frequent.counts))
    return int(kernels.total_load(min(coded.row_count, keys), keys))


@contextmanager
def raised(coded: CodedInput, min_count: int, resources: Resources) -> Iterator[CodedInput]:
    """What reading the input at a higher threshold would have given."""
    old, size = coded.frequent, items_reaching(coded, min_count)
    if size == len(old):
        yield coded.replaced(min_count=min_count)
        return
    name_bytes = old.name_ends[size - 1] if size else 0

    def dropped_names() -> Iterator[bytes]:
        for first in range(size, len(old), NAMES_A_PIECE):
            ends = [old.name_ends[first - 1] if first else 0, *old.name_ends[first : first + NAMES_A_PIECE]]
            yield b"".join(old.names[start:end] + NAME_END for start, end in pairwise(ends))

    needed = 4 * len(coded.item_of_code) + 4 * len(old) + 20 * size + name_bytes
    with resources.memory.reserve(needed, f"{size:,} frequent items"):
        frequent = FrequentItems(
            old.counts[:size],
            old.names[:name_bytes],
            old.name_ends[:size],
            _closed_up(old, size),
            old.integers,
        )
        yield coded.replaced(
            item_of_code=array("I", (item if item < size else NO_KEY for item in coded.item_of_code)),
            frequent=frequent,
            rare_names=lambda: chain(coded.rare_names(), dropped_names()),
            min_count=min_count,
        )


def _closed_up(items: FrequentItems, size: int) -> array[int]:
    """The places of the first items in name order, among themselves."""
    ranks = items.name_ranks[:size]
    item_at = array("I", [NO_KEY]) * len(items)
    for item, rank in enumerate(ranks):
        item_at[rank] = item
    for rank, item in enumerate(filter(NO_KEY.__ne__, item_at)):
        ranks[item] = rank
    return ranks


@contextmanager
def sampled(coded: CodedInput, scale: Scale, resources: Resources) -> Iterator[CodedInput]:
    """Its rows are a file of the scratch. Its items have no names, and are numbered by their new counts."""
    if scale.rate == 1:
        yield coded
        return
    rows, size = BlockFile(resources.scratch, "sample", resources.disk), len(coded.frequent)
    with resources.memory.reserve(40 * size, "a sample's items"), ExitStack() as keep:
        keep.callback(rows.clear)
        counts = array("q", [0]) * size
        sampler = _draw(coded, scale.rate, counts, rows, resources)
        with resources.memory.reserve(
            SORTING_BYTES * min(size, sampler.key_count // scale.min_count), "a sample's items"
        ):
            reaching = (item for item, count in enumerate(counts) if count >= scale.min_count)
            order = array("I", sorted(reaching, key=counts.__getitem__, reverse=True))
        numbers = array("I", [NO_KEY]) * size
        for number, item in enumerate(order):
            numbers[item] = number
        highest = max(counts, default=0)
        yield coded.replaced(
            rows=rows,
            row_count=sampler.rows,
            key_count=sampler.key_count,
            item_of_code=numbers,
            frequent=_nameless(array("q", map(counts.__getitem__, order))),
            rare_names=lambda: iter(()),
            transactions=max(1, sampler.baskets),
            highest_count=highest,
            min_count=scale.min_count,
        )


def _nameless(counts: array[int]) -> FrequentItems:
    size = len(counts)
    return FrequentItems(counts, b"", array("Q", [0]) * size, array("I", range(size)), integers=False)


def _draw(
    coded: CodedInput, rate: float, counts: array[int], target: BlockFile, resources: Resources
) -> sampling.RowSampler:
    """A thin sample of a large input is drawn from evenly spaced parts of it, so as not to read it all."""
    reads = list(batches(coded.rows, BLOCK_BYTES))
    every = max(1, int(min(len(reads) / LEAST_READS, MOST_DRAWN / rate)))
    keys = array("I", [0]) * (len(counts) + 1)
    sampler = sampling.RowSampler(coded.item_of_code, counts, keys, rate * len(reads) / len(reads[::every]))
    size = max(BLOCK_BYTES, *coded.rows.block_sizes)
    with (
        resources.memory.allocate(size, "drawing a sample") as buffer,
        resources.memory.allocate(BLOCK_BYTES // 2 + 2 * size, "drawing a sample") as output,
    ):
        filled = 0
        for batch in reads[::every]:
            resources.control.check()
            filled += sampler.draw(read_batch(coded.rows, batch, buffer.view), output.view[filled:])
            if filled >= BLOCK_BYTES // 2:
                target.append(output.view[:filled])
                filled = 0
        if filled:
            target.append(output.view[:filled])
    return sampler
