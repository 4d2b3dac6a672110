"""The one option that every command and call takes."""

from dataclasses import dataclass

from ssp_engine.options import Options, option
from ssp_engine.quantities import parse_size


@dataclass(frozen=True)
class MemoryOptions(Options):
    memory: int | None = option(
        parse_size, "cap on peak resident memory, such as 128MiB (default: half of what is available)", "SIZE"
    )
