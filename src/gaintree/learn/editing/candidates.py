"""Each column's best split of a node, with the figures of its branches."""

from typing import NamedTuple

import numpy as np

from gaintree.learn.editing.segments import NodeSearch
from gaintree.learn.editing.significance import p_value
from gaintree.learn.targets.statistics import rows_in
from gaintree.tree.conditions import Condition, shown_condition
from gaintree.tree.fitted import Fitted
from gaintree.tree.privacy import fewest_cases


class Candidate(NamedTuple):
    column: int
    gain: float  # per row
    score: float  # the algorithm's own
    p_value: float
    conditions: list[Condition]
    rows: np.ndarray  # by branch
    values: np.ndarray  # the rate or the mean; NaN for a branch of few rows


def candidates_of(fitted: Fitted, search: NodeSearch, node: int) -> list[Candidate]:
    """The best first."""
    found = []
    target = search.learner.setup.target
    for column in range(len(fitted.schema.columns)):
        if (stump := search.best(column)) is None:
            continue
        tree, order = search.learner.structure(stump)
        assert tree.score is not None
        stats = stump.stats[order[1:]]
        found.append(
            Candidate(
                column=column,
                gain=tree.gain.item(0),
                score=tree.score.item(0),
                p_value=p_value(search, column, stats),
                conditions=[shown_condition(tree, child) for child in tree.children(0)],
                rows=rows_in(stats, target),
                values=values_of(fitted, search, node, stats),
            )
        )
    return sorted(found, key=lambda each: -each.score)


@np.errstate(all="ignore")
def values_of(fitted: Fitted, search: NodeSearch, node: int, stats: np.ndarray) -> np.ndarray:
    """Of some parts of the node: each one's mean, or its rate of the class that the node shows."""
    target = search.learner.setup.target
    values = search.learner.kind.mean_of(stats, target)
    if values is None:
        counts = stats[:, : target.n_classes] / (np.array(fitted.recipe.class_weight or 1))
        focus = fitted.node_classes[node] if fitted.positive is None else fitted.positive
        values = counts[:, focus] / counts.sum(axis=1)
    rows = rows_in(stats, target)
    sizes = rows * fitted.sizes[node] / max(fitted.rows[node], 1)
    return np.where((rows > 0) & (sizes >= fewest_cases(fitted.recipe)), values, np.nan)
