"""The time to an event. It is grown as an amount is, and each node predicts by its own curve.

`kinds.py` says what each function is for.
"""

from typing import Any

import numpy as np
from msgspec import structs

from gaintree.errors import GaintreeError
from gaintree.learn.parameters import Target
from gaintree.learn.targets import amounts
from gaintree.learn.targets.ends import Ends
from gaintree.schema.schema import Label
from gaintree.tree.fitted import Fitted
from gaintree.tree.follow_up import CHANCE, LONGEST, extended, follow, predicted_chances
from gaintree.tree.recipe import Recipe
from gaintree.tree.tree import MEAN, Tree

# These are the same as for amounts.
mean_of = amounts.mean_of
predictions = amounts.predictions
search_penalties = amounts.search_penalties
target_for = amounts.target_for
training_score = amounts.training_score

# These were fitted on half of the corpus of durations in docs/benchmarks.md.
_LEAF_BITS = 1.25
_LEAST_SHARE = 0.002
_MIN_LEAF = 10.0


def adapted(recipe: Recipe) -> Recipe:
    if recipe.prunes_on_validation:
        raise GaintreeError(f"`pruning={recipe.pruning}` does not apply with `duration`.")
    min_leaf = _MIN_LEAF if recipe.charges_for_leaves else recipe.min_leaf
    return structs.replace(recipe, impurity="poisson", min_leaf=min_leaf, smoothing=False)


def leaf_penalties(
    thousands: float, cases: float, totals: list[float], weighted: bool
) -> dict[str, float]:
    return {"leaf_bits": _LEAF_BITS * thousands**0.5, "least_share": _LEAST_SHARE}


def output_errors(fitted: Fitted, labels: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    raise AssertionError("Only pruning on a validation table asks, and `adapted` refuses it.")


def described(stats: np.ndarray, target: Target, label: Label, ends: Ends) -> dict[str, Any]:
    """The mean is the hazard ratio. The counts are of cases, and not of expected events."""
    fields = amounts.described(stats, target, label, ends)
    follow_up, sums = follow(ends.exits(), ends.parents, label.horizon)
    figures = follow_up.figures
    ratios = fields["distribution"][:, MEAN]
    for node in np.flatnonzero((figures[:, LONGEST] < label.horizon) & (sums[:, 0] > 0)).tolist():
        own = follow_up.curves[node], figures[node, LONGEST], ratios[node]
        figures[node, CHANCE] = 1 - extended(*own, follow_up.whole, np.array(label.horizon))

    rows = stats[:, target.rows_at].copy()
    if np.allclose(sums.T, rows):
        return fields | {
            "follow_up": follow_up,
            "counts": rows[:, None],
            "real_rows": None,
            "squares": None,
        }
    return fields | {"follow_up": follow_up, "counts": sums[:, :1], "squares": sums[:, 1:]}


def outputs_of(
    tree: Tree, stats: np.ndarray, trust: np.ndarray, target: Target, kept: np.ndarray
) -> np.ndarray:
    assert tree.follow_up is not None and tree.distribution is not None
    figures = tree.follow_up.figures
    chances = predicted_chances(figures, tree.distribution[:, MEAN], figures[0, CHANCE])
    for node in np.flatnonzero(tree.weight == 0).tolist():
        chances[node] = chances[tree.parent[node]]
    return chances[:, None]
