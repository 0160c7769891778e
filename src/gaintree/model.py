"""The trained model as users hold it."""

from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.errors import tell
from gaintree.table.dataset import Dataset
from gaintree.tree.fitted import Fitted

if TYPE_CHECKING:
    from gaintree.tree.routing import Router, Routes

# Methods import what they need, so that showing a model never loads Numba.


class Model:
    """A decision tree with the column types it was trained on."""

    def __init__(
        self, fitted: Fitted, *, training: Dataset | None = None, threads: int | None = None
    ) -> None:
        self.fitted = fitted
        self._training = training  # for rules(simplify=True); never saved or pickled
        self._threads = threads

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.fitted,), {"_threads": self._threads}

    @cached_property
    def classes(self) -> np.ndarray:
        """The labels, sorted: the order of `predict_proba`'s columns."""
        classes = self.fitted.schema.label.classes
        return np.array(classes, dtype=object if isinstance(classes[0], str) else None)

    @property
    def n_leaves(self) -> int:
        return self.fitted.tree.n_leaves

    @property
    def notes(self) -> tuple[str, ...]:
        """What training guessed, changed or left out."""
        return self.fitted.notes

    @property
    def importances(self) -> dict[str, float]:
        """Each tested column's share of the information gained, largest first."""
        columns, tree = self.fitted.schema.columns, self.fitted.tree
        shares = tree.importances(len(columns))
        ranked = sorted(tree.used_columns, key=lambda column: -shares[column])
        return {columns[column].name: float(shares[column]) for column in ranked}

    def predict(self, data: Any, **read_options: Any) -> np.ndarray:
        """A label for each row, in the label's own type."""
        routes = self.route(data, **read_options)
        tell(routes.notes())
        return routes.classes(self.classes)

    def predict_proba(self, data: Any, **read_options: Any) -> np.ndarray:
        """A row of probabilities for each row, in the order of `classes`."""
        routes = self.route(data, **read_options)
        tell(routes.notes())
        return routes.probabilities()

    def route(self, data: Any, **read_options: Any) -> "Routes":
        from gaintree.table.encoding import encode

        used = self.fitted.tree.used_columns
        encoded = encode(data, self.fitted.schema, used, read_options)
        tell(encoded.notes)
        return self._router.route(encoded.values, encoded.n_rows, self._threads)

    @cached_property
    def _router(self) -> "Router":
        from gaintree.tree.routing import Router

        return Router(self.fitted)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON. The file appears whole or not at all."""
        from gaintree.tree.file import save

        save(self.fitted, path)

    def to_svg(self) -> str:
        from gaintree.export.svg import to_svg

        return to_svg(self.fitted)

    def to_dot(self) -> str:
        from gaintree.export.dot import to_dot

        return to_dot(self.fitted)

    def _repr_svg_(self) -> str:
        from gaintree.export.svg import notebook_svg

        return notebook_svg(self.fitted)

    def __str__(self) -> str:
        from gaintree.export.text import to_text

        return to_text(self.fitted)

    def __repr__(self) -> str:
        algorithm, label = self.fitted.recipe.algorithm, self.fitted.schema.label.name
        return f"<gaintree.Model: {algorithm}, predicts {label!r}, leaves: {self.n_leaves}>"
