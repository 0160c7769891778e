"""Pruning on a validation table, against predicting every row again for every decision."""

import numpy as np
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError
from gaintree.schema.encoder import encode_labelled
from gaintree.schema.schema import MISSING
from gaintree.tree.tree import BLEND, STAY

pytestmark = pytest.mark.filterwarnings("ignore::gaintree.GaintreeNote")

RECIPES = {
    "each value": {"algorithm": "id3"},
    "blends": {"algorithm": "c45"},
    "blends at a cost": {"algorithm": "improved-id3", "costs": {0: 1, 1: 3, 2: 2}},
    "two ways": {"algorithm": "cart"},
    "numbers": {"algorithm": "cart", "task": "regress"},
}


def table(seed, n_rows, colours):
    random = np.random.default_rng(seed)
    size, colour = random.integers(0, 12, n_rows), random.choice(colours, n_rows)
    shape = random.choice(["flat", "round", "tall"], n_rows)
    signal = (size > 5).astype(int) + (colour == "red") * (shape != "flat")
    labels = np.where(random.random(n_rows) < 0.25, random.integers(0, 3, n_rows), signal)
    cells = pl.DataFrame({"size": size, "colour": colour, "shape": shape})
    blanked = (pl.when(pl.Series(random.random(n_rows) > 0.2)).then(each) for each in cells)
    return cells.with_columns(*blanked, y=labels, n=random.integers(1, 4, n_rows))


def output(tree, splits, row, node=0):
    if node not in splits:
        return tree.outputs[node]
    value, children, edges = row[tree.column[node]], tree.children(node), tree.edges
    by_level = np.isnan(edges.low[children[0]])
    branch = tree.missing[node]
    if not (value == MISSING if by_level else np.isnan(value)):
        takes = [
            value in edges.levels_of(c) or edges.low[c] < value <= edges.high[c] for c in children
        ]
        branch = takes.index(True) if any(takes) else tree.other[node]
    if branch == BLEND:
        return sum(tree.share[child] * output(tree, splits, row, child) for child in children)
    return tree.outputs[node] if branch == STAY else output(tree, splits, row, children[branch])


def mean_error(fitted, splits, rows):
    outputs = np.array([output(fitted.tree, splits, row) for row in zip(*rows.values, strict=True)])
    if fitted.schema.label.is_numeric:
        return np.average((outputs[:, 0] - rows.labels) ** 2, weights=rows.weights)
    costs = 1 - np.eye(3) if fitted.costs is None else fitted.costs
    return np.average(costs[rows.labels, fitted.decide(outputs)], weights=rows.weights)


def brute_force(fitted, rows, pruning):
    """The splits that are left, and the errors as a leaf and as a split at each decision."""
    tree, decisions = fitted.tree, []
    splits = set(np.flatnonzero(tree.n_children)) if pruning == "reduced-error" else set()

    def decide(node):
        errors = [mean_error(fitted, each, rows) for each in (splits - {node}, splits | {node})]
        (splits.add if errors[1] < errors[0] - 1e-9 else splits.discard)(node)
        decisions.append(errors)

    def visit(node):
        if tree.n_children[node] and pruning == "early-stop":
            decide(node)
        for child in tree.children(node) if node in splits else ():
            visit(child)
        if tree.n_children[node] and pruning == "reduced-error":
            decide(node)

    visit(0)
    return splits, decisions


def outline(tree, splits=None, node=0):
    children = tree.children(node) if splits is None or node in splits else ()
    return tree.counts[node].round(6).tolist(), [outline(tree, splits, each) for each in children]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("pruning", ["reduced-error", "early-stop"])
@pytest.mark.parametrize("recipe", RECIPES)
def test_pruning_matches_brute_force(recipe, pruning, seed):
    training = table(seed, 90, ["red", "green", "blue"])
    validation = table(100 + seed, 50, ["red", "red", "green", "blue", "never seen"])
    options = RECIPES[recipe] | {"count": "n", "max_depth": 4}
    whole = gaintree.train(training, "y", pruning="none", **options).fitted
    assert whole.blends == recipe.startswith("blends")
    splits, decisions = brute_force(
        whole, encode_labelled(validation, whole.schema, range(3)), pruning
    )

    options |= {"pruning": pruning, "validation": validation}
    assert outline(gaintree.train(training, "y", **options).fitted.tree) == outline(
        whole.tree, splits
    )
    shown = gaintree.steps(training, "y", full=True, **options).to_dict()["pruning"]
    assert np.array([[each["as_leaf"], each["as_subtree"]] for each in shown]) == pytest.approx(
        np.array(decisions)
    )


def test_a_file_and_a_pair_prune_as_a_frame_does(saved):
    training, held = (table(seed, 90, ["red", "green"]).drop("n") for seed in (0, 1))
    forms = held, saved(held), (held.drop("y"), held["y"].to_numpy())
    first, *others = (gaintree.train(training, "y", algorithm="id3", validation=v) for v in forms)
    assert 1 < first.n_leaves < gaintree.train(training, "y", algorithm="id3").n_leaves
    assert all(outline(each.fitted.tree) == outline(first.fitted.tree) for each in others)


def test_a_class_that_training_never_saw_is_always_an_error():
    training = pl.DataFrame({"x": ["a", "b"] * 3, "y": ["p", "q"] * 3})
    held = pl.DataFrame({"x": ["a", "b", "b", "a"], "y": ["p", "q", "new", "new"]})
    [decision] = gaintree.steps(training, "y", algorithm="id3", validation=held).to_dict()[
        "pruning"
    ]
    assert (decision["as_leaf"], decision["as_subtree"]) == (0.75, 0.5)


def test_the_validation_table_and_its_labels_are_required():
    training = table(0, 40, ["red", "green"])
    with pytest.raises(GaintreeError, match="`validation`"):
        gaintree.train(training, "y", algorithm="id3", pruning="early-stop")
    with pytest.raises(GaintreeError, match="no column 'y'"):
        gaintree.train(training, "y", algorithm="id3", validation=training.drop("y"))
