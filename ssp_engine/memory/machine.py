"""What the machine, or the container, really offers: psutil's figures, cut down by cgroups and rlimits."""

import math
import os
import resource
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
_NO_LIMIT = 2**62  # v1 writes a number above this where v2 writes "max"

# The limit, the usage, and the field of memory.stat for file pages that the system can drop: v2, then v1.
_MEMORY_FILES = [
    ("memory.max", "memory.current", ("inactive_file", "active_file")),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_inactive_file", "total_active_file")),
]


def _words(folder: str, name: str) -> list[str]:
    try:
        with open(f"{folder}/{name}", "rb", buffering=0) as file:
            return file.read().decode().split()
    except OSError:
        return []


def _cgroup_folders(controller: str) -> list[str]:
    """This process's cgroup and each one above it, since any of them can set a limit."""
    return _folders_of(controller, CGROUP_ROOT, *_words(*os.path.split(OWN_CGROUPS)))


@cache
def _folders_of(controller: str, root: Path, *lines: str) -> list[str]:
    folders: list[str] = []
    for line in lines:
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            folders += (str(root / controllers / folder) for folder in [own, *own.parents])
    return folders


def _cgroup_memory() -> Iterator[int]:
    for folder in _cgroup_folders("memory"):
        for limit_file, usage_file, droppable in _MEMORY_FILES:
            limit = _words(folder, limit_file)
            if limit and limit[0].isdigit() and int(limit[0]) < _NO_LIMIT:
                stat = _words(folder, "memory.stat")
                cached = sum(
                    int(size) for name, size in zip(stat[::2], stat[1::2], strict=False) if name in droppable
                )
                yield int(limit[0]) - sum(map(int, _words(folder, usage_file))) + cached


def _cgroup_cores() -> Iterator[int]:
    for folder in _cgroup_folders("cpu"):
        quota = _words(folder, "cpu.max") or _words(folder, "cpu.cfs_quota_us") + _words(
            folder, "cpu.cfs_period_us"
        )
        if len(quota) == 2 and quota[0].isdigit():
            yield math.ceil(int(quota[0]) / int(quota[1]))


def available_memory() -> int:
    """The bytes that this process could still take without pushing others out."""
    return max(0, min([psutil.virtual_memory().available, *_cgroup_memory()]))


def available_address_space() -> int | None:
    """What `ulimit -v` leaves, if it is set."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return (
        None if limit == resource.RLIM_INFINITY else max(0, limit - int(psutil.Process().memory_info().vms))
    )


def available_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min([allowed, *_cgroup_cores()]))
