"""Goes back on greedy choices.

A test that a tree repeats under both sides of a node probably belonged at that node. The tree is
grown again with the test there, and the better of the two is kept.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gaintree.learn.branches import Branches
from gaintree.learn.choice import Chooser
from gaintree.learn.grow import Grown
from gaintree.learn.plan import Path, Plan, Test, amended, is_below, paths_of
from gaintree.learn.prune import Pruner

# Larger trees are not read whole, and would take long to grow again.
_MOST_NODES = 128
_MOST_TRIES = 12
_HEAVY = 100_000
# A test counts as repeated when this share of a node's weight meets it further down,
_LEAST_COVER = 0.5
# and two tests are the same when they disagree on no more than this share of the codes.
_MOST_DISAGREEMENT = 0.04


class Attempt(NamedTuple):
    plan: Plan
    grown: Grown
    pruner: Pruner


def improved(attempt: Callable[[Plan], Attempt], chooser: Chooser) -> Attempt:
    """The best of the greedy tree and the revisions of it. A tree made smaller earns more tries."""
    best, heavy = attempt({}), chooser.total_weight > _HEAVY
    # On a heavy table a limit, not repetition, is what keeps a tree small, and tries are slow.
    if heavy and (chooser.recipe.max_depth or best.pruner.was_limited):
        return best
    tries = 1 if heavy else 2
    tried: set[tuple[Path, int]] = set()
    for _ in range(_MOST_TRIES):
        moves = _moves(best.pruner.branches, chooser, tried)
        if not moves:
            break
        tried |= {(path, test.column) for path, test in moves.items()}
        other = attempt(amended(best.plan, moves))
        if other.pruner.cost() < best.pruner.cost() - best.pruner.prices.leaf / 2:
            if len(other.pruner.origins) < len(best.pruner.origins):
                tries += 2
            elif not heavy:
                tries += 1
            best = other
        tries -= 1
        if not tries:
            break
    return best


def _moves(tree: Branches, chooser: Chooser, tried: set[tuple[Path, int]]) -> Plan:
    """For the highest nodes with a repeated test below, that test. `tree` is breadth first."""
    records = tree.records
    if not 6 < len(records) <= _MOST_NODES:
        return {}
    weight, parents = tree.counts.sum(axis=1).tolist(), records["parent"].tolist()
    left_child = {parents[child]: child for child in range(1, len(parents), 2)}
    paths = paths_of(tree)
    best: dict[int, tuple[float, Test]] = {}
    for test, nodes in _repeats(tree, chooser):
        cover = [0.0] * len(parents)
        for node, left in reversed(left_child.items()):
            cover[node] = weight[node] if node in nodes else cover[left] + cover[left + 1]
            if node in nodes or not (cover[left] and cover[left + 1]):
                continue
            share = round(cover[node] / weight[node], 9)
            if (
                share > best.get(node, (_LEAST_COVER,))[0]
                and (paths[node], test.column) not in tried
            ):
                best[node] = share, test
    moves: Plan = {}
    for node in sorted(best):
        if not is_below(paths[node], moves) and not records["forced"][left_child[node]]:
            moves[paths[node]] = best[node][1]
    return moves


def _repeats(tree: Branches, chooser: Chooser) -> list[tuple[Test, set[int]]]:
    """Each test that several nodes make, as the heaviest of them makes it; and those nodes."""
    columns = tree.records["column"][1::2].tolist()
    found: list[tuple[Test, set[int]]] = []
    heaviest_first = np.argsort(-tree.counts.sum(axis=1)[tree.records["parent"][1::2]], stable=True)
    for split in heaviest_first.tolist():
        if columns.count(columns[split]) < 2:
            continue
        test = _test_of(tree.take(slice(2 * split + 1, 2 * split + 3)), chooser)
        nodes = next((nodes for other, nodes in found if _agree(test, other, chooser)), None)
        if nodes is None:
            found.append((test, nodes := set()))
        nodes.add(int(tree.records["parent"][2 * split + 1]))
    return [(test, nodes) for test, nodes in found if len(nodes) > 1]


def _test_of(pair: Branches, chooser: Chooser) -> Test:
    left, right = pair.records
    column = int(left["column"])
    side = np.zeros(chooser.codebook.n_codes[column], np.int8)
    if chooser.listed[column]:
        side[pair.levels[left["level_start"] : left["level_stop"]]] = -1
        side[pair.levels[right["level_start"] : right["level_stop"]]] = 1
    else:
        side[: left["last"] + 1] = -1
        side[right["first"] or len(side) :] = 1
    side[0] = 1 if right["takes_missing"] else -1
    return Test(column, side, float(left["exact_cut"]))


def _agree(one: Test, other: Test, chooser: Chooser) -> bool:
    if one.column != other.column:
        return False
    product = one.side[1:] * other.side[1:]
    conflicts = np.count_nonzero(product < 0)
    if chooser.listed[one.column]:
        conflicts = min(conflicts, np.count_nonzero(product > 0))
    return bool(conflicts <= _MOST_DISAGREEMENT * len(product))
