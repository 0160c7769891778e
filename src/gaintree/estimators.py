"""The scikit-learn estimators."""

import sys
from dataclasses import dataclass, field, fields
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Bunch, Tags
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from gaintree.api.tables import training_table
from gaintree.api.train import load
from gaintree.atomic import PathName
from gaintree.distributed.dispatch import is_dask
from gaintree.errors import GaintreeError
from gaintree.io.options import FILE_OPTIONS, Missing
from gaintree.learn.fit import pruning_path
from gaintree.learn.stakes import resolve_positive
from gaintree.model import Model, Predictor
from gaintree.notes import tell
from gaintree.options import LearnOptions, Options
from gaintree.schema.builder import prepare
from gaintree.schema.dataset import Dataset
from gaintree.schema.frames.table import is_path
from gaintree.schema.options import ColumnOptions

_OPTIONS = [each.name for each in fields(Options) if each.name not in FILE_OPTIONS]
_SYNONYMS = {"max_leaf_nodes": "max_leaves", "min_samples_leaf": "min_leaf"}
_INSTEAD = {
    "task": "TreeClassifier predicts a class, and TreeRegressor a number.",
    **dict.fromkeys(FILE_OPTIONS, "Give it to gaintree.read_table, and fit on the result."),
}


@dataclass(kw_only=True, eq=False, repr=False)
class BaseTree(BaseEstimator, LearnOptions, ColumnOptions):
    """The parameters and methods that the classifier and the regressor share."""

    # These reading options apply to text in a frame too.
    missing: Missing | None = None
    decimal: str | None = None
    date_order: str | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: float | None = None
    monotonic_cst: Any = None
    splitter: str = "best"

    def __new__(cls, *_: Any, **parameters: Any) -> Self:
        cls._refuse_foreign(parameters)
        return super().__new__(cls)

    def set_params(self, **parameters: Any) -> Self:
        """Change parameters, for the next `fit`.

        Parameters
        ----------
        **parameters
            New values, by name.

        Examples
        --------
        >>> TreeClassifier().set_params(max_leaves=8)
        TreeClassifier(max_leaves=8)
        """
        self._refuse_foreign(parameters)
        return super().set_params(**parameters)

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn a tree.

        Parameters
        ----------
        X : table
            A DataFrame, an array or a sparse matrix. Text, dates and blanks need no encoding.
        y : array
            Each row's class or number.
        sample_weight : array, optional
            How much each row matters. Its scale changes nothing.

        Examples
        --------
        >>> TreeClassifier(algorithm="id3").fit([["sun"], ["rain"]], ["go", "stay"]).n_classes_
        2
        """
        table, target, options = self._training_inputs(X, y)
        with training_table(table, target, options, sample_weight) as rows:
            options.monotone = _monotone(self.monotonic_cst, rows.dataset, options)
            fitted = rows.fit()
        tell(fitted.notes)
        # Each of an ensemble's hundreds of trees would otherwise keep its own copy of the rows.
        is_member = sys._getframe(1).f_globals.get("__name__", "").startswith("sklearn.ensemble")
        training = None if is_member else rows.dataset
        self._hold(Model(fitted, training=training, options=options, threads=self.threads))
        if (
            self.task == "classify"
            and isinstance(target.dtype, np.dtype)
            and target.dtype.kind in "iufU"
        ):
            self.classes_ = self.model_.classes.astype(target.dtype)
        return self

    @classmethod
    def from_model(cls, model: Model | PathName) -> Self:
        """Make a fitted estimator of a tree. Fitting it again starts from the default parameters.

        Parameters
        ----------
        model : Model or path
            A tree of classes for `TreeClassifier`, or of a number for `TreeRegressor`.

        Examples
        --------
        >>> import gaintree
        >>> TreeClassifier.from_model(gaintree.train("examples/churn.csv", "churn")).n_classes_
        2
        """
        tree = model if isinstance(model, Predictor) else load(model)
        estimator = cls()
        if not isinstance(tree, Model) or bool(len(tree.classes)) != (estimator.task == "classify"):
            wanted = "classes" if estimator.task == "classify" else "a number"
            raise GaintreeError(f"{cls.__name__} needs a tree that predicts {wanted}.")
        estimator._hold(tree)
        return estimator

    def to_sklearn(self) -> Any:
        """Make a fitted scikit-learn tree with the same predictions, as `Model.to_sklearn` does.

        Examples
        --------
        >>> TreeClassifier().fit([[1], [5]] * 20, [0, 1] * 20).to_sklearn().get_depth()
        1
        """
        converted = self._model.to_sklearn()
        if self.task == "classify":
            converted.classes_ = self.classes_
        return converted

    @property
    def tree_(self) -> Any:
        """That of `to_sklearn()`."""
        try:
            return self.to_sklearn().tree_
        except GaintreeError as refusal:
            raise AttributeError(f"There is no tree_. {refusal}") from None

    def _hold(self, model: Model) -> None:
        self.model_ = model
        self.n_features_in_ = len(model.fitted.schema.input_names)
        self.n_outputs_ = 1
        if self.task == "classify":
            self.classes_ = model.classes
            self.n_classes_ = len(self.classes_)

    def predict(self, X: Any) -> np.ndarray:
        """Each row's number, or its class of least expected cost.

        Parameters
        ----------
        X : table
            Columns are matched by name if they have names, and otherwise by position.

        Examples
        --------
        >>> TreeClassifier().fit([[1], [5]] * 20, [0, 1] * 20).predict([[0], [7]])
        array([0, 1])
        """
        table = self._checked(X)
        if self.task == "regress" or is_dask(table):
            return self.model_.predict(table)
        return self.model_.route(table).classes(self.classes_)

    def apply(self, X: Any) -> np.ndarray:
        """The number of the node at which each row ends, as the printed tree gives it.

        Parameters
        ----------
        X : table
            As in `predict`.

        Examples
        --------
        >>> TreeClassifier().fit([[1], [5]] * 20, [0, 1] * 20).apply([[0], [7]]).tolist()
        [1, 2]
        """
        return self._model.route(self._checked(X)).nodes

    def decision_path(self, X: Any) -> sparse.csr_matrix:
        """A sparse matrix of rows by nodes, with 1 from the root down to each row's `apply`.

        Parameters
        ----------
        X : table
            As in `predict`.

        Examples
        --------
        >>> TreeClassifier().fit([[1], [5]] * 20, [0, 1] * 20).decision_path([[7]]).toarray()
        array([[1, 0, 1]])
        """
        ends, end_of_row = np.unique(self.apply(X), return_inverse=True)
        tree = self.model_.fitted.tree
        paths = sparse.lil_matrix((len(ends), tree.n_nodes), dtype=np.int64)
        for index, end in enumerate(ends.tolist()):
            paths[index, [0, *tree.path(end)]] = 1
        return paths.tocsr()[end_of_row]

    def cost_complexity_pruning_path(self, X: Any, y: Any, sample_weight: Any = None) -> Bunch:
        """The `ccp_alphas` at which pruning cuts the full tree, and its leaves' `impurities`.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.

        Examples
        --------
        >>> tree = TreeClassifier(algorithm="cart")
        >>> tree.cost_complexity_pruning_path([[1], [5]], [0, 1]).ccp_alphas
        array([0. , 0.5])
        """
        table, target, options = self._training_inputs(X, y)
        dataset = prepare(table, target, options, sample_weight)
        options.monotone = _monotone(self.monotonic_cst, dataset, options)
        alphas, impurities = pruning_path(dataset, options)
        return Bunch(ccp_alphas=alphas, impurities=impurities)

    def get_depth(self) -> int:
        """The most tests on any path.

        Examples
        --------
        >>> TreeClassifier().fit([[1], [5]] * 20, [0, 1] * 20).get_depth()
        1
        """
        return int(self._model.fitted.tree.depth[-1])

    def get_n_leaves(self) -> int:
        """The number of leaves.

        Examples
        --------
        >>> TreeClassifier().fit([[1], [5]] * 20, [0, 1] * 20).get_n_leaves()
        2
        """
        return self._model.n_leaves

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each input column's share of the impurity removed; 0 for one that is left out."""
        shares = self._model.importances
        names = self._model.fitted.schema.input_names
        return np.array([shares.get(name, 0.0) for name in names])

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the input columns, if they had any."""
        schema = self._model.fitted.schema
        if not schema.named:
            raise AttributeError("There is no feature_names_in_: the columns had no names.")
        return np.array(schema.input_names, dtype=object)

    @feature_names_in_.setter
    def feature_names_in_(self, _: Any) -> None:
        """SHAP clears the names, so that it can pass arrays. Those are taken anyway."""

    def __getstate__(self) -> dict[str, Any]:
        """A fitted estimator is saved without its validation table, so that it holds no rows."""
        state = super().__getstate__()
        if "model_" in state and not is_path(self.validation):
            return state | {"validation": None}
        return state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    @classmethod
    def _refuse_foreign(cls, parameters: dict[str, Any]) -> None:
        for name in parameters:
            if name in _INSTEAD:
                raise GaintreeError(f"{cls.__name__} has no `{name}`. {_INSTEAD[name]}")

    @property
    def _model(self) -> Model:
        if not hasattr(self, "model_"):  # check_is_fitted alone is slower than predicting a row
            check_is_fitted(self, "model_")
        return self.model_

    def _training_inputs(self, X: Any, y: Any) -> tuple[Any, Any, Options]:
        if y is None:
            name = type(self).__name__
            raise GaintreeError(f"{name} requires y to be passed, but the target y is None.")
        if self.splitter != "best":
            raise GaintreeError(
                '`splitter` can only be "best". For random trees, use `max_features`.'
            )
        if self.task == "classify" and self.duration is not None:
            raise GaintreeError("With `duration` a tree predicts a chance. Use TreeRegressor.")
        table = _as_table(X)
        target = _as_target(y)
        options = {name: getattr(self, name) for name in _OPTIONS}
        for synonym, name in _SYNONYMS.items():
            if (value := getattr(self, synonym)) is not None:
                if options[name] is not None:
                    raise GaintreeError(f"`{synonym}` and `{name}` are the same. Give only one.")
                options[name] = value
        return table, target, Options(**options)

    def _checked(self, X: Any) -> Any:
        n_features = len(self._model.fitted.schema.input_names)
        table = _as_table(X)
        is_matrix = isinstance(table, np.ndarray) or sparse.issparse(table)
        if is_matrix and table.shape[-1] != n_features:
            raise GaintreeError(
                f"X has {table.shape[-1]} features, but {type(self).__name__} "
                f"is expecting {n_features} features as input."
            )
        return table


@dataclass(kw_only=True, eq=False, repr=False)
class TreeClassifier(ClassifierMixin, BaseTree):
    """One readable decision tree that predicts a class.

    Parameters
    ----------
    **options
        Those of `gaintree.train`, except `task` and the ones that locate a table in a file.
    max_leaf_nodes, min_samples_leaf : optional
        scikit-learn's names for `max_leaves` and `min_leaf`.
    monotonic_cst : array or dict, optional
        For each column, 1 or -1 if the probability of `classes_[1]` may only rise or only fall
        with it, and otherwise 0.
    splitter : str
        Only "best".

    Attributes
    ----------
    model_ : gaintree.Model
        The tree, to print, explain, export and save.
    classes_, n_classes_, feature_importances_, n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> TreeClassifier().fit([["sun"], ["rain"]] * 20, ["go", "stay"] * 20).predict([["sun"]])
    array(['go'], dtype=object)
    """

    task: str | None = field(default="classify", init=False)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each row's probabilities, in the order of `classes_`.

        Parameters
        ----------
        X : table
            As in `predict`.

        Examples
        --------
        >>> TreeClassifier().fit([[1]] * 4, [0, 0, 1, 1]).predict_proba([[1]])
        array([[0.5, 0.5]])
        """
        return self._model.predict_proba(self._checked(X))

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """The natural logarithm of `predict_proba`.

        Parameters
        ----------
        X : table
            As in `predict`.

        Examples
        --------
        >>> TreeClassifier().fit([[1]] * 4, [0, 0, 1, 1]).predict_log_proba([[1]]).round(2)
        array([[-0.69, -0.69]])
        """
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


@dataclass(kw_only=True, eq=False, repr=False)
class TreeRegressor(RegressorMixin, BaseTree):
    """One readable decision tree that predicts a number.

    Its parameters and attributes are those of `TreeClassifier` that need no classes.
    `monotonic_cst` constrains the predicted number.

    Examples
    --------
    >>> tree = TreeRegressor().fit([[1], [5]] * 50, [10.0, 30.0] * 50)
    >>> tree.predict([[0], [7]]).round(-1)
    array([10., 30.])
    """

    task: str | None = field(default="regress", init=False)
    positive: Any = field(default=None, init=False)
    class_weight: Any = field(default=None, init=False)
    costs: Any = field(default=None, init=False)


def _monotone(constraints: Any, dataset: Dataset | None, options: Options) -> Any:
    """`monotonic_cst` as `monotone`, which is about the class of interest, not the later class."""
    if constraints is None:
        return options.monotone
    if options.monotone is not None or dataset is None:
        raise GaintreeError("With `monotone` or a Dask frame, give every constraint in `monotone`.")
    schema = dataset.schema
    names = dataset.schema.input_names
    if not isinstance(constraints, dict):
        if np.shape(constraints) != (len(names),):
            raise GaintreeError(
                f"monotonic_cst has shape {np.size(constraints)} but the input data X has "
                f"{len(names)} features. Give one value for each."
            )
        constraints = dict(zip(names, constraints, strict=True))
    if any(sign not in (-1, 0, 1) for sign in constraints.values()):
        given = np.array([*constraints.values()])
        raise GaintreeError(f"monotonic_cst must be None or an array-like of -1, 0 or 1: {given}.")
    up = 1
    if dataset.n_classes == 2:
        up = 1 if resolve_positive(options.positive, schema, dataset.class_weights()) else -1
    return {
        name: "up" if sign == up else "down"
        for name, sign in constraints.items()
        if sign and name not in schema.left_out
    }


def _as_table(X: Any) -> Any:
    """Tables pass through untouched. A doubtful array gets scikit-learn's errors."""
    if type(X) is np.ndarray and X.ndim == 2 and X.size:
        return X
    is_frame = hasattr(type(X), "columns")
    if is_frame or isinstance(X, np.ma.MaskedArray) or not hasattr(X, "__array__"):
        return X
    return check_array(X, dtype=None, ensure_all_finite=False)


def _as_target(y: Any) -> Any:
    """One value a row. A series keeps its name, which the printed tree uses."""
    if is_dask(y):
        return y
    if isinstance(y, list | tuple):
        # NumPy would turn a NaN among text into a class named "nan".
        y = np.array(y, dtype=object if any(isinstance(each, str) for each in y) else None)
    shape: Any = getattr(y, "shape", ())
    if len(shape) == 1 and (type(y) is np.ndarray or hasattr(y, "name")):
        return y
    if len(shape) == 2 and shape[1] > 1 and not sparse.issparse(y):
        raise GaintreeError(
            f"y has {shape[1]} columns, but a tree predicts one. "
            "Wrap it in scikit-learn's MultiOutputClassifier or MultiOutputRegressor."
        )
    return column_or_1d(y, warn=True)
