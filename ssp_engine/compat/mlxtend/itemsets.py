"""mlxtend's three miners. All are one search, and give their rows in the order of its `apriori`."""

from typing import Any, Literal

import numpy
import pandas

import ssp_engine
from ssp_engine.errors import InputError, UsageError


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
    found: list[Any] = []
    if df.size:
        limit = max_len or None
        mined_limit = limit if kind == "all" else None
        with ssp_engine.mine(
            _matrix(df), layout="onehot", min_support=float(min_support), max_len=mined_limit
        ) as store:
            found = sorted(
                (len(row.items), row.items, row.support) for row in store.itemsets(kind, max_len=limit)
            )
    label = (list(df.columns) if use_colnames else list(range(df.shape[1]))).__getitem__
    return pandas.DataFrame(
        {
            "support": numpy.array([support for _, _, support in found], float),
            "itemsets": pandas.Series([frozenset(map(label, items)) for _, items, _ in found], dtype=object),
        }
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
