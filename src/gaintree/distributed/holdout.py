"""Scores a finished model on a table in parts."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add
from typing import Any

from gaintree.distributed.source import Source
from gaintree.errors import GaintreeError
from gaintree.evaluation.holdout import Scored, check_target, encode_part, score_rows
from gaintree.evaluation.result import Evaluation
from gaintree.io.parts import Part
from gaintree.options import Options
from gaintree.schema.frames import open_table
from gaintree.schema.parser import Parser
from gaintree.schema.rows import NO_ROWS
from gaintree.tree.rule_list import Classifier


def score_parts(model: Classifier, source: Source, target: Any, options: Options) -> Evaluation:
    """The labels must be a column of the table."""
    if target is not None:
        if not isinstance(target, str):
            raise GaintreeError("Labels for a table this large must be a column of it.")
        check_target(target, model.schema.label.name)
    total = sum_over_parts(partial(_score, model), model, source, options)
    return total.evaluation(model, options)


def sum_over_parts(
    work: Callable[[Parser], Any], model: Classifier, source: Source, options: Options
) -> Any:
    """The sum of `work` on each part that has rows."""
    each_part = partial(_on_part, work, options, model.schema.missing_words)
    results = filter(None, source.map(each_part, "Scoring"))
    if not (first := next(results, None)):
        raise GaintreeError(NO_ROWS)
    return reduce(add, results, first)


def _on_part(
    work: Callable[[Parser], Any], options: Options, missing: tuple[str, ...], part: Part, _: int
) -> Any:
    cells = part.read()
    return work(Parser(open_table(cells, options), options, missing)) if len(cells.frame) else None


def _score(model: Classifier, parser: Parser) -> Scored:
    return score_rows(model, encode_part(parser, model), 1)
