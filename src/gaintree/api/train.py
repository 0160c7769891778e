"""Train a model, or open a saved one."""

from os import PathLike
from typing import Any, Unpack

from gaintree.api.tables import training_table
from gaintree.keywords import TrainKeywords
from gaintree.model import Model, Rules
from gaintree.notes import tell
from gaintree.options import Options
from gaintree.tree.fitted import Fitted


def train(
    data: Any,
    target: Any,
    *,
    scheduler: str | None = None,
    workers: int | None = None,
    **options: Unpack[TrainKeywords],
) -> Model:
    """Fit a decision tree that predicts a class or a number.

    Parameters
    ----------
    data : path or table
        A file, a folder, or a pandas, Polars, Arrow, NumPy, SciPy or Dask table.
    target : str or array
        The name of the column to predict, or a value for each row.
    scheduler : str, optional
        The address of a Dask cluster to join.
    workers : int, optional
        How many Dask workers to start on this machine.
    **options
        The flags of ``gaintree train --help``, with underscores, such as `max_leaves`.

    Examples
    --------
    >>> import gaintree
    >>> gaintree.train("examples/churn.csv", "churn", max_leaves=4).n_leaves
    4
    """
    settings = Options.from_keywords(options)
    with training_table(data, target, settings, None, scheduler, workers) as table:
        fitted = table.fit()
    tell(fitted.notes)
    return Model(fitted, training=table.dataset, options=settings, threads=settings.threads)


def load(path: str | PathLike[str]) -> Model | Rules:
    """Open a saved tree or list of rules. A damaged or newer file is an error.

    Parameters
    ----------
    path : path
        A file written by `Model.save` or ``gaintree train -o``.

    Examples
    --------
    >>> import gaintree
    >>> gaintree.train("examples/churn.csv", "churn").save("model.json")
    >>> gaintree.load("model.json").classes.tolist()
    ['no', 'yes']
    """
    from gaintree.tree import serialization

    fitted = serialization.load(path)
    return Model(fitted) if isinstance(fitted, Fitted) else Rules(fitted)
