"""The one owner of a table's dataset and bins."""

from functools import cached_property

from gaintree.learn.binning.bins import Bins
from gaintree.learn.binning.planning import bin_dataset
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.growing.local_rows import LocalRows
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

    @property
    def rows(self) -> LocalRows:
        return LocalRows(self._binned[1], self._threads)
