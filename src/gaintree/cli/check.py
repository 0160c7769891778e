"""gaintree check: whether a model's rules still hold on new rows."""

import argparse
from pathlib import Path

from gaintree.cli import output
from gaintree.cli.arguments import add_data, add_options, given_options
from gaintree.cli.results import add_forms, emit_result
from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.io.options import ReadOptions

SUMMARY = "compare each rule's share and rate on new rows with those of training"
CHANGED = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL DATA [--by month] [-o OUT] [--strict] [options]"
    parser.add_argument("model", metavar="MODEL", help="a saved tree or rule list")
    add_data(parser)
    parser.add_argument(
        "--by", metavar="PERIOD", help="also by day, week, month, quarter, year or a column"
    )
    parser.add_argument("--time", metavar="COL", help="the dates for --by, if that is in doubt")
    parser.add_argument("--positive", metavar="CLASS", help="the class whose rate is checked")
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="also save an .html page or an .xlsx or .csv sheet"
    )
    parser.add_argument("--strict", action="store_true", help="exit with 3 if anything changed")
    add_forms(parser)
    add_options(parser, ReadOptions)


def run(arguments: argparse.Namespace) -> int:
    from gaintree.api.check import check
    from gaintree.cli.paths import check_outputs

    check_outputs([path := arguments.output], [arguments.model, arguments.data])
    if path and Path(path).suffix.lower() not in (".html", ".htm", ".xlsx", ".csv", ".parquet"):
        raise GaintreeError(f"Cannot save a check as {path}. Use .html, .xlsx, .csv or .parquet.")
    options = {name: getattr(arguments, name) for name in ("by", "time", "positive")}
    result = check(
        arguments.model, arguments.data, **options | given_options(arguments, ReadOptions)
    )
    if path:
        result.save(path)
        output.say(f"Saved the check to {printable(path)}.")
    emit_result(result, arguments)
    return CHANGED if arguments.strict and result.changed else 0
