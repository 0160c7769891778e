"""Trains and cross-validates on a table in parts, holding only its codes."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial, reduce
from itertools import accumulate, pairwise
from operator import add
from typing import TypeVar

import numpy as np

from gaintree.distributed.apart import Apart
from gaintree.distributed.binning import CodedPart, changed_error, code_part, plan_codebook
from gaintree.distributed.folds import Fold
from gaintree.distributed.inference import type_table
from gaintree.distributed.source import Source
from gaintree.errors import GaintreeError
from gaintree.evaluation import cross_validation as validation
from gaintree.evaluation.folds import FOLDS, SEED, check_folds
from gaintree.evaluation.metrics import Scorecard
from gaintree.evaluation.result import Evaluation, Method
from gaintree.learn.codebook import Codebook
from gaintree.learn.counting import Coded, Places
from gaintree.learn.job import Job
from gaintree.learn.rows import Rows, weigh
from gaintree.learn.settings import resolve_costs, resolve_positive, resolve_recipe
from gaintree.options import Options
from gaintree.schema.dataset import Dataset
from gaintree.tree.fitted import Fitted

Result = TypeVar("Result")


class SomeRows(Rows):
    """Those of the coded rows that a fold trains on, without a copy of them."""

    def __init__(self, codebook: Codebook, coded: Coded, kept: np.ndarray | None) -> None:
        super().__init__(codebook, coded)
        self._kept = kept

    def everywhere(self, shares_missing: bool) -> Places:
        if self._kept is None:
            return super().everywhere(shares_missing)
        rows = np.arange(len(self._kept), dtype=np.uint32)[self._kept]
        fractions = np.ones(len(rows) if shares_missing else 0)
        return Places(rows, fractions, np.zeros(1, np.int64), np.full(1, len(rows), np.int64))

    def class_weights(self) -> np.ndarray:
        coded, n_classes, step = self.coded, self.codebook.n_classes, 1 << 20
        total = np.zeros(n_classes)
        # In blocks, as counting widens each label to eight bytes.
        for block in (slice(start, start + step) for start in range(0, len(coded.codes), step)):
            kept = slice(None) if self._kept is None else self._kept[block]
            weights = coded.weights[block][kept] if len(coded.weights) else None
            total += np.bincount(coded.codes[block, -1][kept], weights, n_classes)
        return total


class Streamed:
    """A table whose codes, about a byte for each cell, are in this process's memory."""

    # The rows themselves are not held.
    dataset: Dataset | None = None

    def __init__(self, source: Source, apart: Apart) -> None:
        self.check(options := apart.options)
        self.source, self.options, self._apart = source, options, apart
        self.table = table = type_table(source, apart.target, options)
        self.notes, self.n_rows = table.sample.notes, sum(table.part_rows)
        schema = table.reading.schema
        self.recipe = resolve_recipe(options, schema)
        # Mistakes in these should not wait for the second reading.
        even = np.ones(len(schema.label.classes))
        resolve_costs(options, schema, even, resolve_positive(options.positive, schema, even))

    def check(self, options: Options) -> None:
        if options.effort == "thorough":
            raise GaintreeError(
                "`effort=thorough` needs the whole table in memory. Leave it out, or train on a "
                "sample: with this many rows it gains little."
            )

    @cached_property
    def codebook(self) -> Codebook:
        return plan_codebook(self.source, self.table, self.recipe, self.options)

    def fit(self) -> Fitted:
        job = self.job(self.options, None)
        fitted = job.fitted(job.learn(), self.notes)
        return replace(fitted, schema=self._apart.hidden_in(fitted.schema))

    def estimate(self) -> Evaluation | None:
        """One fold of five."""
        if self._is_sampled_whole:
            return validation.estimate(self.table.sample, self.options)
        return self._validate([Fold(0, FOLDS, SEED, self.table.has_counts)], False, "hold-out", ())

    def cross_validate(
        self, folds: int = FOLDS, seed: int = SEED, simplify: bool = False
    ) -> Evaluation:
        if self._is_sampled_whole:
            return validation.cross_validate(self.table.sample, self.options, folds, seed, simplify)
        check_folds(folds, seed, self.n_rows)
        each = [Fold(index, folds, seed, self.table.has_counts) for index in range(folds)]
        return self._validate(each, simplify, "cross-validation", self.notes)

    @property
    def _is_sampled_whole(self) -> bool:
        return self.table.sample.n_rows == self.n_rows

    def _validate(
        self, folds: list[Fold], simplify: bool, method: Method, notes: tuple[str, ...]
    ) -> Evaluation:
        label = self.codebook.schema.label
        positive = self.job(self.options, None).positive
        options = self.options
        if positive is not None:
            options = replace(options, positive=label.classes[positive])
        card = Scorecard(label, positive)
        for fold in validation.watched(folds, len(folds)):
            job = self.job(options, fold)
            fitted = validation.to_score(job.fitted(job.learn(), ()), None, options, simplify)
            del job
            tallies = self.map_coded(partial(fold.score, fitted, self.codebook), "Scoring")
            if not (found := [each for each in tallies if each]):
                raise GaintreeError("A fold has no rows. Set `folds` lower.")
            card.add_fitted(reduce(add, found), fitted)
        name = validation.learner_name(options.algorithm, simplify)
        return card.evaluation(name, method, folds[0].seed, notes)

    def job(self, options: Options, fold: Fold | None) -> Job:
        whole = self._coded
        kept, weights = None, whole.weights
        if fold:
            pieces = list(self.map_coded(fold.training, "Dealing the folds"))
            kept = np.concatenate([rows for rows, _ in pieces])
            if weights is not None:
                weights = np.concatenate([each for _, each in pieces])
        coded = weigh(whole.codes, weights, self.table.weight, self.n_rows)
        rows = SomeRows(self.codebook, coded, kept)
        return Job.on_rows(rows, rows.class_weights(), self.recipe, options)

    def map_coded(self, work: Callable[[CodedPart, int], Result], stage: str) -> Iterator[Result]:
        codes, weights = self._coded.codes, self._coded.weights
        parts = [
            CodedPart(codes[start:stop], None if weights is None else weights[start:stop])
            for start, stop in pairwise([0, *accumulate(self.table.part_rows)])
        ]
        return self.source.map_over(parts, work, stage)

    @cached_property
    def _coded(self) -> CodedPart:
        codebook, table = self.codebook, self.table
        if self.n_rows >= 2**32:
            raise GaintreeError("One process holds up to 4,294,967,295 rows. Give a `scheduler`.")
        codes = np.empty((self.n_rows, len(codebook.bins) + 1), codebook.dtype)
        weights = None if codebook.schema.count is None else np.empty(self.n_rows)
        parts = self.source.map(partial(code_part, table.reading, codebook), "Binning the rows")
        start = 0
        for part, n_rows in zip(parts, table.part_rows, strict=True):
            if len(part.codes) != n_rows:
                raise changed_error()
            codes[start : start + n_rows] = part.codes
            if weights is not None and n_rows:
                weights[start : start + n_rows] = part.weights
            start += n_rows
        return CodedPart(codes, weights)
