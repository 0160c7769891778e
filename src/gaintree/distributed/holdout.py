"""Scores a finished model on a table in parts."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import msgspec
import numpy as np

from gaintree.distributed.counted import counted_rows, parser_of
from gaintree.distributed.prediction import Remarks
from gaintree.distributed.source import Source
from gaintree.errors import GaintreeError
from gaintree.evaluation import holdout as testing
from gaintree.evaluation.metrics import tally_routes
from gaintree.evaluation.result import Evaluation
from gaintree.evaluation.tally import Ranking, Tally
from gaintree.io.parts import Part
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.schema.encoder import encode_table, find_label_and_weight
from gaintree.schema.limits import check_classes
from gaintree.schema.rows import check_counted, unlabelled_notes
from gaintree.schema.schema import ClassValue, Label
from gaintree.schema.target import match_classes
from gaintree.tree.matching import router_for
from gaintree.tree.rule_list import Classifier


@dataclass
class _Scored:
    remarks: Remarks
    n_labelled: int = 0
    n_unlabelled: int = 0
    classes: tuple[ClassValue, ...] = ()
    tally: Tally | None = None


def score_parts(fitted: Classifier, source: Source, target: Any, options: Options) -> Evaluation:
    label = fitted.schema.label
    if target is not None:
        if not isinstance(target, str):
            raise GaintreeError("Labels for a table this large must be a column of it.")
        testing.check_target(target, label.name)
    total = _Scored(Remarks(), classes=label.classes)
    for part in source.map(partial(_score, fitted, options), "Scoring"):
        total.remarks.add(part.remarks)
        total.n_labelled += part.n_labelled
        total.n_unlabelled += part.n_unlabelled
        if part.tally:
            new = {*total.classes, *part.classes} - {*label.classes}
            classes = (*label.classes, *sorted(new, key=lambda each: (type(each) is str, each)))
            check_classes(label.name, len(classes))
            tally = _widened(part.tally, part.classes, classes)
            if total.tally:
                tally += _widened(total.tally, total.classes, classes)
            total.tally, total.classes = tally, classes
    check_counted(label.name, total.n_labelled, total.tally is not None)
    assert total.tally
    notes = [*total.remarks.notes(), *unlabelled_notes(total.n_unlabelled, label.name)]
    schema = msgspec.structs.replace(fitted.schema, label=Label(label.name, total.classes))
    return testing.model_evaluation(fitted, total.tally, schema, options, notes)


def _score(fitted: Classifier, options: Options, part: Part, _number: int) -> _Scored:
    cells, schema = part.read(), fitted.schema
    if not cells.frame.height:
        return _Scored(Remarks(list(cells.notes)))
    parser = parser_of(cells, options, schema.missing_words)
    label_at, weight_at, notes = find_label_and_weight(parser.table, schema)
    assert label_at is not None
    untyped = cells.origin.untyped and not isinstance(schema.label.classes[0], str)
    rows = counted_rows(parser, label_at, weight_at, untyped=untyped)
    remarks = Remarks([*cells.notes, *notes])
    scored = _Scored(remarks, cells.frame.height - rows.n_unlabelled, rows.n_unlabelled)
    if not parser.table.n_rows:
        return scored
    label, classes = match_classes(schema.label, rows.labels)
    values, more = encode_table(parser, schema, fitted.used_columns)
    routes = router_for(fitted).route(values, len(classes), 1)
    remarks.add(Remarks(more, routes.unseen))
    test = Dataset(msgspec.structs.replace(schema, label=label), (), classes, rows.weights)
    return replace(scored, classes=label.classes, tally=tally_routes(routes, test))


def _widened(tally: Tally, own: tuple[ClassValue, ...], classes: tuple[ClassValue, ...]) -> Tally:
    """The same tally over more classes. Parts meet different classes that the model never saw."""
    if own == classes:
        return tally
    places = [classes.index(each) for each in own]
    confusion = np.zeros((len(classes), len(classes)))
    confusion[np.ix_(places, places)] = tally.confusion
    absent = Ranking(np.zeros(1), np.zeros(1), np.array([tally.confusion.sum()]))
    rankings = dict(zip(own, tally.rankings, strict=True))
    return Tally(confusion, tally.loss, [rankings.get(each, absent) for each in classes])
