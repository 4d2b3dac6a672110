"""The hot loops: typed Python that Cython compiles ahead of time.

Each subpackage stands for one compiled unit and hands out the names of its best build for this
processor. The `.py` files are that build's source, and only the tests ever interpret them.
"""

from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from ssp_engine.kernels.units import LEVELS, levels_of


@cache
def cpu_flags() -> frozenset[str]:
    """The processor's features. Empty where the system does not list them, which means portable."""
    try:
        with open("/proc/cpuinfo", encoding="ascii", errors="replace") as lines:
            return frozenset(next((line for line in lines if line.startswith("flags")), "").split())
    except OSError:
        return frozenset()


def usable_builds(unit: str) -> list[str]:
    """The module names of a unit's builds that this processor can run, best first."""
    levels = [name for name in levels_of(unit) if name == "portable" or LEVELS[name].cpu_flags <= cpu_flags()]
    return [name for name in (f"{__name__}._{unit}_{level}" for level in levels) if find_spec(name)]


@cache
def load(unit: str) -> ModuleType:
    builds = usable_builds(unit)
    if not builds:
        raise ImportError(
            "ssp-engine's kernels are not compiled. Install the package with `pip install .`, and run "
            "Python outside the source folder, or build in place with `pip install -e .`."
        )
    return import_module(builds[0])


def exports_of(unit: str) -> Callable[[str], Any]:
    """A module `__getattr__` that looks names up in the compiled unit."""

    def lookup(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(load(unit), name)

    return lookup
