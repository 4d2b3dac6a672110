"""ssp itemsets"""

from argparse import Namespace

from ssp_engine.analysis.options import ItemsetOptions
from ssp_engine.cli.arguments import Parser, add_options, options_from
from ssp_engine.cli.listing import add_output_options, mention_unknown, show
from ssp_engine.cli.querying import add_input_options, add_store_or_input, open_or_mine


def configure(parser: Parser) -> None:
    add_store_or_input(parser)
    add_options(parser, ItemsetOptions, "which itemsets")
    add_output_options(parser)
    add_input_options(parser)


def run(arguments: Namespace) -> None:
    options = options_from(arguments, ItemsetOptions)
    is_all = options.kind == "all"
    is_whole = not arguments.count and options.given().keys() <= {"kind", "min_support", "min_count"}
    with open_or_mine(
        arguments,
        maximal=options.kind == "maximal",
        max_len=options.max_len if is_all else None,  # mining under it would change what is closed
        lists_all=is_all and is_whole,
    ) as store:
        itemsets = store.itemsets(**vars(options))
        mention_unknown(store, arguments.contains, arguments.within, arguments.excludes)
        manifest = store.tree.manifest
        show(
            itemsets,
            arguments,
            f"The store was mined at a count of {manifest.min_count:,}, and the commonest item reaches "
            f"{manifest.highest_count:,} of {manifest.transactions:,} baskets.",
        )
