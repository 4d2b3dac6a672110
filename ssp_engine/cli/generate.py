"""`ssp generate`: synthetic baskets."""

import sys
from argparse import Namespace
from pathlib import Path

from ssp_engine.cli.arguments import Parser, add_options, memory_from, options_from
from ssp_engine.options import Options, option
from ssp_engine.printable import say
from ssp_engine.quantities import format_size, whole_number
from ssp_engine.quest import Shape, basket_text
from ssp_engine.results.destination import opened


class GenerateOptions(Options):
    output: Path | None = option(Path, "the file to write (default: standard output)", "FILE", short="-o")
    seed: int = option(whole_number(0), "the same seed gives the same baskets (default: 0)", "N", default=0)


def configure(parser: Parser) -> None:
    parser.add_argument(
        "name",
        metavar="NAME",
        help="such as T40I10D2mN10kP10k: T is the mean basket size, I the mean pattern size, and D, N and P "
        "the numbers of baskets, items and patterns (N and P default to 10k)",
    )
    add_options(parser, GenerateOptions)


def run(arguments: Namespace) -> None:
    shape = Shape.named(arguments.name)
    options = options_from(arguments, GenerateOptions)
    size = 0
    with opened(options.output or sys.stdout) as destination:
        for piece in basket_text(shape, options.seed, memory_from(arguments)):
            destination.write(piece)
            size += len(piece)
    if options.output:
        say(f"Wrote {shape.baskets:,} baskets ({format_size(size)}) to {options.output}.")
