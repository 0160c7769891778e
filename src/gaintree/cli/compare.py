"""gaintree compare: every algorithm on the same folds."""

import argparse

from gaintree.cli.arguments import add_data, add_options, add_target, given_options, names
from gaintree.cli.results import add_folds, add_forms, emit_result, given_folds
from gaintree.options import Options

SUMMARY = "score the algorithms and simple baselines on the same folds"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --target COL [--algorithms A,B] [--per-class] [options]"
    add_data(parser)
    add_target(parser)
    parser.add_argument("--algorithms", type=names, metavar="A,B", help="run only these")
    parser.add_argument(
        "--per-class", action="store_true", help="add predicted, correct and precision by class"
    )
    add_folds(parser)
    add_forms(parser)
    add_options(parser, Options, without=("algorithm",))


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.evaluate import compare

    options = given_folds(arguments) | given_options(arguments, Options)
    options |= {"algorithms": arguments.algorithms, "per_class": arguments.per_class}
    emit_result(compare(arguments.data, arguments.target, **options), arguments)
