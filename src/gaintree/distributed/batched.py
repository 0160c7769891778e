"""Trains and cross-validates on a table in parts, holding only its binned rows."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from gaintree.distributed.apart import Apart
from gaintree.distributed.binning import BinnedPart, bin_part, decoded, plan_bins
from gaintree.distributed.folds import shares
from gaintree.distributed.inference import type_table
from gaintree.distributed.source import Source
from gaintree.errors import GaintreeError
from gaintree.evaluation import cross_validation
from gaintree.evaluation.folds import Fold
from gaintree.evaluation.result import Evaluation
from gaintree.evaluation.tally import Tally, tally_rows
from gaintree.learn.binning.bins import Bins
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.fit import fit_with
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.growing.row_store import RowStore
from gaintree.learn.learner import Learner
from gaintree.learn.settings import resolve_recipe
from gaintree.learn.stakes import resolve_class_weight, resolve_stakes
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.threads import thread_count
from gaintree.tree.class_weights import weighted_rows
from gaintree.tree.fitted import Fitted
from gaintree.tree.rule_list import Classifier

Result = TypeVar("Result")


class Streamed:
    """A table whose codes, a byte or two for each cell, are in this process's memory."""

    dataset: Dataset | None = None  # the rows themselves are not held

    def __init__(self, source: Source, apart: Apart) -> None:
        self.source = source
        self.options = apart.options
        self._apart = apart
        if self.options.effort == "thorough":
            raise GaintreeError(
                "`effort=thorough` needs the whole table in memory. Leave it out, or train on a "
                "sample: with this many rows it gains little."
            )
        self.table = table = type_table(source, apart.target, self.options)
        self.notes = table.sample.notes
        self.n_rows = sum(table.part_rows)
        self.schema = schema = table.sample.schema
        self.sample = table.sample
        # Mistakes in the options should not wait for the second reading.
        self.recipe = resolve_recipe(self.options, schema)
        weights = table.class_weights
        resolve_stakes(self.options, schema, weights)
        self.class_weight = resolve_class_weight(
            self.options.class_weight, schema, table.class_cases, weights
        )

    @cached_property
    def bins(self) -> Bins:
        return plan_bins(self.source, self.table, self.recipe, self.options)

    def class_weights(self) -> np.ndarray:
        return self.table.class_weights

    def fit(self) -> Fitted:
        fitted = self._fit(None, self.options)
        return replace(
            fitted, schema=self._apart.hidden_in(fitted.schema), notes=self.notes + fitted.notes
        )

    def estimate(self, fitted: Fitted | None = None) -> Evaluation | None:
        return cross_validation.estimate(self._to_validate, self.options, fitted)

    def cross_validate(self, **settings: Any) -> Evaluation:
        return cross_validation.cross_validate(self._to_validate, self.options, **settings)

    @property
    def _to_validate(self) -> "Streamed | Dataset":
        return self.table.sample if self.table.sample.n_rows == self.n_rows else self

    def splits(self, folds: list[Fold]) -> Iterator[cross_validation.Split]:
        def tally(fold: Fold, model: Classifier) -> Iterator[Tally | None]:
            return self.map_binned(partial(_tally_part, fold, model, self.bins), "Scoring")

        return (
            cross_validation.Split(partial(self._fit, fold), partial(tally, fold)) for fold in folds
        )

    def _fit(self, fold: Fold | None, options: Options) -> Fitted:
        return fit_with(
            Learner.of(
                self.rows_of(fold), self.bins, self.schema, self.recipe, options, self.class_weight
            )
        )

    def rows_of(self, fold: Fold | None) -> RowStore:
        """All the rows, or those that a fold trains on, without a copy of their codes."""
        data, parts = self._binned
        rows = LocalRows(data, thread_count(self.options.threads))
        if fold is None:
            return rows
        by_part = [
            shares(fold, part, len(part.rows.codes), number)[0]
            for number, part in enumerate(parts)
            if len(part.rows.codes)
        ]
        return rows.sharing(np.concatenate(by_part))

    def map_binned(self, work: Callable[[BinnedPart, int], Result], stage: str) -> Iterator[Result]:
        return self.source.map_over(self._binned[1], work, stage)

    @property
    def binner(self) -> Callable[[Any, int], BinnedPart]:
        return partial(bin_part, self.table.reading, self.bins, self.class_weight)

    def check_size(self, number: int, n_rows: int) -> None:
        if n_rows != self.table.part_rows[number]:
            raise GaintreeError("The table changed while it was being read. Run this again.")

    @cached_property
    def _binned(self) -> tuple[BinnedRows, list[BinnedPart]]:
        """All the rows in one set of arrays, and each part as a view of them."""
        if self.n_rows >= 2**32:
            raise GaintreeError("One process holds up to 4,294,967,295 rows. Give a `scheduler`.")
        whole = None
        parts = []
        start = 0
        for number, part in enumerate(self.source.map(self.binner, "Binning the rows")):
            size = len(part.rows.codes)
            self.check_size(number, size)
            if size:
                whole = whole or _with_room(part.rows, self.n_rows)
                view = whole.take(slice(start, start + size))
                for target, values in zip(view.arrays(), part.rows.arrays(), strict=True):
                    target[:] = values
                part = part._replace(rows=view)
                start += size
            parts.append(part)
        assert whole
        return whole, parts


def _with_room(like: BinnedRows, n_rows: int) -> BinnedRows:
    arrays = [
        np.empty((n_rows, *each.shape[1:]), each.dtype) if len(each) else each
        for each in like.arrays()
    ]
    return like.with_arrays(arrays)


def _tally_part(
    fold: Fold, model: Classifier, bins: Bins, part: BinnedPart, number: int
) -> Tally | None:
    held = shares(fold, part, len(part.rows.codes), number)[1]
    if not held.any():
        return None
    rows = part.rows.scaled(held).take(held.nonzero()[0])
    test = decoded(model.schema, bins, rows, model.used_columns)
    # Class weights are for learning. Scores are of the rows as they are.
    test = weighted_rows(test, [1 / each for each in model.recipe.class_weight])
    return tally_rows(model, test, 1)
