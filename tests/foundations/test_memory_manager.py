import os

import psutil
import pytest

from ssp_engine.errors import MemoryBudgetError
from ssp_engine.memory import MIB, MemoryManager, machine


def test_a_refusal_names_a_budget_that_is_enough():
    with pytest.raises(MemoryBudgetError, match="too small for counting") as refusal:
        MemoryManager(20 * MIB).reserve(50 * MIB, "counting")
    assert f"--memory {refusal.value.needed // MIB}MiB" in str(refusal.value)
    assert MemoryManager(refusal.value.needed).reserve(50 * MIB, "counting").size == 50 * MIB


def test_a_reservation_that_does_not_fit_reclaims_first():
    memory = MemoryManager(40 * MIB)
    waiting = memory.reserve(memory.available, "waiting rows")

    def spill(wanted):
        waiting.grow(-wanted)
        return wanted

    with memory.reclaiming(spill), memory.reserve(10 * MIB, "a partition"):
        assert waiting.size == memory.capacity - 10 * MIB


def test_a_released_buffer_leaves_the_process_even_if_a_view_remains():
    memory = MemoryManager(100 * MIB)
    with memory.allocate(64 * MIB, "rows") as buffer:
        view = buffer.view
        view[::4096] = b"x" * (len(view) // 4096)
        held = memory.resident_size()
    assert held - memory.resident_size() > 60 * MIB
    assert memory.reserved == 0


def test_growth_that_nobody_reserved_comes_out_of_the_budget():
    memory = MemoryManager(4096 * MIB, whole_process=True)
    before = memory.available
    stray = b"x" * (80 * MIB)
    memory.reconcile()
    assert before - memory.available > 0.9 * len(stray)


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (
            "0::/jobs/mine",
            {
                "jobs/memory.max": "500",
                "jobs/memory.current": "300",
                "jobs/memory.stat": "anon 200\ninactive_file 100",
                "jobs/mine/memory.max": "max",
                "jobs/mine/cpu.max": "50000 100000",
            },
        ),
        (
            "4:memory:/jobs\n2:cpu,cpuacct:/jobs",
            {
                "memory/memory.limit_in_bytes": "500",
                "memory/memory.usage_in_bytes": "200",
                "cpu,cpuacct/jobs/cpu.cfs_quota_us": "100000",
                "cpu,cpuacct/jobs/cpu.cfs_period_us": "100000",
            },
        ),
    ],
    ids=["v2", "v1"],
)
def test_cgroup_limits_bound_the_defaults(groups, files, tmp_path, monkeypatch):
    for name, content in {**files, "own": groups}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content + "\n")
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    monkeypatch.setattr(machine, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert MemoryManager().budget == 150
    assert machine.available_cores() == 1


@pytest.mark.parametrize(
    "figures", [None, "", "MemTotal: 9 kB MemAvailable: 0 kB", "MemTotal: 9 kB MemAvailable: 10 kB"]
)
def test_the_systems_figures_agree_with_psutil(figures, monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "CGROUP_ROOT", tmp_path)
    if figures is not None:
        (tmp_path / "meminfo").write_text(figures)
        monkeypatch.setattr(machine, "OWN_PAGES", str(tmp_path / "absent"))
        monkeypatch.setattr(machine, "MEMORY_INFO", str(tmp_path / "meminfo"))
    assert machine.resident_size() == pytest.approx(psutil.Process().memory_info().rss, abs=4 * MIB)
    assert machine.available_memory() == pytest.approx(psutil.virtual_memory().available, rel=0.1)


def test_affinity_bounds_the_threads(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {3}, raising=False)
    assert machine.available_cores() == 1


@pytest.mark.parametrize("is_lent", [False, True])
def test_a_buffer_is_enlarged_with_its_content_unless_a_slice_of_it_is_around(is_lent):
    manager = MemoryManager(64 * MIB)
    with manager.allocate(MIB, "a test") as buffer:
        buffer.view[:3] = b"abc"
        lent = buffer.view[:3] if is_lent else b"abc"
        buffer.enlarge(3 * MIB)
        assert len(buffer.view) == manager.reserved == (MIB if is_lent else 3 * MIB)
        assert (bytes(buffer.view[:4]), buffer.view[-1], bytes(lent)) == (b"abc\0", 0, b"abc")
    assert manager.reserved == 0
