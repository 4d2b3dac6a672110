"""What all parts of one search share."""

from collections.abc import Callable

from ssp_engine.resources import Resources
from ssp_engine.search.active_stack import ActiveStack
from ssp_engine.search.allowance import Allowance
from ssp_engine.search.ledger import Ledger
from ssp_engine.search.level import Node
from ssp_engine.search.options import SearchOptions
from ssp_engine.structs import Struct


class Context(Struct):
    options: SearchOptions
    min_count: int
    resources: Resources
    stack: ActiveStack
    ledger: Ledger

    def allowance(self, node: Node) -> Allowance:
        return Allowance(self.resources, self.stack.area, node.width)

    def levels_left(self, node: Node) -> int | None:
        """How many more entries a path through the node may take, under a length limit."""
        return None if self.options.max_len is None else self.options.max_len - len(node.path)

    def reporter(
        self, node: Node, phase: str, start: float = 0, end: float = 1
    ) -> Callable[[float], None] | None:
        """For a pass that takes a phase from `start` to `end`. Below the root, all is part of mining."""
        if node.path:
            return None
        return lambda fraction: self.resources.control.report(phase, start + fraction * (end - start))
