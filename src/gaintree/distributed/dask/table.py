"""Trains and cross-validates on a table whose codes stay on a cluster's workers."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, TypeVar

from gaintree.distributed.batched import Streamed
from gaintree.distributed.binning import CodedPart, changed_error, code_part
from gaintree.distributed.dask.frames import ClusterSource
from gaintree.distributed.dask.grower import ClusterJob
from gaintree.distributed.dask.rows import RemoteRows
from gaintree.distributed.dask.shards import Setting
from gaintree.distributed.folds import Fold
from gaintree.errors import GaintreeError
from gaintree.learn.job import Job
from gaintree.options import Options
from gaintree.tree.recipe import RECIPES

Result = TypeVar("Result")


class Clustered(Streamed):
    source: ClusterSource

    def check(self, options: Options) -> None:
        super().check(options)
        recipe = RECIPES.get(options.algorithm) if isinstance(options.algorithm, str) else None
        if (options.pruning or (recipe and recipe.pruning)) == "raising":
            raise GaintreeError(
                "Subtree raising, with which c45 prunes, needs all rows on one machine. "
                "Set `pruning=error-bound`, or train from the files without a cluster."
            )

    def job(self, options: Options, fold: Fold | None) -> Job:
        setting = Setting(self.codebook, self.table.weight, self.n_rows, fold)
        filled = {at: self._parts[at] for at, n_rows in enumerate(self.table.part_rows) if n_rows}
        rows = RemoteRows(self.source.client, setting, filled)
        return ClusterJob.on_rows(rows, rows.class_weights(), self.recipe, options)

    def map_coded(self, work: Callable[[CodedPart, int], Result], stage: str) -> Iterator[Result]:
        return self.source.map_over(self._parts, work, stage)

    @cached_property
    def _parts(self) -> list[Any]:
        work = partial(code_part, self.table.reading, self.codebook)
        futures = self.source.futures(work, self.source.parts)
        if list(self.source.map_over(futures, _n_rows, "Binning the rows")) != self.table.part_rows:
            raise changed_error()
        return futures


def _n_rows(part: CodedPart, _number: int) -> int:
    return len(part.codes)
