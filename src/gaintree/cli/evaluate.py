"""gaintree evaluate: how well a tree does on rows that it was not trained on."""

import argparse

from gaintree.cli.arguments import add_cluster, add_data, add_options, add_target, given_options
from gaintree.cli.results import add_folds, add_forms, emit_result, given_folds
from gaintree.errors import GaintreeError
from gaintree.options import Options

SUMMARY = "score a tree by cross-validation, on a test table, or as a saved model"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s DATA --target COL [--folds N] [--seed N] [options]\n"
        "       %(prog)s DATA --target COL --test FILE [options]\n"
        "       %(prog)s DATA --model MODEL"
    )
    add_data(parser)
    add_target(parser, required=False)
    add_folds(parser)
    parser.add_argument("--test", metavar="FILE", help="train on DATA and score on this table")
    parser.add_argument("--model", metavar="MODEL", help="score a saved tree or rule list on DATA")
    parser.add_argument("--simplify", action="store_true", help="score the simplified rules")
    add_forms(parser)
    add_options(parser, Options)
    add_cluster(parser)


def run(arguments: argparse.Namespace) -> None:
    if arguments.data == arguments.test == "-":
        raise GaintreeError("Standard input can be only one of the tables. Give `test` a file.")

    from gaintree.api.evaluate import evaluate

    result = evaluate(
        arguments.data,
        arguments.target,
        test=arguments.test,
        model=arguments.model,
        simplify=arguments.simplify,
        scheduler=arguments.scheduler,
        workers=arguments.workers,
        **given_folds(arguments),
        **given_options(arguments, Options),
    )
    emit_result(result, arguments)
