"""Changes a tree's splits so that `monotone` need not pool leaves that plainly differ.

Such a conflict comes from a coarse leaf that lies beside finer ones. So either it takes one of
their cuts too, or one of those cuts goes.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from gaintree.learn.finishing.monotone import monotone_outputs
from gaintree.learn.growing import grower
from gaintree.learn.growing.nodes import BY_USER, Nodes
from gaintree.learn.growing.row_store import Task
from gaintree.learn.learner import Learner
from gaintree.learn.splits.occupancy import occupied_in
from gaintree.learn.splits.penalties import evidence_unit
from gaintree.learn.targets.kinds import losses
from gaintree.learn.targets.statistics import RATE, TINY, rows_in, weights_in
from gaintree.tree.fitted import Fitted

# Two leaves differ at the 5% level from 2.77 bits. This leaves a margin for other tests of that.
_DIFFERING_BITS = 2.4
_MOST_MOVES = 40
# Only the heaviest few leaves of a pool are tried.
_MOST_TRIED = 4
# A leaf that settles a conflict costs this share of the usual price.
_PRICE_SHARE = 0.25
# Each bit by which two pooled leaves differ too much costs this many.
_CONFLICT_WEIGHT = 2.0
# No change gives up more than this to settle a conflict.
_MOST_BITS_GIVEN_UP = 3.0
# The last conflicts are pruned away while all of that costs less than this.
_SPARE_BITS = 25.0


class _Judged(NamedTuple):
    nodes: Nodes
    loss: float  # in bits, once leaves are pooled, with the leaves' price
    cost: float  # that, and the conflicts
    pools: list[list[int]]  # of grown nodes, with the costliest pool first


class Untangler:
    def __init__(self, learner: Learner, like: Fitted) -> None:
        self._learner = learner
        self._like = like
        self._target = learner.setup.target
        self._most_loss = np.inf
        root = learner.root
        self._unit = max(evidence_unit(root, root, root, self._target), TINY)

    def untangled(self, nodes: Nodes) -> Nodes:
        """Greedily, for as long as some change to the costliest pools pays."""
        best = self._judged(nodes)
        settled: set[frozenset[int]] = set()
        for _ in range(_MOST_MOVES):
            pool = next((each for each in best.pools if frozenset(each) not in settled), None)
            if pool is None:
                break
            tried = map(self._judged, self._changes(best.nodes, pool))
            affordable = (each for each in tried if each.loss < best.loss + _MOST_BITS_GIVEN_UP)
            better = min(affordable, key=lambda each: each.cost, default=best)
            if better.cost < best.cost:
                best = better
            else:
                settled.add(frozenset(pool))
        self._most_loss = best.loss + _SPARE_BITS
        return best.nodes

    def without_a_conflict(self, nodes: Nodes, fitted: Fitted, order: np.ndarray) -> Nodes | None:
        """The tree less a split at a pool of unlike leaves, if one can be spared.

        The model's outputs are smoothed, so its pools are not quite those that were judged.
        """
        for pool in _pools(order[fitted.ends], fitted.outputs[fitted.ends, -1]):
            if self._conflict(nodes.stats[pool]):
                tried = map(self._judged, self._prunings(nodes, pool))
                best = min(tried, key=lambda each: each.loss, default=None)
                if best and best.loss < self._most_loss:
                    return best.nodes
        return None

    def _judged(self, nodes: Nodes) -> _Judged:
        tree, order = self._learner.structure(nodes)
        fitted = replace(self._like, tree=tree)
        paths = dict(fitted.paths(fitted.ends.tolist()))
        leaves = order[list(paths)]
        stats = nodes.stats[leaves]
        weight = weights_in(stats, self._target)
        rates = stats[:, RATE : RATE + 1] / np.maximum(weight, TINY)[:, None]
        pooled = monotone_outputs(fitted, list(paths.values()), rates, weight)[:, 0]

        price = _PRICE_SHARE * self._learner.setup.penalties.leaf_bits
        loss = losses(stats, self._target).sum() / self._unit + price * len(leaves)
        conflicts = 0.0
        costs = []
        for pool in _pools(leaves, pooled):
            own = nodes.stats[pool]
            lost = losses(own.sum(axis=0), self._target) - losses(own, self._target).sum()
            conflict = _CONFLICT_WEIGHT * self._conflict(own)
            loss += lost / self._unit
            conflicts += conflict
            costs.append((lost / self._unit + conflict, pool))
        costs.sort(reverse=True)
        worth_trying = [pool for cost, pool in costs if cost > min(price, _DIFFERING_BITS)]
        return _Judged(nodes, loss, loss + conflicts, worth_trying)

    def _conflict(self, stats: np.ndarray) -> float:
        """The bits by which the two most unlike of these leaves differ, if that is too many."""
        pairs = np.array(list(combinations(range(len(stats)), 2)))
        apart = losses(stats, self._target)[pairs].sum(axis=1)
        lost = losses(stats[pairs].sum(axis=1), self._target) - apart
        one, other = stats[pairs[lost.argmax()]]
        bits = lost.max() / max(evidence_unit(one, other, one + other, self._target), TINY)
        return bits if bits > _DIFFERING_BITS else 0.0

    def _changes(self, nodes: Nodes, pool: list[int]) -> Iterator[Nodes]:
        pool = sorted(pool, key=lambda leaf: -weights_in(nodes.stats[leaf], self._target))
        yield from self._prunings(nodes, pool[-_MOST_TRIED:])
        most = self._learner.recipe.max_leaves or self._learner.most_readable_leaves
        if len(nodes.leaves()) >= most:
            return
        for leaf in pool[:_MOST_TRIED]:
            if nodes.records[leaf].depth < self._learner.setup.limits.max_depth:
                above = {split for other in pool for split in nodes.path(other)}
                yield from self._cuts(nodes, leaf, sorted(above - {*nodes.path(leaf)}))

    def _prunings(self, nodes: Nodes, pool: list[int]) -> Iterator[Nodes]:
        for parent in sorted({int(nodes.records[leaf].parent) for leaf in pool}):
            if nodes.records[parent].chosen_by != BY_USER:
                pruned = nodes.resized()
                pruned.records[parent].is_split = False
                yield pruned

    def _cuts(self, nodes: Nodes, leaf: int, splits: list[int]) -> Iterator[Nodes]:
        """The leaf with the split that it had, and with each of these that divides it."""
        if nodes.records[leaf].n_children:
            restored = nodes.resized()
            restored.records[leaf].is_split = True
            restored.records["is_split"][nodes.children(leaf)] = False
            yield restored
        rows = self._learner.rows
        setup = self._learner.setup
        setup = setup._replace(rules=setup.rules.replace(refines=False))
        task = Task(leaf, grower.span_at(rows, setup, nodes, leaf))
        grower.build_histograms(rows, setup, [task])
        work = grower.scan(rows, setup, nodes, task)
        for split in splits:
            column = int(nodes.records[split].column)
            occupied = occupied_in(work.occupancy, column)
            codes = occupied - setup.bins.start[column]
            sides = _sides(nodes, split, codes, setup.columns[column].lists_levels)
            known = sides[codes > 0]
            if not work.splits[column].n_branches or known.all() or not known.any():
                continue
            work.branch_of[occupied] = sides ^ known[0]
            stump = grower.stump_split_on(column, rows, setup, work, nodes, task)
            stats = stump.stats[1:3]
            if rows_in(stats, self._target).min() < setup.limits.min_leaf:
                continue
            saved = losses(stump.stats[0], self._target) - losses(stats, self._target).sum()
            record = stump.records[0]
            record.gain = max(saved / weights_in(stump.stats[0], self._target), 0)
            record.score = record.gain
            record.search_bits = 0.0
            yield nodes.resized().graft(leaf, stump)


def _pools(leaves: np.ndarray, outputs: np.ndarray) -> list[list[int]]:
    by_output: dict[float, list[int]] = {}
    for leaf, output in zip(leaves.tolist(), outputs.tolist(), strict=True):
        by_output.setdefault(output, []).append(leaf)
    return [pool for pool in by_output.values() if len(pool) > 1]


def _sides(nodes: Nodes, split: int, codes: np.ndarray, lists_levels: bool) -> np.ndarray:
    """Marks the codes that a split sends to its second branch."""
    record = nodes.records[split]
    first = nodes.records[record.first_child]
    if lists_levels:
        is_second = ~np.isin(codes, nodes.levels[first.level_start : first.level_stop])
    else:
        is_second = codes > first.last_code
    return np.where(codes == 0, record.missing == 1, is_second)
