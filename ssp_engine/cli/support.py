"""ssp support"""

import json
from argparse import Namespace

from ssp_engine.cli.arguments import Parser
from ssp_engine.cli.querying import add_json, add_store, open_store
from ssp_engine.printable import printable, say


def configure(parser: Parser) -> None:
    add_store(parser)
    parser.add_argument("items", metavar="ITEM", nargs="+", help="the items of the itemset")
    add_json(parser)


def run(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        count, reason = store.look_up(arguments.items)
        baskets = store.tree.manifest.transactions
    support = None if count is None else count / max(1, baskets)
    if arguments.json:
        print(
            json.dumps({"count": count, "support": support} | ({"reason": reason} if count is None else {}))
        )
    elif count is None:
        print(printable(str(reason)))
    else:
        print(f"{count} of {baskets} baskets, support {support:.6g}")
    if count == 0 and reason:
        say(reason)
