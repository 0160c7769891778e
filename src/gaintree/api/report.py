"""Write one offline HTML page about a tree."""

from typing import Any

from gaintree.api.tables import training_table
from gaintree.atomic import PathName
from gaintree.errors import GaintreeError
from gaintree.model import Model, Predictor, held_model
from gaintree.notes import tell
from gaintree.options import Options
from gaintree.page.render import render_page
from gaintree.page.report import Report, checked_inputs, finished


def report(data: Any, target: Any = None, path: PathName | None = None, **options: Any) -> Report:
    """Train on `data`, cross-validate, and describe the tree. With `path`, also save the page.

    `report(model)` describes a trained or loaded model, and `report(model, table)` scores it on
    that table too.
    """
    model = held_model(data)
    if isinstance(model, Model):
        return model.report(target, path=path, **options)
    if isinstance(model, Predictor):
        raise GaintreeError("A report describes a tree. Give the model that these rules came from.")
    if target is None:
        raise GaintreeError("Give `target`, the column to predict, or a model in place of `data`.")
    settings, inputs = Options.from_keywords(options), checked_inputs(path, data)
    with training_table(data, target, settings) as table:
        fitted = table.fit()
        tell(fitted.notes)
        html = render_page(fitted, table.dataset, settings, table.estimate())
    return finished(html, inputs, path)
