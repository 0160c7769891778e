"""Write one offline HTML page about a tree."""

from typing import Any, Unpack

from gaintree.api.tables import training_table
from gaintree.atomic import PathName
from gaintree.errors import GaintreeError
from gaintree.keywords import TrainKeywords
from gaintree.model import Model, Predictor, held_model
from gaintree.notes import tell
from gaintree.options import Options
from gaintree.page.render import render_page
from gaintree.page.report import Report, checked_inputs, finished, model_report


def report(
    data: Any,
    target: Any = None,
    path: PathName | None = None,
    *,
    steps: bool | None = None,
    title: str | None = None,
    **options: Unpack[TrainKeywords],
) -> Report:
    """Train a tree, estimate how well it does, and describe it in one page.

    Parameters
    ----------
    data : table, path or Model
        The table to train on, or a model to describe.
    target : str, array or table
        The column to predict. With a model, a table to score it on.
    path : str or path, optional
        Where to save the page.
    steps : bool, optional
        Whether to include the worked steps, which count small groups. By default only the
        textbook algorithms have them.
    title : str, optional
        The page's heading.
    **options
        As for `train`. With a model, only those for reading the table.

    Examples
    --------
    >>> import gaintree
    >>> gaintree.report("examples/churn.csv", "churn", path="churn.html", max_leaves=8)
    <gaintree report of ... kB; save(path) writes it>
    """
    model = held_model(data)
    if isinstance(model, Model):
        return model_report(
            model.fitted, model.training, model.options, target, options, path, steps, title
        )
    if isinstance(model, Predictor):
        raise GaintreeError("A report describes a tree. Give the model that these rules came from.")
    if target is None:
        raise GaintreeError("Give `target`, the column to predict, or a model in place of `data`.")
    settings = Options.from_keywords(options)
    inputs = checked_inputs(path, data)
    with training_table(data, target, settings) as table:
        fitted = table.fit()
        tell(fitted.notes)
        html = render_page(
            fitted, table.dataset, settings, table.estimate(fitted), steps, title=title
        )
    return finished(html, inputs, path)
