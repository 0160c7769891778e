"""The scans and the size limit against brute force."""

import itertools
import math

import numpy as np
import polars as pl
import pytest
from random_tables import random_table

import gaintree
from gaintree.learn.trace import Trace
from gaintree.options import Options
from gaintree.schema.builder import prepare


def entropy(labels):
    return -sum(p * math.log2(p) for p in np.bincount(labels) / max(len(labels), 1) if p)


def gain(labels, branch):
    parts = [labels[branch == each] for each in set(branch.tolist())]
    return entropy(labels) - sum(len(part) * entropy(part) for part in parts) / len(labels)


def two_way_splits(column):
    known = column.drop_nulls().unique().sort().to_list()
    if column.dtype.is_numeric():
        lefts = [known[:size] for size in range(1, len(known) + 1)]
    else:
        lefts = [c for size in range(len(known)) for c in itertools.combinations(known, size + 1)]
    return [column.is_in(list(left)).fill_null(False).to_numpy() for left in lefts]


def best_gain(column, labels, policy):
    absent, gains = column.is_null().to_numpy(), [0.0]
    for left in two_way_splits(column):
        if policy == "share":
            gains.append(gain(labels[~absent], left[~absent]) * np.mean(~absent))
        elif policy == "branch":
            gains.append(gain(labels, np.where(absent, 2, left)))
        else:
            gains += [gain(labels, left), gain(labels, left | absent)]
    return max(gains)


def root_candidates(table, **options):
    settings = Options(max_depth=1, min_leaf=1, **options)
    trace = Trace(prepare(table, "label", settings), settings)
    [root] = trace.walk((), 0)
    trace.examine(root, False)
    return {table.columns[each.column]: each for each in root.candidates}


@pytest.mark.parametrize("policy", ["learn", "share", "branch"])
@pytest.mark.parametrize("seed", range(8))
def test_two_way_splits_are_the_best_there_are(seed, policy):
    table = random_table(seed, n_rows=90)
    labels = table["label"].to_numpy()
    found = root_candidates(table, missing_policy=policy, criterion="gain", pruning="none")
    for name, candidate in found.items():
        best = best_gain(table[name], labels, policy)
        if name == "kind":
            # Sorting categories by a smoothed rate is a heuristic.
            assert 0.85 * best <= candidate.gain <= best + 1e-9
        else:
            assert candidate.gain == pytest.approx(best, abs=1e-9)
    assert len(found) == 4


@pytest.mark.parametrize("policy", ["learn", "share", "branch"])
@pytest.mark.parametrize("seed", range(5))
def test_multiway_gains(seed, policy):
    table = random_table(seed, n_rows=90)
    labels, absent = table["label"].to_numpy(), table["kind"].is_null().to_numpy()
    kind = table["kind"].fill_null("").to_numpy()
    expected = {
        "branch": gain(labels, kind),
        "share": gain(labels[~absent], kind[~absent]) * np.mean(~absent),
        "learn": max(gain(labels, np.where(absent, host, kind)) for host in set(kind[~absent])),
    }
    found = root_candidates(table, algorithm="id3", missing_policy=policy)
    assert found["kind"].gain == pytest.approx(expected[policy], abs=1e-9)


@pytest.mark.parametrize("k", [2, 3, 4, 5])
@pytest.mark.parametrize("seed", range(6))
def test_k_means_is_the_exact_optimum(seed, k):
    rng = np.random.default_rng(seed)
    values = rng.choice(rng.lognormal(size=14).round(4), 60)
    table = pl.DataFrame({"x": values, "label": rng.integers(0, 2, 60)})

    def squared_error(cuts):
        cluster = np.searchsorted(cuts, values)
        return sum(values[cluster == c].var() * np.sum(cluster == c) for c in range(k))

    found = root_candidates(table, algorithm="improved-id3", intervals=k)["x"]
    best = min(map(squared_error, itertools.combinations(np.unique(values)[:-1], k - 1)))
    assert squared_error([each.high for each, _ in found.branches[:-1]]) == pytest.approx(best)


def every_pruning(tree, node=0):
    yield [node]
    if tree.n_children[node]:
        below = [list(every_pruning(tree, child)) for child in tree.children(node)]
        yield from ([leaf for part in mix for leaf in part] for mix in itertools.product(*below))


@pytest.mark.parametrize(
    "options", [{"criterion": "gain", "pruning": "none"}, {"algorithm": "id3"}]
)
@pytest.mark.parametrize("seed", range(4))
def test_max_leaves_keeps_the_best_pruning(seed, options):
    table = random_table(seed, blanks=0)
    options = {**options, "max_depth": 2 if "algorithm" in options else 4}
    whole = gaintree.train(table, "label", **options).fitted.tree

    def cost(counts):
        bits = [
            row.sum() * entropy(np.repeat(np.arange(len(row)), row.astype(int))) for row in counts
        ]
        return counts.sum(axis=1) - counts.max(axis=1) + np.array(bits) / 4

    prunings = [(len(leaves), cost(whole.counts[leaves]).sum()) for leaves in every_pruning(whole)]
    for most in (2, 3, 5, 8):
        tree = gaintree.train(table, "label", max_leaves=most, **options).fitted.tree
        assert tree.n_leaves <= most
        best = min(total for size, total in prunings if size <= most)
        assert cost(tree.counts[tree.n_children == 0]).sum() == pytest.approx(best)


def impurity(targets, criterion):
    if criterion == "squared_error":
        return targets.var() * len(targets) if len(targets) else 0.0
    shares = np.bincount(targets) / max(len(targets), 1)
    return len(targets) * (entropy(targets) if criterion == "gain" else 1 - (shares**2).sum())


@pytest.mark.parametrize("criterion", ["gain", "gini", "squared_error"])
@pytest.mark.parametrize("seed", range(4))
def test_every_node_makes_the_best_split_of_its_own_rows(seed, criterion):
    table = random_table(seed, n_rows=250)
    if criterion == "squared_error":
        table = table.with_columns(pl.col("label") + np.random.default_rng(seed).normal(size=250))
    model = gaintree.train(
        table, "label", algorithm="cart", criterion=criterion, ccp_alpha=0, max_depth=5
    )
    tree, ends = model.fitted.tree, model.route(table).nodes
    assert tree.n_leaves > 8
    for node in np.flatnonzero(tree.n_children):
        rows = table.filter(np.isin(ends, list(tree.depth_first(node))))
        targets, least = rows["label"].to_numpy(), math.inf
        for column in rows.drop("label"):
            for left in two_way_splits(column):
                for side in (left, left | column.is_null().to_numpy()):
                    least = min(
                        least,
                        impurity(targets[side], criterion) + impurity(targets[~side], criterion),
                    )
        assert tree.weight[node] == len(rows)
        assert tree.gain[node] * len(rows) == pytest.approx(
            impurity(targets, criterion) - least, abs=1e-7
        )
