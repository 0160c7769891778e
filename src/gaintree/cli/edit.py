"""gaintree edit: change one node of a saved tree, or recount all of it."""

import argparse
from typing import TYPE_CHECKING

from gaintree.cli import output
from gaintree.cli.arguments import add_data, add_options, given_options, whole_number
from gaintree.display import aligned, counted, printable
from gaintree.errors import GaintreeError
from gaintree.schema.options import ColumnOptions, TableOptions

if TYPE_CHECKING:
    from gaintree.schema.dataset import Dataset
    from gaintree.tree.fitted import Fitted

SUMMARY = "impose a split, prune, regrow or name a node, or recount the tree on new rows"
_SCORES = {"auc": "AUC", "accuracy": "accuracy", "log_loss": "log loss", "r2": "R²", "rmse": "RMSE"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL DATA [--node N --split TEXT|--prune|--regrow|--name TEXT] -o OUT"
    parser.add_argument("model", metavar="MODEL", help="a saved tree")
    add_data(parser)
    add = parser.add_argument
    add("--node", type=whole_number(0), metavar="N", help="the node to edit; without it, refit")
    add("--split", metavar="TEXT", help="a condition as the tree prints it, or a column's name")
    add("--prune", action="store_true", help="make the node a leaf")
    add("--regrow", action="store_true", help="grow the tree below it again; imposed splits stay")
    add("--name", metavar="TEXT", help="name its segment; an empty name removes one")
    add("-o", "--output", metavar="OUT", help="save the edited model; without it, only preview")
    add_reading(parser)


def add_reading(parser: argparse.ArgumentParser) -> None:
    """The flags for reading a table whose columns a model has already typed."""
    add_options(parser, TableOptions, ColumnOptions.__annotations__.keys() - {"ordered"})


def run(arguments: argparse.Namespace) -> None:
    from gaintree.cli.paths import check_outputs
    from gaintree.export.folding import view_of
    from gaintree.export.text.tree import to_text
    from gaintree.learn.editing.edit import Request, edit
    from gaintree.tree import serialization
    from gaintree.tree.edit_wording import edit_lines
    from gaintree.tree.fitted import Fitted

    check_outputs([arguments.output], [arguments.model, arguments.data])
    before = serialization.load(arguments.model)
    if not isinstance(before, Fitted):
        raise GaintreeError(f"{arguments.model} is a rule list. Edit the tree that it came from.")
    request = Request(*(getattr(arguments, name) for name in Request._fields))
    reading = given_options(arguments, TableOptions)
    after, rows = edit(before, arguments.data, request, **reading)
    parts = [printable(line) for line in edit_lines(after)[len(before.edits) :]]
    for title, fitted in (("Before", before), ("After", after)):
        view = view_of(fitted.tree, arguments.node or 0)
        parts.append(f"\n{title}\n{to_text(fitted, view, output.look())}")
    parts.append(f"\n{_scores(before, after, rows)}")
    if arguments.output:
        serialization.save(after, arguments.output)
    output.emit("\n".join(parts))
    saved = arguments.output and f"Saved the model to {printable(arguments.output)}."
    output.say(saved or "Nothing was saved. Add -o OUT to keep this.")


def _scores(before: "Fitted", after: "Fitted", rows: "Dataset") -> str:
    from gaintree.evaluation.holdout import score_rows
    from gaintree.options import Options

    table = [["", "leaves"]]
    for title, fitted in (("before", before), ("after", after)):
        result = score_rows(fitted, rows, None).evaluation(fitted, Options())
        scores = {
            name: x for key, name in _SCORES.items() if (x := getattr(result, key)) is not None
        }
        table[0][2:] = scores
        table.append([title, f"{fitted.tree.n_leaves:,}", *(f"{x:#.4g}" for x in scores.values())])
    return "\n".join(
        [
            f"Scores of the whole tree on the edit's {counted(result.rows, 'training row')}",
            *(f"  {line}" for line in aligned(table, range(1, len(table[0])))),
            "Training rows flatter a tree. To test it, use 'gaintree check' on other rows.",
        ]
    )
