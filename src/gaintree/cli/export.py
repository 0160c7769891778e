"""gaintree export: a saved model as SQL, Python or a picture."""

import argparse
import sys
from pathlib import Path

from gaintree.cli import output
from gaintree.display import printable
from gaintree.errors import GaintreeError

SUMMARY = "write a model as SQL, a Python module, or an SVG or DOT picture"

_FORMS = {".sql": "sql", ".py": "python", ".svg": "svg", ".dot": "dot"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL --to sql|python|svg|dot [-o OUT] [options]"
    parser.add_argument("model", metavar="MODEL", help="a saved model")
    parser.add_argument(
        "--to", choices=tuple(_FORMS.values()), help="the form (default: by the ending of OUT)"
    )
    parser.add_argument("-o", "--output", metavar="OUT", help="a file to write (default: print)")
    sql = parser.add_argument_group("SQL")
    sql.add_argument(
        "--table", metavar="NAME", help="the table to score, as name or schema.name (default: t)"
    )
    sql.add_argument(
        "--dialect",
        metavar="NAME",
        help="sqlite (default), duckdb, postgresql, mysql, sqlserver, bigquery, snowflake or spark",
    )


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.train import load
    from gaintree.atomic import write_text
    from gaintree.cli.paths import check_outputs

    path = None if arguments.output == "-" else arguments.output
    form = arguments.to or _FORMS.get(Path(path or "").suffix.lower())
    if form is None:
        raise GaintreeError("Say what to write with `to`: sql, python, svg or dot.")
    typed = vars(arguments)
    settings = {name: typed[name] for name in ("table", "dialect") if typed[name] is not None}
    if settings and form != "sql":
        raise GaintreeError(f"`{next(iter(settings))}` applies only to `to=sql`.")
    check_outputs([path], [arguments.model])
    export = getattr(load(arguments.model), f"to_{form}", None)
    if export is None:
        raise GaintreeError(
            f"{arguments.model} is a rule list, which has no picture. "
            "Draw the tree that it came from, or use 'gaintree rules --format markdown'."
        )
    text = export(**settings)
    if path:
        write_text(path, text)
        output.say(f"Saved {printable(path)}.")
    elif sys.stdout.isatty():  # a quoted SQL name must hold its control characters as they are
        output.emit("\n".join(map(printable, text.split("\n"))))
    else:
        output.emit(text)
