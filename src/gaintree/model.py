"""Trained models as users hold them: a tree, or a list of rules."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from gaintree.atomic import PathName
from gaintree.distributed.dispatch import is_dask, predicts_in_parts
from gaintree.errors import GaintreeError
from gaintree.explain.ranking import read_top, require_classes, risk_class, with_positive
from gaintree.explain.rules import RuleList
from gaintree.keywords import ReadKeywords
from gaintree.notes import merged, tell
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted, FittedModel

if TYPE_CHECKING:
    import polars as pl

    from gaintree.explain.reasons import Reasons
    from gaintree.page.report import Report
    from gaintree.schema.encoder import Encoded
    from gaintree.tree.matching import ListRouter
    from gaintree.tree.predictor import Router, Routes

# Methods import what they need, so that showing a model never loads Numba.


class Predictor:
    """What a tree and a list of rules both do."""

    _training: Callable[[], Dataset] | None = None

    def __init__(self, fitted: FittedModel, *, threads: int | None = None) -> None:
        self.fitted: Any = fitted
        self._threads = threads

    def __getstate__(self) -> dict[str, Any]:
        """A pickle or a copy holds what a model file does, and so no training rows."""
        from gaintree.tree.serialization import dumps

        return {"model": dumps(self.fitted).decode(), "threads": self._threads}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from gaintree.tree.serialization import loads

        type(self).__init__(self, loads(state["model"].encode()), threads=state["threads"])

    @property
    def training(self) -> Dataset | None:
        """The training rows, which only a model straight from training has."""
        return self._training() if self._training else None

    @cached_property
    def classes(self) -> np.ndarray:
        """The labels, sorted: the order of `predict_proba`'s columns. Empty for a number."""
        classes = self.fitted.schema.label.classes
        return np.array(classes, dtype=object if classes and isinstance(classes[0], str) else None)

    @property
    def notes(self) -> tuple[str, ...]:
        """What training, or simplifying, guessed, changed or left out."""
        return tuple(map(str, self.fitted.notes))

    def predict(self, data: Any, **read_options: Unpack[ReadKeywords]) -> np.ndarray:
        """Predict a label, in the label's own type, or a number for each row.

        A row that is not a case, such as a row of totals, gets None or NaN.

        Parameters
        ----------
        data : path, table or dict
            A dict of single values is one row. A Dask frame gives a lazy Dask result.
        **read_options
            How to read a file, as in `train`.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").predict("examples/churn.csv")[:2]
        array(['no', 'no'], dtype=object)
        """
        if is_dask(data):
            return _lazily(data, partial(self.predict, **read_options), "prediction")
        return self._answers(data, read_options, self._predictions)

    def predict_proba(self, data: Any, **read_options: Unpack[ReadKeywords]) -> np.ndarray:
        """Give each row's probability of each class, in the order of `classes`.

        Parameters
        ----------
        data, **read_options
            As in `predict`.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").predict_proba("examples/churn.csv").shape
        (5000, 2)
        """
        require_classes(self.fitted, "predict_proba", "Use predict.")
        if is_dask(data):
            return _lazily(data, partial(self.predict_proba, **read_options), self.classes)
        return self._answers(data, read_options, lambda routes: routes.probabilities())

    def route(self, data: Any, **read_options: Unpack[ReadKeywords]) -> "Routes":
        """Find the node at which each row ends.

        Parameters
        ----------
        data, **read_options
            As in `predict`.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").route("examples/churn.csv").nodes.shape
        (5000,)
        """
        encoded, routes = self._routed(data, read_options)
        tell([*encoded.notes, *routes.notes()])
        return routes

    def explain(self, data: Any, **read_options: Unpack[ReadKeywords]) -> "pl.DataFrame":
        """Give each row's prediction, the rule that it took, and the reason in words.

        Parameters
        ----------
        data, **read_options
            As in `predict`.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").explain("examples/churn.csv").columns
        ['prediction', 'p_no', 'p_yes', 'rule', 'reason']
        """
        return self.predict_table(data, why=True, keep=[], **read_options)

    def predict_table(
        self,
        data: Any,
        *,
        why: bool = False,
        keep: Sequence[str] | None = None,
        top: int | str | None = None,
        value: str | None = None,
        positive: Any = None,
        **read_options: Unpack[ReadKeywords],
    ) -> "pl.DataFrame":
        """Give the table's own cells, followed by the predictions.

        Parameters
        ----------
        data, **read_options
            As in `predict`.
        why : bool
            Add the rule, its segment's name if it has one, and the reason.
        keep : list of str, optional
            The table's columns to keep. By default, all.
        top : int or str, optional
            Keep that many rows, or a share such as "10%", highest risk or number first.
        value : str, optional
            Rank by risk times this column, and add that product as `expected_value`.
        positive : optional
            The class whose probability is the risk. By default, the class of interest.

        Examples
        --------
        >>> import gaintree
        >>> model = gaintree.train("examples/churn.csv", "churn")
        >>> model.predict_table("examples/churn.csv", top="1%", value="account_length").height
        50
        """
        from gaintree.io.parts import stacked

        asked: Any = {"why": why, "keep": keep, "top": top, "value": value, "positive": positive}
        if not is_dask(data):
            return stacked(list(self.predict_batches(data, **asked, **read_options)))
        if top is not None or value is not None:
            raise GaintreeError(
                "`top` and `value` do not apply to a Dask frame. Use .nlargest on the result."
            )
        return _lazily(data, partial(self.predict_table, **asked, **read_options), None)

    def predict_batches(
        self,
        data: Any,
        *,
        why: bool = False,
        keep: Sequence[str] | None = None,
        top: int | str | None = None,
        value: str | None = None,
        positive: Any = None,
        **read_options: Unpack[ReadKeywords],
    ) -> Iterator["pl.DataFrame"]:
        """Give the rows of `predict_table` in one or more frames, never holding a large file.

        Parameters
        ----------
        data, why, keep, top, value, positive, **read_options
            As in `predict_table`.

        Examples
        --------
        >>> import gaintree
        >>> model = gaintree.train("examples/churn.csv", "churn")
        >>> sum(frame.height for frame in model.predict_batches("examples/churn.csv"))
        5000
        """
        from gaintree.explain.prediction_table import PredictionTable, read_batch

        fitted = with_positive(self.fitted, positive)
        size = read_top(top) if top is not None else 2**62 if value is not None else None
        if size is not None:
            risk_class(fitted)
        elif positive is not None:
            raise GaintreeError("`positive` names the class that `top` ranks by. Give `top` too.")
        read = partial(read_batch, fitted, keep, value, read_options)
        batches = self._batches(data, read_options, read)
        if isinstance(size, float):  # a file in parts is read once more, to count its rows
            counted = (
                batches if isinstance(batches, list) else self._batches(data, read_options, read)
            )
            size = max(1, math.ceil(round(size * sum((~b.skipped).sum() for b in counted), 6)))
        route = partial(self._router.route, threads=self._threads)
        return PredictionTable(fitted, route, self._reasons if why else None).frames(batches, size)

    def rules(
        self,
        simplify: bool = False,
        *,
        data: Any = None,
        positive: Any = None,
        plain: bool | None = None,
        **read_options: Unpack[ReadKeywords],
    ) -> "Rules":
        """List a rule per leaf, or a short ordered list that ends in a default.

        Parameters
        ----------
        simplify : bool
            Make the ordered list: from the training rows if the model still has them, or from
            `data`, and otherwise from the tree's counts.
        data, **read_options
            The training table, and how to read it.
        positive : optional
            The class whose rate each rule shows.
        plain : bool, optional
            Print a line a rule, with no statistics. It is the default for cls and id3.

        Examples
        --------
        >>> import gaintree
        >>> print(gaintree.train("examples/play_tennis.csv", "play", algorithm="id3").rules())
        IF outlook = overcast THEN play = yes
        ...
        """
        from gaintree.explain.simplify import simplify as simplified

        fitted = with_positive(self.fitted, positive)
        if data is not None and not simplify:
            raise GaintreeError("`data` is used only to simplify. Add `simplify=True`.")
        if read_options and data is None:
            raise GaintreeError(f"`{next(iter(read_options))}` applies only to reading `data`.")
        if simplify:
            if fitted.ordered:
                raise GaintreeError("These rules are already simplified. Leave out `simplify`.")
            fitted = simplified(fitted, self._labelled(data, read_options), self._threads)
            tell(fitted.notes)
        rules = Rules(fitted, threads=self._threads)
        rules._plain = plain
        return rules

    def save(self, path: PathName) -> None:
        """Write the model as JSON, with no rows and no value of an untested column.

        Parameters
        ----------
        path : path
            The file appears whole or not at all.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").save("churn.json")
        """
        from gaintree.tree.serialization import save

        save(self.fitted, path)

    def to_sql(
        self,
        table: str = "t",
        dialect: str = "sqlite",
        *,
        prefix: str = "",
        keep: Sequence[str] | None = None,
    ) -> str:
        """Write one SELECT that gives the table's columns, the predictions and the rule.

        Parameters
        ----------
        table, dialect : str
            The table to read, and the database that will run the query.
        prefix : str
            Goes before the name of each added column.
        keep : list of str, optional
            The table's columns to return. By default, all.

        Examples
        --------
        >>> import gaintree
        >>> query = gaintree.train("examples/churn.csv", "churn").to_sql("customers", "duckdb")
        """
        from gaintree.export.sql.statement import to_sql

        return to_sql(
            self.fitted, table, dialect, *([prefix, keep] if prefix or keep is not None else [])
        )

    def to_python(self) -> str:
        """Write the source of a stand-alone module with predict(row).

        Examples
        --------
        >>> import gaintree
        >>> "def predict(" in gaintree.train("examples/churn.csv", "churn").to_python()
        True
        """
        from gaintree.export.python import to_python

        return to_python(self.fitted)

    def to_onnx(self) -> bytes:
        """Write an ONNX model.

        Examples
        --------
        >>> import gaintree
        >>> content = gaintree.train("examples/churn.csv", "churn").to_onnx()
        """
        from gaintree.export.onnx import to_onnx

        return to_onnx(self.fitted)

    def to_pmml(self) -> str:
        """Write a PMML document.

        Examples
        --------
        >>> import gaintree
        >>> "<PMML" in gaintree.train("examples/churn.csv", "churn").to_pmml()
        True
        """
        from gaintree.export.pmml import to_pmml

        return to_pmml(self.fitted)

    def _routed(self, data: Any, read_options: Mapping[str, Any]) -> tuple["Encoded", "Routes"]:
        encoded = self._encode(data, self.fitted.schema, self.fitted.used_columns, read_options)
        return encoded, self._router.route(encoded.values, encoded.n_rows, self._threads)

    def _batches(
        self, data: Any, read_options: Mapping[str, Any], work: Callable[[Any], Any]
    ) -> Iterable[Any]:
        """The result of `work` on the table, as a list, or lazily on each batch of a large file."""
        if isinstance(data, str | PathLike) and predicts_in_parts(data):
            from gaintree.distributed.prediction import each_batch

            return each_batch(data, read_options, self._threads, work)
        return [work(data)]

    def _answers(
        self, data: Any, read_options: Mapping[str, Any], answer: Callable[["Routes"], np.ndarray]
    ) -> np.ndarray:
        def work(table: Any) -> tuple[np.ndarray, list[Any]]:
            encoded, routes = self._routed(table, read_options)
            result = answer(routes)
            if encoded.skipped is not None:
                result = result if result.dtype.kind == "f" else result.astype(object)
                result[encoded.skipped] = None
            return result, [*encoded.notes, *routes.notes()]

        results, notes = zip(*self._batches(data, read_options, work), strict=True)
        if any(notes):
            tell(merged(note for each in notes for note in each))
        return np.concatenate(results) if len(results) > 1 else results[0]

    def _predictions(self, routes: "Routes") -> np.ndarray:
        return routes.classes(self.classes) if len(self.classes) else routes.numbers()

    def _labelled(self, data: Any, read_options: Mapping[str, Any]) -> Dataset | None:
        if data is None:
            return self.training
        from gaintree.schema.encoder import encode_labelled

        rows = encode_labelled(data, self.fitted.schema, self.fitted.used_columns, read_options)
        tell(rows.notes)
        return rows

    @cached_property
    def _encode(self) -> Callable[..., "Encoded"]:
        """Imported once: an import statement is a measurable part of predicting one row."""
        from gaintree.schema.encoder import encode

        return encode

    @cached_property
    def _router(self) -> "Router | ListRouter":
        return self.fitted.router()

    @cached_property
    def _reasons(self) -> "Reasons":
        from gaintree.explain.reasons import Reasons

        return Reasons(self.fitted, self._threads)


def _lazily(frame: Any, predict: Callable[[Any], Any], columns: Any) -> Any:
    from gaintree.distributed.dask.frames import lazily

    return lazily(frame, predict, columns)


def held_model(given: Any) -> Any:
    """A fitted estimator's model, or else what was given."""
    # Looked up in the instance alone, as a pandas frame would answer with a column of that name.
    return getattr(given, "__dict__", {}).get("model_", given)


class Rules(Predictor, RuleList):
    """IF-THEN rules, from `Model.rules`. They predict, save and export as a tree does.

    Examples
    --------
    >>> import gaintree
    >>> rules = gaintree.train("examples/churn.csv", "churn").rules(simplify=True)
    >>> print(rules[-1])
    OTHERWISE ...
    """


class Model(Predictor):
    """A decision tree with the column types it was trained on, from `train` or `load`.

    Examples
    --------
    >>> import gaintree
    >>> gaintree.train("examples/churn.csv", "churn", max_leaves=4)
    <gaintree.Model: auto, predicts 'churn', leaves: 4>
    """

    fitted: Fitted

    def __init__(
        self,
        fitted: Fitted,
        *,
        training: Dataset | None = None,
        options: Options | None = None,
        threads: int | None = None,
    ) -> None:
        super().__init__(fitted, threads=threads)
        self._training = None if training is None else training.retained()
        self.options = options

    @property
    def n_leaves(self) -> int:
        """The number of leaves that hold training rows."""
        return self.fitted.tree.n_leaves

    @property
    def importances(self) -> dict[str, float]:
        """Each tested column's share of the impurity that the splits remove, largest first."""
        return self.fitted.importances

    def report(
        self,
        data: Any = None,
        *,
        path: PathName | None = None,
        steps: bool | None = None,
        **read_options: Unpack[ReadKeywords],
    ) -> "Report":
        """Make one offline HTML page about the model.

        Parameters
        ----------
        data, **read_options
            Labelled rows to score the model on, and how to read them. Without them, a model
            straight from training is cross-validated.
        path : path, optional
            Where to write the page.
        steps : bool, optional
            Whether to include the worked steps.

        Examples
        --------
        >>> import gaintree
        >>> page = gaintree.train("examples/churn.csv", "churn").report(path="churn.html")
        """
        from gaintree.page.report import model_report

        return model_report(
            self.fitted,
            self.training,
            self.options,
            data,
            read_options,
            path,
            *[steps] * (steps is not None),
        )

    def to_text(self, marks: bool = False) -> str:
        """Write the whole tree as text, as `print` does.

        Parameters
        ----------
        marks : bool
            Mark the branches that take blanks and new categories.

        Examples
        --------
        >>> import gaintree
        >>> "takes blanks" in gaintree.train("examples/churn.csv", "churn").to_text(marks=True)
        True
        """
        from gaintree.export.text.tree import Look, to_text

        return to_text(self.fitted, look=Look(marks=marks))

    __str__ = to_text

    def to_svg(self, marks: bool = False) -> str:
        """Draw the whole tree as SVG.

        Parameters
        ----------
        marks : bool
            As in `to_text`.

        Examples
        --------
        >>> import gaintree
        >>> "<svg" in gaintree.train("examples/churn.csv", "churn").to_svg()
        True
        """
        from gaintree.export.svg.picture import to_svg

        return to_svg(self.fitted, *[marks] * marks)

    def to_dot(self, marks: bool = False) -> str:
        """Write the tree for Graphviz.

        Parameters
        ----------
        marks : bool
            As in `to_text`.

        Examples
        --------
        >>> import gaintree
        >>> "digraph" in gaintree.train("examples/churn.csv", "churn").to_dot()
        True
        """
        from gaintree.export.dot import to_dot

        return to_dot(self.fitted, *[marks] * marks)

    def to_png(self) -> bytes:
        """Draw the tree as a PNG image.

        Examples
        --------
        >>> import gaintree
        >>> gaintree.train("examples/churn.csv", "churn").to_png()[1:4]
        b'PNG'
        """
        from gaintree.export.png import to_png

        return to_png(self.fitted)

    def _repr_svg_(self) -> str:
        from gaintree.export.svg.picture import notebook_svg

        return notebook_svg(self.fitted)

    def __repr__(self) -> str:
        algorithm, label = self.fitted.recipe.algorithm, self.fitted.schema.label.name
        return f"<gaintree.Model: {algorithm}, predicts {label!r}, leaves: {self.n_leaves}>"
