"""A large store is read ahead, and swept in larger pieces into batches that are used again."""

import itertools
import random
from contextlib import nullcontext

import numpy
import pytest

import ssp_engine as ssp
from ssp_engine.analysis import stretches
from ssp_engine.analysis.stretches import Finish
from ssp_engine.results import frames
from ssp_storage.pages import PAGE_SIZE, PageReader

ITEMS = range(19)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each basket lacks one item, so every itemset but the whole is closed."""
    path = tmp_path_factory.mktemp("large") / "store.ssp"
    ssp.mine(list(itertools.combinations(ITEMS, 18)), path, min_count=1, threads=1).close()
    return path


def masks_and_counts(table):
    lists = table["items"].combine_chunks()
    masks = numpy.add.reduceat(1 << lists.values.to_numpy(), lists.offsets.to_numpy()[:-1])
    return sorted(zip(masks.tolist(), table["count"].to_pylist(), strict=True))


def expected(contains, excludes):
    masks = (mask for mask in range(1, 2**19 - 1) if mask >> contains & 1 and not mask >> excludes & 1)
    return [(mask, 19 - mask.bit_count()) for mask in masks]


def test_a_query_is_unaffected_by_a_listing_that_was_dropped_before_it(folder, monkeypatch):
    monkeypatch.setattr(frames, "AMPLE_ROOM", 0)
    rng = random.Random(0)
    with ssp.open(folder) as store:
        for _ in range(3):
            dropped = store.itemsets().batches(
                Finish(lambda: nullcontext(lambda batch: [len(batch)]), scale=frames.AMPLE_SCALE)
            )
            next(dropped)
            dropped.close()
            contains, excludes = rng.sample(ITEMS, 2)
            table = store.itemsets(contains=contains, excludes=excludes).to_arrow()
            assert masks_and_counts(table) == expected(contains, excludes)


def test_a_whole_scan_reads_ahead_and_misses_nothing(folder, monkeypatch):
    monkeypatch.setattr(stretches, "_affordable_threads", lambda *_: 1)
    monkeypatch.setattr(stretches, "FIRST_STRETCH", 100_000)
    for seconds in "LEAST_SECONDS_PER_STRETCH", "LEAST_SHARE_PER_STRETCH":
        monkeypatch.setattr(stretches, seconds, 0)
    monkeypatch.setattr(stretches, "SECONDS_PER_STRETCH", 1000)
    sizes, read_pages = [], PageReader.read_pages

    def measured(reader, first, into):
        sizes.append(len(into) // PAGE_SIZE)
        read_pages(reader, first, into)

    monkeypatch.setattr(PageReader, "read_pages", measured)
    with ssp.open(folder) as store:
        assert sum(map(len, store.itemsets().batches())) == 2**19 - 2
    assert max(sizes) >= 4
