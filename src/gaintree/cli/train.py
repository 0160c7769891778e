"""gaintree train: fit a tree, print it, and estimate how well it does."""

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING

from gaintree.cli import output
from gaintree.cli.arguments import (
    add_cluster,
    add_data,
    add_language,
    add_options,
    add_target,
    given_options,
)
from gaintree.display import printable
from gaintree.errors import GaintreeError
from gaintree.language import speaking, tr
from gaintree.options import Options

if TYPE_CHECKING:
    from gaintree.api.tables import TrainingTable
    from gaintree.tree.fitted import Fitted

SUMMARY = "learn a tree from a table, print it and estimate how well it does"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA --target COL [-o MODEL.json] [--report PAGE.html] [options]"
    add_data(parser)
    add_target(parser)
    parser.add_argument("-o", "--output", metavar="MODEL.json", help="save the model")
    parser.add_argument("--report", metavar="PAGE.html", help="write a one-page report")
    parser.add_argument("--report-steps", action="store_true", help="add auto's worked steps to it")
    parser.add_argument("--title", metavar="TEXT", help="the report's heading")
    parser.add_argument("--all", action="store_true", help="print a large tree without folding it")
    parser.add_argument("--no-estimate", action="store_true", help="skip the scores on new rows")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    add_language(parser, "the tree")
    add_options(parser, Options)
    add_cluster(parser)


def run(arguments: argparse.Namespace) -> None:
    from gaintree.cli.paths import check_outputs

    if arguments.report_steps and not arguments.report:
        raise GaintreeError("`report_steps` adds to a report. Give `report` a file name too.")
    if arguments.title and not arguments.report:
        raise GaintreeError("`title` heads a report. Give `report` a file name too.")
    options = Options(**given_options(arguments, Options))
    inputs = [each for each in (arguments.data, options.validation) if each is not None]
    check_outputs([arguments.output, arguments.report], inputs)

    from gaintree.api.tables import training_table

    cluster = arguments.scheduler, arguments.workers
    with training_table(arguments.data, arguments.target, options, None, *cluster) as table:
        _train(table, arguments)


def _train(table: "TrainingTable", arguments: argparse.Namespace) -> None:
    from gaintree.explain.targets.kinds import KINDS
    from gaintree.notes import tell
    from gaintree.tree.serialization import save

    tell(table.notes)
    fitted = table.fit()
    tell(fitted.notes)
    # Files are written before anything is printed, so that a closed pipe loses none of them.
    prints_early = not (arguments.json or arguments.report or arguments.output)
    if prints_early:
        _print_tree(fitted, arguments)
    try:
        evaluation = None if arguments.no_estimate else table.estimate(fitted)
        if evaluation:
            fitted = replace(fitted, estimate=KINDS[evaluation.kind].brief_scores(evaluation))
    finally:
        # The tree is kept even if the estimate is stopped.
        if arguments.output:
            save(fitted, arguments.output)
            output.say(f"Saved the model to {printable(arguments.output)}.")
    tell(evaluation.notes if evaluation else ())
    if arguments.report:
        from gaintree.atomic import write_text
        from gaintree.page.render import render_page

        steps = arguments.report_steps or None
        page = render_page(
            fitted, table.dataset, table.options, evaluation, steps, title=arguments.title
        )
        write_text(arguments.report, page)
        output.say(f"Saved the report to {printable(arguments.report)}.")

    if arguments.json:
        from gaintree.export.text.outline import model_outline

        output.emit_json({**model_outline(fitted), "estimate": evaluation and evaluation.to_dict()})
        return
    if not prints_early:
        _print_tree(fitted, arguments)
    if evaluation:
        output.emit("\n" + output.as_flags(evaluation.summary()))
    elif not arguments.no_estimate:
        output.emit("\nThere are too few rows to estimate how well the tree does on new ones.")


def _print_tree(fitted: "Fitted", arguments: argparse.Namespace) -> None:
    from gaintree.export.folding import view_of
    from gaintree.export.text.summary import model_text

    view = view_of(fitted.tree, whole=arguments.all)
    command = (
        f"'gaintree show {printable(arguments.output)} --all'" if arguments.output else "--all"
    )
    with speaking(arguments.lang):
        way_to_all = tr("{command} prints it all.", command=command)
        output.emit(model_text(fitted, view, output.look(), way_to_all))
