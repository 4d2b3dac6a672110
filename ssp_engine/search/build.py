"""The search from end to end: coded input in, a whole page file out, with checkpoints on the way."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.cfp_tree.sections import write_sections
from ssp_engine.coded_input import CodedInput
from ssp_engine.control import Control
from ssp_engine.errors import DiskLimitError, MemoryBudgetError
from ssp_engine.memory import MIB
from ssp_engine.resources import Resources, start
from ssp_engine.search.active_stack import ActiveStack
from ssp_engine.search.advice import smaller_run
from ssp_engine.search.allowance import COLUMN_ROOM, LEAST_MEMORY
from ssp_engine.search.context import Context
from ssp_engine.search.engine import LevelSearch
from ssp_engine.search.ledger import Ledger
from ssp_engine.search.level import Level, root_level
from ssp_engine.search.options import SearchOptions
from ssp_storage.pages import PAGE_SIZE

CHECKPOINT_SECONDS = 2.0
TICK_SECONDS = 0.1
# So many of the tree's bytes go to the disk without waiting for a checkpoint, which leaves few for the end.
EARLY_SYNC_BYTES = 4 * MIB


class Outcome(NamedTuple):
    manifest: Manifest  # not yet written. Under a length limit its `closed_itemsets` is still to be counted
    partitions: int
    routing: (
        str  # at the root: "deliver", "push-right", "copy" on a cluster, or "none" if it was mined as it lay
    )


def _search_here(context: Context, root: Level) -> str:
    return LevelSearch(context, root).run()


def build_tree(
    coded: CodedInput,
    options: SearchOptions,
    resources: Resources,
    page_file: Path,
    search: Callable[[Context, Level], str] = _search_here,
) -> Outcome:
    """Goes on from the checkpoint in the scratch folder, and leaves one there if it has to stop.

    `search` commits all the root's entries to the context's ledger, and returns the routing that it used.
    """
    memory, width = resources.memory, len(coded.frequent)
    memory.take_stock()
    # A map from codes to keys, and one more while pairs are counted; the root's columns and their work.
    root_size = 8 * len(coded.item_of_code) + 24 * width
    memory.require(
        LEAST_MEMORY + root_size + COLUMN_ROOM * width, f"searching among {width:,} frequent items"
    )
    with memory.reserve(root_size, "the frequent items"):
        root = root_level(coded)
        settings = [coded.edition, coded.min_count, options.max_len, *[True] * options.maximal]
        ledger = Ledger(resources, page_file, root.node, settings)
        with closing(ledger.pages), _stopping_resumably(ledger, resources, coded.min_count):
            with resources.spool_area("spill") as area:
                stack = ActiveStack(area)
                context = Context(options, coded.min_count, resources, stack, ledger)
                with memory.reclaiming(stack.reclaim):
                    routing = _keep_time(lambda: search(context, root), ledger, resources.control)
            tree = ledger.outline.finish(ledger.pages)
            manifest = write_sections(ledger.pages, tree, coded, options.max_len, maximal=options.maximal)
            ledger.pages.sync()
    return Outcome(manifest, ledger.partitions, routing)


@contextmanager
def _stopping_resumably(ledger: Ledger, resources: Resources, min_count: int) -> Iterator[None]:
    try:
        yield
    except BaseException as stop:
        with suppress(DiskLimitError):  # the checkpoint before this one still stands
            ledger.checkpoint()
        if isinstance(stop, DiskLimitError):
            written = ledger.pages.pages * PAGE_SIZE
            room = written + resources.disk.room(ledger.pages.path.parent)
            advice = smaller_run(ledger.samples, min_count, written, ledger.fraction_done(), room)
            raise DiskLimitError(f"{stop} {advice}") from stop
        raise


def _keep_time(search: Callable[[], str], ledger: Ledger, control: Control) -> str:
    """Reports progress and takes checkpoints while the search runs on other threads.

    So no miner waits for the disk, and a KeyboardInterrupt cannot land in the middle of a commit.
    """
    if not (ledger.is_kept or control.is_heard):
        return search()
    results: list[str] = []
    ended = threading.Event()

    def run() -> None:
        try:
            results.append(search())
        except BaseException as failure:
            control.stop(failure)
        finally:
            ended.set()

    if not start(threading.Thread(target=run, daemon=True)):
        raise MemoryBudgetError("The system refused a thread. Raise its limits (ulimit -v, ulimit -u).")
    due = time.monotonic() + CHECKPOINT_SECONDS
    while not ended.is_set():
        try:
            if not ended.wait(TICK_SECONDS) and ledger.mining:
                control.report("mining", ledger.fraction_done(), ledger.outline.closed_entries)
                if time.monotonic() >= due:
                    ledger.checkpoint()
                    due = time.monotonic() + CHECKPOINT_SECONDS
                elif ledger.pages.unsynced_bytes >= EARLY_SYNC_BYTES:
                    ledger.pages.sync()
        except BaseException as failure:
            control.stop(failure)
    control.check()
    return results[0]
