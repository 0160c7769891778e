"""The forms in which steps, evaluate and compare print their results."""

import argparse
from typing import TYPE_CHECKING

from gaintree.cli import output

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
        output.emit(result.to_markdown() if arguments.markdown else str(result))
