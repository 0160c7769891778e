"""The one owner of a table's dataset and bins."""

from functools import cached_property

from gaintree.learn.binning.bins import Bins
from gaintree.learn.binning.planning import bin_dataset
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.groups.design import design_of
from gaintree.learn.growing.local_rows import LocalRows
from gaintree.learn.parameters import Design
from gaintree.learn.setup import target_for
from gaintree.schema.dataset import Dataset
from gaintree.tree.recipe import Recipe


class BinnedTable:
    """Serves training, a node's candidate splits, edits and the worked steps.

    It is binned once, when that is first needed. A fold or a segment is a subset of its `rows`.
    """

    def __init__(self, dataset: Dataset, recipe: Recipe, threads: int) -> None:
        self.dataset = dataset
        self._recipe = recipe
        self._threads = threads

    @cached_property
    def _binned(self) -> tuple[Bins, BinnedRows]:
        return bin_dataset(self.dataset, self._recipe, self._threads)

    @property
    def bins(self) -> Bins:
        return self._binned[0]

    @cached_property
    def rows(self) -> LocalRows:
        return LocalRows(self._binned[1], self._threads)

    @cached_property
    def design(self) -> Design:
        """That of the whole table, which holds for each of its segments."""
        schema = self.dataset.schema
        if self.dataset.groups is None:
            return Design.independent(len(schema.columns))
        target = target_for(schema, self._recipe, self.rows.summary())
        root = self.rows.totals(target, self.rows.root(in_fractions=False))
        return design_of(self.rows, self.bins, schema, root, target)
