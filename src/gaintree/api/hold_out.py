"""Set some of a table's rows aside for testing."""

from typing import Any, Unpack

from gaintree.errors import GaintreeError
from gaintree.evaluation.setting_aside import set_aside
from gaintree.keywords import TrainKeywords
from gaintree.model import Model
from gaintree.options import Options
from gaintree.schema.builder import prepare
from gaintree.schema.frames.table import open_table


def hold_out(data: Any, target: str | Model, **options: Unpack[TrainKeywords]) -> tuple[Any, Any]:
    """Divide a table as the workbench does.

    The test rows are a quarter, with each group whole, or with `time` the latest fifth.

    Parameters
    ----------
    data : path or table
        A table that holds the target.
    target : str or Model
        The column to predict, or a model of it.
    **options
        Those of `train`.

    Returns
    -------
    tuple
        The training rows and the test rows, for any function or method here that takes a table.
        `read_table` makes a frame of one.

    Examples
    --------
    >>> import gaintree
    >>> training, test = gaintree.hold_out("examples/churn.csv", "churn")
    >>> gaintree.evaluate(test, model=gaintree.train(training, "churn")).rows
    1250.0
    """
    if not isinstance(target, str | Model):
        raise GaintreeError("`target` must name a column of the table.")
    settings = Options.from_keywords(options)
    if isinstance(target, Model):
        table = open_table(data, settings)
        schema = target.fitted.schema
    else:
        table = open_table(data, settings, parse_numbers=settings.lets_numbers_be_parsed)
        schema = prepare(table, target, settings).schema
    sides = set_aside(table, schema, settings)
    if not sides:
        raise GaintreeError("No rows can be set aside from this table. Give `test`.")
    training, test = sides
    return training, test
