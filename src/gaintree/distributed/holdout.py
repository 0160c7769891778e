"""Scores a finished model on a table in parts."""

from collections.abc import Callable
from functools import partial, reduce
from operator import add
from typing import Any

from gaintree.distributed.source import Source
from gaintree.errors import GaintreeError
from gaintree.evaluation.holdout import Scored, check_target, score_rows
from gaintree.evaluation.result import Evaluation
from gaintree.io.cells import Cells
from gaintree.io.parts import Part
from gaintree.options import Options
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.rows import NO_ROWS
from gaintree.tree.rule_list import Classifier


def score_parts(model: Classifier, source: Source, target: Any, options: Options) -> Evaluation:
    """The labels must be a column of the table."""
    if target is not None:
        if not isinstance(target, str):
            raise GaintreeError("Labels for a table this large must be a column of it.")
        check_target(target, model.schema.label.name)
    return sum_over_parts(partial(_score, model, options), source).evaluation(model, options)


def sum_over_parts(work: Callable[[Cells], Any], source: Source) -> Any:
    """The sum of `work` on each part that has rows."""
    results = filter(None, source.map(partial(_on_part, work), "Scoring"))
    if not (first := next(results, None)):
        raise GaintreeError(NO_ROWS)
    return reduce(add, results, first)


def _on_part(work: Callable[[Cells], Any], part: Part, _number: int) -> Any:
    cells = part.read()
    return work(cells) if cells.frame.height else None


def _score(model: Classifier, options: Options, cells: Cells) -> Scored:
    rows = encode_labelled(cells, model.schema, model.used_columns, options, part=True)
    return score_rows(model, rows, 1)
