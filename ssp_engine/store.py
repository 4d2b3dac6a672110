"""A finished store, as Python programs see it."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self
lazy from copy import deepcopy
lazy from decimal import Decimal

from ssp_engine.analysis.lookup import Lookup, count_of, look_up
from ssp_engine.analysis.options import ItemsetOptions, RecommendOptions, RuleOptions
from ssp_engine.cfp_tree.catalogue import Item
from ssp_engine.cfp_tree.manifest import Manifest
from ssp_engine.cfp_tree.stored_tree import StoredTree
from ssp_engine.errors import StoreError
from ssp_engine.memory import MemoryManager
from ssp_engine.results import Itemsets, Recommendations, Rules
from ssp_engine.results.options import MeasureOptions
from ssp_engine.store_folder import finished_manifest
from ssp_engine.store_info import info_of
lazy from ssp_engine.analysis.verify import Verified, verify
lazy from ssp_engine.report.notebook import store_html
lazy from ssp_engine.report.page import Report, make_report

Items = Iterable[Item] | Item  # one item stands for a list of one
type Ratio = float | str | Fraction | Decimal  # text may be a percentage, such as "0.1%"
Measures = Iterable[str] | str


class Store:
    """Answers queries from a store's folder. `ssp_engine.mine` and `ssp_engine.open` make one.

    Any number of threads may share it. `on_close` is called once the files are closed, and `manifest`
    spares reading the one that has just been written.
    """

    def __init__(
        self,
        folder: Path,
        memory: MemoryManager,
        on_close: Callable[[], object] | None = None,
        manifest: Manifest | None = None,
    ) -> None:
        self._folder = folder
        self._tree: StoredTree | None = StoredTree(folder, memory, manifest or finished_manifest(folder))
        self._manifest = self._tree.manifest
        self._on_close = on_close

    @property
    def path(self) -> Path:
        """Its folder."""
        return self._folder

    @property
    def name(self) -> str | None:
        """Its folder's own, unless it is temporary."""
        return self._folder.resolve().name

    def info(self) -> dict[str, Any]:
        """What `ssp info --json` prints."""
        return deepcopy(info_of(self._manifest))

    def count(self, items: Items) -> int | None:
        """The baskets that hold all the items. None below the mined threshold or past the mined length."""
        return count_of(self.tree, _listed(items))

    def support(self, items: Items) -> float | None:
        """The count as a share of all baskets."""
        count = self.count(items)
        return None if count is None else count / max(1, self._manifest.transactions)

    def look_up(self, items: Items) -> Lookup:
        """The count, and if that is None or 0 the reason, with near names for a misspelt item."""
        return look_up(self.tree, _listed(items))

    def itemsets(
        self,
        kind: Literal["closed", "all", "maximal"] | None = None,
        *,
        min_support: Ratio | None = None,
        min_count: int | None = None,
        contains: Items | None = None,
        within: Items | None = None,
        excludes: Items | None = None,
        min_len: int | None = None,
        max_len: int | None = None,
        top: int | None = None,
    ) -> Itemsets:
        """Itemsets in tree order, or the `top` ones by count.

        They are by default the closed ones, or the maximal ones if only those were mined. They have all
        the items of `contains`, none of `excludes`, and none outside `within`. The threshold is by
        default the one that was mined, and cannot be lower.
        """
        return Itemsets(self, ItemsetOptions.among(locals()))

    def rules(
        self,
        *,
        min_confidence: Ratio = 0.8,
        min_lift: Ratio | None = None,
        min_support: Ratio | None = None,
        min_count: int | None = None,
        antecedent: Items | None = None,
        consequent: Items | None = None,
        max_consequent_len: int = 1,
        max_len: int | None = None,
        non_redundant: bool = False,
        top: int | None = None,
        by: str | None = None,
        measures: Measures | None = None,
    ) -> Rules:
        """Association rules over all frequent itemsets, or the `top` ones `by` a measure.

        The antecedent has every item of `antecedent`, and the consequent is drawn from `consequent`.
        A `max_consequent_len` of 0 allows any length. `non_redundant` drops a rule when a more general
        one is at least as confident. `measures` chooses the columns after the count; by default, all.
        """
        return Rules(self, RuleOptions.among(locals()), _measures(measures))

    def recommend(
        self,
        basket: Items,
        *,
        top: int | None = None,
        consequent: Items | None = None,
        min_confidence: Ratio | None = None,
        min_support: Ratio | None = None,
        min_count: int | None = None,
        measures: Measures | None = None,
    ) -> Recommendations:
        """The items to add to a basket, by confidence and then lift, each with the rule behind it.

        With `consequent`, only those items are candidates.
        """
        options = RecommendOptions.among(locals())
        return Recommendations(self, [list(_listed(basket))], options, _measures(measures), numbered=False)

    def recommend_many(
        self,
        baskets: Iterable[Iterable[Item]],
        *,
        top: int | None = None,
        consequent: Items | None = None,
        min_confidence: Ratio | None = None,
        min_support: Ratio | None = None,
        min_count: int | None = None,
        measures: Measures | None = None,
    ) -> Recommendations:
        """`recommend` for each basket. The first column, `basket`, is its place, counted from 0."""
        options = RecommendOptions.among(locals())
        return Recommendations(self, baskets, options, _measures(measures), numbered=True)

    def report(self, output: str | PathLike[str] | None = None, **options: Any) -> Report:
        """One HTML page of charts and tables, written to `output` if that is given. A notebook shows it.

        The keywords are those of `ssp report`: `title`, and the rules' `min_support`, `min_count`,
        `min_confidence` and `min_lift`.
        """
        return make_report(self, output, options)

    def verify(self) -> Verified:
        """Checks every page and entry. Raises DamagedStoreError at the first fault."""
        return verify(self.tree)

    @property
    def tree(self) -> StoredTree:
        if self._tree is None:
            raise StoreError(
                f"The store {self._folder} is closed. Use it and its results before it is closed."
            )
        return self._tree

    @property
    def closed(self) -> bool:
        return self._tree is None

    def close(self) -> None:
        """Frees the store's memory and files. A temporary store is removed."""
        tree, self._tree = self._tree, None
        if tree is not None:
            tree.close()
            if self._on_close is not None:
                self._on_close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _repr_html_(self) -> str | None:
        return None if self.closed else store_html(self)

    def __repr__(self) -> str:
        manifest = self._manifest
        return (
            f"<{'closed ' * (self._tree is None)}Store {str(self._folder)!r}: "
            f"{int(manifest.closed_itemsets):,} {ItemsetOptions().kind_in(manifest)} itemsets of "
            f"{manifest.transactions:,} baskets, min_count={manifest.min_count}>"
        )


def _listed(items: Items) -> Iterable[Item]:
    return items if hasattr(items, "__iter__") and not isinstance(items, str | bytes) else (items,)  # type: ignore[return-value]


def _measures(measures: Any) -> tuple[str, ...] | None:
    return None if measures is None else MeasureOptions(measures).measures
