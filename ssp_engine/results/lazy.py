"""The result of a query. Nothing is computed until it is asked for, and each asking runs the query anew."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from typing import Any, ClassVar, Literal, NamedTuple

# For annotations, which are quoted so that `help` and `inspect.signature` import none of them.
lazy import pandas
lazy import polars
lazy import pyarrow

from ssp_engine.analysis.itemsets import count_itemsets, list_itemsets, tally_itemsets
from ssp_engine.analysis.measures import MEASURES
from ssp_engine.analysis.options import (
    ItemsetOptions,
    RecommendOptions,
    RuleOptions,
    ThresholdOptions,
    refuse_if_maximal,
)
from ssp_engine.analysis.recommend import recommend
from ssp_engine.analysis.rules import count_rules, list_rules
from ssp_engine.analysis.stretches import Finish
from ssp_engine.cfp_tree.catalogue import Item
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import UsageError
from ssp_engine.results.columns import BASKET, ITEM, Columns, PythonValues
from ssp_engine.results.records import Itemset, Recommendation, Record, Rule, record_type
lazy from ssp_engine.report.notebook import results_html
lazy from ssp_engine.results import frames
lazy from ssp_engine.results.destination import Target
lazy from ssp_engine.results.export import export
lazy from ssp_engine.store import Store


class Excess(NamedTuple):
    rows: int
    exact: bool  # or else there are more


class Results[Row: Record](ABC):
    """Iterate over it, or call `count`, `write`, `to_pandas`, `to_polars` or `to_arrow`."""

    noun: ClassVar[str]
    ways_to_narrow: ClassVar[str] = ""
    _record: ClassVar[type[Record]]

    def __init__(self, store: Store, options: ThresholdOptions, columns: Columns) -> None:
        options.threshold(store.tree.manifest)  # a threshold that is too low fails where it was given
        self._store = store  # a temporary store lasts as long as its results do
        self._folder = store.tree.folder
        self._options = options
        self._columns = columns

    @property
    def columns(self) -> list[str]:
        return list(self._columns.names)

    def __iter__(self) -> Iterator[Row]:
        values = PythonValues(self.tree.items, self._columns)
        kind = record_type(self._record, self._columns.names)
        return chain.from_iterable(values.rows(batch, kind) for batch in self.batches())

    @abstractmethod
    def count(self) -> int:
        """The number of rows, found without listing them where that is possible."""

    def write(self, target: Target, format: str | None = None) -> int:
        """Writes to a path or a binary file, and returns the number of rows.

        `format` is table, csv, jsonl, parquet or fimi, and by default follows the path's extension.
        A path is written whole or not at all.
        """
        return export(self, target, format)

    def to_arrow(self, *, dictionary: bool = False) -> "pyarrow.Table":  # noqa: UP037
        """With `dictionary` the items are dictionary-encoded, which is quicker and takes far less memory."""
        return self._frame("to_arrow", dictionary=dictionary)

    def to_pandas(self, *, dtype_backend: Literal["pyarrow"] | None = None) -> "pandas.DataFrame":  # noqa: UP037
        """With pandas' `dtype_backend="pyarrow"` the columns are Arrow's, and no Python list is made."""
        if dtype_backend not in (None, "pyarrow"):
            raise UsageError(f"dtype_backend is 'pyarrow' or None, not {dtype_backend!r}.")
        return self._frame("to_arrow_backed" if dtype_backend else "to_pandas")

    def to_polars(self) -> "polars.DataFrame":  # noqa: UP037
        return self._frame("to_polars")

    def _frame(self, maker: str, **keywords: Any) -> Any:
        return getattr(frames, maker)(self.tree, self._columns, self.batches, **keywords)

    def __repr__(self) -> str:
        settings = "".join(f", {name}={_shown(value)}" for name, value in self._options.given().items())
        return (
            f"<{self.noun} of {str(self._folder)!r}{settings}: "
            "iterate, or call .count(), .write(path) or .to_pandas()>"
        )

    def _repr_html_(self) -> str | None:
        return results_html(self) if self._repeatable() and not self._store.closed else None

    def _repeatable(self) -> bool:
        return True

    # What the writers use.

    @property
    def tree(self) -> StoredTree:
        return self._store.tree

    def batches(self, finish: Finish[Any] | None = None) -> Generator[Any]:
        """Each RuleBatch, or what `finish` makes of it."""
        for batch in self._query(self.tree, finish):
            yield batch
            _ = self.tree  # raises if the store was closed meanwhile

    @abstractmethod
    def _query(self, tree: StoredTree, finish: Finish[Any] | None) -> Iterator[Any]: ...

    @abstractmethod
    def columns_in(self, format: str) -> Columns: ...

    def rows_past(self, limit: int) -> Excess | None:
        """The number of rows if it passes `limit`. Quick where it is far from that."""
        return None


class Itemsets(Results[Itemset]):
    noun = "itemsets"
    ways_to_narrow = "Raise --min-support, or narrow it with --kind, --max-len, --contains or --top."
    _record = Itemset
    _options: ItemsetOptions

    def __init__(self, store: Store, options: ItemsetOptions) -> None:
        super().__init__(store, options, Columns(("items",), ("support",)))
        self._kind = options.kind_in(store.tree.manifest)

    def count(self) -> int:
        return count_itemsets(self.tree, self._options)

    def _query(self, tree: StoredTree, finish: Finish[Any] | None) -> Iterator[Any]:
        return list_itemsets(tree, self._options, finish)

    def columns_in(self, format: str) -> Columns:
        return self._columns._replace(measures=()) if format == "fimi" else self._columns

    def rows_past(self, limit: int) -> Excess | None:
        bound = int(self.tree.manifest.closed_itemsets) if self._kind != "all" else self._options.top
        if bound is not None and bound <= limit:
            return None
        rows = self.count()
        return Excess(rows, exact=True) if rows > limit else None


class _WithMeasures[Row: Record](Results[Row]):
    """Formats that people read, or that have no names for columns, get few measures unless asked for more."""

    _BRIEF: ClassVar = {"table": ("support", "confidence", "lift"), "fimi": ("confidence", "lift")}

    def __init__(
        self,
        store: Store,
        options: ThresholdOptions,
        subjects: tuple[str, ...],
        measures: tuple[str, ...] | None,
    ) -> None:
        refuse_if_maximal(store.tree.manifest, self.noun)
        super().__init__(store, options, Columns(subjects, MEASURES if measures is None else measures))
        self._chosen = measures is not None

    def columns_in(self, format: str) -> Columns:
        if self._chosen or format not in self._BRIEF:
            return self._columns
        ranking = getattr(self._options, "by", None) if format == "table" else None
        shown = dict.fromkeys(filter(None, [*self._BRIEF[format], ranking]))
        return self._columns._replace(measures=tuple(shown))


class Rules(_WithMeasures[Rule]):
    noun = "rules"
    ways_to_narrow = "Raise --min-support or --min-confidence, or narrow it with --non-redundant or --top."
    _record = Rule
    _options: RuleOptions

    def __init__(self, store: Store, options: RuleOptions, measures: tuple[str, ...] | None) -> None:
        super().__init__(store, options, ("antecedents", "consequents"), measures)

    def count(self) -> int:
        return count_rules(self.tree, self._options)

    def _query(self, tree: StoredTree, finish: Finish[Any] | None) -> Iterator[Any]:
        return list_rules(tree, self._options, finish)

    def rows_past(self, limit: int) -> Excess | None:
        options = self._options
        if options.top is not None and options.top <= limit:
            return None
        sources = ItemsetOptions(options.min_support, options.min_count, "all", options.antecedent)
        itemsets, items = tally_itemsets(self.tree, sources)
        if options.max_consequent_len == 1:  # an itemset then has at most a rule for each of its items
            fits = items <= limit
        else:  # and otherwise fewer than it has subsets
            too_long = sources.replaced(min_len=(limit // max(1, itemsets)).bit_length())
            fits = not count_itemsets(self.tree, too_long, at_most=1)
        if fits:
            return None
        return Excess(limit, exact=False) if count_rules(self.tree, options, limit + 1) > limit else None


class Recommendations(_WithMeasures[Recommendation]):
    noun = "recommendations"
    _record = Recommendation
    _options: RecommendOptions

    def __init__(
        self,
        store: Store,
        baskets: Iterable[Iterable[Item]],
        options: RecommendOptions,
        measures: tuple[str, ...] | None,
        *,
        numbered: bool,
    ) -> None:
        super().__init__(
            store, options, (BASKET,) * numbered + (ITEM, "antecedents", "consequents"), measures
        )
        self._baskets = baskets
        self._used_up = False

    def count(self) -> int:
        return sum(map(len, self.batches()))

    def _repeatable(self) -> bool:
        return not isinstance(self._baskets, Iterator)

    def _query(self, tree: StoredTree, finish: Finish[Any] | None) -> Iterator[Any]:
        if self._used_up:
            raise UsageError("The baskets came from an iterator, which is used up. Give a list to ask twice.")
        self._used_up = not self._repeatable()
        batches = recommend(tree, self._baskets, self._options)
        return finish.of_each(batches) if finish else batches


def _shown(value: Any) -> str:
    if isinstance(value, tuple):
        return repr(list(value))
    return repr(value if isinstance(value, str | int) else float(value))
