"""The figures of the classroom tables, as the steps show them."""

import polars as pl
import pytest

import gaintree

MELON_COLUMNS = ["色泽", "根蒂", "敲声", "纹理", "脐部", "触感"]


@pytest.fixture(scope="module")
def work(examples):
    targets = {"buys_computer": "buys", "clinic": "ill", "database_t": "label"}
    targets |= {"eyes_and_hair": "group", "play_tennis": "play"}
    targets |= {"watermelon": "好瓜", "watermelon_blanks": "好瓜"}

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
        if node["stop"] not in (None, "empty")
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


def flat(steps):
    return " ".join(str(steps).split())


def test_clinic_lists_the_values_in_each_bin_and_the_discretised_table(work):
    text = flat(work("clinic", "id3"))
    assert "age <= 38 23, 25, 27, 30 38 < age <= 53 39, 41, 43, 45, 46, 47 age > 53 62," in text
    assert "4 yes up to 5 years 38 < age <= 53 lowish no" in text
    assert "They are {23, 25, 27, 30}, {39," in flat(work("clinic", "improved-id3", depth=0))


def test_order_breaks_a_tie(work):
    steps = work("clinic", "id3", order=["age"])
    assert at(steps, "weight_range is low")["winner"] == "age"
    assert "and comes first in the order given" in flat(steps)


def test_play_tennis_by_gini(work):
    steps = work("play_tennis", "cart", pruning="none")
    root, after = at(steps), {"outlook": 0.3571, "temp": 0.4429, "humidity": 0.3673, "wind": 0.4286}
    assert (round(root["gini"], 4), figures(root, "expected_gini")) == (0.4592, after)
    outlook, temp, *_ = ([b["condition"] for b in each["branches"]] for each in root["candidates"])
    assert "outlook is overcast" in outlook
    assert "temp is hot" in temp
    assert [round(s["expected_gini"], 4) for s in root["candidates"][0]["tried"]] == [
        0.3571,
        0.3937,
        0.4571,
    ]
    assert at(steps, "outlook is overcast")["rows"] == ["D3", "D7", "D12", "D13"]
    assert "Gini(S) = 1 - (5/14)² - (9/14)² = 0.4592" in str(steps)


def test_play_tennis_lists_every_link_whatever_alpha_is_given(work):
    for alpha, leaves in ((0, 7), (0.06, 3), (0.2, 1)):
        record = work("play_tennis", "cart", ccp_alpha=alpha).to_dict()
        alphas = [each["alpha"] for each in record["pruning"]]
        # Five rows of Gini 8/25 need two more leaves to be pure; the root then has three leaves.
        assert alphas == pytest.approx([5 / 14 * 8 / 25 / 2] * 4 + [(45 / 98 - 16 / 70) / 2] * 2)
        assert record["leaves"] == leaves


def test_watermelon_gains_and_midpoints(work):
    steps = work("watermelon", "id3", number_split="threshold", threshold="midpoint")
    gains = [0.1081, 0.1427, 0.1408, 0.3806, 0.2892, 0.0060, 0.2624, 0.3493]
    assert figures(at(steps)) == dict(zip([*MELON_COLUMNS, "密度", "含糖率"], gains, strict=True))
    density, sugar = at(steps)["candidates"][-2:]
    assert density["branches"][0]["condition"] == "密度 <= 0.3815"
    assert sugar["branches"][0]["condition"] == "含糖率 <= 0.126"
    assert len(density["tried"]) == len(sugar["tried"]) == 16
    assert at(steps, "纹理 is 清晰")["rows"] == ["1", "2", "3", "4", "5", "6", "8", "10", "15"]


def test_midpoints_are_the_decimals_that_a_sum_by_hand_gives(work):
    for column in at(work("watermelon", "cart", depth=0))["candidates"][-2:]:
        cuts = [each["branches"][0]["condition"].split()[-1] for each in column["tried"]]
        assert max(map(len, cuts)) == len("0.3815")


def test_watermelon_has_an_empty_branch(work):
    steps = work("watermelon", "id3", columns=MELON_COLUMNS)
    empty = at(steps, "纹理 is 清晰", "根蒂 is 稍蜷", "色泽 is 浅白")
    assert (empty["rows"], empty["stop"], empty["prediction"]) == ([], "empty", "是")
    assert "Result: 8 leaves and 1 empty branch" in str(steps)


def test_watermelon_with_blanks(work):
    steps = work("watermelon_blanks", "id3", missing=["-"], missing_policy="share")
    gains = [0.2520, 0.1712, 0.1448, 0.4236, 0.2888, 0.0057]
    assert figures(at(steps)) == dict(zip(MELON_COLUMNS, gains, strict=True))
    assert "S = {1, 2, 3, 4, 5, 6, 8 × 0.467, 10 × 0.467, 15}" in flat(steps)


def test_watermelon_stops_early_on_its_validation_rows(examples):
    table = pl.read_csv(examples / "watermelon.csv").drop("密度", "含糖率")
    held = pl.col("编号").is_in([4, 5, 8, 9, 11, 12, 13])
    options = {"algorithm": "id3", "order": ["脐部"], "validation": table.filter(held)}
    steps = gaintree.steps(table.filter(~held), "好瓜", pruning="early-stop", **options)
    assert max(len(node["path"]) for node in steps.to_dict()["nodes"]) == 1
    assert at(steps, "脐部 is 凹陷")["rows"] == ["1", "2", "3", "14"]
    assert "the validation accuracy from 57.1% to 71.4%." in flat(steps)
    assert "That is no better, so this is a leaf: 是 (4/1)." in flat(steps)


def test_zhous_pruning_comes_out_as_in_the_book(examples):
    table = pl.read_csv(examples / "watermelon.csv").drop("密度", "含糖率")
    held = pl.col("编号").is_in([4, 5, 8, 9, 11, 12, 13])
    options = {"algorithm": "id3", "order": ["脐部"], "validation": table.filter(held)}

    def pruned(pruning):
        steps = gaintree.steps(table.filter(~held), "好瓜", pruning=pruning, ties="zhou", **options)
        model = gaintree.train(table.filter(~held), "好瓜", pruning=pruning, ties="zhou", **options)
        right = model.predict(table.filter(held)) == table.filter(held)["好瓜"].to_numpy()
        assert right.sum() == 5
        assert str(model.rules(positive="否")) == str(model.rules())
        return str(steps), str(model.rules()).splitlines()

    text, rules = pruned("early-stop")
    assert "accuracy from 42.9% to 71.4%" in " ".join(text.split())
    assert sorted(rules) == [
        "IF 脐部 = 凹陷 THEN 好瓜 = 是",
        "IF 脐部 = 平坦 THEN 好瓜 = 否",
        "IF 脐部 = 稍凹 THEN 好瓜 = 是",
    ]
    text, rules = pruned("reduced-error")
    assert "42.9%" in text
    assert "IF 脐部 = 凹陷 THEN 好瓜 = 是" in rules
    assert "IF 脐部 = 稍凹 AND 根蒂 = 稍蜷 AND 色泽 = 乌黑 THEN 好瓜 = 是" in rules
    assert len(rules) == 7


def test_classification_error(work):
    steps = work("play_tennis", "id3", criterion="error")
    assert figures(at(steps))["outlook"] == round(1 / 14, 4)
    assert "Error(S) = 1 - 9/14 = 0.3571" in str(steps)


def test_sums_of_squares_are_those_of_li_hangs_example():
    y = [5.56, 5.70, 5.91, 6.40, 6.80, 7.05, 8.90, 8.70, 9.00, 9.05]
    table = {"x": [float(x) + 0.5 for x in range(10)], "y": y}
    text = str(gaintree.steps(table, "y", algorithm="cart", pruning="none", max_depth=1))
    assert "SSE(S) = 19.1142" in text
    assert "SSE(x) = 1.8581 + 0.0719 = 1.9300" in text
