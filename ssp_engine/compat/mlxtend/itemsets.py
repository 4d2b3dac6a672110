"""mlxtend's three miners. All are one search, and give their rows in the order of its `apriori`."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy
import pandas

import ssp_engine
from ssp_engine.errors import InputError, UsageError
from ssp_engine.kernels import formats
from ssp_engine.results.frames import collector_paused


def apriori(
    df: pandas.DataFrame,
    min_support: float = 0.5,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
    low_memory: bool = False,
    n_jobs: int = 1,
) -> pandas.DataFrame:
    """The frequent itemsets of a one-hot frame, in the columns `support` and `itemsets`."""
    return _mined(df, "all", min_support, use_colnames, max_len)


def fpgrowth(
    df: pandas.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pandas.DataFrame:
    """The same frame as `apriori` gives."""
    refuse_missing_values(df, null_values)
    return _mined(df, "all", min_support, use_colnames, max_len)


def fpmax(
    df: pandas.DataFrame,
    min_support: float = 0.5,
    null_values: bool = False,
    use_colnames: bool = False,
    max_len: int | None = None,
    verbose: int = 0,
) -> pandas.DataFrame:
    """The maximal itemsets. As in mlxtend, `max_len` drops longer ones and does not shorten them."""
    refuse_missing_values(df, null_values)
    return _mined(df, "maximal", min_support, use_colnames, max_len)


def refuse_missing_values(df: pandas.DataFrame, null_values: bool) -> None:
    if null_values and df.isna().to_numpy().any():
        raise UsageError(
            "null_values=True is not supported for a frame that has missing values: it gives each itemset "
            "a total of its own. Use df.fillna(False) to read them as absent, or df.dropna()."
        )


def _mined(
    df: pandas.DataFrame,
    kind: Literal["all", "maximal"],
    min_support: float,
    use_colnames: bool,
    max_len: int | None,
) -> pandas.DataFrame:
    if not 0 < min_support <= 1:
        raise UsageError(f"`min_support` must be above 0 and at most 1, not {min_support}.")
    if not df.size:
        return _frame([], [])
    limit, maximal = max_len or None, kind == "maximal"
    labels = list(df.columns) if use_colnames else range(df.shape[1])
    with ssp_engine.mine(
        _matrix(df),
        layout="onehot",
        min_support=float(min_support),
        max_len=None if maximal else limit,
        maximal=maximal,
    ) as store:
        columns = numpy.array([store.tree.items.name_of(item) for item in range(len(store.tree.items))], "u4")
        batches = list(store.itemsets(kind, max_len=limit).batches())
    if not batches:
        return _frame([], [])
    lengths = numpy.concatenate([numpy.diff(batch.items.offsets) for batch in batches])
    items = columns[numpy.concatenate([batch.items.items for batch in batches])]
    supports = numpy.concatenate([batch.measure("support") for batch in batches])
    namer = formats.Namer(labels.__getitem__, len(labels))
    order, itemsets = [], []
    with collector_paused():
        for rows, table in _by_length_and_columns(lengths, items):
            offsets = numpy.arange(0, table.size + 1, table.shape[1], dtype="u4")
            itemsets += namer.rows(offsets.data, table.ravel().data, frozenset)
            order.append(rows)
    return _frame(supports[numpy.concatenate(order)], itemsets)


def _by_length_and_columns(lengths: Any, items: Any) -> Iterator[tuple[Any, Any]]:
    """For each length, the rows that have it in order, and a table of their items."""
    starts = lengths.cumsum() - lengths
    for length in numpy.flatnonzero(numpy.bincount(lengths)):
        rows = numpy.flatnonzero(lengths == length)
        table = items[starts[rows, None] + numpy.arange(length)]
        # Narrow keys are sorted by radix.
        order = numpy.lexsort(table.T[::-1].astype(numpy.min_scalar_type(table.max())))
        yield rows[order], table[order]


def _frame(supports: Any, itemsets: list[Any]) -> pandas.DataFrame:
    column = numpy.fromiter(itemsets, object, len(itemsets))
    return pandas.DataFrame(
        {"support": numpy.asarray(supports, float), "itemsets": pandas.Series(column, dtype=object)}
    )


def _matrix(df: pandas.DataFrame) -> Any:
    """The frame without its labels, so that the items are the columns' places."""
    if hasattr(df, "sparse"):
        matrix = df.sparse.to_coo().tocsr()
        values = matrix.data
    else:
        matrix = values = df.to_numpy()
    if values.dtype != bool:
        if pandas.isna(values).any():
            raise InputError("The frame has missing values. Use df.fillna(False) to read them as absent.")
        others = values[(values != 0) & (values != 1)]
        if others.size:
            raise InputError(f"A one-hot frame holds only True, False, 0 and 1, but this has {others[0]}.")
    return matrix.astype(bool, copy=False)
