"""Check that a model's rules still hold on new rows."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from gaintree.api.evaluate import opened
from gaintree.api.tables import source_of
from gaintree.distributed.dispatch import predicts_in_parts
from gaintree.errors import GaintreeError
from gaintree.evaluation.check import Check
from gaintree.evaluation.drift import compare_with_training
from gaintree.evaluation.observation import PERIODS, observe
from gaintree.explain.ranking import with_positive
from gaintree.io.options import ReadOptions
from gaintree.keywords import ReadKeywords
from gaintree.notes import tell
from gaintree.options import Options
from gaintree.schema.frames.table import cells_of, is_path


def check(
    model: Any,
    data: Any,
    *,
    by: str | None = None,
    time: str | None = None,
    positive: Any = None,
    **read_options: Unpack[ReadKeywords],
) -> Check:
    """Compare each rule's share and rate on new rows with those of training.

    Parameters
    ----------
    model : Model, Rules, estimator or path
    data : path or table
        The new rows. Without labels, only the shares and the columns are checked.
    by : str, optional
        Also check each value of this column, or each day, week, month, quarter or year.
    time : str, optional
        The dates for `by`. By default the model's `time`, or the table's only column of dates.
    positive : class, optional
        The class whose rate is checked. By default the model's class of interest.
    **read_options
        As in `read_table`.

    Examples
    --------
    >>> import gaintree, polars as pl
    >>> table = pl.read_csv("examples/churn.csv")
    >>> model = gaintree.train(table[:3000], "churn")
    >>> gaintree.check(model, table[3000:]).changed
    False
    >>> gaintree.check(model, table[3000:].with_columns(churn=pl.lit("yes"))).changed
    True
    """
    if time is not None and by not in PERIODS:
        raise GaintreeError("`time` names the dates for a period. Add one, such as `by=month`.")
    fitted = with_positive(opened(model).fitted, positive)
    options = Options(**vars(ReadOptions.of(read_options)))
    work = partial(observe, fitted, options, by, time)
    if predicts_in_parts(data):
        from gaintree.distributed.holdout import sum_over_parts

        with source_of(data, options, {}, None, None) as source:
            result = compare_with_training(
                fitted, lambda withheld: sum_over_parts(partial(work, withheld), source), options
            )
    else:
        cells = cells_of(data, options) if is_path(data) else data
        result = compare_with_training(fitted, partial(work, data=cells), options)
    tell(result.notes)
    return replace(result, source=Path(data).name if is_path(data) else "", _page=_page)


def _page(result: Check) -> str:
    from gaintree.page.render import render_check

    return render_check(result)
