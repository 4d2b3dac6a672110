"""What the machine, or the container, really offers: the system's figures, cut down by cgroups and rlimits.

psutil is asked only where /proc has no answer, as importing it is a tenth of a short command.
"""

import math
import os
import resource
from collections.abc import Iterator
from functools import cache
from pathlib import Path

lazy import psutil

CGROUP_ROOT = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")
OWN_PAGES = "/proc/self/statm"
MEMORY_INFO = "/proc/meminfo"
_NO_LIMIT = 2**62  # v1 writes a number above this where v2 writes "max"

# The limit, the usage, and the field of memory.stat for file pages that the system can drop: v2, then v1.
_MEMORY_FILES = [
    ("memory.max", "memory.current", ("inactive_file", "active_file")),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_inactive_file", "total_active_file")),
]
_CPU_FILES = [("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")]  # a quota and its period
_LONGEST_FILE = 16384


def _words(path: str) -> list[str]:
    try:
        file = os.open(path, os.O_RDONLY)
        try:
            return os.read(file, _LONGEST_FILE).decode().split()
        finally:
            os.close(file)
    except OSError:
        return []


def _cgroups_with(controller: str, name: str) -> list[str]:
    """Among this process's cgroup and those above it, any of which can set a limit, the ones with a file."""
    return _folders_with(controller, name, CGROUP_ROOT, OWN_CGROUPS)


@cache
def _folders_with(controller: str, name: str, root: Path, own_cgroups: Path) -> list[str]:
    folders: list[Path] = []
    for line in _words(str(own_cgroups)):
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            own = Path(group.lstrip("/"))
            folders += (root / controllers / folder for folder in [own, *own.parents])
    return [str(folder) for folder in folders if os.path.exists(folder / name)]


def _cgroup_memory() -> Iterator[int]:
    for limit_file, usage_file, droppable in _MEMORY_FILES:
        for folder in _cgroups_with("memory", limit_file):
            limit = _words(f"{folder}/{limit_file}")
            if limit and limit[0].isdigit() and int(limit[0]) < _NO_LIMIT:
                stat = _words(f"{folder}/memory.stat")
                cached = sum(
                    int(size) for name, size in zip(stat[::2], stat[1::2], strict=False) if name in droppable
                )
                yield int(limit[0]) - sum(map(int, _words(f"{folder}/{usage_file}"))) + cached


def _cgroup_cores() -> Iterator[int]:
    for names in _CPU_FILES:
        for folder in _cgroups_with("cpu", names[0]):
            quota = [word for name in names for word in _words(f"{folder}/{name}")]
            if len(quota) == 2 and quota[0].isdigit():
                yield math.ceil(int(quota[0]) / int(quota[1]))


def _own_sizes() -> tuple[int, int]:
    """The bytes of this process's address space, and the resident ones."""
    if pages := _words(OWN_PAGES):
        return int(pages[0]) * resource.getpagesize(), int(pages[1]) * resource.getpagesize()
    sizes = psutil.Process().memory_info()
    return sizes.vms, sizes.rss


def resident_size() -> int:
    return _own_sizes()[1]


def _system_memory() -> int:
    """Some kernels and containers give 0, or more than the total. psutil corrects those."""
    words = _words(MEMORY_INFO)
    total, available = (
        int(words[words.index(name) + 1]) if name in words else 0 for name in ("MemTotal:", "MemAvailable:")
    )
    return available * 1024 if 0 < available <= total else int(psutil.virtual_memory().available)


def available_memory() -> int:
    """The bytes that this process could still take without pushing others out."""
    return max(0, min([_system_memory(), *_cgroup_memory()]))


def available_address_space() -> int | None:
    """What `ulimit -v` leaves, if it is set."""
    limit, _ = resource.getrlimit(resource.RLIMIT_AS)
    return None if limit == resource.RLIM_INFINITY else max(0, limit - _own_sizes()[0])


def available_cores() -> int:
    return max(1, min([os.process_cpu_count() or 1, *_cgroup_cores()]))
