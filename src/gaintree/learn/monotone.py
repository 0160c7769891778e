"""Makes a whole tree's output monotone in some columns, by pooling the leaves that are not."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gaintree.schema.schema import Schema
from gaintree.tree.conditions import Condition, Interval, walk_conditions
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import Tree

if TYPE_CHECKING:
    from gaintree.learn.learner import Learner
    from gaintree.learn.nodes import Nodes

_BLOCK_CELLS = 1 << 22
_NO_BOUNDS = np.inf, -np.inf


def constrained(fitted: Fitted, learner: "Learner", nodes: "Nodes") -> Fitted:
    """The monotone model, without the splits that pooling has made pointless."""
    tree, order = (
        learner.assemble(nodes) if fitted.recipe.effort == "normal" else (fitted.tree, None)
    )
    while True:
        fitted = with_monotone_outputs(replace(fitted, tree=tree))
        tree, splits = fitted.tree, np.flatnonzero(fitted.tree.n_children)
        left = tree.first_child[splits]
        same = (tree.outputs[left] == tree.outputs[left + 1]).all(axis=1)
        same &= tree.n_children[left] + tree.n_children[left + 1] == 0
        if tree.imposed is not None:
            same &= ~tree.imposed[splits]
        if order is None or not same.any():
            return fitted
        nodes.records["is_split"][order[splits[same]]] = False
        tree, order = learner.assemble(nodes)


def with_monotone_outputs(fitted: Fitted) -> Fitted:
    sign = -1 if fitted.positive == 0 else 1
    directions = {column: sign if way == "up" else -sign for column, way in fitted.recipe.monotone}
    outputs = _monotone_outputs(fitted.tree, fitted.schema, directions)
    return replace(fitted, tree=replace(fitted.tree, outputs=outputs))


class _Extents:
    """The values of one column that can reach each leaf."""

    def __init__(self, conditions: list[Condition | None], n_levels: int) -> None:
        self.missing = np.array([each is None or each.missing for each in conditions])
        self.low, self.high = np.full(len(conditions), -np.inf), np.full(len(conditions), np.inf)
        # A last entry stands for the values that training never saw.
        self.levels = np.ones((len(conditions), n_levels + 1), np.float32) if n_levels else None
        for leaf, condition in enumerate(conditions):
            if isinstance(condition, Interval):
                bounds = condition.low, condition.high
                self.low[leaf], self.high[leaf] = bounds if condition.takes_known else _NO_BOUNDS
            elif condition and self.levels is not None:
                self.levels[leaf] = condition.negated
                self.levels[leaf, list(condition.levels)] = not condition.negated
                taken = self.levels[leaf, :-1].nonzero()[0]
                self.low[leaf], self.high[leaf] = taken[[0, -1]] if len(taken) else _NO_BOUNDS

    def overlap(self, some: slice) -> np.ndarray:
        if self.levels is None:
            known = np.maximum(self.low[some, None], self.low) < np.minimum(
                self.high[some, None], self.high
            )
        else:
            known = self.levels[some] @ self.levels.T > 0
        return known | (self.missing[some, None] & self.missing)

    def below(self, some: slice) -> np.ndarray:
        """Whether some known value of one leaf is less than some known value of the other."""
        return self.low[some, None] < self.high


def _monotone_outputs(tree: Tree, schema: Schema, directions: dict[int, int]) -> np.ndarray:
    """Outputs whose last column rises (1) or falls (-1) with each of these columns."""
    paths = {node: path for node, _, path in walk_conditions(tree) if not tree.n_children[node]}
    leaves, by_column = (
        np.array(list(paths)),
        [{c.column: c for c in path} for path in paths.values()],
    )
    extents = {
        index: _Extents(
            [each.get(index) for each in by_column],
            max(len(schema.columns[index].levels), schema.columns[index].has_levels),
        )
        for index in tree.used_columns
    }
    # Pairs of leaves that one row can reach by a change in a constrained column alone.
    pairs, step = [np.empty((2, 0), np.int64)], _BLOCK_CELLS // len(leaves) + 1
    for index in directions.keys() & extents.keys():
        for first in range(0, len(leaves), step):
            related = extents[index].below(some := slice(first, first + step))
            for other in extents.keys() - {index}:
                related &= extents[other].overlap(some)
            lower, upper = related.nonzero()
            pairs.append(np.array([lower + first, upper])[:: directions[index]])
    lower, upper = np.concatenate(pairs, axis=1)
    outputs, weight = tree.outputs.copy(), tree.weight[leaves] + 1e-9
    pool, values = np.arange(len(leaves)), outputs[leaves]
    while len(lower) and (excess := values[lower, -1] - values[upper, -1]).max() > 0:
        worst = excess.argmax()
        members = (pool == pool[lower[worst]]) | (pool == pool[upper[worst]])
        pool[members] = pool[lower[worst]]
        values[members] = np.average(values[members], axis=0, weights=weight[members])
    outputs[leaves] = values
    if outputs.shape[1] == 2:  # rounding must not move the first class the wrong way either
        outputs[leaves, 0] = 1 - values[:, 1]
    return outputs
