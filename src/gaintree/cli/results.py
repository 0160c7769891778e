"""What steps, evaluate and compare share: the forms of their results, and the folds."""

import argparse
from typing import TYPE_CHECKING, Any

from gaintree.cli import output
from gaintree.cli.arguments import whole_number

if TYPE_CHECKING:
    from gaintree.explain.document import Document


def add_forms(parser: argparse.ArgumentParser) -> None:
    forms = parser.add_mutually_exclusive_group()
    forms.add_argument("--markdown", action="store_true", help="print Markdown instead of text")
    forms.add_argument("--json", action="store_true", help="print JSON instead of text")


def emit_result(result: "Document", arguments: argparse.Namespace) -> None:
    if arguments.json:
        output.emit_json(result.to_dict())
    else:
        output.emit(result.to_markdown() if arguments.markdown else output.as_flags(str(result)))


def add_folds(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--folds", type=whole_number(2), metavar="N", help="folds of cross-validation (default: 5)"
    )
    parser.add_argument(
        "--seed", type=whole_number(0), metavar="N", help="how rows are shuffled (default: 0)"
    )


def given_folds(arguments: argparse.Namespace) -> dict[str, Any]:
    typed = {"folds": arguments.folds, "seed": arguments.seed}
    return {name: value for name, value in typed.items() if value is not None}
