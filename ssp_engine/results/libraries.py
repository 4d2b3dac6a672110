"""The optional libraries that results can go to, each with the memory that importing it takes."""

import sys
from importlib.util import find_spec
from typing import Any, NamedTuple

from ssp_engine.errors import UsageError
from ssp_engine.memory import MIB, MemoryManager


class Library(NamedTuple):
    extra: str
    floor: int  # measured on Linux, with the libraries that it imports itself


LIBRARIES = {
    "pyarrow": Library("arrow", 40 * MIB),
    "pyarrow.parquet": Library("arrow", 56 * MIB),
    "pandas": Library("pandas", 88 * MIB),
    "polars": Library("polars", 40 * MIB),
}


def import_cost(name: str) -> int:
    """A library's floor, less that of what it would import and is loaded already."""
    loaded = [other for other in (name, name.partition(".")[0]) if other in sys.modules]
    return LIBRARIES[name].floor - (LIBRARIES[loaded[0]].floor if loaded else 0)


def library(name: str, purpose: str, memory: MemoryManager) -> Any:
    package = name.partition(".")[0]
    if find_spec(package) is None:
        raise UsageError(
            f"{package} is needed for {purpose}, and is not installed. "
            f"Install it with: pip install 'ssp-engine[{LIBRARIES[name].extra}]'"
        )
    return memory.import_library(name, import_cost(name), purpose)
