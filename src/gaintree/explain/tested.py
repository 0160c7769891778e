"""Another table's figures at each node, beside those of training."""

from typing import Any, NamedTuple

import numpy as np

from gaintree.display import rounded_rows
from gaintree.explain.figures import Figures
from gaintree.explain.intervals import Z_95
from gaintree.notes import Note, tell
from gaintree.schema.dataset import Dataset
from gaintree.schema.groups import size_of_groups
from gaintree.tree.fitted import Fitted
from gaintree.tree.predictor import router_of
from gaintree.tree.privacy import fewest_cases
from gaintree.tree.rule_list import Classifier

# One node in a hundred contradicts training by chance.
_Z_99 = 2.576
# A figure that leaves out lone rows is shown only if it is of this share of its node's weight.
_LEAST_KEPT = 0.95


class Beside(NamedTuple):
    """What a picture shows of another table. Arrays go by node."""

    name: str
    rows: np.ndarray
    value: np.ndarray  # NaN where there is none to show
    is_marked: np.ndarray  # it differs from training
    rounds_rows: bool = False  # so that a hidden figure cannot be found by subtraction


def read_test(
    model: Classifier, test: Any, reading: Any = None, every_column: bool = False
) -> Dataset:
    """`test` is a table, or a table and its labels."""
    from gaintree.schema.encoder import encode_labelled

    data, labels = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    columns = range(len(model.schema.columns)) if every_column else model.used_columns
    rows = encode_labelled(data, model.schema, columns, reading, labels=labels)
    tell(rows.notes)
    return rows


def _sizes(model: Classifier, counted: Figures) -> np.ndarray:
    """Each node's rows in the other table or, if they are fewer, its groups."""
    sizes = counted.fitted.rows
    if counted.n_groups is None:
        return sizes
    n_in_table = max(counted.fitted.n_groups, model.n_groups)
    return np.minimum(sizes, size_of_groups(counted.n_groups, n_in_table))


def lone_rows_note(subject: str, n_rows: int) -> Note:
    reason = "in segments so small that they could describe one person"
    return Note("lone-rows", f"The {subject} leave out {{rows}} {reason}.", rows=n_rows)


def without_lone_rows(model: Fitted, rows: Dataset, counted: Figures) -> Dataset:
    """Less the rows of small nodes whose figures would follow from their parent's by subtraction.

    `counted` is the model with the counts of these rows.
    """
    fewest = fewest_cases(model.recipe)
    sizes = _sizes(model, counted)
    parents = model.tree.parent.clip(0)
    is_few = (sizes > 0) & (sizes < fewest)
    hidden = np.bincount(parents, sizes * is_few, len(sizes))
    is_alone = is_few & (hidden[parents] < fewest)
    if not is_alone.any():
        return rows
    is_kept = ~is_alone[router_of(model).route(rows.values, rows.n_rows).nodes]
    return rows.take(np.flatnonzero(is_kept)) if is_kept.any() else rows


class Tested:
    """The rows must be under the model's schema."""

    def __init__(self, model: Classifier, rows: Dataset) -> None:
        from gaintree.explain.rule_statistics import recounted_rules
        from gaintree.learn.editing.counting import recount

        counted = (
            recount(model, rows) if isinstance(model, Fitted) else recounted_rules(model, rows)
        )
        self.figures = Figures(counted)
        sizes = _sizes(model, self.figures)
        self.has_figures = self.figures.has_figures & (sizes >= fewest_cases(model.recipe))
        self.rows = counted.rows
        value = self.figures.value
        if isinstance(model, Fitted):
            shown = without_lone_rows(model, rows, self.figures)
            if shown is not rows:
                without = recount(model, shown)
                kept = without.counts.sum(axis=1) / counted.counts.sum(axis=1).clip(1e-300)
                value = np.where(kept >= _LEAST_KEPT, Figures(without).value, np.nan)
        self.has_figures &= np.isfinite(value)
        self.value = np.where(self.has_figures, value, np.nan)

    def cells(self, trained: Figures, node: int) -> dict[str, str]:
        value = trained.number(self.value[node]) if self.has_figures[node] else ""
        return {"test rows": rounded_rows(self.rows[node]), f"test {trained.words.value}": value}

    @np.errstate(all="ignore")
    def contradictions(self, trained: Figures) -> np.ndarray:
        """Marks the nodes whose two values differ by more than their intervals allow."""
        test = self.figures
        is_higher = test.value > trained.value
        ours = np.where(is_higher, trained.high - trained.value, trained.value - trained.low)
        theirs = np.where(is_higher, test.value - test.low, test.high - test.value)
        gap = np.abs(self.value - trained.value)
        return trained.has_figures & (gap > np.hypot(ours, theirs) * (_Z_99 / Z_95))
