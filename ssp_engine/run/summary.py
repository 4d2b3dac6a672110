"""The last words of a run: what it read, what it found, and what to type next."""

lazy import shlex

from ssp_engine import readers
from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.quantities import format_size
from ssp_engine.run.mining import Finished
from ssp_engine.run.progress import Reporter, format_duration
from ssp_engine.store_info import info_of


def conclude(finished: Finished, reporter: Reporter, *, suggest_commands: bool = False) -> None:
    if not reporter.is_heard:
        return
    folder, manifest, already = finished
    info = info_of(manifest)
    if already:
        lines = [f"{folder} is finished already, from the same input and settings.", *_found(manifest)]
    else:
        stored = f"Wrote {folder} ({format_size(info['store_bytes'])}) {_cost(manifest)}."
        lines = [*readers.describe_reading(manifest.reading), *_found(manifest), stored]
    if suggest_commands and manifest.frequent_items:
        lines += ["Next:", *_next_commands(shlex.quote(str(folder)), manifest)]
    reporter.finish("\n".join(lines), {"store": str(folder), "already_finished": already, **info})


def _next_commands(store: str, manifest: Manifest) -> list[str]:
    if manifest.maximal:
        return [f"  ssp itemsets {store} --kind maximal --top 20"]
    top, min_len = manifest.identity.get("top") or (20, 1)
    return [
        f"  ssp itemsets {store} --top {min(top, 20)}" + f" --min-len {min_len}" * (min_len > 1),
        f"  ssp rules {store} --min-confidence 0.5 --top 20 --by lift",
    ]


def _found(manifest: Manifest) -> list[str]:
    if not (manifest.identity.get("top") and manifest.min_count > 1):
        return [_itemsets(manifest)]
    top, min_len = manifest.identity["top"]
    which = f"the top {top:,}" + f" of {min_len} items or more" * (min_len > 1)
    others = "any ties, and the shorter itemsets that rules need" if min_len > 1 else "any ties"
    return [_itemsets(manifest), f"That is {which} with {others}."]


def _itemsets(manifest: Manifest) -> str:
    baskets, highest = manifest.transactions, manifest.highest_count
    if not highest:
        return "Found no itemsets, as the input has no items."
    if not manifest.frequent_items:
        return (
            f"Found no itemsets at a count of {manifest.min_count:,}: the commonest item reaches only "
            f"{highest:,} of {_counted(baskets, 'basket')} ({_percent(highest, baskets)}). "
            f"Mine again with --overwrite and --min-count {highest} or less."
        )
    kind = "maximal" if manifest.maximal else "closed"
    limit = f", of at most {_counted(manifest.max_len, 'item')} each" if manifest.max_len else ""
    return (
        f"Found {_counted(int(manifest.closed_itemsets), kind + ' itemset')} among "
        f"{_counted(manifest.frequent_items, 'frequent item')}{limit}, at a count of "
        f"{manifest.min_count:,} or more ({_percent(manifest.min_count, baskets)} of the baskets)."
    )


def _cost(manifest: Manifest) -> str:
    run = manifest.run
    time = f"{run['seconds']:.2f} s" if run["seconds"] < 60 else format_duration(run["seconds"])
    spilled = f" and {format_size(run['spilled_bytes'])} spilled to disk" if run["spilled_bytes"] else ""
    resumed = f", resumed {_counted(run['resumes'], 'time')}" if run["resumes"] else ""
    workers = f" on {_counted(run['cluster']['workers'], 'worker')}" if run.get("cluster") else ""
    peak = format_size(run["peak_memory_bytes"])
    by = "" if run.get("algorithm", "ssp") == "ssp" else f"by {run['algorithm']} "
    return f"{by}in {time}{workers}{resumed}, with a peak of {peak} in memory{spilled}"


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def _percent(part: int, whole: int) -> str:
    return f"{100 * part / whole:.3g}%"
