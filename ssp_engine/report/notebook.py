"""What a notebook shows for a store, and for the result of a query."""

from contextlib import closing
from itertools import islice
from typing import Any

from ssp_engine.report.rendering import render
from ssp_engine.results.columns import PythonValues
lazy from ssp_engine.results.lazy import Results
lazy from ssp_engine.store import Store

ROWS_SHOWN = 25
ITEMS_SHOWN = 12  # of one cell
COMMONEST_SHOWN = 5


def store_html(store: Store) -> str:
    items = store.tree.items
    commonest = [(items.name_of(item), count) for item, count in enumerate(items.counts[:COMMONEST_SHOWN])]
    return render(
        "notebook/store.html",
        store.tree.memory,
        name=store.name or "with no name",
        info=store.info(),
        commonest=commonest,
    ).decode()


def results_html(results: Results[Any]) -> str:
    """The query runs only as far as its first rows."""
    columns = results.columns_in("table")
    values = PythonValues(results.tree.items, columns)
    with closing(results.batches()) as batches:
        rows = list(islice((row for batch in batches for row in values.rows(batch)), ROWS_SHOWN + 1))
    return render(
        "notebook/results.html",
        results.tree.memory,
        noun=results.noun,
        columns=columns,
        rows=rows[:ROWS_SHOWN],
        more=len(rows) > ROWS_SHOWN,
        items_shown=ITEMS_SHOWN,
    ).decode()
