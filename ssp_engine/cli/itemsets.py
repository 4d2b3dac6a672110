"""ssp itemsets"""

from argparse import Namespace

from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.cli.arguments import Parser, add_options
from ssp_engine.cli.listing import add_output_options, keywords, mention_unknown, show
from ssp_engine.cli.querying import add_store, open_store


def configure(parser: Parser) -> None:
    add_store(parser)
    add_options(parser, ItemsetOptions, "which itemsets")
    add_output_options(parser)


def run(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        itemsets = store.itemsets(**keywords(arguments, ItemsetOptions))
        mention_unknown(store, arguments.contains, arguments.within, arguments.excludes)
        manifest = store.tree.manifest
        show(
            itemsets,
            arguments,
            f"The store was mined at a count of {manifest.min_count:,}, and the commonest item reaches "
            f"{manifest.highest_count:,} of {manifest.transactions:,} baskets.",
        )
