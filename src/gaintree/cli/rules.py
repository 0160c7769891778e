"""gaintree rules: a saved model as IF-THEN rules."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from gaintree.cli import output
from gaintree.cli.arguments import add_language, add_options, given_options
from gaintree.display import counted, printable
from gaintree.errors import GaintreeError
from gaintree.io.options import ReadOptions
from gaintree.notes import tell

if TYPE_CHECKING:
    from gaintree.model import Rules

SUMMARY = "list a model's IF-THEN rules, or simplify them to a short ordered list"

_FILE_KINDS = (
    "an .xlsx gains table; a .csv, .parquet, .md or .txt listing; with --simplify, a .json model"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s MODEL [--simplify [--data DATA]] [--by-risk] [--plain] [-o OUT] [options]"
    )
    parser.add_argument("model", metavar="MODEL", help="a saved model")
    parser.add_argument(
        "--simplify", action="store_true", help="make a short ordered list that ends in a default"
    )
    parser.add_argument(
        "--data", metavar="DATA", help="the training table, which lets --simplify drop more"
    )
    parser.add_argument(
        "--test", metavar="DATA", help="a table whose figures stand beside training's"
    )
    parser.add_argument("--by-risk", action="store_true", help="put the highest rate or mean first")
    parser.add_argument(
        "--plain",
        action=argparse.BooleanOptionalAction,
        help="a line a rule, with no statistics (default: on for cls and id3)",
    )
    parser.add_argument(
        "--positive", metavar="CLASS", help="the class whose rate is shown (default: the model's)"
    )
    parser.add_argument("-o", "--output", metavar="OUT", help=f"also save {_FILE_KINDS}")
    add_language(parser, "the text and Markdown")
    form = parser.add_mutually_exclusive_group()
    form.add_argument(
        "--format",
        choices=("text", "markdown", "csv", "json"),
        default="text",
        help="how to print the rules (default: text)",
    )
    form.add_argument(
        "--json", action="store_const", const="json", dest="format", help="as --format json"
    )
    add_options(parser, ReadOptions)


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.train import load
    from gaintree.cli.paths import check_outputs

    inputs = arguments.model, arguments.data, arguments.test
    check_outputs([arguments.output], list(filter(None, inputs)))
    rules = load(arguments.model).rules(
        arguments.simplify,
        data=arguments.data,
        test=arguments.test,
        positive=arguments.positive,
        plain=arguments.plain,
        lang=arguments.lang,
        **given_options(arguments, ReadOptions),
    )
    if arguments.by_risk:
        rules = rules.by_risk()
    if arguments.output:
        _save(rules, arguments.output)
        output.say(f"Saved {counted(len(rules), 'rule')} to {printable(arguments.output)}.")
    if arguments.format == "json":
        output.emit_json(rules.to_dict())
    elif arguments.format == "csv":
        _write_frame(rules, None)
    else:
        output.emit(rules.to_markdown() if arguments.format == "markdown" else str(rules))


def _save(rules: "Rules", path: str) -> None:
    from gaintree.atomic import write_text

    suffix = Path(path).suffix.lower()
    if suffix == ".json" and rules.ordered:
        rules.save(path)
    elif suffix in (".md", ".txt"):
        write_text(path, f"{rules.to_markdown() if suffix == '.md' else rules}\n")
    elif suffix == ".xlsx":
        rules.to_excel(path)
    elif suffix in (".csv", ".parquet"):
        _write_frame(rules, path)
    else:
        raise GaintreeError(f"Cannot save these rules as {path}. -o takes {_FILE_KINDS}.")


def _write_frame(rules: "Rules", path: str | None) -> None:
    from gaintree.io.writer import write_table

    tell(write_table(rules.to_frame(), path))
