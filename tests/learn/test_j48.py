"""c45 against the trees that Weka's J48 prints."""

import re

import pytest

import gaintree
from gaintree.display import exact_number
from gaintree.tree.conditions import Interval, branch_condition

FILES = [
    "contact-lenses",
    "diabetes",
    "iris",
    "labor",
    "soybean",
    "vote",
    "weather.nominal",
    "weather.numeric",
]


def j48_leaves(text):
    leaves, path = {}, []
    for line in text.split("\n\n")[1].splitlines():
        test, _, leaf = line.replace("|   ", "").partition(": ")
        path[line.count("|   ") :] = [test.lower()]
        if leaf:
            weight, errors = re.search(r"\(([\d.]+)/?([\d.]*)\)$", leaf).groups()
            if float(weight):
                leaves[tuple(path)] = (float(weight), float(errors or 0))
    return leaves


def our_leaves(fitted):
    tree = fitted.tree

    def test_into(node):
        condition = branch_condition(tree, node)
        column = fitted.schema.columns[condition.column]
        if not isinstance(condition, Interval):
            return f"{column.name} = {column.levels[min(condition.levels)]}".lower()
        if node == tree.first_child[tree.parent[node]]:
            return f"{column.name} <= {exact_number(condition.high)}".lower()
        return f"{column.name} > {exact_number(condition.low)}".lower()

    return {
        tuple(map(test_into, tree.path(node))): (weight, weight - tree.counts[node].max())
        for node, weight in enumerate(tree.weight)
        if weight and not tree.n_children[node]
    }


@pytest.mark.parametrize("name", FILES)
def test_c45_grows_the_tree_of_j48(shared, name):
    path = shared / "j48" / f"{name}.arff"
    model = gaintree.train(path, gaintree.read_table(path).columns[-1], algorithm="c45")
    ours, theirs = our_leaves(model.fitted), j48_leaves(path.with_suffix(".txt").read_text())
    assert ours.keys() == theirs.keys()
    for tests, figures in theirs.items():
        assert ours[tests] == pytest.approx(figures, abs=0.00501)
