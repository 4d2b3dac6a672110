"""ssp rules"""

from argparse import Namespace

from ssp_engine.analysis.options import RuleOptions
from ssp_engine.cli.arguments import Parser, add_options
from ssp_engine.cli.listing import add_output_options, keywords, mention_unknown, show
from ssp_engine.cli.querying import add_input_options, add_store_or_input, open_or_mine
from ssp_engine.results.options import MeasureOptions


def configure(parser: Parser) -> None:
    add_store_or_input(parser)
    add_options(parser, RuleOptions, "which rules")
    add_options(parser, MeasureOptions, "columns")
    add_output_options(parser)
    add_input_options(parser)


def run(arguments: Namespace) -> None:
    settings = keywords(arguments, RuleOptions, MeasureOptions)
    with open_or_mine(arguments, max_len=settings["max_len"]) as store:
        rules = store.rules(**settings)
        mention_unknown(store, arguments.antecedent, arguments.consequent)
        confidence = float(settings["min_confidence"])
        lower = f"Lower --min-confidence from {confidence:g}, or try" if confidence else "Try"
        show(rules, arguments, f"{lower} a lower support or fewer conditions.")
