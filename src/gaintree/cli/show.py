"""gaintree show: print a saved model, or one of its nodes."""

import argparse

from gaintree.cli import output
from gaintree.cli.arguments import given_options, whole_number
from gaintree.cli.edit import add_reading
from gaintree.errors import GaintreeError
from gaintree.schema.options import TableOptions

SUMMARY = "print a saved tree, or one node with its runner-up splits"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model")
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--all", action="store_true", help="print a large tree without folding it")
    extent.add_argument("--depth", type=whole_number(0), metavar="N", help="print N levels")
    parser.add_argument(
        "--node",
        type=whole_number(0),
        metavar="N",
        help="print this node's rule, counts and runner-up splits, and the tree below it",
    )
    parser.add_argument(
        "--marks", action="store_true", help="mark the branches that take blanks and new categories"
    )
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument("--data", help="also list every column's best split of these rows there")
    add_reading(parser)


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.train import load
    from gaintree.export.folding import view_of
    from gaintree.export.text.outline import model_outline, node_outline
    from gaintree.export.text.summary import model_text, node_text, splits_text
    from gaintree.model import Model

    model = load(arguments.model)
    reading = given_options(arguments, TableOptions)
    if arguments.data:
        arguments.node = arguments.node or 0
    elif reading:
        raise GaintreeError(f"`{next(iter(reading))}` applies only to reading `data`.")
    if not isinstance(model, Model):
        if arguments.node is not None or arguments.depth is not None:
            raise GaintreeError(
                f"{arguments.model} is a rule list, so `node` and `depth` do not apply."
            )
        output.emit_json(model.to_dict()) if arguments.json else output.emit(str(model))
        return

    fitted = model.fitted
    whole = arguments.all or arguments.json
    view = view_of(fitted.tree, arguments.node or 0, arguments.depth, whole)
    splits = {}
    if arguments.data:
        from gaintree.learn.editing.edit import best_splits

        splits["best_splits"] = best_splits(fitted, arguments.data, view.root, **reading)
    if arguments.json:
        outline = model_outline if arguments.node is None else node_outline
        output.emit_json(outline(fitted, view) | splits)
    else:
        text = model_text if arguments.node is None else node_text
        way_to_all = "--all prints it all, and --node N the part below node N."
        output.emit(text(fitted, view, output.look()._replace(marks=arguments.marks), way_to_all))
        for found in splits.values():
            output.emit(
                "\n" + splits_text(fitted, "Each column's best split", found, output.look())
            )
