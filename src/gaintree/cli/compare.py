"""gaintree compare: every algorithm on the same folds."""

import argparse

from gaintree.cli.arguments import add_data, add_options, add_target, given_options
from gaintree.cli.results import add_folds, add_forms, emit_result, given_folds
from gaintree.options import Options

SUMMARY = "score the five algorithms, naive Bayes and the majority class on the same folds"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --target COL [--folds N] [--seed N] [options]"
    add_data(parser)
    add_target(parser)
    add_folds(parser)
    add_forms(parser)
    add_options(parser, Options, without=("algorithm",))


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.evaluate import compare

    options = given_folds(arguments) | given_options(arguments, Options)
    emit_result(compare(arguments.data, arguments.target, **options), arguments)
