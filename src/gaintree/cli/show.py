"""gaintree show: print a saved model, or one of its nodes."""

import argparse

from gaintree.cli import output
from gaintree.cli.arguments import add_language, given_options, whole_number
from gaintree.cli.edit import add_reading
from gaintree.errors import GaintreeError
from gaintree.language import ENGLISH, speaking, tr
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
    parser.add_argument(
        "--test", metavar="DATA", help="a table whose figures stand beside training's"
    )
    add_language(parser, "the tree")
    add_reading(parser)


def run(arguments: argparse.Namespace) -> None:
    from gaintree.api.train import load
    from gaintree.explain.candidates import candidates_text
    from gaintree.explain.tested import Tested, read_test
    from gaintree.export.folding import view_of
    from gaintree.export.text.outline import model_outline, node_outline, with_test
    from gaintree.export.text.summary import model_text, node_text
    from gaintree.io.options import READ_OPTIONS
    from gaintree.model import Model

    model = load(arguments.model)
    reading = given_options(arguments, TableOptions)
    read_options = {name: value for name, value in reading.items() if name in READ_OPTIONS}
    if arguments.data:
        arguments.node = arguments.node or 0
    elif reading and not arguments.test:
        raise GaintreeError(f"`{next(iter(reading))}` applies only to reading `data` or `test`.")
    if not isinstance(model, Model):
        if arguments.node is not None or arguments.depth is not None:
            raise GaintreeError(
                f"{arguments.model} is a rule list, so `node` and `depth` do not apply."
            )
        rules = model.rules(test=arguments.test, lang=arguments.lang, **read_options)
        output.emit_json(rules.to_dict()) if arguments.json else output.emit(str(rules))
        return

    fitted = model.fitted
    whole = arguments.all or arguments.json
    view = view_of(fitted.tree, arguments.node or 0, arguments.depth, whole)
    tested = arguments.test and Tested(fitted, read_test(fitted, arguments.test, read_options))
    candidates = model.candidates(arguments.data, view.root, **reading) if arguments.data else None
    if arguments.json:
        outline = (model_outline if arguments.node is None else node_outline)(fitted, view)
        if candidates is not None:
            outline["candidates"] = candidates.to_dicts()
        output.emit_json(with_test(outline, tested) if tested else outline)
        return
    if arguments.node is not None and arguments.lang != ENGLISH:
        raise GaintreeError("One node is shown in English only. Use 'gaintree steps --node'.")
    text = model_text if arguments.node is None else node_text
    look = output.look()._replace(marks=arguments.marks, tested=tested)
    with speaking(arguments.lang):
        way_to_all = tr("--all prints it all, and --node N the part below node N.")
        output.emit(text(fitted, view, look, way_to_all))
    if candidates is not None:
        title = "Each column's best split (the p-value allows for the search of that column)"
        output.emit(f"\n{title}\n{candidates_text(fitted, candidates)}")
