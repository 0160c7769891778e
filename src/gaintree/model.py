"""Trained models as users hold them: a tree, or a list of rules."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from gaintree.atomic import PathName
from gaintree.distributed.dispatch import is_dask, predicts_in_parts
from gaintree.errors import GaintreeError
from gaintree.explain.ranking import with_positive
from gaintree.explain.rules import RuleList
from gaintree.notes import tell
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted
from gaintree.tree.rule_list import Classifier, DecisionList

if TYPE_CHECKING:
    import polars as pl

    from gaintree.distributed.prediction import Answer
    from gaintree.explain.reasons import Reasons
    from gaintree.page.report import Report
    from gaintree.schema.encoder import Encoded
    from gaintree.tree.matching import ListRouter
    from gaintree.tree.predictor import Router, Routes

# Methods import what they need, so that showing a model never loads Numba.


def _joined(arrays: Iterable[np.ndarray]) -> np.ndarray:
    first, *more = arrays
    return np.concatenate([first, *more]) if more else first


class Predictor:
    """What a tree and a list of rules both do."""

    # Held straight after training, for simplifying and for the report. Never saved or pickled.
    training: Dataset | None = None

    def __init__(self, fitted: Classifier, *, threads: int | None = None) -> None:
        self.fitted = fitted
        self._threads = threads

    def __getstate__(self) -> dict[str, Any]:
        from gaintree.tree.serialization import dumps

        return {"model": dumps(self.fitted).decode(), "threads": self._threads}

    def __setstate__(self, state: dict[str, Any]) -> None:
        from gaintree.tree.serialization import loads

        type(self).__init__(self, loads(state["model"].encode()), threads=state["threads"])

    @cached_property
    def classes(self) -> np.ndarray:
        """The labels, sorted: the order of `predict_proba`'s columns."""
        classes = self.fitted.schema.label.classes
        return np.array(classes, dtype=object if classes and isinstance(classes[0], str) else None)

    @property
    def notes(self) -> tuple[str, ...]:
        """What training, or simplifying, guessed, changed or left out."""
        return tuple(map(str, self.fitted.notes))

    def predict(self, data: Any, **read_options: Any) -> np.ndarray:
        """A label for each row, in the label's own type."""
        if is_dask(data):
            return self._lazily(data, partial(self.predict, **read_options), "prediction")
        return _joined(self._answers(data, read_options, self._classes))

    def predict_proba(self, data: Any, **read_options: Any) -> np.ndarray:
        """A row of probabilities for each row, in the order of `classes`."""
        if is_dask(data):
            return self._lazily(data, partial(self.predict_proba, **read_options), self.classes)
        return _joined(self._answers(data, read_options, self._probabilities))

    def route(self, data: Any, **read_options: Any) -> "Routes":
        """Where each row ends."""
        encoded, routes = self._routed(data, read_options)
        tell([*encoded.notes, *routes.notes()])
        return routes

    def explain(self, data: Any, **read_options: Any) -> "pl.DataFrame":
        """For each row: prediction, p_<class>..., the rule that it took, and the reason."""
        return self.predict_table(data, why=True, keep=[], **read_options)

    def predict_table(
        self,
        data: Any,
        *,
        why: bool = False,
        keep: Sequence[str] | None = None,
        top: int | None = None,
        positive: Any = None,
        **read_options: Any,
    ) -> "pl.DataFrame":
        """The table's own cells, or only the columns in `keep`, followed by the predictions.

        `why` adds the rule and the reason. `top` keeps that many rows, highest risk first; risk
        is the probability of `positive`, which by default is the model's class of interest.
        """
        from gaintree.io.parts import stacked

        asked = {"why": why, "keep": keep, "top": top, "positive": positive, **read_options}
        if not is_dask(data):
            return stacked(list(self.predict_batches(data, **asked)))
        if top is not None:
            raise GaintreeError(
                "`top` does not apply to a Dask frame. Use .nlargest on the result."
            )
        return self._lazily(data, partial(self.predict_table, **asked), None)

    def predict_batches(
        self,
        data: Any,
        *,
        why: bool = False,
        keep: Sequence[str] | None = None,
        top: int | None = None,
        positive: Any = None,
        **read_options: Any,
    ) -> Iterator["pl.DataFrame"]:
        """The rows of `predict_table` in one or more frames. A large file is never held whole."""
        from gaintree.distributed.prediction import riskiest
        from gaintree.explain.scoring import beside_cells, check_ranking, prediction_frame
        from gaintree.io.reader import read_cells

        fitted = with_positive(self.fitted, positive)
        check_ranking(fitted, top, positive)
        only_ours = isinstance(keep, list) and not keep

        def answer(cells: Any, encoded: "Encoded", routes: "Routes") -> tuple[Any, list[str]]:
            reasons = self._reasons.of(routes, encoded.values, self._threads) if why else None
            predictions = prediction_frame(routes, reasons)
            return (predictions, []) if only_ours else beside_cells(cells.frame, predictions, keep)

        if not only_ours and not predicts_in_parts(data):
            data = read_cells(data, read_options)
        frames = self._answers(data, read_options, answer)
        return iter(frames if top is None else [riskiest(frames, fitted, why, int(top))])

    def rules(
        self, simplify: bool = False, *, data: Any = None, positive: Any = None, **read_options: Any
    ) -> "Rules":
        """A rule per leaf or, with `simplify`, a short ordered list that ends in a default.

        Simplifying uses the training rows when the model still has them, or those in `data`,
        and otherwise the tree's counts. `positive` is the class whose rate each rule shows.
        """
        from gaintree.explain.simplify import simplify as simplified

        fitted = with_positive(self.fitted, positive)
        if data is not None and not simplify:
            raise GaintreeError("`data` is used only to simplify. Add `simplify=True`.")
        if read_options and data is None:
            raise GaintreeError(f"`{next(iter(read_options))}` applies only to reading `data`.")
        if simplify:
            if isinstance(fitted, DecisionList):
                raise GaintreeError("These rules are already simplified. Leave out `simplify`.")
            fitted = simplified(fitted, self._labelled(data, read_options), self._threads)
            tell(fitted.notes)
        return Rules(fitted, threads=self._threads)

    def save(self, path: PathName) -> None:
        """Write the model as JSON. The file appears whole or not at all."""
        from gaintree.tree.serialization import save

        save(self.fitted, path)

    def to_sql(self, table: str = "t", dialect: str = "sqlite", **options: Any) -> str:
        """One SELECT that gives the table's columns, prediction, p_<class>... and rule."""
        from gaintree.export.sql.statement import to_sql

        return to_sql(self.fitted, table, dialect, **options)

    def to_python(self) -> str:
        """The source of a stand-alone module with predict(row) and predict_proba(row)."""
        from gaintree.export.python import to_python

        return to_python(self.fitted)

    def to_onnx(self) -> bytes:
        from gaintree.export.onnx import to_onnx

        return to_onnx(self.fitted)

    def to_pmml(self) -> str:
        from gaintree.export.pmml import to_pmml

        return to_pmml(self.fitted)

    def _routed(self, data: Any, read_options: Mapping[str, Any]) -> tuple["Encoded", "Routes"]:
        from gaintree.schema.encoder import encode

        encoded = encode(data, self.fitted.schema, self.fitted.used_columns, read_options)
        return encoded, self._router.route(encoded.values, encoded.n_rows, self._threads)

    def _answers(
        self, data: Any, read_options: Mapping[str, Any], answer: "Answer"
    ) -> Iterable[Any]:
        """One answer for the table, or one for each batch of a large file."""
        if isinstance(data, str | PathLike) and predicts_in_parts(data):
            from gaintree.distributed.prediction import each_batch

            return each_batch(data, read_options, self._threads, self._routed, answer)
        encoded, routes = self._routed(data, read_options)
        result, notes = answer(data, encoded, routes)
        tell([*encoded.notes, *routes.notes(), *notes])
        return [result]

    def _classes(self, _data: Any, _encoded: "Encoded", routes: "Routes") -> tuple[Any, list[str]]:
        if self.fitted.schema.label.is_numeric:
            return routes.numbers(), []
        return routes.classes(self.classes), []

    def _probabilities(
        self, _data: Any, _encoded: "Encoded", routes: "Routes"
    ) -> tuple[Any, list[str]]:
        return routes.probabilities(), []

    def _lazily(self, frame: Any, predict: Callable[[Any], Any], columns: Any) -> Any:
        from gaintree.distributed.dask.frames import lazily

        return lazily(frame, predict, columns)

    def _labelled(self, data: Any, read_options: Mapping[str, Any]) -> Dataset | None:
        if data is None:
            return self.training
        from gaintree.schema.encoder import encode_labelled

        rows = encode_labelled(data, self.fitted.schema, self.fitted.used_columns, read_options)
        tell(rows.notes)
        return rows

    @cached_property
    def _router(self) -> "Router | ListRouter":
        return self.fitted.router()

    @cached_property
    def _reasons(self) -> "Reasons":
        from gaintree.explain.reasons import Reasons

        return Reasons(self.fitted)


def held_model(given: Any) -> Any:
    """A fitted estimator's model, or else what was given."""
    # Looked up in the instance alone, as a pandas frame would answer with a column of that name.
    return getattr(given, "__dict__", {}).get("model_", given)


class Rules(Predictor, RuleList):
    """IF-THEN rules that can be listed, and that predict, save and export as a tree does."""


class Model(Predictor):
    """A decision tree with the column types it was trained on."""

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
        self.training, self.options = training, options

    @property
    def n_leaves(self) -> int:
        return self.fitted.tree.n_leaves

    @property
    def importances(self) -> dict[str, float]:
        """Each tested column's share of the information gained, largest first."""
        return self.fitted.importances

    def report(
        self, data: Any = None, *, path: PathName | None = None, **read_options: Any
    ) -> "Report":
        """One offline HTML page about the model, written to `path` if that is given."""
        from gaintree.page.report import model_report

        return model_report(self.fitted, self.training, self.options, data, read_options, path)

    def to_svg(self) -> str:
        from gaintree.export.svg.picture import to_svg

        return to_svg(self.fitted)

    def to_png(self) -> bytes:
        from gaintree.export.png import to_png

        return to_png(self.fitted)

    def to_dot(self) -> str:
        from gaintree.export.dot import to_dot

        return to_dot(self.fitted)

    def _repr_svg_(self) -> str:
        from gaintree.export.svg.picture import notebook_svg

        return notebook_svg(self.fitted)

    def __str__(self) -> str:
        from gaintree.export.text.tree import to_text

        return to_text(self.fitted)

    def __repr__(self) -> str:
        algorithm, label = self.fitted.recipe.algorithm, self.fitted.schema.label.name
        return f"<gaintree.Model: {algorithm}, predicts {label!r}, leaves: {self.n_leaves}>"
