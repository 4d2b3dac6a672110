"""The last words of a run: what it read, what it found, and what to type next."""

import shlex

from ssp_engine import readers
from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.quantities import format_size
from ssp_engine.run.mining import Finished
from ssp_engine.run.progress import Reporter, format_duration
from ssp_engine.store_info import info_of


def conclude(finished: Finished, reporter: Reporter, *, suggest_commands: bool = False) -> None:
    folder, manifest, already = finished
    info = info_of(manifest, folder)
    if already:
        lines = [f"{folder} is finished already, from the same input and settings.", _found(manifest)]
    else:
        stored = f"Wrote {folder} ({format_size(info['store_bytes'])}) {_cost(manifest)}."
        lines = [*readers.describe_reading(manifest.reading), _found(manifest), stored]
    if suggest_commands and manifest.frequent_items:
        store = shlex.quote(str(folder))
        lines += [
            "Next:",
            f"  ssp itemsets {store} --top 20",
            f"  ssp rules {store} --min-confidence 0.5 --top 20 --by lift",
        ]
    reporter.finish("\n".join(lines), {"store": str(folder), "already_finished": already, **info})


def _found(manifest: Manifest) -> str:
    baskets, highest = manifest.transactions, manifest.highest_count
    if not highest:
        return "Found no itemsets, as the input has no items."
    if not manifest.frequent_items:
        return (
            f"Found no itemsets at a count of {manifest.min_count:,}: the commonest item reaches only "
            f"{highest:,} of {_counted(baskets, 'basket')} ({_percent(highest, baskets)}). "
            f"Mine again with --overwrite and --min-count {highest} or less."
        )
    limit = f", of at most {_counted(manifest.max_len, 'item')} each" if manifest.max_len else ""
    return (
        f"Found {_counted(int(manifest.closed_itemsets), 'closed itemset')} among "
        f"{_counted(manifest.frequent_items, 'frequent item')}{limit}, at a count of "
        f"{manifest.min_count:,} or more ({_percent(manifest.min_count, baskets)} of the baskets)."
    )


def _cost(manifest: Manifest) -> str:
    run = manifest.run
    time = f"{run['seconds']:.2f} s" if run["seconds"] < 60 else format_duration(run["seconds"])
    spilled = f" and {format_size(run['spilled_bytes'])} spilled to disk" if run["spilled_bytes"] else ""
    resumed = f", resumed {_counted(run['resumes'], 'time')}" if run["resumes"] else ""
    return f"in {time}{resumed}, with a peak of {format_size(run['peak_memory_bytes'])} in memory{spilled}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.3g}%"
