"""ssp itemsets"""

from argparse import Namespace

from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.cli.arguments import Parser, add_options
from ssp_engine.cli.listing import add_output_options, keywords, mention_unknown, show
from ssp_engine.cli.querying import add_input_options, add_store_or_input, open_or_mine


def configure(parser: Parser) -> None:
    add_store_or_input(parser)
    add_options(parser, ItemsetOptions, "which itemsets")
    add_output_options(parser)
    add_input_options(parser)


def run(arguments: Namespace) -> None:
    settings = keywords(arguments, ItemsetOptions)
    # For the other kinds a length only filters, and mining under it would change what is closed.
    max_len = settings["max_len"] if settings["kind"] == "all" else None
    with open_or_mine(arguments, maximal=settings["kind"] == "maximal", max_len=max_len) as store:
        itemsets = store.itemsets(**settings)
        mention_unknown(store, arguments.contains, arguments.within, arguments.excludes)
        manifest = store.tree.manifest
        show(
            itemsets,
            arguments,
            f"The store was mined at a count of {manifest.min_count:,}, and the commonest item reaches "
            f"{manifest.highest_count:,} of {manifest.transactions:,} baskets.",
        )
