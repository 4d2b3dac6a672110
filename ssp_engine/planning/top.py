"""Finds the threshold for `--top K`: the count of the K-th most frequent closed itemset.

Trials mine at falling thresholds until one finds K itemsets, and the count is then read from that trial's
tree. So the answer is exact, and samples and guesses only decide how many trials it takes.
"""

import math
import shutil
import time
from bisect import bisect
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from ssp_engine import readers
from ssp_engine.analysis.itemsets import count_itemsets
from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.coded_input import CodedInput
from ssp_engine.control import Progress
from ssp_engine.errors import DamagedStoreError, DiskLimitError, UsageError
from ssp_engine.memory import MIB
from ssp_engine.planning.errand import ErrandControl, Overdue, errand
from ssp_engine.planning.samples import Scale, load_of, raised, sampled
from ssp_engine.resources import Resources
from ssp_engine.search import SearchOptions, build_tree
from ssp_engine.structs import Struct
from ssp_storage.sealed import read_document, write_document

PHASE = "finding the threshold"
DOCUMENT_NAME = "top"
FIRST_ITEMS = 8  # the first trial has about this many frequent items
# Each trial aims at between these many times the itemsets of the last.
LEAST_GROWTH, MOST_GROWTH = 2, 16
STEEPEST = 20  # until two trials have shown how fast itemsets grow, they may with this power of the threshold
# Growth quickens as the threshold falls. Once trials have more than a few itemsets, they allow for that.
SMALL_TRIAL, QUICKENING = 10_000, 1.7
# A trial is given up at so many times the last one's itemsets or seconds, but not before the least of these.
BURST_GROWTH, LEAST_BURST, LEAST_BURST_SECONDS = 64, 2_000_000, 2.0
# A larger input is tried on a sample first. At lower counts that would have far too few closed itemsets.
LARGE_LOAD, SAMPLE_LOAD, LEAST_SAMPLE_COUNT = 48 * MIB, 8 * MIB, 64


@contextmanager
def at_top(
    baskets: readers.Input, top: int, min_len: int, options: SearchOptions, resources: Resources
) -> Iterator[CodedInput]:
    """The input as if it had been read at the threshold that keeps the top itemsets and their ties.

    It is read once, with all its items. Only where memory cannot hold their names, and the threshold then
    proves to lie among the rare ones that were dropped, is it read again.
    """
    coded = readers.read_input(baskets, lambda _: None, resources)
    if min_len > max(1, longest := coded.summary["longest_basket"]):
        raise UsageError(f"No basket has {min_len:,} items: the longest has {longest:,}. Lower --min-len.")
    while True:
        found = _Descent(coded, top, min_len, options, resources).threshold()
        if found or coded.min_count == 1:
            break
        if baskets.size is None:
            shutil.rmtree(resources.scratch)  # so that no later attempt takes up this reading
            raise UsageError(
                f"--top {top} goes below a count of {coded.min_count:,}, where the items are too many for "
                "the memory budget. Give a smaller --top or more --memory, or give the input as a file."
            )
        coded = _read_again(baskets, (coded.min_count + 2) // 3, resources)
    if not found:
        which = f" of {min_len:,} items or more" * (min_len > 1)
        resources.control.note(f"There are fewer than {top:,} closed itemsets{which}, so all are kept.")
    with raised(coded, found or 1, resources) as chosen:
        yield chosen


def _read_again(baskets: readers.Input, min_count: int, resources: Resources) -> CodedInput:
    resources.control.note(f"The top itemsets reach down to rare items, so reading again at {min_count:,}.")
    baskets.close()
    resources.disk.refund(resources.disk.used)
    return readers.read_input(baskets, lambda _: min_count, resources)


class _State(Struct):
    trial: int  # the next threshold to try, or the answer
    too_high: int  # the lowest threshold that is known to have too few itemsets
    itemsets: int = 0  # the closed itemsets of any length that it has
    seconds: float = 0  # that its trial took
    is_answer: bool = False


class _Descent:
    """Keeps its state in the scratch, and so does its current trial."""

    def __init__(
        self, coded: CodedInput, top: int, min_len: int, options: SearchOptions, resources: Resources
    ) -> None:
        self._coded = coded
        self._top = top
        self._min_len = min_len
        self._options = options
        self._resources = resources

    def threshold(self) -> int | None:
        """None if there are too few itemsets at the threshold that the input was read at."""
        self._resources.control.report(PHASE, None)
        if not self._coded.frequent:
            return None
        state = self._restore() or _State(self._first_trial(), self._coded.highest_count + 1)
        while True:
            write_document(self._resources.scratch / DOCUMENT_NAME, {"of": self._identity(), **vars(state)})
            if state.is_answer or state.too_high <= self._coded.min_count:
                return state.trial if state.is_answer else None
            try:
                state = self._try(state)
            except Overdue:
                state = state.replaced(trial=max(state.trial + 1, math.isqrt(state.trial * state.too_high)))

    def _identity(self) -> list[int]:
        return [self._coded.edition, self._top, self._min_len]

    def _restore(self) -> _State | None:
        with suppress(FileNotFoundError, DamagedStoreError):
            document = read_document(self._resources.scratch / DOCUMENT_NAME)
            if document.pop("of") == self._identity():
                return _State(**document)
        return None

    def _first_trial(self) -> int:
        coded, load = self._coded, load_of(self._coded)
        if load <= LARGE_LOAD:
            return coded.frequent.counts[min(self._top, FIRST_ITEMS, len(coded.frequent)) - 1]
        scale = Scale(SAMPLE_LOAD / load, LEAST_SAMPLE_COUNT)
        with self._errand("guess") as resources, sampled(coded, scale, resources) as sample:
            found = _Descent(sample, self._top, self._min_len, self._options, resources).threshold()
        # Two standard deviations lower, so that one trial is nearly always enough.
        count = found - 2 * math.sqrt(found * (1 - scale.rate)) if found else scale.min_count
        return min(coded.highest_count, max(coded.min_count, int(count / scale.rate)))

    def _try(self, state: _State) -> _State:
        """Raises `Overdue` if the trial proves much too large, unless no higher one is left to try."""
        is_last_chance = state.trial + 1 == state.too_high
        most = max(LEAST_BURST, BURST_GROWTH * max(state.itemsets, self._top))

        def watch(progress: Progress) -> None:
            if progress.itemsets > most and not is_last_chance:
                control.stop(Overdue())

        control, started = ErrandControl(self._resources.control, watch), time.monotonic()
        if state.seconds and not is_last_chance:
            control.limit_time(max(LEAST_BURST_SECONDS, BURST_GROWTH * state.seconds))
        with (
            self._errand("trial", control) as resources,
            raised(self._coded, state.trial, resources) as coded,
        ):
            try:
                manifest = build_tree(coded, self._options, resources, resources.scratch / "tree").manifest
            except DiskLimitError:
                if is_last_chance:
                    raise
                raise Overdue from None
            seconds = time.monotonic() - started
            with closing(StoredTree(resources.scratch, resources.memory, manifest)) as tree:
                return self._after(state, tree, seconds)

    @contextmanager
    def _errand(self, name: str, control: ErrandControl | None = None) -> Iterator[Resources]:
        disk, used = self._resources.disk, self._resources.disk.used
        with errand(self._resources, name, control, resumable=name == "trial") as resources:
            try:
                yield resources
            finally:
                self._resources.spilled_bytes = resources.spilled_bytes
                disk.refund(disk.used - used)

    def _after(self, state: _State, tree: StoredTree, seconds: float) -> _State:
        def found_at(min_count: int) -> int:
            self._resources.control.check()
            return count_itemsets(tree, ItemsetOptions(min_count=min_count, min_len=self._min_len), self._top)

        found, itemsets = found_at(state.trial), int(tree.manifest.closed_itemsets)
        if found == self._top:
            higher = range(state.trial + 1, state.too_high)
            answer = state.trial + bisect(higher, False, key=lambda count: found_at(count) < self._top)
            return _State(answer, answer + 1, is_answer=True)
        aim = _aim(state, itemsets, 1.5 * self._top / max(1, found))
        return _State(max(self._coded.min_count, aim), state.trial, itemsets, seconds)


def _aim(state: _State, itemsets: int, wanted_growth: float) -> int:
    """The threshold after a trial that had these itemsets, if they go on growing by the same power."""
    power: float = STEEPEST
    if state.itemsets:
        power = max(1, math.log(max(1, itemsets) / state.itemsets) / _log_ratio(state.too_high, state.trial))
    growth = min(MOST_GROWTH, max(LEAST_GROWTH, wanted_growth))
    lowest = state.trial // 4
    if itemsets >= SMALL_TRIAL:
        lowest, power = (state.trial + 1) // 2, QUICKENING * power
    return min(state.trial - 1, max(lowest, math.ceil(state.trial * growth ** (-1 / power))))


def _log_ratio(higher: int, lower: int) -> float:
    """Above 0 even where the two are the same as floats."""
    return math.log1p((higher - lower) / lower)
