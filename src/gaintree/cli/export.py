"""gaintree export: a saved model as code, an interchange format or a picture."""

import argparse
import sys
from pathlib import Path

from gaintree.cli import output
from gaintree.cli.arguments import add_language, names
from gaintree.display import printable, series
from gaintree.errors import GaintreeError

SUMMARY = "write a model as SQL, Python, ONNX, PMML or a picture"

_FORMS = ("sql", "python", "onnx", "pmml", "svg", "png", "dot")
_SETTINGS = {
    "table": ("sql",),
    "dialect": ("sql",),
    "prefix": ("sql",),
    "keep": ("sql",),
    "plain": ("sql",),
    "marks": ("svg", "png", "dot"),
    "title": ("svg", "png", "dot"),
    "style": ("svg", "png"),
    "lang": ("svg", "png"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = f"%(prog)s MODEL --to {'|'.join(_FORMS)} [-o OUT] [options]"
    add = parser.add_argument
    add("model", metavar="MODEL", help="a saved model")
    add("--to", choices=_FORMS, help="the form (default: by the ending of OUT)")
    add("-o", "--output", metavar="OUT", help="a file to write (default: print)")
    marks = "mark where blanks and new values go at every split of a picture"
    add("--marks", action="store_const", const=True, help=marks)
    add("--title", metavar="TEXT", help="a picture's heading")
    add("--style", metavar="NAME", help="report, or textbook as for cls and id3")
    add_language(parser, "the textbook's picture")
    parser.set_defaults(lang=None)
    add = parser.add_argument_group("SQL").add_argument
    add(
        "--plain",
        action="store_const",
        const=True,
        help="one CASE, for columns that need no parsing",
    )
    add("--table", metavar="NAME", help="the table to score, as name or schema.name (default: t)")
    dialects = (
        "sqlite (default), duckdb, postgresql, mysql, sqlserver, bigquery, snowflake or spark"
    )
    add("--dialect", metavar="NAME", help=dialects)
    add("--prefix", metavar="TEXT", help="text to put before the name of each added column")
    keep = "the table's columns to return, as a,b (default: all)"
    add("--keep", type=names, action="extend", metavar="COLS", help=keep)


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.train import load
    from gaintree.atomic import write_bytes
    from gaintree.cli.paths import check_outputs

    path = None if arguments.output == "-" else arguments.output
    ending = Path(path or "").suffix.lower()[1:]
    form = arguments.to or {"py": "python"}.get(ending, ending)
    if form not in _FORMS:
        raise GaintreeError(f"Say what to write with `to`: {series(_FORMS, 'or')}.")
    settings = {name: value for name in _SETTINGS if (value := vars(arguments)[name]) is not None}
    for name in (each for each in settings if form not in _SETTINGS[each]):
        forms = series([f"`to={each}`" for each in _SETTINGS[name]], "or")
        raise GaintreeError(f"`{name}` applies only to {forms}.")
    if form in ("onnx", "png") and not path:
        raise GaintreeError(
            f"{form.upper()} is not text. Name a file with -o, such as model.{form}."
        )
    check_outputs([path], [arguments.model])
    export = getattr(load(arguments.model), f"to_{form}", None)
    if export is None:
        raise GaintreeError(
            f"{arguments.model} is a rule list, which has no picture. "
            "Draw the tree that it came from, or use 'gaintree rules --format markdown'."
        )
    result = export(**settings)
    if path:
        write_bytes(path, result if isinstance(result, bytes) else result.encode())
        output.say(f"Saved {printable(path)}.")
    elif sys.stdout.isatty():  # a quoted SQL name must hold its control characters as they are
        output.emit("\n".join(map(printable, result.split("\n"))))
    else:
        output.emit(result)
