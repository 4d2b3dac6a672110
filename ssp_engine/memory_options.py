"""The one option that every command and call takes."""

from ssp_engine.options import Options, option
from ssp_engine.quantities import parse_size


class MemoryOptions(Options):
    memory: int | None = option(
        parse_size, "cap on peak resident memory, such as 128MiB (default: half of what is available)", "SIZE"
    )
