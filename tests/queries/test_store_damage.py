"""Damage gives an error or the right answer. Faults under good checksums are for `verify` to find."""

import random

import pytest
from answers import itemsets, open_store, random_case, recommendations, rules, spelled

import oracle
from ssp_engine.analysis.verify import verify
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import DamagedStoreError
from ssp_engine.memory import MemoryManager


def ask_everything(tree):
    listings = [itemsets(tree, kind=kind) for kind in ("closed", "all", "maximal")]
    return listings, rules(tree, non_redundant=True), recommendations(tree, [["i0", "i1", "i2"]])


def test_a_sound_store_verifies(tmp_path, seeds):
    for seed in seeds:
        case = random_case(seed)
        assert verify(case.open(tmp_path)).closed_itemsets == len(case.expected("closed"))


def test_a_flipped_bit_in_any_page_is_found(tmp_path):
    tree = open_store(tmp_path, [["x", f"rare item {number}"] for number in range(4000)], 2)
    path = tree.file.reader.path
    sound = path.read_bytes()
    assert tree.manifest.pages > 3
    for seed in range(40):
        damaged = bytearray(sound)
        damaged[random.Random(seed).randrange(len(sound))] ^= 1 << seed % 8
        path.write_bytes(damaged)
        with pytest.raises(DamagedStoreError, match="fails its checksum"):
            verify(StoredTree(tree.folder, MemoryManager()))


def test_a_garbled_tree_under_good_checksums_never_crashes_a_query(tmp_path, monkeypatch, seeds):
    build = oracle.reference_tree

    def garbled(coded, max_len):
        descendants, record, closed = build(coded, max_len)
        content = bytearray(descendants + record)
        content[case.rng.randrange(len(content))] ^= 1 << case.rng.randrange(8)
        return bytes(content[: len(descendants)]), bytes(content[len(descendants) :]), closed

    monkeypatch.setattr(oracle, "reference_tree", garbled)
    refused = 0
    for seed in seeds:
        case = random_case(seed, items=7)._replace(min_count=1)
        for check in verify, ask_everything:
            try:
                check(case.open(tmp_path))
            except DamagedStoreError:
                refused += 1
    assert refused > len(seeds)


@pytest.mark.parametrize(
    ("descendants", "record", "fault"),
    [
        # Items a and b are numbers 1 and 0, at count 2. The sound tree has a with the run b, then a slot.
        (b"", bytes([1 << 2 | 3, 1, 1 << 2, 0, 0 << 2, 0]), "closedness is not what its entry says"),
        (bytes([0 << 2, 1]), bytes([1 << 2 | 1, 1, 2, 0, 0 << 2 | 2, 0, 1]), "not closed"),
        (b"", bytes([1 << 2, 1, 0 << 2 | 2, 0, 1]), "cutter is not in all of its baskets"),
        (b"", bytes([1 << 2 | 2, 1, 0, 0 << 2, 0]), "cutter was not passed over"),
        (b"", bytes([1 << 2, 0, 0 << 2, 0]), "count differs"),
        (b"", bytes([1 << 2, 1, 0 << 2, 0]), "has 2 closed itemsets"),
    ],
)
def test_verify_names_a_fault_of_the_tree(tmp_path, monkeypatch, descendants, record, fault):
    monkeypatch.setattr(oracle, "reference_tree", lambda *_: (descendants, record, 1))
    with pytest.raises(DamagedStoreError, match=fault):
        verify(open_store(tmp_path, spelled("ab*2"), 1))
