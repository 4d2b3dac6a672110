"""ssp verify"""

from argparse import Namespace

from ssp_engine.cli.arguments import Parser
from ssp_engine.cli.querying import add_store, open_store
from ssp_engine.printable import printable


def configure(parser: Parser) -> None:
    add_store(parser)


def run(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        found = store.verify()
        kind = "maximal" if store.tree.manifest.maximal else "closed"
    print(
        f"{printable(str(store.path))} is sound. Checked: pages {found.pages:,}, entries {found.entries:,}, "
        f"{kind} itemsets {found.closed_itemsets:,}."
    )
