"""What the learner asks of a target, and the one place that knows which kinds there are.

Each kind is a module. Python calls it through `kind_of`. A kernel cannot hold a module, so it
calls the functions below, which pass each call on. Durations are summed as amounts are.
"""

from typing import Any, Protocol

import numpy as np

from gaintree.jit.arrays import FloatMatrix, Floats, Integers
from gaintree.jit.kernels import helper, inline, kernel
from gaintree.learn.binning.rows import BinnedRows
from gaintree.learn.parameters import Target
from gaintree.learn.targets import amounts, classes, durations, numbers
from gaintree.learn.targets.ends import Ends
from gaintree.learn.targets.statistics import Summary
from gaintree.schema.schema import Label, Schema
from gaintree.tree.fitted import Fitted
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import Tree


class Kind(Protocol):
    def adapted(self, recipe: Recipe) -> Recipe:
        """An algorithm's recipe, with the impurity and the defaults that suit this target."""

    def target_for(self, n_classes: int, recipe: Recipe, summary: Summary) -> Target:
        """How these rows are summed."""

    def search_penalties(self, n_columns: int) -> dict[str, float]:
        """The fields of `Penalties` that do not depend on the rows."""

    def leaf_penalties(
        self, thousands: float, cases: float, totals: list[float], weighted: bool
    ) -> dict[str, float]:
        """The fields of `Penalties` that price a leaf. `totals` is the weight of each class."""

    def predictions(self, stats: np.ndarray, target: Target, costs: np.ndarray) -> np.ndarray:
        """What each node predicts from its own statistics, as `row_error` takes it."""

    def output_errors(self, fitted: Fitted, labels: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """The error of each row, given a model's outputs for it."""

    def mean_of(self, stats: np.ndarray, target: Target) -> np.ndarray | None:
        """In the target's own units, if it has any."""

    def described(
        self, stats: np.ndarray, target: Target, label: Label, ends: Ends
    ) -> dict[str, Any]:
        """The fields of a Tree that are this kind's own."""

    def training_score(self, leaves: np.ndarray, root: np.ndarray, target: Target) -> str:
        """'R² 0.712', for a tree whose leaves have these statistics."""

    def outputs_of(
        self, tree: Tree, stats: np.ndarray, trust: np.ndarray, target: Target, kept: np.ndarray
    ) -> np.ndarray:
        """`Tree.outputs`. Children move from their parent by its trust. Kept nodes stay."""


_KINDS: dict[str, Kind] = {
    "classes": classes,
    "numbers": numbers,
    "amounts": amounts,
    "durations": durations,
}


def kind_of(schema: Schema) -> Kind:
    return _KINDS[schema.label.kind]


@inline
def add_row(
    data: BinnedRows,
    row: int,
    weight: float,
    cases: float,
    start: Integers,
    code_bytes: int,
    target: Target,
    histogram: FloatMatrix,
) -> None:
    """Add a row to its bin in each column."""
    if target.kind == classes.KIND:
        classes.add_row(data, row, weight, cases, start, code_bytes, target, histogram)
    elif target.kind == numbers.KIND:
        numbers.add_row(data, row, weight, cases, start, code_bytes, target, histogram)
    else:
        amounts.add_row(data, row, weight, cases, start, code_bytes, target, histogram)


@inline
def inline_loss(stats: Floats, target: Target) -> float:
    if target.kind == classes.KIND:
        return classes.loss(stats, target)
    if target.kind == numbers.KIND:
        return numbers.loss(stats, target)
    return amounts.loss(stats, target)


@helper
def loss(stats: Floats, target: Target) -> float:
    """Impurity times weight, so that losses add."""
    return inline_loss(stats, target)


@helper
def evidence_loss(stats: Floats, target: Target) -> float:
    """The loss that `noise` converts to bits, whatever impurity chose the splits."""
    if target.kind == classes.KIND:
        return classes.evidence_loss(stats, target)
    if target.kind == numbers.KIND:
        return numbers.evidence_loss(stats, target)
    return amounts.evidence_loss(stats, target)


@inline
def cannot_gain(left: Floats, right: Floats, wanted: float, target: Target) -> bool:
    """Whether a bound that is quicker than `loss` shows that these sides save less than this."""
    if target.kind == classes.KIND:
        return classes.cannot_gain(left, right, wanted, target)
    if target.kind == numbers.KIND:
        return numbers.cannot_gain(left, right, wanted, target)
    return amounts.cannot_gain(left, right, wanted, target)


@helper
def tie_in(stats: Floats, target: Target) -> float:
    """The difference in loss below which two splits of these rows are equal."""
    if target.kind == classes.KIND:
        return classes.tie_in(stats, target)
    if target.kind == numbers.KIND:
        return numbers.tie_in(stats, target)
    return amounts.tie_in(stats, target)


@helper
def is_pure(stats: Floats, target: Target) -> bool:
    """Whether all the rows have one target, as far as their sums can tell."""
    if target.kind == classes.KIND:
        return classes.is_pure(stats, target)
    if target.kind == numbers.KIND:
        return numbers.is_pure(stats, target)
    return amounts.is_pure(stats, target)


@helper
def noise(side: Floats, whole: Floats, target: Target) -> float:
    """The gain in loss that is one bit of evidence, judged from one side of a split."""
    if target.kind == classes.KIND:
        return classes.noise(side, whole, target)
    if target.kind == numbers.KIND:
        return numbers.noise(side, whole, target)
    return amounts.noise(side, whole, target)


@helper
def difference_test(stats: FloatMatrix, target: Target) -> tuple[float, float, float]:
    """Of some branches: a statistic, its degrees of freedom, and those of an F test's residual."""
    if target.kind == classes.KIND:
        return classes.difference_test(stats, target)
    return numbers.difference_test(stats, target)


@helper
def leaf_unit(unit: float, tree_loss: float, target: Target) -> float:
    """What one bit of a leaf's penalty costs in loss, where a bit of evidence is `unit`."""
    if target.kind == classes.KIND:
        return classes.leaf_unit(unit, tree_loss, target)
    if target.kind == numbers.KIND:
        return numbers.leaf_unit(unit, tree_loss, target)
    return amounts.leaf_unit(unit, tree_loss, target)


@helper
def next_sort_channel(stats: Floats, previous: int, target: Target) -> int:
    """The channel by whose rate categories are sorted next. At first `previous` is -1."""
    if target.kind == classes.KIND:
        return classes.next_sort_channel(stats, previous, target)
    if target.kind == numbers.KIND:
        return numbers.next_sort_channel(stats, previous, target)
    return amounts.next_sort_channel(stats, previous, target)


@inline
def row_error(
    data: BinnedRows, row: int, prediction: float, target: Target, costs: FloatMatrix
) -> float:
    """What it costs to predict this for a row. `costs` is empty if every wrong class costs 1."""
    if target.kind == classes.KIND:
        return classes.row_error(data, row, prediction, target, costs)
    if target.kind == numbers.KIND:
        return numbers.row_error(data, row, prediction, target, costs)
    return amounts.row_error(data, row, prediction, target, costs)


def losses(stats: np.ndarray, target: Target) -> np.ndarray:
    """The `loss` of each vector of statistics along the last axis."""
    result = np.empty(stats.shape[:-1])
    _losses(np.ascontiguousarray(stats).reshape(-1, stats.shape[-1]), target, result.reshape(-1))
    return result


@kernel
def _losses(stats: FloatMatrix, target: Target, out: Floats) -> None:
    for at in range(len(stats)):
        out[at] = max(loss(stats[at], target), 0.0)
