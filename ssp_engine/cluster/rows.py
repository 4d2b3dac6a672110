"""How a worker takes up the search: the root from the catalogue, and coded rows from the exchange."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import NamedTuple

from ssp_engine.cluster import coding
from ssp_engine.cluster.bench import Bench
from ssp_engine.search.active_stack import ActiveStack
from ssp_engine.search.allowance import COLUMN_ROOM, LEAST_MEMORY
from ssp_engine.search.context import Context
from ssp_engine.search.ledger import Ledger
from ssp_engine.search.level import Node, Source

_ROOT_COLUMN_BYTES = 48  # its item and count, its places in the ledger, and where its counters start


class Rows(NamedTuple):
    """One of the equal shares of a bundle's coded rows."""

    bundle: str
    share: int
    shares: int
    size: int
    load: int  # at least their load
    supplement: str  # the bundle that maps their codes to keys
    codes: int

    @contextmanager
    def opened(self, bench: Bench) -> Iterator[Source]:
        # The map, and one more that keeps only some keys.
        with bench.memory.reserve(8 * self.codes, "the items' dictionary"):
            with bench.open(self.supplement) as supplement:
                key_map = supplement.stream(coding.KEY_MAP).to_array("I")
            with bench.open(self.bundle) as bundle:
                yield Source([bundle.stream(coding.ROWS).share(self.share, self.shares)], self.load, key_map)


def begin_search(bench: Bench, catalogue: str, ledger_kind: type[Ledger] = Ledger) -> tuple[Context, Node]:
    """A search of the task's own, which spills to the worker's disk, and the root."""
    resources, memory = bench.resources, bench.memory
    with bench.open(catalogue) as bundle:
        transactions, min_count = bundle.notes
        width = sum(bundle.stream(coding.ROOT_ITEMS).block_sizes) // 4
        purpose = f"searching among {width:,} frequent items"
        memory.require(LEAST_MEMORY + (_ROOT_COLUMN_BYTES + COLUMN_ROOM) * width, purpose)
        bench.enter_context(memory.reserve(_ROOT_COLUMN_BYTES * width, purpose))
        items, counts = bundle.stream(coding.ROOT_ITEMS), bundle.stream(coding.ROOT_COUNTS)
        root = Node((), items.to_array("I"), counts.to_array("q"), transactions)
    ledger = ledger_kind(resources, resources.scratch / "tree", root, [])
    bench.enter_context(closing(ledger.pages))
    stack = ActiveStack(bench.enter_context(resources.spool_area("spill")))
    bench.enter_context(memory.reclaiming(stack.reclaim))
    return Context(bench.terms.search, min_count, resources, stack, ledger), root
