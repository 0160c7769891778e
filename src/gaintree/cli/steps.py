"""gaintree steps: the calculation behind a tree."""

import argparse

from gaintree.cli import output
from gaintree.cli.arguments import (
    add_data,
    add_language,
    add_options,
    add_target,
    given_options,
    whole_number,
)
from gaintree.cli.results import add_forms, emit_result
from gaintree.display import printable
from gaintree.options import Options

SUMMARY = "work through the calculation node by node, as a textbook does"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --target COL [--depth N] [--node N] [-o OUT] [options]"
    add_data(parser)
    add_target(parser)
    parser.add_argument(
        "--depth", type=whole_number(0), metavar="N", help="levels to show below the first node"
    )
    parser.add_argument(
        "--node", type=whole_number(0), metavar="N", help="show this node of the finished tree"
    )
    parser.add_argument("--full", action="store_true", help="shorten no tree and no count table")
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        help="save a handout as .html, .md or .txt (default: print)",
    )
    add_language(parser, "the steps")
    add_forms(parser)
    add_options(parser, Options)


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.steps import steps
    from gaintree.cli.paths import check_outputs

    limits = {"depth": arguments.depth, "node": arguments.node, "full": arguments.full}
    options = given_options(arguments, Options)
    inputs = [arguments.data, options.get("validation")]
    check_outputs([arguments.output], list(filter(None, inputs)))
    result = steps(arguments.data, arguments.target, lang=arguments.lang, **limits, **options)
    if arguments.output:
        result.save(arguments.output)
        output.say(f"Saved the steps to {printable(arguments.output)}.")
    if arguments.json or arguments.markdown or not arguments.output:
        emit_result(result, arguments)
