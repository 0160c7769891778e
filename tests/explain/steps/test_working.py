"""What the steps say for every algorithm, and how they are limited."""

import json
import math
import re

import numpy as np
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError
from gaintree.cli.main import main
from gaintree.options import ALGORITHMS


def noisy_table(seed, n_rows=120):
    random = np.random.default_rng(seed)
    size, colour = random.integers(0, 30, n_rows), random.choice(["red", "green", "blue"], n_rows)
    signal = (size > 12).astype(int) + (colour == "red") + (random.random(n_rows) < 0.2)
    table = pl.DataFrame({"size": size, "colour": colour, "luck": random.integers(0, 5, n_rows)})
    blanked = (pl.when(pl.Series(random.random(n_rows) > 0.1)).then(each) for each in table)
    return table.with_columns(*blanked, y=signal)


def flat(steps):
    return " ".join(str(steps).split())


def worked_sums(steps):
    """(the arithmetic as Python, the result printed after it) for every formula."""
    for block in steps.blocks():
        if len(getattr(block, "steps", ())) == 2:
            arithmetic, result = block.steps
            yield re.sub(r"(?<=\d) log2", " * log2", arithmetic).replace("×", "*"), float(result)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_printed_sum_comes_to_the_growers_figure(algorithm, seed):
    steps = gaintree.steps(noisy_table(seed), "y", algorithm=algorithm, depth=2, full=True)
    sums = list(worked_sums(steps))
    assert len(sums) > 10
    for arithmetic, result in sums:
        # The numbers put into a formula are themselves rounded.
        assert eval(arithmetic, {"log2": math.log2}) == pytest.approx(result, abs=0.006), arithmetic


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_steps_are_those_of_the_trained_tree(algorithm):
    table = noisy_table(4)
    tree = gaintree.train(table, "y", algorithm=algorithm).fitted.tree
    record = gaintree.steps(table, "y", algorithm=algorithm, full=True).to_dict()
    assert json.loads(json.dumps(record)) == record
    assert (record["leaves"], record["goes_deeper"]) == (tree.n_leaves, False)
    assert all((node["winner"] is None) != (node["stop"] is None) for node in record["nodes"])
    if not any(each["outcome"] == "raise" for each in record["pruning"]):
        kept = {n["node"]: n["counts"] for n in record["nodes"] if n["node"] is not None}
        assert np.array([kept[node] for node in range(tree.n_nodes)]) == pytest.approx(tree.counts)


def test_a_split_that_did_not_win_on_its_score_says_why():
    cells = np.random.default_rng(0).integers(0, 2, (400, 3))
    table = pl.DataFrame(cells, ["a", "b", "c"]).with_columns(y=cells[:, 1] ^ cells[:, 2])
    assert "looking ahead shows that it gains with" in flat(gaintree.steps(table, "y"))
    forced = gaintree.steps(table, "y", split_first=["a"])
    assert "Split on a: it was asked for at this level." in flat(forced)


def test_missing_rows_are_shown_being_shared():
    table = pl.DataFrame({"x": ["a"] * 6 + ["b"] * 2 + [None] * 2, "y": [0] * 6 + [1] * 2 + [0, 1]})
    text = flat(gaintree.steps(table, "y", algorithm="c45"))
    assert "Gain(x) = 8/10 × (0.8113 - 0.0000) = 0.6490" in text
    assert "SplitInfo(x) = -6/10 log2(6/10) - 2/10 log2(2/10) - 2/10 log2(2/10) = 1.3710" in text
    assert "x is a 6/8 = 0.7500 1.5 7.5 x is b 2/8 = 0.2500 0.5 2.5" in text


@pytest.mark.parametrize("algorithm", ["improved-id3", "c45", "auto"])
def test_each_pruning_comparison_is_a_row(algorithm):
    steps = gaintree.steps(noisy_table(1, 400), "y", algorithm=algorithm, full=True)
    comparisons, text = steps.to_dict()["pruning"], flat(steps)
    assert {"keep", "leaf"} <= {each["outcome"] for each in comparisons}
    for each in comparisons:
        assert f"{each['as_leaf']:.3f} {each['as_subtree']:.3f}" in text


def test_labor_shows_a_raised_branch(shared):
    steps = gaintree.steps(shared / "j48/labor.arff", "class", algorithm="c45", full=True)
    assert "the raised test" in str(steps)
    assert "Pruning will raise its largest branch in its place." in flat(steps)
    assert "bad (15.27/2.27)" in str(steps)
    for node in range(5):
        alone = gaintree.steps(shared / "j48/labor.arff", "class", algorithm="c45", node=node)
        assert [each["node"] for each in alone.to_dict()["nodes"]] == [node]


def test_depth_and_node_choose_the_steps():
    def paths(**limits):
        steps = gaintree.steps(noisy_table(0), "y", algorithm="id3", **limits)
        return {each["node"]: each["path"] for each in steps.to_dict()["nodes"]}

    everything = paths(full=True)
    assert paths(depth=0) == {0: []}
    assert paths(depth=1) == {node: path for node, path in everything.items() if len(path) <= 1}
    assert paths(node=2) == {2: [1]}
    whole = gaintree.steps(noisy_table(0), "y", full=True).to_dict()["nodes"]
    [alone] = gaintree.steps(noisy_table(0), "y", node=2).to_dict()["nodes"]
    assert alone["candidates"] == next(n["candidates"] for n in whole if n["node"] == 2) != []
    below = {node: path for node, path in everything.items() if path[:1] == [1] and len(path) <= 2}
    assert paths(node=2, depth=1) == below


@pytest.mark.parametrize("limit", [{"node": 9999}, {"node": -1}, {"depth": 1.5}, {"depth": True}])
def test_impossible_limits_are_refused(limit):
    with pytest.raises(GaintreeError, match=f"`{next(iter(limit))}`"):
        gaintree.steps(noisy_table(0), "y", **limit)


def test_a_large_tree_is_cut_short_with_a_note(examples):
    with pytest.warns(gaintree.GaintreeNote, match="The steps stop at depth"):
        steps = gaintree.steps(examples / "churn.csv", "churn", algorithm="id3")
    assert len(str(steps).splitlines()) < 1500
    assert "39 more branches" in str(steps)
    assert len(steps.to_dict()["nodes"][0]["candidates"][0]["branches"]) == 51
    whole = gaintree.steps(examples / "churn.csv", "churn", algorithm="id3", depth=0, full=True)
    assert "state is WY" in str(whole)


def test_many_classes_and_columns_stay_narrow():
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.integers(0, 3, (900, 60))).with_columns(y=np.arange(900) % 200)
    lines = str(gaintree.steps(table, "y", algorithm="id3", depth=0)).splitlines()
    working = lines[: next(at for at, line in enumerate(lines) if line.startswith("Result"))]
    assert max(map(len, working)) <= 100
    assert "Not shown: 36 weaker columns." in working


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("labels", [["a"], ["a"] * 9, ["a", "b"] * 9])
def test_a_tree_of_one_leaf_says_why(algorithm, labels):
    table = pl.DataFrame({"x": [1] * len(labels), "y": labels})
    steps = gaintree.steps(table, "y", algorithm=algorithm)
    assert "so this is a leaf" in flat(steps)
    assert steps.to_frame().is_empty()


def test_the_command_prints_each_form(examples, capsys):
    command = ["steps", str(examples / "clinic.csv"), "--target", "ill", "--algorithm", "id3"]
    steps = gaintree.steps(examples / "clinic.csv", "ill", algorithm="id3")

    def printed(*flags):
        assert main([*command, *flags]) == 0
        return capsys.readouterr().out.removesuffix("\n")

    assert printed() == str(steps)
    assert printed("--markdown") == steps.to_markdown()
    assert json.loads(printed("--json")) == steps.to_dict()
    assert steps.to_frame().filter("chosen")["column"][0] == "weight_range"
    assert main([*command, "--json", "--markdown"]) == 2
