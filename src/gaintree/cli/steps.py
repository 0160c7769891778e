"""gaintree steps: the calculation behind a tree."""

import argparse

from gaintree.cli.arguments import add_data, add_options, add_target, given_options, whole_number
from gaintree.cli.results import add_forms, emit_result
from gaintree.options import Options

SUMMARY = "work through the calculation node by node, as a textbook does"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --target COL [--depth N] [--node N] [--markdown] [options]"
    add_data(parser)
    add_target(parser)
    parser.add_argument(
        "--depth", type=whole_number(0), metavar="N", help="levels to show below the first node"
    )
    parser.add_argument(
        "--node", type=whole_number(0), metavar="N", help="show this node of the finished tree"
    )
    parser.add_argument("--full", action="store_true", help="shorten no tree and no count table")
    add_forms(parser)
    add_options(parser, Options)


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.steps import steps

    limits = {"depth": arguments.depth, "node": arguments.node, "full": arguments.full}
    options = given_options(arguments, Options)
    emit_result(steps(arguments.data, arguments.target, **limits, **options), arguments)
