"""gaintree edit: change one node of a saved tree, or recount all of it."""

import argparse
from typing import TYPE_CHECKING, Any

from gaintree.cli import output
from gaintree.cli.arguments import add_data, add_options, given_options, names, whole_number
from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.schema.options import ColumnOptions, TableOptions

if TYPE_CHECKING:
    from gaintree.model import Model
    from gaintree.schema.dataset import Dataset

SUMMARY = "split, prune, regrow, decide or name a node, or recount the tree on new rows"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s MODEL DATA [--node N --split TEXT|--prune|--regrow|--predict VALUE|--name TEXT] "
        "[--test DATA] -o OUT"
    )
    parser.add_argument("model", metavar="MODEL", help="a saved tree")
    add_data(parser)
    add = parser.add_argument
    add("--node", type=whole_number(0), metavar="N", help="the node to edit; without it, refit")
    add("--split", metavar="TEXT", help="a condition, bands, groups, or a column's name")
    add(
        "--branches", type=whole_number(2), metavar="N", help="the most in that column's best split"
    )
    add("--prune", action="store_true", help="make the node a leaf")
    add("--regrow", action="store_true", help="grow the tree below it again; imposed splits stay")
    add("--max-leaves", type=whole_number(1), metavar="N", help="the most leaves below the node")
    add("--max-depth", type=whole_number(0), metavar="N", help="the most tests below the node")
    add("--ignore", type=names, action="extend", metavar="COLS", help="columns not to regrow with")
    add(
        "--predict", metavar="VALUE", help="what its segment predicts; an empty one takes that back"
    )
    add("--name", metavar="TEXT", help="name its segment; an empty name removes one")
    add("--test", metavar="DATA", help="a table whose figures and scores stand beside training's")
    add("-o", "--output", metavar="OUT", help="save the edited model; without it, only preview")
    add_reading(parser)


def add_reading(parser: argparse.ArgumentParser) -> None:
    """The flags for reading a table whose columns a model has already typed."""
    add_options(parser, TableOptions, ColumnOptions.__annotations__.keys() - {"ordered"})


def given_reading(arguments: argparse.Namespace) -> dict[str, Any]:
    reading = given_options(arguments, TableOptions)
    reading.pop("ignore", None)
    return reading


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.train import load
    from gaintree.cli.paths import check_outputs
    from gaintree.learn.editing.edit import Editor
    from gaintree.learn.editing.request import Request
    from gaintree.model import Model
    from gaintree.tree.edit_wording import edit_lines

    inputs = arguments.model, arguments.data, arguments.test
    check_outputs([arguments.output], list(filter(None, inputs)))
    before = load(arguments.model)
    if not isinstance(before, Model):
        raise GaintreeError(f"{arguments.model} is a rule list. Edit the tree that it came from.")
    request = Request(
        **{name: value for name, value in vars(arguments).items() if name in Request._fields}
    )
    request.check(before.fitted)
    reading = given_reading(arguments)
    editor = Editor(before.fitted, arguments.data, request.wanted_columns(before.fitted), **reading)
    after = before._edited_by(editor, request, arguments.test, reading)
    done = edit_lines(after.fitted)[len(before.fitted.edits) :]
    parts = ["\n".join(map(printable, done))]
    # A name changes no figure.
    if {edit.action for edit in after.fitted.edits[len(before.fitted.edits) :]} - {"name"}:
        parts += _figures(before, after, editor.rows, arguments.node or 0)
    if arguments.output:
        after.save(arguments.output)
    output.emit("\n\n".join(parts))
    saved = arguments.output and f"Saved the model to {printable(arguments.output)}."
    output.say(saved or "Nothing was saved. Add -o OUT to keep this.")


def _figures(before: "Model", after: "Model", rows: "Dataset", node: int) -> list[str]:
    """The tree below the node as it is now, and the whole tree's scores."""
    from gaintree.evaluation.change import Change, changes_text, scores_on
    from gaintree.export.folding import view_of
    from gaintree.export.text.tree import to_text
    from gaintree.learn.editing.table_values import widened

    training = Change(*(scores_on(widened(each.fitted, rows), rows) for each in (before, after)))
    look = output.look()._replace(tested=after._tested)
    tree = to_text(after.fitted, view_of(after.fitted.tree, node), look)
    return [tree, output.as_flags(changes_text(training, after.test_scores))]
