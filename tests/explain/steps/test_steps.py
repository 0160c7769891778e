"""What the steps say for every algorithm, and how they are limited."""

import json
import math
import re
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError
from gaintree.cli.main import main
from gaintree.explain.steps import work_steps
from gaintree.options import ALGORITHMS, Options
from gaintree.schema.builder import prepare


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
            python = re.sub(r"(?<=\d) log2", " * log2", arithmetic)
            yield python.replace("×", "*").replace("²", "**2"), float(result)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "options",
    [
        *({"algorithm": each} for each in ALGORITHMS if each != "cls"),
        {"algorithm": "c45", "criterion": "gini"},
        {"algorithm": "cart", "task": "regress"},
        {"task": "regress"},
    ],
    ids=str,
)
def test_every_printed_sum_comes_to_the_growers_figure(options, seed):
    steps = gaintree.steps(noisy_table(seed), "y", depth=2, **options)
    sums = list(worked_sums(steps))
    assert len(sums) > (2 if options.get("algorithm") == "chaid" else 10)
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
    cells = np.arange(400)[:, None] >> np.arange(3) & 1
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
    [alone] = gaintree.steps(noisy_table(0), "y", node=2, depth=0, full=True).to_dict()["nodes"]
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
    lines = str(gaintree.steps(table, "y", algorithm="id3", task="classify", depth=0)).splitlines()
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


def test_cls_shows_no_entropy(examples):
    steps = gaintree.steps(examples / "clinic.csv", "ill", algorithm="cls")
    assert not re.search(r"entropy|gain|log2|H\(", str(steps), re.IGNORECASE)
    assert "family_history is yes 2 4 6 1, 4, 6, 10, 12, 13" in flat(steps)


@pytest.mark.parametrize("labels_apart", [False, True])
def test_rows_keep_their_places_when_some_are_left_out(labels_apart):
    table = pl.DataFrame(
        {"x": list("aabbab"), "n": [1, 1, 2, 0, 1, 1], "y": ["p", None, "q", "q", "p", "q"]}
    )
    given = (table.drop("y"), table["y"]) if labels_apart else (table, "y")
    nodes = gaintree.steps(*given, count="n", algorithm="id3").to_dict()["nodes"]
    assert [node["rows"] for node in nodes] == [list("1356"), list("15"), list("36")]


def test_rows_go_by_the_tables_own_numbering(examples):
    table = pl.read_csv(examples / "watermelon.csv")[::-1][:12]
    nodes = gaintree.steps(table, "好瓜", algorithm="id3").to_dict()["nodes"]
    assert nodes[0]["rows"] == [str(number) for number in range(17, 5, -1)]


def test_without_row_names_no_row_value_or_rejected_cut_is_listed(examples):
    for options in (Options(algorithm="id3"), Options(algorithm="cart")):
        path = examples / "watermelon.csv"
        listed = str(gaintree.steps(path, "好瓜", algorithm=options.algorithm))
        bare = work_steps(prepare(path, "好瓜", options), options).to_html()
        for mark in ("S = {", "which\n", "0.697" if options.algorithm == "id3" else "0.7465"):
            assert mark in listed
            assert mark.replace("\n", "<") not in bare


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("algorithm", ["c45", "cart"])
def test_the_chosen_cut_is_the_best_of_those_listed(algorithm, seed):
    steps = gaintree.steps(noisy_table(seed, 45), "y", algorithm=algorithm, full=True)
    splits = [each for node in steps.to_dict()["nodes"] for each in node["candidates"]]
    by_value = [each for each in splits if each["tried"] and "not missing" not in str(each)]
    assert len(by_value) > 5
    for each in by_value:
        assert max(tried["gain"] for tried in each["tried"]) == pytest.approx(each["gain"])
        assert each["branches"] in [tried["branches"] for tried in each["tried"]]
        assert algorithm != "c45" or len(each["tried"]) == each["cuts_tried"]


@pytest.mark.parametrize("size", [1e-9, 1, 1e9])
def test_a_numeric_target_is_worked_in_its_own_units(size):
    targets = np.array([1, 2, 3, 11, 12, 16]) * size
    table = pl.DataFrame({"x": [1.5, 2.5, 3.5, 4.5, 5.5, 6.5], "y": targets})
    steps = gaintree.steps(table, "y", algorithm="cart", task="regress", pruning="none", depth=0)
    [root] = steps.to_dict()["nodes"]
    assert (root["mean"] / size, root["mse"] / size**2) == pytest.approx((7.5, 197.5 / 6))
    errors = [(targets[:n].var() * n + targets[n:].var() * (6 - n)) / 6 for n in range(1, 6)]
    tried = [each["expected_mse"] for each in root["candidates"][0]["tried"]]
    assert tried == pytest.approx(errors, rel=1e-9, abs=0)
    assert re.search(r"MSE\(S\) = [\d.]+/6 = [0.]*32\.?91[67]", flat(steps))


def test_autos_leaf_cost_is_what_the_text_says():
    steps = gaintree.steps(noisy_table(1, 400), "y", full=True)
    price = re.search(r"plus ([\d.]+) for each error", flat(steps))
    nodes = {each["step"]: each for each in steps.to_dict()["nodes"]}
    compared = [each for each in steps.to_dict()["pruning"] if each["rule"] == "errors-and-bits"]
    assert compared
    for each in compared:
        bits, errors = nodes[each["step"]]["entropy"] * each["weight"], each["errors"]
        assert each["as_leaf"] == pytest.approx(bits + errors * float(price[1] if price else 0))


def test_a_notebook_draws_the_tree_after_each_split(examples):
    html = gaintree.steps(examples / "play_tennis.csv", "play", algorithm="id3")._repr_html_()
    pictures = map(ElementTree.fromstring, re.findall(r"<svg.*?</svg>", html, re.DOTALL))
    assert [len(each.findall(".//*[@data-node]")) for each in pictures] == [4, 6, 8, 8]
