"""The Python front door."""

import os
from pathlib import Path

from ssp_engine.memory import MemoryManager
from ssp_engine.memory_options import MemoryOptions
from ssp_engine.store import Store


def open(path: str | os.PathLike[str], *, memory: int | str | None = None) -> Store:
    """Opens a finished store. `memory` caps what its queries add to the process."""
    return Store(Path(path), MemoryManager(MemoryOptions(memory).memory))  # type: ignore[arg-type]
