"""The figures of the classroom tables, as the steps show them."""

import polars as pl
import pytest

import gaintree


@pytest.fixture(scope="module")
def work(examples):
    targets = {"buys_computer": "buys", "clinic": "ill", "database_t": "label"}
    targets |= {"eyes_and_hair": "group"}

    def steps(name, algorithm, **options):
        if name == "buys_computer":
            options["count"] = "count"
        path = examples / f"{name}.csv"
        return gaintree.steps(path, targets[name], algorithm=algorithm, **options)

    return steps


def at(steps, *conditions):
    [node] = (each for each in steps.to_dict()["nodes"] if each["conditions"] == list(conditions))
    return node


def figures(node, name="gain"):
    return {each["column"]: round(each[name], 4) for each in node["candidates"]}


def test_buys_computer_at_the_root(work):
    steps = work("buys_computer", "id3")
    root = at(steps)
    assert (root["counts"], round(root["entropy"], 4)) == ([383, 641], 0.9537)
    assert figures(root) == {"age": 0.2660, "income": 0.0176, "student": 0.1726, "credit": 0.0453}
    for line in (
        "H(S) = -383/1024 log2(383/1024) - 641/1024 log2(641/1024) = 0.9537",
        "E(age) = 256/1024 × 0.0000 + 384/1024 × 0.9157 + 384/1024 × 0.9183 = 0.6877",
        "Gain(age) = 0.9537 - 0.6877 = 0.2660",
        "Split on age: it has the highest gain, 0.2660.",
    ):
        assert line in str(steps)


def test_buys_computer_below_the_root(work):
    steps = work("buys_computer", "id3")
    young, senior = at(steps, "age is young"), at(steps, "age is senior")
    assert (young["counts"], round(young["entropy"], 4)) == ([256, 128], 0.9183)
    assert young["winner"] == "student"
    assert at(steps, "age is middle")["stop"] == "pure"
    assert (senior["winner"], figures(senior)["credit"]) == ("credit", 0.8937)
    assert at(steps, "age is senior", "credit is excellent")["counts"] == [127, 1]
    stopped = str(work("buys_computer", "id3", max_depth=2))
    assert "The depth limit is reached, so this is a leaf: no (128/1)." in stopped


def test_the_chinese_table_gives_the_same_gains(examples):
    path = examples / "buys_computer_zh.csv"
    steps = gaintree.steps(path, "买计算机", count="计数", algorithm="id3")
    assert figures(at(steps)) == {"年龄": 0.2660, "收入": 0.0176, "学生": 0.1726, "信誉": 0.0453}


def test_improved_id3_divides_by_the_number_of_branches(work):
    steps = work("buys_computer", "improved-id3")
    scores = figures(at(steps), "score")
    assert (scores["age"], scores["student"]) == (0.0887, 0.0863)
    assert "Score(age) = 0.2660/3 = 0.0887" in str(steps)


def test_database_t(work):
    root = at(work("database_t", "id3"))
    assert round(root["entropy"], 4) == 0.9403
    assert (figures(root, "expected_entropy")["attr1"], figures(root)["attr1"]) == (0.6935, 0.2467)


def test_order_matters_to_cls(work):
    cls, id3 = work("eyes_and_hair", "cls"), work("eyes_and_hair", "id3")
    assert figures(at(id3)) == {"eyes": 0.4669, "hair": 0.7169}
    assert (at(cls)["winner"], cls.to_dict()["leaves"]) == ("eyes", 8)
    assert (at(id3)["winner"], id3.to_dict()["leaves"]) == ("hair", 7)
    assert "Split on eyes: it is next in the order given." in str(cls)


def test_clinic_shows_its_bins_and_both_ties(work):
    steps = work("clinic", "id3")
    assert steps.to_dict()["bins"] == {"age": [38, 53]}
    assert ["age", "23", "68", "15", "38,", "53"] in map(str.split, str(steps).splitlines())
    assert at(steps)["winner"] == "weight_range"
    low = at(steps, "weight_range is low")
    assert (low["winner"], low["tied"]) == ("family_history", ["smoking", "age"])
    high = at(steps, "weight_range is high", "family_history is no")
    assert (high["winner"], high["tied"]) == ("smoking", ["age"])
    assert "Split on family_history: it ties with smoking and age" in str(steps)
    assert "Split on smoking: it ties with age" in str(steps)


def test_clinic_ends_in_eight_rules(work):
    nodes = work("clinic", "id3").to_dict()["nodes"]
    rules = {
        ", ".join(each.partition(" is ")[2] for each in node["conditions"]): node["prediction"]
        for node in nodes
        if node["stop"]
    }
    assert rules == {
        "low, yes": "yes",
        "low, no": "no",
        "lowish": "no",
        "medium": "no",
        "highish": "yes",
        "high, yes": "yes",
        "high, no, never": "no",
        "high, no, over 5 years": "yes",
    }


@pytest.mark.parametrize(("name", "cuts"), [("clinic", "30 and 47"), ("database_t", "70 and 85")])
def test_k_means_cuts(work, name, cuts):
    assert f"3 clusters here, and cuts at {cuts}." in str(work(name, "improved-id3", depth=0))


@pytest.mark.parametrize(("errors", "rows", "bound"), [(1, 16, "0.1547"), (5, 14, "0.4829")])
def test_the_upper_error_bound(errors, rows, bound):
    labels = ["a"] * (rows - errors) + ["b"] * errors
    steps = gaintree.steps(pl.DataFrame({"x": labels, "y": labels}), "y", algorithm="improved-id3")
    assert f"1 x {rows} {errors} {bound}" in " ".join(str(steps).split())


def test_the_upper_error_bound_without_errors():
    labels = ["a", "b"] * 6
    steps = gaintree.steps(pl.DataFrame({"x": labels, "y": labels}), "y", algorithm="improved-id3")
    [comparison] = steps.to_dict()["pruning"]
    assert round(comparison["as_subtree"] / 12, 4) == 0.2063
