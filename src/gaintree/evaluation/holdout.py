"""Scores a finished model on a table that was kept apart."""

from typing import Any

import numpy as np

from gaintree.display import first_few
from gaintree.errors import GaintreeError
from gaintree.evaluation.cross_validation import learner_name
from gaintree.evaluation.metrics import Scorecard, tally_routes
from gaintree.evaluation.result import Evaluation
from gaintree.evaluation.tally import Tally
from gaintree.io.options import READ_OPTIONS
from gaintree.learn.settings import resolve_positive
from gaintree.options import Options
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.names import find_column
from gaintree.schema.schema import Schema
from gaintree.tree.matching import router_for
from gaintree.tree.rule_list import Classifier, DecisionList, class_totals
from gaintree.tree.wording import class_names

OPTIONS_FOR_A_MODEL = (*READ_OPTIONS, "positive", "threads")

# In a smaller table the class counts could easily match by chance.
_FEWEST_TELLING_ROWS = 10


def score_model(fitted: Classifier, data: Any, target: Any, options: Options) -> Evaluation:
    """`target` is an array of labels, if the table does not hold them."""
    schema = fitted.schema
    if isinstance(target, str):
        check_target(target, schema.label.name)
        target = None
    test = encode_labelled(data, schema, fitted.used_columns, options, labels=target)
    routes = router_for(fitted).route(test.values, test.n_rows, options.threads)
    notes = [*test.notes, *routes.notes()]
    return model_evaluation(fitted, tally_routes(routes, test), test.schema, options, notes)


def model_evaluation(
    fitted: Classifier, tally: Tally, tested: Schema, options: Options, notes: list[str]
) -> Evaluation:
    """`tested` is the model's schema with any classes that only the test rows have."""
    trained_on, positive = class_totals(fitted), fitted.positive
    if options.positive is not None:
        positive = resolve_positive(options.positive, fitted.schema, trained_on)
    notes = notes + _class_notes(tested, tally.confusion.sum(axis=1), trained_on)
    card = Scorecard(tested.label, positive)
    card.add_fitted(tally, fitted)
    name = learner_name(fitted.recipe.algorithm, isinstance(fitted, DecisionList))
    return card.evaluation(name, "model", notes=notes)


def check_target(target: str, label: str) -> None:
    try:
        find_column(target, [label])
    except GaintreeError:
        raise GaintreeError(
            f"The model predicts the column {label!r}, not {target!r}. Leave `target` out."
        ) from None


def _class_notes(tested: Schema, counts: np.ndarray, trained_on: np.ndarray) -> list[str]:
    if new := class_names(tested)[len(trained_on) :]:
        named = first_few(new)
        if not counts[: len(trained_on)].any():
            known = first_few(class_names(tested)[: len(trained_on)])
            raise GaintreeError(
                f"The table's classes ({named}) are none of the model's ({known}). "
                f"Write {tested.label.name!r} as it was in training."
            )
        return [f"Rows of a class that training never saw count as errors: {named}."]
    if counts.sum() >= _FEWEST_TELLING_ROWS and np.allclose(counts, trained_on, rtol=1e-9):
        return [
            "This table has the same class counts as the training table. If it is that table, "
            "these scores flatter the model: cross-validate instead, by giving only `target`."
        ]
    return []
