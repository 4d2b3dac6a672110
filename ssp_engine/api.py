"""The Python front door."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ssp_engine.memory import MemoryManager
from ssp_engine.memory_options import MemoryOptions
from ssp_engine.store import Store
lazy from ssp_engine.planning.plan import Plan
lazy from ssp_engine.run.mining import Run
lazy from ssp_engine.run.options import Request
lazy from ssp_engine.run.planning import Planning, options_from_keywords
lazy from ssp_engine.run.progress import Reporter, Status, reporter_for
lazy from ssp_engine.run.summary import conclude
lazy from ssp_engine.temporary_store import temporary_store


def mine(
    source: object,
    output: str | os.PathLike[str] | None = None,
    *,
    memory: int | str | None = None,
    progress: bool | str | Callable[[Status], object] | None = None,
    **options: Any,
) -> Store:
    """Mines baskets into a store, and opens it.

    `source` is a path, a glob or a list of paths; an iterable of baskets; or a data frame or matrix.
    `output` is the store's folder. Without it the store is temporary, and lasts until it is closed.
    Give `min_support` (0.001 or "0.1%"), `min_count` or `top`. Every other flag of `ssp mine` is a keyword
    too, such as `max_len`, `threads`, `overwrite`, `time_limit`, `transaction_col` and `item_col`.

    With `client`, a `distributed.Client`, or `scheduler`, an address, a Dask cluster does the work.

    `memory` caps what the call adds to the process. Nothing is printed unless `progress` is True,
    "plain" or "json". It may also be a function, which another thread calls with each `Status`.

    A run on files that is stopped or killed resumes when it is called again with the same `output`.
    """
    callback = progress if callable(progress) else None
    style = None if callback or not progress else "auto" if progress is True else progress
    request = Request.from_keywords({**options, "output": output, "progress": style})
    reporter = Reporter(callback) if callback else reporter_for(request.run.progress, quiet=request.run.quiet)
    run = Run(source, request, _manager(memory), reporter)
    if request.run.output is not None:
        finished = run.mine()
        conclude(finished, reporter)
        return Store(finished.folder, MemoryManager(run.memory.budget), manifest=finished.manifest)
    return temporary_store(
        run, lambda: MemoryManager(run.memory.budget), partial(conclude, reporter=reporter)
    )


def plan(source: object, *, memory: int | str | None = None, progress: bool = False, **options: Any) -> Plan:
    """Estimates what `mine` would find and cost: for `min_support` or `min_count`, or else for a ladder.

    `source` and the input's keywords are those of `mine`. Print the result, or read its `estimates`.
    """
    reporter = reporter_for("auto" if progress else None)
    return Planning(*options_from_keywords(options), _manager(memory), reporter).plan(source)


def open(path: str | os.PathLike[str], *, memory: int | str | None = None) -> Store:
    """Opens a finished store. `memory` caps what its queries add to the process."""
    return Store(Path(path).expanduser(), _manager(memory))


def _manager(memory: Any) -> MemoryManager:
    return MemoryManager(MemoryOptions(memory).memory)
