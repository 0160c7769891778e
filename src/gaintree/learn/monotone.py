"""Makes a whole tree's output monotone in some columns, by pooling the leaves that are not."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from gaintree.tree.conditions import Condition, Interval
from gaintree.tree.fitted import Fitted
from gaintree.tree.tree import Tree

if TYPE_CHECKING:
    from gaintree.learn.learner import Learner
    from gaintree.learn.nodes import Nodes

_BLOCK_CELLS = 1 << 22
# Pruned splits are restored, in so many rounds, while pooling loses this share of the fit.
_ROUNDS, _LOST_SHARE = 4, 0.005
_CAPACITY = 1 << 29  # SciPy's flows are 32-bit integers
_EMPTY_WEIGHT = 0.01
_NO_BOUNDS = np.inf, -np.inf


def constrained(fitted: Fitted, learner: "Learner", nodes: "Nodes") -> Fitted:
    """The monotone model, without the splits that pooling has made pointless."""
    recipe = fitted.recipe
    if recipe.effort == "thorough":
        return with_monotone_outputs(fitted)
    may_grow = recipe.pruning == "errors-and-bits" and not recipe.max_leaves
    rounds, enough = _ROUNDS * may_grow, (1 - _LOST_SHARE) * _explained(fitted.tree)
    while True:
        free, order = learner.assemble(nodes)
        fitted = with_monotone_outputs(replace(fitted, tree=free))
        tree, records = fitted.tree, nodes.records[order]
        # A coarse leaf is pooled with the finer ones beside it. Its pruned split may free them.
        moved = np.abs(tree.outputs - free.outputs)[:, -1] * (records["n_children"] > 0)
        if rounds and moved.any() and _explained(tree) < enough:
            gain = records["gain"] * learner.setup.p["scale"] ** 2
            worth = (gain + 4 * moved**2) * tree.weight * (moved > 0)
            best = np.argsort(-worth)[: min(np.count_nonzero(moved), 1 + tree.n_leaves // 16)]
            nodes.records["is_split"][order[best]], rounds = True, rounds - 1
            continue
        splits, rounds = np.flatnonzero(tree.n_children), 0
        left = tree.first_child[splits]
        same = (tree.outputs[left] == tree.outputs[left + 1]).all(axis=1)
        same &= tree.n_children[left] + tree.n_children[left + 1] == 0
        if tree.imposed is not None:
            same &= ~tree.imposed[splits]
        if not same.any():
            return fitted
        nodes.records["is_split"][order[splits[same]]] = False


def _explained(tree: Tree) -> float:
    """The weighted squared distance of the leaves' outputs from the root's."""
    distances = tree.outputs[:, -1] - tree.outputs[0, -1]
    return float((tree.weight * distances**2)[tree.n_children == 0].sum())


def with_monotone_outputs(fitted: Fitted) -> Fitted:
    tree = fitted.tree
    paths = dict(fitted.paths(fitted.ends.tolist()))
    leaves = list(paths)
    outputs = tree.outputs.copy()
    outputs[leaves] = monotone_outputs(
        fitted, list(paths.values()), outputs[leaves], tree.weight[leaves]
    )
    return replace(fitted, tree=replace(tree, outputs=outputs))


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


def monotone_outputs(
    fitted: Fitted, leaves: Sequence[Sequence[Condition]], outputs: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The nearest outputs that keep the model's constraints, for leaves with these conditions."""
    # Whether the last column of the outputs must rise (1) or fall (-1) with each column.
    sign = -1 if fitted.positive == 0 else 1
    directions = {column: sign if way == "up" else -sign for column, way in fitted.recipe.monotone}
    by_column = [{each.column: each for each in conditions} for conditions in leaves]
    extents = {}
    for index in fitted.used_columns:
        column = fitted.schema.columns[index]
        n_levels = max(len(column.levels), column.has_levels)
        extents[index] = _Extents([each.get(index) for each in by_column], n_levels)
    # Pairs of leaves that one row can reach by a change in a constrained column alone.
    pairs, step = [np.empty((2, 0), np.int64)], _BLOCK_CELLS // len(leaves) + 1
    for index in directions.keys() & extents.keys():
        for first in range(0, len(leaves), step):
            related = extents[index].below(some := slice(first, first + step))
            for other in extents.keys() - {index}:
                related &= extents[other].overlap(some)
            np.fill_diagonal(related[:, some], False)
            lower, upper = related.nonzero()
            pairs.append(np.array([lower + first, upper])[:: directions[index]])
    lower, upper = np.concatenate(pairs, axis=1)
    outputs = outputs.copy()
    outputs[:, -1] = _isotonic(outputs[:, -1], np.maximum(weight, _EMPTY_WEIGHT), lower, upper)
    if outputs.shape[1] == 2:
        outputs[:, 0] = 1 - outputs[:, 1]
    return outputs


def _isotonic(
    values: np.ndarray, weight: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> np.ndarray:
    """Isotonic regression: the nearest values for which values[lower] <= values[upper].

    Each group that is out of order is divided into the members that end above its mean and the
    rest. One that does not divide is pooled. The bounds keep the groups in order despite rounding.
    """
    group, (low, high) = np.zeros(len(values), int), np.outer([-1, 1], np.full(len(values), np.inf))
    while (wrong := (fit := values.clip(low, high))[lower] > fit[upper]).any():
        active = np.isin(group, group[lower[wrong]])
        mean = (np.bincount(group, weight * values) / np.bincount(group, weight))[group]
        excess, mean = weight * (values - mean) * active, mean.clip(low, high)
        excess /= np.bincount(group, np.abs(excess))[group] + 1e-300
        above = _best_upper_set(excess, lower[active[lower]], upper[active[lower]])
        pooled = active & (np.bincount(group, above) % np.bincount(group) == 0)[group]
        low = np.where(pooled | above, mean, low)
        high = np.where(pooled | (active & ~above), mean, high)
        group = np.unique(2 * group + above, return_inverse=True)[1]
        within = group[lower] == group[upper]
        lower, upper = lower[within], upper[within]
    return fit


def _best_upper_set(worth: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """By a minimum cut, the set of most worth that holds a pair's upper end with its lower."""
    from scipy.sparse import csgraph, csr_matrix

    source, sink, members = len(worth), len(worth) + 1, np.arange(len(worth))
    units = np.floor(worth * (_CAPACITY / max(np.abs(worth).sum(), 1)))
    tails = np.append(lower, np.where(units > 0, source, members))
    heads = np.append(upper, np.where(units > 0, members, sink))
    capacities = np.append(np.full(len(lower), _CAPACITY), np.abs(units)).astype(np.int32)
    graph = csr_matrix((capacities, (tails, heads)), (sink + 1, sink + 1))
    residual = graph - csgraph.maximum_flow(graph, source, sink).flow > 0
    return np.isin(members, csgraph.breadth_first_order(residual, source)[0])
