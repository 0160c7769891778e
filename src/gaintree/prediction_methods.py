"""The prediction methods of `Model` and `Rules`."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from gaintree.distributed.dispatch import is_dask, predicts_in_parts
from gaintree.errors import GaintreeError
from gaintree.explain.ranking import read_top, require_classes, risk_class, with_positive
from gaintree.keywords import ReadKeywords
from gaintree.notes import merged, tell
from gaintree.tree.fitted import FittedModel

if TYPE_CHECKING:
    import polars as pl

    from gaintree.explain.reasons import Reasons
    from gaintree.schema.encoder import Encoded
    from gaintree.tree.predictor import ListRouter, Router, Routes

# Methods import what they need, so that showing a model never loads Numba.


class PredictionMethods:
    """The part of `Model` and `Rules` that holds a fitted model and predicts with it."""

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

        With `exposure` that is a rate, and with `duration` the event's chance by the horizon.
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

    def survival(self, data: Any, times: Any, **read_options: Unpack[ReadKeywords]) -> np.ndarray:
        """Give each row's chance of no event yet at each time, for a model with a `duration`.

        Parameters
        ----------
        data, **read_options
            As in `predict`.
        times : list of numbers
            One past the longest duration in training gives NaN.

        Examples
        --------
        >>> import gaintree
        >>> model = gaintree.train("examples/churn.csv", "churn", duration="account_length")
        >>> model.survival("examples/churn.csv", [50, 100]).shape
        (5000, 2)
        """
        from gaintree.explain.survival import survival_by_node

        curves = survival_by_node(self.fitted, times)
        if is_dask(data):
            names = [f"{time:g}" for time in np.atleast_1d(times).tolist()]
            return _lazily(data, partial(self.survival, times=times, **read_options), names)
        return self._answers(data, read_options, lambda routes: curves[routes.nodes])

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

    @cached_property
    def _encode(self) -> Callable[..., "Encoded"]:
        """Imported once: an import statement is a measurable part of predicting one row."""
        from gaintree.schema.encoder import encode

        return encode

    @cached_property
    def _router(self) -> "Router | ListRouter":
        from gaintree.tree.predictor import router_of

        return router_of(self.fitted)

    @cached_property
    def _reasons(self) -> "Reasons":
        from gaintree.explain.reasons import Reasons

        return Reasons(self.fitted, self._threads)


def _lazily(frame: Any, predict: Callable[[Any], Any], columns: Any) -> Any:
    from gaintree.distributed.dask.frames import lazily

    return lazily(frame, predict, columns)
