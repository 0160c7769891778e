"""Predictions as a frame: beside the user's own cells, with reasons."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from gaintree.declare import check_whole
from gaintree.errors import GaintreeError
from gaintree.explain.outputs import free_names, output_names
from gaintree.explain.ranking import risk_class
from gaintree.schema.names import find_column
from gaintree.tree.predictor import Routes
from gaintree.tree.rule_list import Classifier, first_number


def prediction_frame(routes: Routes, reasons: pl.Series | None = None) -> pl.DataFrame:
    """prediction and p_<class>, then rule and reason if there are reasons."""
    fitted = routes.fitted
    labels = pl.Series(fitted.schema.label.classes)
    columns = [pl.Series(routes.probabilities(place)) for place in range(fitted.outputs.shape[1])]
    if len(labels):
        columns.insert(0, labels.gather(routes.classes(np.arange(len(labels), dtype=np.uint32))))
    if reasons is not None:
        columns += [pl.Series(routes.nodes + first_number(fitted)), reasons]
    return pl.DataFrame(dict(zip(output_names(fitted.schema), columns, strict=False)))


def check_ranking(fitted: Classifier, top: int | None, positive: object) -> None:
    if top is None and positive is not None:
        raise GaintreeError("`positive` names the class that `top` ranks by. Give `top` too.")
    if top is not None:
        check_whole("top", top, least=1)
        risk_class(fitted)


def beside_cells(
    cells: pl.DataFrame, predictions: pl.DataFrame, keep: Sequence[str] | None
) -> tuple[pl.DataFrame, list[str]]:
    """The kept cells with the predictions after them; and any notes."""
    if keep is not None:
        asked = [keep] if isinstance(keep, str) else keep
        cells = cells[list(dict.fromkeys(find_column(name, cells.columns) for name in asked))]
    clashing = [name for name in predictions.columns if name in cells.columns]
    taken = [*cells.columns, *predictions.columns]
    renamed = dict(zip(clashing, free_names(clashing, taken), strict=True))
    notes = [
        f"The table already has a column {name!r}, so the new one is {free!r}."
        for name, free in renamed.items()
    ]
    frame = pl.DataFrame([*cells.get_columns(), *predictions.rename(renamed).get_columns()])
    return frame, notes
