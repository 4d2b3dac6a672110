"""Each strategy and routing keeps to its definition."""

import functools
import random

import pytest
from search_harness import assert_matches_reference, search, shrink

from oracle import coded_input
from ssp_engine.memory import MIB, machine, manager
from ssp_engine.search import crew, engine, strategies
from ssp_engine.search.active_stack import ActiveStack
from ssp_engine.search.level import Level, Source
from ssp_storage.spool import SpoolArea

pytestmark = pytest.mark.unforced


@functools.cache
def till_log(baskets=600, items=40, length=6, min_count=6):
    rng = random.Random(7)
    popularity = [1 / (rank + 5) for rank in range(items)]
    return coded_input(
        [set(rng.choices(range(items), popularity, k=length)) for _ in range(baskets)], min_count
    )


def large_log():
    """300,000 baskets, made of 150 copies of 2,000."""
    coded = till_log(baskets=2000, items=200, length=12, min_count=100)
    blocks = len(coded.rows.block_sizes)
    repeated = coded_input([], 1)
    vars(repeated).update(vars(coded), row_count=150 * 2000, key_count=150 * coded.key_count)
    repeated.rows = type(coded.rows)(
        block_sizes=coded.rows.block_sizes * 150,
        read_block=lambda index, into: coded.rows.read_block(index % blocks, into),
    )
    repeated.frequent = type(coded.frequent)(**vars(coded.frequent))
    repeated.frequent.counts = type(coded.frequent.counts)(
        "q", [150 * count for count in coded.frequent.counts]
    )
    repeated.transactions, repeated.min_count = 150 * coded.transactions, 150 * coded.min_count
    return repeated


@pytest.fixture
def jobs(monkeypatch):
    """The root's partitions, as they are mined."""
    seen = []

    def record(context, node, given, allowance):
        seen.extend([] if node.path else given)
        return crew.Crew(context, node, given, allowance)

    monkeypatch.setattr(engine, "Crew", record)
    return seen


class RecordingFile:
    def __init__(self):
        self.blocks = []

    def write(self, blocks):
        return [self.blocks.append(bytes(block)) or 0 for block in blocks]


def test_spills_go_from_bottom_to_top_and_from_right_to_left():
    file = RecordingFile()
    stack = ActiveStack(SpoolArea(file, lambda change: None))
    bottom, top = (Level(None, Source([], 0), stack.new_queues([range(1)] * 3)) for _ in range(2))
    for queue, name in zip(
        bottom.queues + top.queues, [b"b0", b"b1", b"b2", b"t0", b"t1", b"t2"], strict=True
    ):
        queue.spool.append(memoryview(name))
    expected = [b"b2", b"b1", b"b0", b"t2", b"t1", b"t0"]
    with stack.pushed(bottom), stack.pushed(top):
        stack.reclaim(1)
        assert file.blocks == expected[:2]  # more than the one byte asked for, but not everything
        while stack.reclaim(1):
            pass
    assert file.blocks == expected


def test_during_delivery_a_spill_is_written_a_step_at_a_time():
    file = RecordingFile()
    stack = ActiveStack(SpoolArea(file, lambda change: None))
    level = Level(None, Source([], 0), stack.new_queues([range(1)] * 8))
    steps = []
    with stack.pushed(level), stack.expecting(3 * MIB):
        for _ in range(4):
            for number, queue in enumerate(level.queues):
                if not queue.spool.resident_bytes:
                    queue.spool.append(memoryview(bytes([number]) * MIB))
            assert stack.reclaim(1) == MIB
            steps.append(file.blocks[-1][0])
        assert stack.reclaim(6 * MIB) == 6 * MIB
    assert steps == [7, 6, 5, 7]


@pytest.mark.parametrize("strategy", ["static", "dynamic"])
def test_nothing_spills_while_everything_fits(strategy):
    assert assert_matches_reference(till_log(), strategy=strategy).spilled == 0


def test_dynamic_writes_nothing_until_a_reservation_fails(monkeypatch):
    shrink(monkeypatch, partition=12_000)
    found = assert_matches_reference(till_log(), routing="push-right")
    assert found.partitions > 5
    assert found.spilled == 0


def test_naive_holds_one_conditional_database_at_a_time(jobs):
    assert assert_matches_reference(till_log(), strategy="naive").spilled > 0
    assert [job.keys for job in jobs] == [range(key, key + 1) for key in range(len(till_log().frequent))]


@pytest.mark.parametrize("buckets", [1024, 30])
def test_the_matrix_gives_the_real_size_of_each_partition(buckets, jobs, monkeypatch):
    shrink(monkeypatch, partition=24_000)
    monkeypatch.setattr(strategies, "MAX_MATRIX_BUCKETS", buckets)
    planned, plan = [], strategies.static_partitions
    monkeypatch.setattr(
        strategies, "static_partitions", lambda *given: planned.extend(plan(*given)) or planned
    )
    coded = till_log()
    assert_matches_reference(coded, strategy="static", routing="push-right")

    def load(keys):
        items = {len(coded.frequent) - 1 - key for key in keys}
        return sum(16 + 8 * len(row) for row, _ in coded.item_rows if row & items)

    assert len(planned) > 3
    assert planned == [(job.keys, job.source.load) for job in jobs]
    assert all(size == load(keys) <= 24_000 for keys, size in planned)
    if buckets == 1024:
        assert all(load(range(keys.start, keys.stop + 1)) > 24_000 for keys, _ in planned[:-1])


def test_under_push_right_static_and_dynamic_write_no_more_than_naive():
    coded = large_log()
    runs = {
        strategy: search(coded, memory=24 * MIB, strategy=strategy, routing="push-right", max_len=2)
        for strategy in strategies.STRATEGIES
    }
    assert runs["naive"].tree == runs["static"].tree == runs["dynamic"].tree == search(coded, max_len=2).tree
    assert 0 < runs["static"].spilled <= runs["naive"].spilled
    assert 0 < runs["dynamic"].spilled <= runs["naive"].spilled


def test_dynamic_delivers_when_that_moves_fewer_bytes(monkeypatch):
    shrink(monkeypatch, partition=12_000)
    assert assert_matches_reference(till_log(min_count=40)).routing == "deliver"
    assert search(till_log(min_count=40), strategy="static").routing == "push-right"


def test_dynamic_pushes_right_when_a_delivery_would_not_fit_the_disk(monkeypatch):
    shrink(monkeypatch, partition=12_000)
    assert search(till_log(min_count=10)).routing == "deliver"
    assert assert_matches_reference(till_log(min_count=10), disk=8000).routing == "push-right"


def test_waiting_rows_are_given_back_when_the_machine_is_under_pressure(monkeypatch):
    shrink(monkeypatch, partition=12_000)
    monkeypatch.setattr(manager, "PRESSURE_MIN_ROOM", 0)
    monkeypatch.setattr(machine, "available_memory", lambda: 0)

    def under_pressure(context, node, given, allowance):
        context.resources.memory.yield_to_pressure()
        assert context.stack.area.resident_bytes == 0
        return crew.Crew(context, node, given, allowance)

    monkeypatch.setattr(engine, "Crew", under_pressure)
    assert assert_matches_reference(till_log(), routing="push-right").spilled > 0
