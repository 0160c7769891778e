"""CART against scikit-learn and brute force."""

from itertools import combinations

import numpy as np
import polars as pl
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import gaintree
from gaintree.learn.fit import learner_for, pruning_path
from gaintree.learn.pruning.cross_validation import folds
from gaintree.options import Options
from gaintree.schema.builder import prepare

pytestmark = pytest.mark.filterwarnings("ignore::gaintree.GaintreeNote")

ALL_NUMERIC = [
    *(f"corpus/{name}" for name in ("diabetes_pima", "segment", "spambase", "vehicle")),
    *(f"corpus-regression/{name}" for name in ("auto_mpg", "concrete", "quakes")),
]


def loss(labels, task):
    if task == "regress":
        return labels.var() * len(labels)
    return len(labels) - (np.unique(labels, return_counts=True)[1] ** 2).sum() / len(labels)


@pytest.fixture(params=ALL_NUMERIC)
def problem(request, shared):
    frame = pl.read_parquet(shared / f"{request.param}.parquet").drop("fold")
    # scikit-learn reads 32-bit floats, and takes values within 1e-7 as equal.
    cells = frame[:, :-1].to_numpy().round(6).astype(np.float32).astype(np.float64)
    if "regression" in request.param:
        return cells, frame["y"].to_numpy().astype(float), "regress", DecisionTreeRegressor
    return cells, frame["class"].to_numpy().astype(str), "classify", DecisionTreeClassifier


def differences(problem, alpha):
    """Walks both trees, and gives the rows at each tie and at each node that only one splits.

    Below a tie between splits, scikit-learn is fitted again on the rows of each of our branches.
    """
    cells, labels, task, peer = problem
    ours = gaintree.train(cells, labels, algorithm="cart", task=task, ccp_alpha=alpha).fitted.tree

    def fitted(rows):
        scaled = alpha * len(cells) / len(rows)
        return peer(ccp_alpha=scaled, random_state=0).fit(cells[rows], labels[rows]).tree_, 0

    everyone = np.arange(len(cells))
    ties, unlike, waiting = [], [], [(0, everyone, *fitted(everyone))]
    while waiting:
        node, rows, theirs, twin = waiting.pop()
        assert ours.weight[node] == theirs.n_node_samples[twin] == len(rows)
        twins = theirs.children_left[twin], theirs.children_right[twin]
        if not ours.n_children[node] or twins[0] < 0:
            assert ours.outputs[node].max() == pytest.approx(theirs.value[twin].max())
            # Rounding makes scikit-learn split some nodes whose targets are all equal.
            if bool(ours.n_children[node]) != (twins[0] > 0) and len(set(labels[rows])) > 1:
                unlike.append(rows)
            continue
        column, threshold = ours.column[node], ours.edges.high[ours.first_child[node]]
        left = cells[rows, column] <= threshold
        rival = cells[rows, theirs.feature[twin]] <= theirs.threshold[twin]
        if (left == rival).all():
            assert column != theirs.feature[twin] or threshold == pytest.approx(
                theirs.threshold[twin]
            )
            below = [(theirs, each) for each in twins]
        else:
            one, two = (
                loss(labels[rows[s]], task) + loss(labels[rows[~s]], task) for s in (left, rival)
            )
            assert one == pytest.approx(two, rel=1e-9)
            ties += [rows] if (left == rival).any() else []
            below = [fitted(rows[left]), fitted(rows[~left])]
        for child, side, place in zip(ours.children(node), (left, ~left), below, strict=True):
            waiting.append((child, rows[side], *place))
    return ties, unlike


def test_a_given_alpha_gives_scikit_learns_tree(problem):
    ties, unlike = differences(problem, 0.0)
    assert not unlike
    impurity = loss(*problem[1:3]) / len(problem[0])
    assert differences(problem, 0.02 * impurity) == ([], [])
    # A tie below a node can change what its subtree is worth.
    for rows in differences(problem, 0.004 * impurity)[1]:
        assert any(np.isin(tie, rows).all() for tie in ties)


def test_the_pruning_path_is_scikit_learns(problem):
    """Ties change the small links, so the path is compared in full on a tree that has none."""
    cells, labels, task, peer = problem

    def paths(depth):
        options = Options(algorithm="cart", task=task, max_depth=depth)
        theirs = peer(max_depth=depth, random_state=0).cost_complexity_pruning_path(cells, labels)
        last_of_equals = np.append(np.diff(theirs.ccp_alphas) > 1e-12, True)
        ours = pruning_path(prepare(cells, labels, options), options)
        return np.array(ours), np.array([theirs.ccp_alphas, theirs.impurities])[:, last_of_equals]

    ours, theirs = paths(4)
    assert ours == pytest.approx(theirs, rel=1e-7, abs=1e-12)
    ours, theirs = paths(None)
    assert ours[:, -10:] == pytest.approx(theirs[:, -10:], rel=1e-7)
    assert ours[:, 0] == pytest.approx(theirs[:, 0], abs=1e-7)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(("n_classes", "n_values"), [(2, 12), (3, 7), (6, 10), (0, 12)])
def test_the_subset_of_categories_is_the_best_of_all(n_classes, n_values, seed):
    random, task = np.random.default_rng(seed), "classify" if n_classes else "regress"
    codes = random.integers(0, n_values, 150)
    labels = random.integers(0, n_classes, 150) if n_classes else random.normal(codes % 3, 2)
    table = pl.DataFrame({"x": [f"v{code}" for code in codes], "y": labels})
    subsets = (s for n in range(1, n_values // 2 + 1) for s in combinations(range(n_values), n))
    sides = (np.isin(codes, subset) for subset in subsets)
    least = min(loss(labels[side], task) + loss(labels[~side], task) for side in sides)
    model = gaintree.train(table, "y", algorithm="cart", task=task, pruning="none", max_depth=1)
    assert model.fitted.tree.gain[0] * 150 == pytest.approx(loss(labels, task) - least)


def noisy(task, n_rows=300):
    random = np.random.default_rng(3)
    cells = random.integers(0, 25, (n_rows, 3))
    signal = (cells[:, 0] > 12) + 0.7 * (cells[:, 1] > 8) + random.normal(0, 0.5, n_rows)
    table = pl.DataFrame(cells, ["a", "b", "c"]).with_columns(pl.format("v{}", pl.col("c") % 6))
    return table.with_columns(y=signal if task == "regress" else signal > 1)


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_alpha_is_chosen_by_one_standard_error(task):
    table, options = noisy(task), Options(algorithm="cart", task=task, max_depth=4)
    dataset, settings = (
        prepare(table, "y", options),
        {"algorithm": "cart", "task": task, "max_depth": 4},
    )
    alphas, _ = pruning_path(dataset, options)
    middles, errors = [*np.sqrt(alphas[1:] * alphas[:-1]), 1e9], []
    for training, held in folds(learner_for(dataset, options).rows, 10):
        assert (len(training.kept), len(held.kept)) == (270, 30)
        models = (
            gaintree.train(table[training.kept], "y", ccp_alpha=a, **settings) for a in middles
        )
        truth = table["y"].to_numpy()[held.kept].astype(float)
        errors.append([(m.predict(table[held.kept]).astype(float) - truth) ** 2 for m in models])
    by_row = np.concatenate(errors, axis=1)
    mean, error = by_row.mean(axis=1), by_row.std(axis=1) / np.sqrt(300)
    chosen = np.flatnonzero(mean <= (mean + error)[mean.argmin()])[-1]
    assert mean.argmin() <= chosen < len(alphas) - 1

    model = gaintree.train(table, "y", **settings)
    assert model.fitted.recipe.ccp_alpha == pytest.approx(alphas[chosen])
    again = gaintree.train(table, "y", ccp_alpha=model.fitted.recipe.ccp_alpha, **settings)
    assert np.array_equal(again.predict(table), model.predict(table))
    text = " ".join(str(gaintree.steps(table, "y", depth=0, **settings)).split())
    assert f"So alpha is {alphas[chosen]:.6g}, which leaves {model.n_leaves} leaves." in text


def test_a_table_of_few_distinct_rows_keeps_its_pattern():
    table = pl.DataFrame(
        {"a": list("ppqq"), "b": list("rsrs"), "y": [0, 0, 0, 1], "n": [30, 20, 25, 15]}
    )
    repeated = table[np.repeat(np.arange(4), table["n"])].drop("n")
    assert gaintree.train(repeated, "y", algorithm="cart").n_leaves == 3
    assert gaintree.train(table, "y", algorithm="cart", count="n").n_leaves == 3


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_neither_row_order_nor_counting_copies_changes_alpha(task):
    table = noisy(task, 120).with_columns(n=np.arange(120) % 3 + 1)
    repeated = (
        table[np.repeat(np.arange(120), table["n"])]
        .with_columns(n=1)
        .sample(fraction=1, shuffle=True, seed=0)
    )
    counted = gaintree.train(table, "y", algorithm="cart", count="n")
    expected = gaintree.train(repeated, "y", algorithm="cart", count="n")
    assert counted.fitted.recipe.ccp_alpha == pytest.approx(expected.fitted.recipe.ccp_alpha)
    assert counted.n_leaves == expected.n_leaves > 1


@pytest.mark.parametrize("algorithm", ["id3", "cart"])
def test_min_gain_stops_growth_below_it(algorithm):
    def gains(**options):
        tree = gaintree.train(
            noisy("classify"), "y", algorithm=algorithm, pruning="none", **options
        ).fitted.tree
        return tree.gain[tree.n_children > 0]

    assert gains().min() < 0.08 <= gains(min_gain=0.08).min()
    assert len(gains(min_gain=gains()[0])) > 0 == len(gains(min_gain=gains()[0] + 1e-6))


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize("heavy", [1e6, 1e10])
def test_a_full_tree_under_extreme_weights_is_no_larger_than_scikit_learns(criterion, heavy):
    rng = np.random.default_rng(1)
    cells = rng.normal(size=(2000, 4)).astype(np.float32)
    labels = cells[:, 0] + cells[:, 1] > 0
    weights = np.where(rng.random(2000) < 0.5, heavy, 1)
    ours = gaintree.TreeClassifier(algorithm="cart", ccp_alpha=0, criterion=criterion)
    ours.fit(cells, labels, weights)
    theirs = DecisionTreeClassifier(criterion=criterion, random_state=0).fit(cells, labels, weights)
    assert ours.get_n_leaves() <= 1.1 * theirs.get_n_leaves()
    assert ours.score(cells, labels) == 1


def test_a_full_tree_keeps_no_room_for_levels_of_numbers():
    rng = np.random.default_rng(0)
    cells = rng.normal(size=(20_000, 6))
    tree = gaintree.train(
        cells, rng.random(20_000) < 0.5, algorithm="cart", ccp_alpha=0
    ).fitted.tree
    assert tree.n_leaves > 1000
    assert tree.edges.levels.base.size == 0


@pytest.mark.parametrize("task", ["classify", "regress"])
def test_the_standard_error_is_that_of_the_rows_errors(task):
    rng = np.random.default_rng(0)
    flag = np.arange(1000) % 2
    labels = 1.0 * (rng.random(1000) < 0.1 + 0.8 * flag)
    options = Options(algorithm="cart", task=task)
    dataset = prepare({"flag": flag}, labels, options)
    learner = learner_for(dataset, options)
    scores = learner.cross_validate(learner.grow())
    if task == "regress":
        errors = (labels - np.where(flag, labels[1::2].mean(), labels[::2].mean())) ** 2
    else:
        errors = labels != flag
    found = scores.standard_errors[0] * learner.loss_unit
    assert found == pytest.approx(errors.std() / np.sqrt(1000), 0.01)


@pytest.mark.parametrize("noise", [0.0, 0.5])
def test_skipping_the_largest_subtrees_chooses_the_same_alpha(monkeypatch, noise):
    from gaintree.learn.pruning import cross_validation

    random = np.random.default_rng(0)
    x = random.random((600, 2))
    y = np.sin(14 * x[:, 0]) * np.sin(14 * x[:, 1]) + noise * random.normal(size=600) > 0
    whole = gaintree.train(x, y, algorithm="cart").fitted.recipe.ccp_alpha
    monkeypatch.setattr(cross_validation, "_ALWAYS_SCORED", 50)
    assert gaintree.train(x, y, algorithm="cart").fitted.recipe.ccp_alpha == whole


def test_a_large_tree_wins_though_middling_ones_are_worse_than_a_leaf(monkeypatch):
    from gaintree.learn.pruning import cross_validation

    random = np.random.default_rng(0)
    bits = random.integers(0, 2, (2000, 7))
    is_noisy = random.random(2000) < 0.02
    x = np.column_stack([bits * ~is_noisy[:, None], is_noisy * (1 + random.random(2000))])
    y = np.where(is_noisy, random.normal(size=2000), 0.4 * (bits.sum(axis=1) % 2) - 0.2)
    monkeypatch.setattr(cross_validation, "_ALWAYS_SCORED", 5)
    assert gaintree.train(x, y, algorithm="cart").n_leaves >= 128
