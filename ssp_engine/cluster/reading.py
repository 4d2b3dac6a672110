"""The caller's part in reading: it has the pieces made, and numbers the items. It never sees a row."""

import math
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain, islice

from ssp_engine.cluster import coding
from ssp_engine.cluster.coding import Piece
from ssp_engine.cluster.rows import Rows
from ssp_engine.cluster.splits import LEAST_SPLIT_BYTES, Findings, Span, plan_splits, revised, split_bytes
from ssp_engine.cluster.team import Team
from ssp_engine.coded_input import NAME_END, CodedInput, FrequentItems
from ssp_engine.kernels import search as kernels
from ssp_engine.readers import Input
from ssp_engine.readers.crew import Crew
from ssp_engine.readers.ledger import COUNTING_STRAYS
from ssp_engine.readers.reading import MinCountFor, Reading
from ssp_engine.search.level import Node

MOST_NAME_PARTS = 64  # each reads from every piece, and most inputs have few items
MOST_LINE_PARTS = 4096
_NAMES_PER_BLOCK = 1024


class ClusterReading(Reading):
    """Its `CodedInput` has the items and the figures. The rows stay in the exchange, as `pieces`."""

    METHOD = ("cluster",)

    def __init__(self, team: Team, source: Input, min_count_for: MinCountFor) -> None:
        super().__init__(source, min_count_for, team.bench.resources)
        self._team = team
        self._name_parts = min(team.size, MOST_NAME_PARTS)
        self._findings: Findings = {}
        self._pieces = self._make_pieces()

    def _make_pieces(self) -> list[Piece]:
        team, source = self._team, self.source
        chains, self._findings = plan_splits(team, source)
        has_lines = self._findings.get("layout") in ("long", "vertical") or source.options.transaction_col
        parts = math.ceil(sum(source.sizes) / split_bytes(sum(source.sizes), team.size))
        line_parts = max(1, min(parts, MOST_LINE_PARTS)) if has_lines else 0
        while True:
            jobs = [
                (split, self._findings, self._name_parts, line_parts) for split in chain.from_iterable(chains)
            ]
            results = team.map(coding.read_split, jobs, self._reporter("reading"))
            spans = (Span(*span) for span, _ in results)
            before, chains = chains, [revised(each, list(islice(spans, len(each)))) for each in chains]
            if chains == before:
                break
        pieces = [Piece(*piece) for _, piece in results]
        lines = [piece.lines for piece in pieces if piece.lines]
        groups = [
            (lines, part, self._name_parts, source.origin) for part in range(line_parts if lines else 0)
        ]
        return pieces + [
            Piece(*each) for each in team.map(coding.group_lines, groups, self._reporter("grouping"))
        ]

    def _reporter(self, phase: str) -> Callable[[float], None]:
        return lambda fraction: self.resources.control.report(phase, fraction)

    def read(self) -> CodedInput:
        ledger, team = self.ledger, self._team
        ledger.state |= {"stage": COUNTING_STRAYS, "findings": self._findings}
        for piece in self._pieces:
            ledger.add_figures(piece.figures)
        self.settle_threshold()
        counts = [piece.counts for piece in self._pieces if piece.counts]
        sums = team.map(
            coding.add_counts, [(counts, i, ledger.state["min_count"]) for i in range(self._name_parts)]
        )
        with closing(Crew(self.resources, ledger, 1, is_resumable=False)) as crew:
            for name, figures in sums:
                ledger.add_figures(figures)
                known = crew.vocabulary.dictionary.count
                with team.bench.open(name) as bundle:
                    coding.add_names(crew, bundle.stream(coding.FREQUENT_NAMES))
                    bundle.stream(coding.FREQUENT_COUNTS).read_all(crew.counts[8 * known :])
                    for block in bundle.stream(coding.RARE_NAMES):
                        ledger.rare_names.append(block)
            return self.finish(crew)

    def publish(self, coded: CodedInput, root: Node) -> str:
        """Writes the catalogue: all that a worker needs to know of the root."""
        with self._team.bench.create("catalogue") as bundle:
            bundle.add_stream(_names_by_key(coded.frequent, root))
            bundle.add_buffers(root.items, root.counts)
            return bundle.finish([root.count, coded.min_count])

    def rows(self, catalogue: str) -> list[Rows]:
        """All the coded rows, in lots of like size even where one piece has most of them."""
        pieces = [piece for piece in self._pieces if piece.counts]
        supplements = self._team.map(coding.map_codes, [(catalogue, p.bundle, p.codes) for p in pieces])
        total = sum(piece.row_bytes for piece in pieces) + sum(each[2] for each in supplements)
        lot = max(LEAST_SPLIT_BYTES, total / self._team.parts)
        rows = []
        for piece, (supplement, codes, rejoined_bytes) in zip(pieces, supplements, strict=True):
            load = kernels.total_load(piece.figures["baskets"], piece.figures["keys"])
            for bundle, size in ((piece.bundle, piece.row_bytes), (supplement, rejoined_bytes)):
                shares = max(1, round(size / lot)) if size else 0
                rows += [
                    Rows(bundle, i, shares, size // shares, load, supplement, codes) for i in range(shares)
                ]
        return rows


def _names_by_key(frequent: FrequentItems, root: Node) -> Iterator[bytes]:
    names, ends = frequent.names, frequent.name_ends
    for first in range(0, root.width, _NAMES_PER_BLOCK):
        items = root.items[first : first + _NAMES_PER_BLOCK]
        yield b"".join(names[ends[item - 1] if item else 0 : ends[item]] + NAME_END for item in items)
