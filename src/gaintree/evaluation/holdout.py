"""Scores a finished model on a table that was kept apart, whole or a part at a time."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs

from gaintree.display import first_few
from gaintree.errors import GaintreeError
from gaintree.evaluation.cross_validation import learner_name
from gaintree.evaluation.metrics import Scorecard
from gaintree.evaluation.result import Evaluation
from gaintree.evaluation.tally import Ranking, Tally, tally_routes
from gaintree.explain.ranking import with_positive
from gaintree.explain.targets.kinds import kind_of
from gaintree.io.options import READ_OPTIONS
from gaintree.notes import Note, merged
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.limits import check_classes
from gaintree.schema.names import find_column
from gaintree.schema.schema import ClassValue
from gaintree.tree.predictor import Routes, router_of
from gaintree.tree.rule_list import Classifier
from gaintree.tree.wording import class_name

OPTIONS_FOR_A_MODEL = (*READ_OPTIONS, "positive", "threads")

# In a smaller table the totals could easily match by chance.
_FEWEST_TELLING_ROWS = 10


@dataclass(frozen=True)
class Scored:
    """The tally of a table's labelled rows, if it has any. Parts of a table add with +."""

    classes: tuple[ClassValue, ...]  # the model's, and then any that only these rows have
    tally: Tally | None = None
    notes: tuple[Note, ...] = ()

    def __add__(self, other: "Scored") -> "Scored":
        classes = tuple(dict.fromkeys(self.classes + other.classes))
        ours = self._widened(classes)
        theirs = other._widened(classes)
        tally = ours + theirs if ours and theirs else ours or theirs
        return Scored(classes, tally, self.notes + other.notes)

    def evaluation(self, model: Classifier, options: Options) -> Evaluation:
        label = model.schema.label
        positive = with_positive(model, options.positive).positive
        if self.tally is None:
            raise GaintreeError(
                f"No row has a value for {label.name!r}. Scoring needs true labels."
            )
        check_classes(label.name, len(self.classes))
        new = sorted(self.classes[len(label.classes) :], key=lambda each: (type(each) is str, each))
        tested = structs.replace(label, classes=(*label.classes, *new))
        tally = self._widened(tested.classes)
        assert tally is not None
        card = Scorecard(structs.replace(model.schema, label=tested), positive)
        card.add(tally, model)
        name = learner_name(model.recipe.algorithm, model.ordered)
        return card.evaluation(
            name, "model", notes=merged([*self.notes, *_notes(model, tally, new)])
        )

    def _widened(self, classes: tuple[ClassValue, ...]) -> Tally | None:
        if not (tally := self.tally) or self.classes == classes:
            return tally
        places = [classes.index(each) for each in self.classes]
        confusion = np.zeros((len(classes), len(classes)))
        confusion[np.ix_(places, places)] = tally.confusion
        absent = Ranking(np.zeros(1), np.array([tally.weight]), np.zeros(1))
        own = dict(zip(self.classes, tally.rankings, strict=True))
        return replace(tally, confusion=confusion, rankings=[own.get(c, absent) for c in classes])


def score_model(model: Classifier, data: Any, target: Any, options: Options) -> Evaluation:
    """`target` is an array of labels, if the table does not hold them."""
    if isinstance(target, str):
        check_target(target, model.schema.label.name)
        target = None
    test = encode_labelled(data, model.schema, model.used_columns, options, labels=target)
    return score_rows(model, test, options.threads).evaluation(model, options)


def score_rows(
    model: Classifier, rows: Dataset, threads: int | None, routes: Routes | None = None
) -> Scored:
    """Tally labelled rows, of which there may be none. `routes` saves routing them again."""
    if not rows.n_rows:
        return Scored(rows.schema.label.classes, None, rows.notes)
    routes = routes or router_of(model).route(rows.values, rows.n_rows, threads)
    notes = (*rows.notes, *routes.notes())
    return Scored(rows.schema.label.classes, tally_routes(routes, rows), notes)


def check_target(target: Any, label: str) -> None:
    try:
        find_column(target, [label])
    except GaintreeError:
        raise GaintreeError(
            f"The model predicts the column {label!r}, not {target!r}. Leave `target` out."
        ) from None


def _notes(model: Classifier, tally: Tally, new: list[ClassValue]) -> list[Note]:
    label = model.schema.label
    if names := tuple(map(class_name, new)):
        if not tally.confusion[: len(label.classes)].any():
            known = first_few([class_name(each) for each in label.classes])
            raise GaintreeError(
                f"The table's classes ({first_few(names)}) are none of the model's ({known}). "
                f"Write {label.name!r} as it was in training."
            )
        text = "Rows of a class that training never saw count as errors: {values}."
        return [Note("new-classes", text, values=names)]
    same = kind_of(label).looks_like_training(tally, model)
    text = (
        "This table has the same size and totals as the training table. If it is that table, "
        "these scores flatter the model: cross-validate instead, with evaluate and no model."
    )
    return [Note("training-table", text)] if same and tally.rows >= _FEWEST_TELLING_ROWS else []
