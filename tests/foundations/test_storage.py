import random

import pytest

from ssp_storage import blocks, sealed
from ssp_storage.disk import DiskBudget
from ssp_storage.errors import DamagedStoreError, DiskLimitError
from ssp_storage.pages import PAGE_PAYLOAD, PAGE_SIZE, Extent, PageReader, PageWriter
from ssp_storage.spill import SpillFile
from ssp_storage.spool import SpoolArea


@pytest.fixture
def page_file(tmp_path):
    rng = random.Random(0)
    pieces = [rng.randbytes(size) for size in [0, 1, PAGE_PAYLOAD - 1, PAGE_PAYLOAD, 5, 40 * PAGE_SIZE, 77]]
    writer = PageWriter(tmp_path / "pages", DiskBudget())
    extents = [writer.append(piece) for piece in pieces]
    pages = writer.seal()
    writer.close()
    return writer.path, pages, dict(zip(extents, pieces, strict=True))


def test_pages_read_back_across_their_borders(page_file):
    path, pages, pieces = page_file
    reader = PageReader(path, pages)
    assert {extent: reader.read(extent) for extent in pieces} == pieces
    reader.close()


def test_two_whole_pages_that_change_places_fail_their_checksums(page_file):
    path, pages, _ = page_file
    content = path.read_bytes()
    path.write_bytes(content[PAGE_SIZE : 2 * PAGE_SIZE] + content[:PAGE_SIZE] + content[2 * PAGE_SIZE :])
    reader = PageReader(path, pages)
    with pytest.raises(DamagedStoreError, match="page 0"):
        reader.read(Extent(0, 1))
    reader.close()


def test_of_several_pages_read_at_once_the_damaged_one_is_named(page_file):
    path, pages, _ = page_file
    content = bytearray(path.read_bytes())
    content[5 * PAGE_SIZE + 9] ^= 1
    path.write_bytes(content)
    reader, into = PageReader(path, pages), memoryview(bytearray(4 * PAGE_SIZE))
    reader.read_pages(1, into)
    assert into == content[PAGE_SIZE : 5 * PAGE_SIZE]
    for first, named in (3, 5), (pages - 2, pages):
        with pytest.raises(DamagedStoreError, match=f"page {named} "):
            reader.read_pages(first, into)
    reader.close()


def test_a_failed_replacement_leaves_the_old_file_and_nothing_else(tmp_path):
    sealed.write_document(tmp_path / "document", {"a": 1})
    with pytest.raises(KeyError), sealed.replacing(tmp_path / "document") as file:
        file.write(b"half")
        raise KeyError
    assert [path.name for path in tmp_path.iterdir()] == ["document"]
    assert sealed.read_document(tmp_path / "document") == {"a": 1}


def test_spools_read_back_whatever_was_spilled_when(tmp_path):
    rng, booked = random.Random(1), []
    area = SpoolArea(SpillFile(tmp_path / "spill", DiskBudget(), lambda: 0), booked.append)
    spools = {area.spool(): b"" for _ in range(4)}
    for _ in range(500):
        spool, piece = rng.choice(list(spools)), rng.randbytes(rng.choice([3, 5000, 300_000]))
        spool.append(memoryview(piece))
        spools[spool] += piece
        if rng.random() < 0.3:
            area.spill(rng.sample(list(spools), 2), 1)
    buffer = memoryview(bytearray(400_000))
    for spool, content in spools.items():
        batches = blocks.batches(spool, len(buffer))
        assert b"".join(bytes(blocks.read_batch(spool, batch, buffer)) for batch in batches) == content
        spool.clear()
    assert area.file.written_bytes > 16 << 20  # past the first size of LMDB's map
    assert sum(booked) == 0
    area.file.close()
    assert not list(tmp_path.iterdir())


def test_cleared_spools_make_room_on_disk_for_others(tmp_path):
    area = SpoolArea(SpillFile(tmp_path / "spill", DiskBudget(3_500_000), lambda: 0), lambda change: None)

    def spill(size):
        spool = area.spool()
        spool.append(memoryview(bytes(size)))
        area.spill([spool], 1)
        return spool

    for _ in range(20):
        spill(1_000_000).clear(reuse_disk=True)
    assert (tmp_path / "spill" / "data.mdb").stat().st_size < 3_000_000
    with pytest.raises(DiskLimitError):
        spill(4_000_000)
    area.file.close()
