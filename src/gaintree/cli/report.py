"""gaintree report: one offline page about a saved tree."""

import argparse

from gaintree.cli import output
from gaintree.cli.arguments import add_options, given_options
from gaintree.display import printable
from gaintree.io.options import ReadOptions

SUMMARY = "write a one-page report of a saved tree, with its scores on a table"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL [DATA] -o PAGE.html [--title TEXT] [options]"
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved tree")
    add("data", metavar="DATA", nargs="?", help="labelled rows to score it on")
    add("-o", "--output", metavar="PAGE.html", required=True, help="the page to write")
    add("--title", metavar="TEXT", help="the page's heading")
    add_options(parser, ReadOptions)


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.report import report
    from gaintree.api.train import load
    from gaintree.cli.paths import check_outputs

    check_outputs([arguments.output], list(filter(None, (arguments.model, arguments.data))))
    reading = given_options(arguments, ReadOptions)
    report(
        load(arguments.model), arguments.data, arguments.output, title=arguments.title, **reading
    )
    output.say(f"Saved the report to {printable(arguments.output)}.")
