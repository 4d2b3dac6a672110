"""ssp recommend"""

from argparse import Namespace

from ssp_engine.analysis.options import RecommendOptions
from ssp_engine.cli.arguments import Parser, add_options
from ssp_engine.cli.listing import add_output_options, keywords, mention_unknown, show
from ssp_engine.cli.querying import add_store, open_store
from ssp_engine.results.options import MeasureOptions


def configure(parser: Parser) -> None:
    add_store(parser)
    parser.add_argument("basket", metavar="ITEM", nargs="+", help="what the basket holds so far")
    add_options(parser, RecommendOptions, "which items")
    add_options(parser, MeasureOptions, "columns")
    add_output_options(parser)


def run(arguments: Namespace) -> None:
    with open_store(arguments) as store:
        found = store.recommend(arguments.basket, **keywords(arguments, RecommendOptions, MeasureOptions))
        mention_unknown(store, arguments.basket, arguments.consequent)
        show(found, arguments, "No rule leads from these items to another. A lower support may give some.")
