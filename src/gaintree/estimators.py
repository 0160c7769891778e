"""The scikit-learn estimator."""

from dataclasses import fields
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from gaintree.api.tables import training_table
from gaintree.distributed.dispatch import is_dask
from gaintree.errors import GaintreeError
from gaintree.model import Model
from gaintree.notes import tell
from gaintree.options import Options


class TreeClassifier(ClassifierMixin, BaseEstimator, Options):
    """One readable decision tree. It takes text, categories, dates and blanks as they come.

    The parameters are the options of `gaintree.train`, by keyword.

    Attributes
    ----------
    model_ : gaintree.Model
        The tree, to print, explain, export and save.
    classes_ : ndarray
        The labels, in the order of `predict_proba`'s columns.
    feature_importances_ : ndarray
        Each input column's share of the information gained; 0 for one left out.
    n_features_in_ : int
    feature_names_in_ : ndarray
        Set when the columns have names. They are then matched by name when predicting.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a tree. A `sample_weight` of 3 stands for three copies of the row."""
        if y is None:
            raise GaintreeError("TreeClassifier requires y to be passed, but the target y is None.")
        table, labels = _as_table(X), _as_labels(y)
        options = Options(**{field.name: getattr(self, field.name) for field in fields(Options)})
        with training_table(table, labels, options, sample_weight) as rows:
            fitted = rows.fit()
        tell(fitted.notes)

        self.model_ = Model(fitted, training=rows.dataset, options=options, threads=self.threads)
        self.classes_ = _in_dtype_of(labels, self.model_.classes)
        names, shares = fitted.schema.input_names, fitted.importances
        self.n_features_in_ = len(names)
        self.feature_importances_ = np.array([shares.get(name, 0.0) for name in names])
        if fitted.schema.named:
            self.feature_names_in_ = np.array(names, dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The class of least expected cost for each row."""
        table = self._checked(X)
        if is_dask(table):
            return self.model_.predict(table)
        return self.model_.route(table).classes(self.classes_)

    def predict_proba(self, X: Any) -> np.ndarray:
        table = self._checked(X)
        return self.model_.predict_proba(table)

    def apply(self, X: Any) -> np.ndarray:
        """The number of the node at which each row ends, as the printed tree gives it."""
        table = self._checked(X)
        return self.model_.route(table).nodes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self, "model_")
        table = _as_table(X)
        if isinstance(table, np.ndarray) and table.shape[1] != self.n_features_in_:
            raise GaintreeError(
                f"X has {table.shape[1]} features, but {type(self).__name__} "
                f"is expecting {self.n_features_in_} features as input."
            )
        return table


def _as_table(X: Any) -> Any:
    """What `prepare` takes goes through untouched. A doubtful array gets scikit-learn's errors."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size:
        return X
    is_frame = hasattr(type(X), "columns")
    if is_frame or isinstance(X, np.ma.MaskedArray) or not hasattr(X, "__array__"):
        return X
    return check_array(X, dtype=None, ensure_all_finite=False, estimator="TreeClassifier")


def _as_labels(y: Any) -> Any:
    """A series keeps its name, which the printed tree uses."""
    if is_dask(y):
        return y
    if isinstance(y, list | tuple) and any(isinstance(each, str) for each in y):
        y = np.array(y, dtype=object)  # or NumPy would make a class named "nan"
    return y if hasattr(y, "name") and len(y.shape) == 1 else column_or_1d(y, warn=True)


def _in_dtype_of(labels: Any, classes: np.ndarray) -> np.ndarray:
    is_plain = isinstance(labels.dtype, np.dtype) and labels.dtype.kind in "iufU"
    return classes.astype(labels.dtype) if is_plain else classes
