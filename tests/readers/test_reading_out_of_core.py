"""Small limits bring on what otherwise takes gigabytes: strays, parts within parts, and checkpoints."""

import gzip
import itertools
import json
import os
import random
import threading

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading_harness import assert_holds, joined, order_lines, read

from measure import MIB, SSP, measure
from ssp_engine.control import Control
from ssp_engine.errors import InputError, MemoryBudgetError, StoppedError
from ssp_engine.readers import crew, partitioner, stages


def visits(count, seed=0):
    """Most pages are seen once, and popular ones keep turning up until the end."""
    rng = random.Random(seed)
    return [
        [f"/page/{rng.randrange(20 * count)}/index.html" for _ in range(rng.randint(0, 3))]
        + [f"/new/{number // 100}", str(rng.randrange(30))] * rng.randint(1, 2)
        for number in range(count)
    ]


@pytest.fixture
def cramped(monkeypatch):
    monkeypatch.setattr(crew, "DICTIONARY_SHARE", 0)
    monkeypatch.setattr(stages, "_GROUPING_SHARE", 0)
    monkeypatch.setattr(partitioner, "_GROUPING_COST", 1)


def write(kind, baskets, path):
    text = joined([["order", "item"], *order_lines(baskets)] if kind == "log" else baskets)
    if kind == "parquet":
        pq.write_table(pa.table({"items": baskets}), path, row_group_size=5000)
    elif kind == "jsonl":
        path.write_text("\n".join(map(json.dumps, baskets)))
    else:
        content = text.encode("utf-16" if kind == "utf-16" else "utf-8")
        path.write_bytes(gzip.compress(content, 1) if kind == "gzip" else content)
    return path


@pytest.mark.parametrize("kind", ["text", "log"])
@pytest.mark.parametrize("min_count", [1, 3])
def test_items_that_overflow_the_dictionary_are_counted_exactly(cramped, tmp_path, kind, min_count):
    baskets = visits(15_000)
    assert_holds(read(write(kind, baskets, tmp_path / "a"), min_count), baskets, min_count)


def test_strays_carry_their_weights(cramped, saved):
    baskets = visits(3000)
    weights = [number % 4 for number in range(len(baskets))]
    path = saved(joined([weight, *basket] for weight, basket in zip(weights, baskets, strict=True)))
    assert_holds(read(path, 3, weight_col=1, layout="baskets"), baskets, 3, weights)


def test_one_order_may_have_more_lines_than_memory_holds(cramped, saved):
    baskets = [[number % 50 for number in range(150_000)], [1], [2, 3]]
    result = read(saved(joined([["order", "item"], *order_lines(baskets)])))
    assert_holds(result, baskets)
    assert result.summary["repeats_merged"] == 150_000 - 50


class Killed(Exception):
    pass


class Interrupter(Control):
    """Raises at the given report of progress, and remembers the first."""

    def __init__(self, at, error):
        super().__init__()
        self.reports, self.at, self.error = itertools.count(), at, error

    def report(self, phase, fraction, itemsets=0):
        if next(self.reports) == self.at:
            self.stop(self.error)


@pytest.mark.parametrize("kind", ["text", "log", "gzip", "utf-16", "jsonl", "parquet"])
def test_reading_that_is_killed_again_and_again_gets_there(cramped, monkeypatch, tmp_path, kind):
    monkeypatch.setattr(crew, "CHECKPOINT_SECONDS", 0)
    baskets = visits(15_000)
    path = write(kind, baskets, tmp_path / "a")
    for attempt in range(200):
        # Parts are made again by each attempt, so later ones must get further than that.
        control = Interrupter(2 + attempt, Killed() if attempt % 2 else StoppedError("stopped"))
        try:
            result = read(path, 3, scratch=tmp_path, control=control, threads=1 + attempt % 2)
            break
        except Killed, StoppedError:
            continue
    assert attempt > 1
    assert_holds(result, baskets, 3)


def test_a_resumed_run_starts_where_the_last_one_stopped(tmp_path):
    path = write("text", visits(30_000), tmp_path / "a")
    with pytest.raises(StoppedError):
        read(path, scratch=tmp_path, control=Interrupter(3, StoppedError("stopped")), threads=1)
    fractions = []
    read(path, scratch=tmp_path, control=Control(lambda progress: fractions.append(progress.fraction)))
    assert fractions[0] > 0.5
    fractions.clear()
    again = read(path, scratch=tmp_path, control=Control(fractions.append))
    assert not fractions
    assert_holds(again, visits(30_000))


@pytest.mark.parametrize("change", ["input", "rows", "checkpoint", "threshold"])
def test_a_checkpoint_that_does_not_fit_is_not_used(saved, tmp_path, change):
    path = saved("a b\na\n", "a.txt")
    read(path, 2 if change == "threshold" else 1, scratch=tmp_path)
    if change == "input":
        path.write_text("a c\na\n")
    elif change != "threshold":
        file = tmp_path / "input" / change
        file.write_bytes(file.read_bytes()[:-1] + b"\x7f")
    assert_holds(read(path, scratch=tmp_path), [line.split() for line in path.read_text().splitlines()])


def test_a_pipe_need_not_come_again_but_must_not_change(tmp_path):
    os.mkfifo(tmp_path / "pipe")

    def read_piped(text):
        threading.Thread(target=(tmp_path / "pipe").write_text, args=[text], daemon=True).start()
        return read(tmp_path / "pipe", scratch=tmp_path)

    for text in ["a b\na\n", "", "a b\na\n"]:
        assert_holds(read_piped(text), ["ab", "a"])
    with pytest.raises(InputError, match="other data"):
        read_piped("a c\na\n")


def test_too_many_frequent_items_for_the_budget_are_refused():
    with pytest.raises(MemoryBudgetError, match="frequent items"):
        read(([f"{number:0100}"] for number in range(400_000)), memory=32 * MIB)


def test_the_cap_holds_with_a_dictionary_larger_than_itself(tmp_path):
    with (tmp_path / "a.txt").open("w") as file:
        file.writelines(f"home {number:0100} new{number // 1000}\n" for number in range(700_000))
    command = [
        *SSP,
        "mine",
        tmp_path / "a.txt",
        "-o",
        tmp_path / "store",
        "--min-count",
        2,
        "--memory",
        "64MiB",
    ]
    run = measure([*command, "--layout", "baskets"]).checked()
    assert run.peak_bytes < 64 * MIB
    assert "700,701 distinct items" in run.stderr


@pytest.mark.parametrize("form", ["strings", "dictionary", "lists"])
def test_parquet_of_long_repeated_names_keeps_to_the_cap(tmp_path, form):
    names = pa.array(["tea", *(f"{number} {'x' * 4000}" for number in range(6))])
    items = pa.DictionaryArray.from_arrays([line % 7 * (line > 5000) for line in range(40_000)], names)
    table = pa.table({"order": [line // 5 for line in range(40_000)], "item": items})
    if form == "lists":
        table = pa.table({"items": pa.ListArray.from_arrays(range(0, 40_001, 5), items)})
    pq.write_table(table, tmp_path / "a.parquet", store_schema=form == "dictionary")
    run = measure(
        [*SSP, "mine", "a.parquet", "--min-count", 100, "--memory", "160MiB"], cwd=tmp_path
    ).checked()
    assert run.peak_bytes < 160 * MIB
    assert "8,000 baskets with 7 distinct items" in run.stderr
