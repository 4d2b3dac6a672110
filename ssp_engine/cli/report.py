"""ssp report"""

from argparse import Namespace
from pathlib import Path

from ssp_engine.cli.arguments import Parser, add_options, options_from
from ssp_engine.cli.querying import add_store, open_store
from ssp_engine.printable import say
from ssp_engine.report.options import ReportOptions
from ssp_engine.report.page import make_report


def configure(parser: Parser) -> None:
    add_store(parser)
    parser.add_argument(
        "-o", "--output", metavar="FILE", type=Path, help="the page to write; default: STORE-report.html"
    )
    add_options(parser, ReportOptions, "the page and its rules")


def run(arguments: Namespace) -> None:
    options = options_from(arguments, ReportOptions)
    with open_store(arguments) as store:
        output = arguments.output or Path(f"{str(store.name).removesuffix('.ssp')}-report.html")
        make_report(store, output, vars(options))
    say(f"Wrote {output}. Open it in a browser; it needs no network.")
