import pickle

import numpy as np
import polars as pl
import pytest
from awkward_rows import awkward_rows, dated_table
from random_tables import ALGORITHMS, random_table

import gaintree
from gaintree.explain import trimming


def without_rows(model):
    return pickle.loads(pickle.dumps(model))


@pytest.mark.parametrize("seed", range(4))
def test_from_counts_alone_the_default_tree_loses_conditions_and_nothing_else(seed):
    table = dated_table(seed)
    model = without_rows(gaintree.train(table, "label"))
    with pytest.warns(gaintree.GaintreeNote, match="from the tree's counts"):
        rules = model.rules(simplify=True)
    rows = awkward_rows(model, table)
    np.testing.assert_allclose(rules.predict_proba(rows), model.predict_proba(rows), atol=1e-12)
    assert rules.n_conditions < 0.65 * model.rules().n_conditions


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("seed", range(3))
def test_the_counts_are_those_of_the_rows_that_each_rule_takes(algorithm, seed):
    table = random_table(seed).with_columns(n=pl.int_range(pl.len()) % 3 + 0.5)
    model = gaintree.train(table, "label", algorithm=algorithm, count="n")
    rules = model.rules(simplify=True)
    counts = np.zeros((len(rules), len(rules.classes)))
    for rule, label, n in zip(rules.explain(table)["rule"], *table["label", "n"], strict=True):
        counts[rule - 1, label] += n
    np.testing.assert_allclose([rule.counts for rule in rules], counts)
    assert [bool(rule.conditions) for rule in rules] == [True] * (len(rules) - 1) + [False]
    assert len(rules) <= model.n_leaves and rules.n_conditions < model.rules().n_conditions
    assert str(without_rows(model).rules(simplify=True, data=table)) == str(rules)


def test_a_subtree_that_the_tree_repeats_becomes_one_rule():
    bits = np.random.default_rng(0).integers(2, size=(2000, 6)) == 1
    table = pl.DataFrame(bits, list("abcdef")).with_columns(
        y=pl.Series(bits.reshape(-1, 3, 2).all(axis=2).any(axis=1))
    )
    model = gaintree.train(table, "y")
    rules = model.rules(simplify=True)
    assert model.n_leaves == 15
    assert {frozenset(rule.conditions) for rule in rules} == {
        frozenset(f"{name} is true" for name in names) for names in ("ab", "cd", "ef", "")
    }
    assert rules.predict(table).tolist() == table["y"].to_list()


def test_groups_at_two_and_forty_percent_stay_apart():
    table = pl.DataFrame({"x": ["a"] * 500 + ["b"] * 500})
    table = table.with_columns(y=pl.Series([1] * 10 + [0] * 790 + [1] * 200))
    assert sorted(rule.rate for rule in gaintree.train(table, "y").rules(True)) == [0.02, 0.4]


def test_branches_that_say_the_same_are_joined():
    table = pl.DataFrame({"x": list("abcde") * 20, "y": [1, 0, 1, 0, 0] * 20})
    rules = without_rows(gaintree.train(table, "y", algorithm="id3")).rules(simplify=True)
    assert list(map(str, rules)) == ["IF x is a or c THEN 1", "OTHERWISE 0"]


def test_a_textbook_table_is_still_told_right(examples):
    table = pl.read_csv(examples / "clinic.csv")
    rules = gaintree.train(table, "ill", algorithm="id3").rules(simplify=True)
    assert rules.predict(table).tolist() == table["ill"].to_list()
    assert len(rules) < 8


def test_weights_are_copies_and_order_is_nothing():
    table = random_table(0).with_columns(n=pl.int_range(pl.len()) % 3 + 1)
    copies = table[np.repeat(np.arange(table.height), table["n"])].with_columns(n=1).reverse()
    weighed = gaintree.train(table, "label", count="n").rules(simplify=True)
    assert str(weighed) == str(gaintree.train(copies, "label", count="n").rules(simplify=True))


def test_costs_are_kept(examples):
    table = pl.read_csv(examples / "churn.csv")
    churned = (table["churn"] == "yes").to_numpy()
    found = [
        (gaintree.train(table, "churn", **options).rules(True).predict(table) == "yes")[churned]
        for options in ({}, {"costs": 10})
    ]
    assert found[1].mean() > found[0].mean() + 0.03


def test_a_huge_tree_is_cut_back():
    rng = np.random.default_rng(0)
    cells = rng.integers(2, size=(3000, 14))
    table = pl.DataFrame(cells).with_columns(
        y=rng.integers(2, size=3000), n=rng.integers(1, 999, 3000)
    )
    model = without_rows(gaintree.train(table, "y", algorithm="id3", count="n"))
    with pytest.warns(gaintree.GaintreeNote) as notes:
        assert 100 < len(model.rules(simplify=True)) <= 1000 < model.n_leaves
    assert "cut back harder" in str(notes[0].message)


def test_it_works_from_the_estimator():
    table = random_table(0)
    estimator = gaintree.TreeClassifier().fit(table.drop("label"), table["label"])
    notes = estimator.model_.rules(simplify=True).notes
    assert [note for note in notes if "removed no rule" not in note] == []


def test_mistakes_are_named():
    table = random_table(0)
    model = gaintree.train(table, "label")
    for attempt, complaint in [
        (lambda: model.rules(data=table), "only to simplify"),
        (lambda: model.rules(sheet="a"), "applies only to reading `data`"),
        (lambda: model.rules(True, data=table.with_columns(label=7)), "never saw"),
        (lambda: model.rules(True).rules(True), "already simplified"),
        (lambda: model.rules(True).by_risk(), "apply in order"),
    ]:
        with pytest.raises(gaintree.GaintreeError, match=complaint):
            attempt()


def test_a_rule_that_needs_the_earlier_ones_says_otherwise():
    table = pl.DataFrame({"x": [*range(30)] * 9}).with_columns(y=(pl.col("x") // 10).cast(str))
    rules = without_rows(gaintree.train(table, "y", task="classify")).rules(simplify=True)
    assert "removed no rule" in rules.notes[-1]
    taken = rules.explain(table)["rule"].to_numpy()
    for rule, when in zip(rules, rules.to_frame()["conditions"], strict=True):
        meets = [all(eval(each, {"x": x}) for each in rule.conditions) for x in table["x"]]
        assert when.startswith("otherwise") == (meets != (taken == rule.number).tolist())


def test_a_large_table_is_searched_on_a_sample_and_counted_whole(monkeypatch):
    table = random_table(0, n_rows=20_000)
    model = gaintree.train(table, "label")
    whole = model.rules(simplify=True)
    monkeypatch.setattr(trimming, "_SAMPLED_ROWS", 2000)
    rules = model.rules(simplify=True)
    taken = dict(rules.explain(table)["rule"].value_counts().rows())
    assert taken == {rule.number: rule.rows for rule in rules if rule.rows}
    scores = [(each.predict(table) == table["label"].to_numpy()).mean() for each in (rules, whole)]
    assert scores[0] == pytest.approx(scores[1], abs=0.005)
