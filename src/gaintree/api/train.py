"""Train a model, or open a saved one."""

from os import PathLike
from typing import Any

from gaintree.api.tables import training_table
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
    **options: Any,
) -> Model:
    """Fit a tree to a path or to a pandas, Polars, Arrow, NumPy or Dask table.

    `target` names the label column, or is an array of labels.
    `scheduler` joins a Dask cluster, and `workers` starts one on this machine.
    """
    settings = Options.from_keywords(options)
    with training_table(data, target, settings, None, scheduler, workers) as table:
        fitted = table.fit()
    tell(fitted.notes)
    return Model(fitted, training=table.dataset, options=settings, threads=settings.threads)


def load(path: str | PathLike[str]) -> Model | Rules:
    """Open a saved tree or list of rules. A damaged or newer file is an error."""
    from gaintree.tree import serialization as file

    fitted = file.load(path)
    return Model(fitted) if isinstance(fitted, Fitted) else Rules(fitted)
