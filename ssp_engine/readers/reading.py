"""Reads an input from its first byte, or from a checkpoint, to a `CodedInput`."""

import itertools
import os
import sys
from array import array
from collections.abc import Callable
from contextlib import closing
from typing import Any

from ssp_engine.coded_input import NAME_END, CodedInput, FrequentItems
from ssp_engine.errors import InputError, MemoryBudgetError
from ssp_engine.exits import ExitStack
from ssp_engine.readers import stages
from ssp_engine.readers.context import Context
from ssp_engine.readers.crew import FEWER_FREQUENT, Crew
from ssp_engine.readers.inputs import Input
from ssp_engine.readers.ledger import CODING, COUNTING_STRAYS, FINISHED, GROUPING, REJOINING, Ledger
from ssp_engine.readers.plan import CHUNK_BYTES, Holdings
from ssp_engine.readers.streams import STDIN, Stream
from ssp_engine.readers.summary import LONG_BASKET, lookalikes
from ssp_engine.resources import Resources

# Gets the sum of the baskets' weights. None asks for as low a threshold as the memory allows.
MinCountFor = Callable[[int], int | None]

_FREQUENT_ITEM_BYTES = 100
_TYPED_ITEMS = 8000
_NAME_END_AS_TEXT = NAME_END.decode(errors="surrogateescape")
_SUMMARY = [
    "baskets",
    "transactions",
    "repeats_merged",
    "empty_cells",
    "lines_without_id",
    "long_baskets",
    "longest_basket",
]


def read_input(source: Input, min_count_for: MinCountFor, resources: Resources) -> CodedInput:
    """The result is good until `source` is closed."""
    return Reading(source, min_count_for, resources).result()


class Reading:
    """A subclass may get its counts another way, in `read`. It then names that way in `METHOD`."""

    METHOD: tuple[str, ...] = ()

    def __init__(self, source: Input, min_count_for: MinCountFor, resources: Resources) -> None:
        self.source = source
        self.min_count_for = min_count_for
        self.resources = resources
        self._is_resumable = bool(source.paths) and resources.disk.durable
        self.ledger = Ledger(resources, [source.fingerprint(), repr(source.options), *self.METHOD])

    def result(self) -> CodedInput:
        ledger = self.ledger
        self.source.callback(ledger.close)
        if not (self.source.paths and ledger.take_up() and self._may_go_on()):
            ledger.start_over()
        if ledger.state["stage"] == FINISHED:
            item_of_code, frequent = self._new_arrays(*ledger.state["sizes"])
            ledger.load_snapshot(_parts(item_of_code, frequent))
            return self._coded(item_of_code, frequent)
        return self.read()

    def read(self) -> CodedInput:
        ledger = self.ledger
        if ledger.has_all_names:
            with closing(self._count_items()) as crew:
                if not ledger.deferred.size:
                    return self.finish(crew)
                stages.retire_rare_items(crew)
        with closing(self._new_crew()) as crew:
            self._count_strays(crew)
            return self.finish(crew)

    def _may_go_on(self) -> bool:
        state = self.ledger.state
        if "min_count" in state and self.min_count_for(self.ledger.figure("transactions")) not in (
            None,
            state["min_count"],
        ):
            return False
        if self.source.is_stdin:
            self._refuse_other_pipes(state["findings"].get("pipes", {}))
        return True

    def _refuse_other_pipes(self, signatures: dict[str, list[int]]) -> None:
        """A resumed run needs no input, but if some comes it must be the same."""
        for path, signature in signatures.items():
            if path == STDIN and (sys.stdin is None or os.isatty(sys.stdin.fileno())):
                continue
            with Stream(path, self.resources) as stream:
                if stream.signature() not in (signature, [0, 0]):
                    raise InputError(
                        f"The unfinished run read other data from {stream.origin}. Give --overwrite to start "
                        "again with this data, or give no input to go on with the old."
                    )

    def _count_items(self) -> Crew:
        """Returns a crew whose dictionary has the counts of all items but the strays."""
        ledger = self.ledger
        with Holdings(self.resources.memory, "reading") as space, ExitStack() as on_failure:
            context = Context(self.source.options, self.resources, space, ledger.state["findings"])
            chunks = space.enter_context(closing(self.source.chunks(context, ledger.state["position"])))
            # The first chunk brings in its container's library, and the crew shares out what is left.
            first = list(itertools.islice(chunks, 1 if ledger.state["stage"] == CODING else 0))
            crew = on_failure.enter_context(closing(self._new_crew()))
            if not crew.restore():
                on_failure.close()
                space.close()
                return self._start_again_in_less_memory()
            ignored = stages.admit_ignored(crew, self.source.options)
            if ledger.state["stage"] == CODING:
                crew.is_resumable = self._is_resumable and self.source.size is not None
                stages.code_text(crew, itertools.chain(first, chunks))
                crew.is_resumable = self._is_resumable
            space.close()
            self._group_lines(crew)
            crew.counts[: 8 * ignored] = bytes(8 * ignored)
            on_failure.pop_all()
        return crew

    def _start_again_in_less_memory(self) -> Crew:
        if self.source.is_stdin:
            raise MemoryBudgetError(
                "The memory budget is too small to go on. Give the --memory of the last run."
            )
        self.ledger.start_over()
        return self._count_items()

    def _new_crew(self) -> Crew:
        return Crew(self.resources, self.ledger, self._threads(), is_resumable=self._is_resumable)

    def _threads(self) -> int:
        if not self.source.paths:
            return min(self.resources.threads, self.source.object_threads)
        size = self.source.size
        return (
            self.resources.threads if size is None else min(self.resources.threads, size // CHUNK_BYTES + 1)
        )

    def _group_lines(self, crew: Crew) -> None:
        ledger = self.ledger
        if ledger.lines.size:
            if ledger.state["stage"] == CODING:
                crew.begin(GROUPING)
            stages.group_lines(crew, self.source.origin)
        self.settle_threshold()

    def settle_threshold(self) -> None:
        """Once the ledger's figures count all the baskets."""
        ledger = self.ledger
        if not ledger.figure("baskets"):
            raise InputError(
                f"{self.source.origin} has no baskets. Check that it is the right input, and the options."
            )
        ledger.state["min_count"] = self.min_count_for(ledger.figure("transactions")) or self._least_count()

    def _least_count(self) -> int:
        """1 if the dictionary has all items. Otherwise a count that no more can reach than memory holds."""
        figure = self.ledger.figure
        if not self.ledger.deferred.size:
            return 1
        occurrences = figure("keys") * figure("transactions") // figure("baskets")
        return max(2, occurrences * _FREQUENT_ITEM_BYTES // self.resources.memory.capacity)

    def _count_strays(self, crew: Crew) -> None:
        if not crew.restore():
            raise InputError("Too many items are frequent: their names pass 2 GiB. Raise the threshold.")
        if self.ledger.state["stage"] == COUNTING_STRAYS:
            stages.count_strays(crew, self.ledger.state["min_count"])
            crew.begin(REJOINING)
        stages.rejoin(crew)

    def finish(self, crew: Crew) -> CodedInput:
        """Numbers the items, once the crew has their final counts."""
        ledger, ranking = self.ledger, crew.sift()
        retired = ledger.state.get("retired", 0)
        sizes = [retired + crew.vocabulary.dictionary.count, ranking.frequent, ranking.name_bytes]
        item_of_code, frequent = self._new_arrays(*sizes)
        ledger.successors.read_all(memoryview(item_of_code)[:retired].cast("B"))
        with self.resources.memory.allocate(ranking.scratch_bytes(), _frequent(ranking.frequent)) as scratch:
            ranking.number(scratch.view, ledger.figure("rare_words"), item_of_code, frequent)
        self._settle_doubt(frequent)
        ledger.state |= {"stage": FINISHED, "position": None, "sizes": sizes}
        ledger.state["edition"] = int.from_bytes(os.urandom(7))
        parts = [memoryview(part) for part in _parts(item_of_code, frequent)]
        ledger.save(
            parts if self.source.paths else [],
            (ledger.lines, ledger.deferred, ledger.all_names, ledger.frequent_names, ledger.successors),
        )
        return self._coded(item_of_code, frequent)

    def _highest_count(self, frequent: FrequentItems) -> int:
        return frequent.counts[0] if len(frequent) else self.ledger.figure("highest_count")

    def _settle_doubt(self, frequent: FrequentItems) -> None:
        figure, doubt = self.ledger.figure, self.ledger.state["findings"].get("doubt")
        if doubt and figure("longest_basket") == 2 and self._highest_count(frequent) < figure("transactions"):
            raise InputError(doubt)

    def _new_arrays(self, codes: int, items: int, name_bytes: int) -> tuple[array[int], FrequentItems]:
        self.source.enter_context(
            self.resources.memory.reserve(4 * codes + 20 * items + name_bytes, _frequent(items))
        )
        counts, name_ends, name_ranks = (array(kind, [0]) * items for kind in "qQI")
        integers = self.ledger.state["findings"].get("integers", False)
        return array("I", [0]) * codes, FrequentItems(
            counts, bytearray(name_bytes), name_ends, name_ranks, integers
        )

    def _lookalikes(self, frequent: FrequentItems, items: int) -> list[str]:
        """Looked for only where it costs next to nothing, which is where people type the names."""
        if items > _TYPED_ITEMS or len(frequent.names) + self.ledger.rare_names.size > 32 * _TYPED_ITEMS:
            return []
        rare = b"".join(self.ledger.rare_names.blocks())
        if (bytes(frequent.names) + rare.replace(NAME_END, b"")).isdigit():
            return []
        names = [frequent.names[start:end] for start, end in itertools.pairwise([0, *frequent.name_ends])]
        text = NAME_END.join([*names, rare]).decode(errors="surrogateescape")
        return lookalikes(text.split(_NAME_END_AS_TEXT)[:-1])

    def _coded(self, item_of_code: array[int], frequent: FrequentItems) -> CodedInput:
        ledger = self.ledger
        items = len(frequent) + ledger.figure("rare_items")
        summary: dict[str, Any] = {name: ledger.figure(name) for name in _SUMMARY} | {"items": items}
        lengths = range(min(LONG_BASKET, summary["longest_basket"]) + 1)
        figures = ledger.state["figures"]
        summary["baskets_by_length"] = [figures.get(f"of_length_{length}", 0) for length in lengths]
        summary["item_occurrences"] = ledger.figure("keys")
        summary["lookalikes"] = self._lookalikes(frequent, items)
        return CodedInput(
            rows=ledger.rows,
            row_count=ledger.figure("baskets"),
            key_count=ledger.figure("keys"),
            item_of_code=item_of_code,
            frequent=frequent,
            rare_names=ledger.rare_names.blocks,
            transactions=ledger.figure("transactions"),
            distinct_items=items,
            highest_count=self._highest_count(frequent),
            min_count=ledger.state["min_count"],
            summary=summary,
            edition=ledger.state["edition"],
        )


def _parts(item_of_code: array[int], frequent: FrequentItems) -> list[Any]:
    return [item_of_code, frequent.counts, frequent.names, frequent.name_ends, frequent.name_ranks]


def _frequent(items: int) -> str:
    return f"{items:,} frequent items {FEWER_FREQUENT}"
