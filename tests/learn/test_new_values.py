"""An edit sees the values of the table that it is given."""

import pickle

import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError


def customers(**outcomes):
    rows = [(city, outcome) for city, outcome in outcomes.items() for _ in range(40)]
    return pl.DataFrame(rows, ["city", "churn"], orient="row")


THEN = customers(Bath="stay", York="leave")
NOW = customers(Bath="stay", York="stay", Hull="leave")


@pytest.mark.parametrize("algorithm", ["auto", "id3", "c45", "cart"])
@pytest.mark.parametrize("edit", [{"regrow": True}, {"split": "city is Hull"}, {"split": "city"}])
def test_a_new_city(algorithm, edit):
    model = pickle.loads(pickle.dumps(gaintree.train(THEN, "churn", algorithm=algorithm)))
    edited = model.edit(NOW, node=0, **edit)
    assert edited.predict(NOW).tolist() == NOW["churn"].to_list()
    assert "Hull" in str(edited)


def test_a_split_above_names_the_new_value_that_it_takes():
    edited = gaintree.train(THEN, "churn").edit(NOW, node=1, regrow=True)
    assert edited.predict(NOW).tolist() == NOW["churn"].to_list()
    assert "city is Hull" in edited.explain(NOW)["reason"][-1]


def test_a_new_rare_value_is_pooled(tmp_path):
    table = pl.concat([NOW, pl.DataFrame({"city": ["Zennor"], "churn": ["leave"]})])
    gaintree.train(THEN, "churn").edit(table, node=0, regrow=True).save(tmp_path / "m.json")
    assert "Zennor" not in (tmp_path / "m.json").read_text()


def test_a_new_value_of_an_ordered_column_needs_its_place():
    model = gaintree.train(THEN, "churn", ordered={"city": ["Bath", "York"]})
    with pytest.raises(GaintreeError, match="new values: 'Hull'"):
        model.edit(NOW, node=0, regrow=True)
    edited = model.edit(NOW, node=0, regrow=True, ordered={"city": ["Hull", "Bath", "York"]})
    assert edited.predict(NOW).tolist() == NOW["churn"].to_list()
    below = model.edit(NOW, node=1, regrow=True, ordered={"city": ["Hull", "Bath", "York"]})
    assert below.predict(NOW).tolist() == NOW["churn"].to_list()


def test_a_column_of_0_and_1_that_now_holds_2():
    then = pl.DataFrame({"calls": [0, 1] * 40, "churn": ["stay", "leave"] * 40})
    now = pl.DataFrame({"calls": [0, 2] * 40, "churn": ["stay", "leave"] * 40})
    assert "calls > 0" in str(gaintree.train(then, "churn").refit(now))


def test_a_new_value_is_listed_only_where_its_rows_go_and_leaves_with_its_split(tmp_path):
    def table(*groups):
        rows = [group for group in groups for _ in range(40)]
        return pl.DataFrame(rows, ["age", "city", "churn"], orient="row")

    then = [(20, "Bath", "stay"), (20, "York", "leave")] + [(60, "York", "stay")] * 4
    now = table(*then, (60, "Hull", "leave"))
    model = gaintree.train(table(*then), "churn", split_first=["age"])
    imposed = model.edit(now, node=2, split="city is Hull")
    assert str(imposed.rules()).count("is Hull") == 1
    imposed.edit(now, node=2, prune=True).save(tmp_path / "m.json")
    assert "Hull" not in (tmp_path / "m.json").read_text()


def test_a_refit_learns_a_new_value_so_that_its_own_table_passes_a_check():
    refitted = gaintree.train(THEN, "churn").refit(NOW)
    assert "Hull" in str(refitted)
    assert not gaintree.check(refitted, NOW).changed


def test_an_edit_keeps_a_value_whose_rows_meet_no_test_of_its_column():
    groups = [(20, "Bath", "stay"), (20, "York", "leave")] + [(60, "Hull", "stay")] * 2
    rows = [group for group in groups for _ in range(40)]
    table = pl.DataFrame(rows, ["age", "city", "churn"], orient="row")
    model = gaintree.train(table, "churn", split_first=["age"])
    assert "Hull" not in str(model)
    assert not gaintree.check(model.edit(table, node=2, name="Retired"), table).changed
