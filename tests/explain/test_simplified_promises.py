"""Simplified rules keep a tree's constraints and names."""

import numpy as np
import polars as pl
import pytest

import gaintree


@pytest.fixture(scope="module")
def credit(examples):
    return gaintree.read_table(examples / "credit.csv")


@pytest.mark.parametrize("positive", [None, "good"])
@pytest.mark.parametrize("saved", [False, True])
def test_rules_stay_monotone(credit, positive, saved, tmp_path):
    model = gaintree.train(credit, "Status", monotone={"Income": "down"})
    if saved:
        model.save(tmp_path / "m.json")
        model = gaintree.load(tmp_path / "m.json")
    rules = model.rules(simplify=True, positive=positive)
    incomes = range(0, 400, 10)
    bad = [rules.predict_proba(credit[:1000].with_columns(Income=each))[:, 0] for each in incomes]
    assert np.diff(bad, axis=0).max() <= 0
    assert np.ptp(bad, axis=0).max() > 0.1


@pytest.mark.parametrize("names", [("Refer", "Refer"), ("Refer", "Decline"), ("Refer", "")])
def test_every_row_keeps_its_segment(credit, names):
    model = gaintree.train(credit, "Status")
    leaf = max(model.fitted.ends.tolist(), key=model.fitted.rows.item)
    model = model.edit(credit, node=leaf, split="Age <= 40")
    for node, name in zip(model.fitted.tree.children(leaf), names, strict=True):
        model = model.edit(credit, node=node, name=name)
    rules = model.rules(simplify=True)
    shuffled = credit.select(pl.col(name).shuffle(at) for at, name in enumerate(credit.columns))
    for table in (credit, shuffled):
        assert rules.explain(table)["segment"].equals(model.explain(table)["segment"])
    assert len(rules) < model.n_leaves
    assert sum(bool(rule.name) for rule in rules) == len(set(names) - {""})
