"""gaintree predict: a table's rows with their predictions."""

import argparse
from collections.abc import Iterator
from itertools import chain
from typing import Any

from gaintree.cli import output
from gaintree.cli.arguments import (
    add_data,
    add_options,
    given_options,
    names,
)
from gaintree.display import counted, printable
from gaintree.io.options import ReadOptions
from gaintree.notes import tell

SUMMARY = "predict each row of a table, with reasons and ranking if asked"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL DATA [-o OUT] [--why] [--keep COLS] [--top N] [options]"
    parser.add_argument("model", metavar="MODEL", help="a saved model")
    add_data(parser)
    parser.add_argument(
        "-o", "--output", metavar="OUT", help="a .csv, .parquet or .xlsx file (default: print CSV)"
    )
    parser.add_argument("--why", action="store_true", help="add each row's rule and reason")
    parser.add_argument(
        "--keep",
        type=names,
        action="extend",
        metavar="COLS",
        help="the input columns to keep, as a,b (default: all)",
    )
    parser.add_argument(
        "--top", metavar="N", help="only the N rows, or a share such as 10%%, that rank highest"
    )
    parser.add_argument("--value", metavar="COL", help="rank by risk times this column")
    parser.add_argument(
        "--positive", metavar="CLASS", help="the class that --top ranks by (default: the model's)"
    )
    parser.add_argument(
        "--escape-formulas",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="in CSV, put ' before text that a spreadsheet would run (default: on)",
    )
    add_options(parser, ReadOptions)


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.train import load
    from gaintree.cli.paths import check_outputs
    from gaintree.explain.outputs import workbook_headings
    from gaintree.io.writer import output_format, write_table

    path = None if arguments.output == "-" else arguments.output
    check_outputs([path], [arguments.model, arguments.data])
    if path:
        output_format(path)
    model = load(arguments.model)
    batches = model.predict_batches(
        arguments.data,
        why=arguments.why,
        keep=arguments.keep,
        top=arguments.top,
        value=arguments.value,
        positive=arguments.positive,
        **given_options(arguments, ReadOptions),
    )
    first = next(batches)
    n_rows = 0

    def counting() -> Iterator[Any]:
        nonlocal n_rows
        for frame in chain([first], batches):
            n_rows += frame.height
            yield frame

    # The table's own columns keep their names. The added ones start at the last `prediction`.
    start = max(at for at, name in enumerate(first.columns) if name.startswith("prediction"))
    titled = workbook_headings(model.fitted.schema)
    headings = {name: titled[name] for name in first.columns[start:] if name in titled}
    escape = arguments.escape_formulas
    tell(write_table(counting(), path, escape_formulas=escape, headings=headings))
    if path:
        output.say(f"Saved {counted(n_rows, 'row')} to {printable(path)}.")
