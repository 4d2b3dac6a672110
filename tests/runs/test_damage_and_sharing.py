"""A finished store that is damaged gives an error or the right answer. A sound one serves anybody."""

import os
import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from commands import DATASETS, bound_by_permissions, run, start

import ssp_engine

MINE = ["mine", DATASETS / "corner-shop.csv", "--min-count", 1, "-o", "s.ssp"]
QUERIES = ["itemsets s.ssp --min-count 20", "support s.ssp beer crisps", "recommend s.ssp beer --top 3"]


@pytest.fixture
def answers(ssp):
    assert ssp("", *MINE).status == 0
    return {query: ssp(query).out for query in QUERIES}


def is_refused_or_right(result, expected):
    if result.status == 0:
        return result.out == expected
    return result.status == 2 and "damaged" in result.err and expected.startswith(result.out)


def test_no_flipped_bit_gives_a_wrong_answer_and_verify_finds_each(ssp, answers):
    chance = random.Random(1)
    files = sorted(Path("s.ssp").iterdir())
    for flip in range(300):
        path = files[flip % 4 > 0]
        sound = path.read_bytes()
        damaged = bytearray(sound)
        damaged[chance.randrange(len(sound))] ^= 1 << chance.randrange(8)
        path.write_bytes(damaged)
        query = QUERIES[flip % len(QUERIES)]
        assert is_refused_or_right(ssp(query), answers[query]), (flip, query)
        assert "damaged" in ssp("verify s.ssp").err
        path.write_bytes(sound)


@pytest.mark.parametrize("name", ["manifest", "tree-*", "*"])
@pytest.mark.parametrize("share", [0.5, 0, None])
def test_a_truncated_emptied_or_missing_file_is_refused_and_overwrite_mends_it(ssp, answers, name, share):
    for path in Path("s.ssp").glob(name):
        path.unlink() if share is None else os.truncate(path, int(share * path.stat().st_size))
    for query in [*QUERIES, "verify s.ssp", "info s.ssp"]:
        result = ssp(query)
        assert (result.status, result.out) == (2, "")
        assert "damaged" in result.err or "empty folder" in result.err
    assert "finished already" not in ssp("", *MINE).err
    assert ssp("", *MINE, "--overwrite").status == 0
    assert ssp(QUERIES[0]).out == answers[QUERIES[0]]
    assert len(os.listdir("s.ssp")) == 2


def test_a_store_answers_from_a_read_only_folder_after_a_move(answers):
    shutil.move("s.ssp", "moved.ssp")
    for path in [*Path("moved.ssp").iterdir(), Path("moved.ssp")]:
        path.chmod(0o555)
    for query, expected in answers.items():
        assert (
            run(*query.replace("s.ssp", "moved.ssp").split(), preexec_fn=bound_by_permissions).stdout
            == expected
        )


def test_many_processes_and_threads_read_one_store_at_once(answers):
    def ask(store):
        return [store.count(itemset.items) for itemset in store.itemsets(min_count=20)]

    def ask_alone(_):
        with ssp_engine.open("s.ssp") as own:
            return ask(own)

    processes = [(start(*query.split()), expected) for query, expected in answers.items() for _ in range(3)]
    with ssp_engine.open("s.ssp") as shared, ThreadPoolExecutor(8) as pool:
        counts = [itemset.count for itemset in shared.itemsets(min_count=20)]
        assert [*pool.map(ask, [shared] * 8), *pool.map(ask_alone, range(8))] == [counts] * 16
    assert all(process.communicate()[0] == expected for process, expected in processes)
