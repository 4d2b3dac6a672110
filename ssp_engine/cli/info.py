"""ssp info"""

import json
from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from ssp_engine.cli.arguments import Parser
from ssp_engine.cli.querying import add_json, add_store, open_store
from ssp_engine.errors import StoreError
from ssp_engine.printable import say
from ssp_engine.quantities import format_size
from ssp_engine.store_folder import State, state_of
from ssp_engine.store_info import info_of_unfinished

# How each figure of the run is labelled and written.
RUN_FIGURES: dict[str, tuple[str, Any]] = {
    "algorithm": ("algorithm", str),
    "strategy": ("strategy", str),
    "routing": ("routing", str),
    "seconds": ("mining time", "{:,.2f} s".format),
    "peak_memory_bytes": ("peak memory", format_size),
    "spilled_bytes": ("spilled", format_size),
    "partitions": ("partitions", "{:,}".format),
    "resumes": ("resumes", "{:,}".format),
}


def configure(parser: Parser) -> None:
    add_store(parser)
    add_json(parser)


def run(arguments: Namespace) -> None:
    try:
        with open_store(arguments) as store:
            info = store.info()
    except StoreError as error:
        if state_of(arguments.store) is not State.UNFINISHED:
            raise
        say(str(error))
        info = info_of_unfinished()
    if arguments.json:
        print(json.dumps(info))
    else:
        print("\n".join(f"{label:<17}{value}" for label, value in _lines(info)))


def _lines(info: dict[str, Any]) -> Iterator[tuple[str, str]]:
    yield "complete", "yes" if info["complete"] else "no"
    if not info["complete"]:
        return
    yield "baskets", f"{info['transactions']:,}"
    yield "items", f"{info['items']:,}, of which {info['frequent_items']:,} frequent"
    yield (
        "minimum count",
        f"{info['min_count']:,} ({100 * info['min_count'] / max(1, info['transactions']):.3g}%)",
    )
    if info["max_len"] is not None:
        yield "maximum length", str(info["max_len"])
    kind = "maximal" if info["maximal"] else "closed"
    yield f"{kind} itemsets", f"{info[f'{kind}_itemsets']:,}"
    yield "size", format_size(info["store_bytes"])
    for key, (label, written) in RUN_FIGURES.items():
        if key in info["run"]:
            yield label, written(info["run"][key])
