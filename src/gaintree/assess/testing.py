"""Scores a finished model on a table that was kept apart."""

from dataclasses import fields, replace
from typing import Any

import numpy as np

from gaintree.assess.evaluation import Evaluation
from gaintree.assess.scoring import Scorecard, training_counts
from gaintree.assess.validation import learn, learner_name
from gaintree.errors import GaintreeError
from gaintree.learn.settings import resolve_positive
from gaintree.options import Options
from gaintree.table.dataset import Dataset
from gaintree.table.encoding import encode_labelled
from gaintree.table.names import find_column
from gaintree.table.options import ReadOptions
from gaintree.tree.decision_list import Classifier, DecisionList
from gaintree.tree.wording import class_names

_READ_OPTIONS = [field.name for field in fields(ReadOptions)]
OPTIONS_FOR_A_MODEL = (*_READ_OPTIONS, "positive", "threads")

_MOST_CLASSES_NAMED = 5
# In a smaller table the class counts could easily match by chance.
_FEWEST_TELLING_ROWS = 10


def train_and_test(dataset: Dataset, test: Any, options: Options, simplify: bool) -> Evaluation:
    """`test` is a table with the label column, or a pair of a table and its labels."""
    data, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    result = score_model(learn(dataset, options, simplify), data, labels, options)
    return replace(result, method="test", notes=(*dataset.notes, *result.notes))


def score_model(fitted: Classifier, data: Any, target: Any, options: Options) -> Evaluation:
    """`target` is an array of labels, if the table does not hold them."""
    schema, trained_on = fitted.schema, training_counts(fitted)
    if isinstance(target, str):
        _check_target(target, schema.label.name)
        target = None
    positive = fitted.positive
    if options.positive is not None:
        positive = resolve_positive(options.positive, schema, trained_on)
    reading = {name: getattr(options, name) for name in _READ_OPTIONS}
    test = encode_labelled(data, schema, fitted.used_columns, reading, labels=target)
    notes = [*test.notes, *_class_notes(test, trained_on)]
    card = Scorecard(test.schema.label, positive)
    notes += card.add_model(fitted, test, options.threads)
    name = learner_name(fitted.recipe.algorithm, isinstance(fitted, DecisionList))
    return card.evaluation(name, "model", notes=notes)


def _check_target(target: str, label: str) -> None:
    try:
        find_column(target, [label])
    except GaintreeError:
        raise GaintreeError(
            f"The model predicts the column {label!r}, not {target!r}. Leave `target` out."
        ) from None


def _class_notes(test: Dataset, trained_on: np.ndarray) -> list[str]:
    counts = test.class_weights()
    if new := class_names(test.schema)[len(trained_on) :]:
        named = ", ".join(new[:_MOST_CLASSES_NAMED]) + ", ..." * (len(new) > _MOST_CLASSES_NAMED)
        if not counts[: len(trained_on)].any():
            known = ", ".join(class_names(test.schema)[: len(trained_on)][:_MOST_CLASSES_NAMED])
            raise GaintreeError(
                f"The table's classes ({named}) are none of the model's ({known}). "
                f"Write {test.schema.label.name!r} as it was in training."
            )
        return [f"Rows of a class that training never saw count as errors: {named}."]
    if counts.sum() >= _FEWEST_TELLING_ROWS and np.allclose(counts, trained_on, rtol=1e-9):
        return [
            "This table has the same class counts as the training table. If it is that table, "
            "these scores flatter the model: cross-validate instead, by giving only `target`."
        ]
    return []
