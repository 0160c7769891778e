"""Which columns are learned from, what counts as a class, and how names survive."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from running import refusal, run

import gaintree
from gaintree import GaintreeError, GaintreeNote


def customers(n_rows=400):
    random = np.random.default_rng(0)
    income = random.normal(50, 10, n_rows)
    words = np.array(["late", "bill", "call", "happy", "moved", "price", "slow", "asked", "plan"])
    return pl.DataFrame(
        {
            "customer_id": [f"C-{each:05}" for each in random.permutation(n_rows)],
            "row": np.arange(1, n_rows + 1),
            "comment": [" ".join(random.choice(words, 8)) for _ in range(n_rows)],
            "income": income,
            "y": np.where(income > 55, "yes", "no"),
        }
    )


def test_ids_row_numbers_and_free_text_are_left_out_and_a_measurement_is_kept(trained):
    outcome, model = trained(customers())
    shown = run("show", model, "--json").json()
    assert set(shown["left_out"]) == {"customer_id", "row", "comment"}
    assert shown["columns"] == {"income": "number"}
    assert all(word in outcome.err for word in (*shown["left_out"], "--categorical", "--numeric"))


def test_the_way_to_keep_a_left_out_column_works():
    with pytest.warns(GaintreeNote) as notes:
        model = gaintree.train(customers(), "y", numeric=["row"], categorical=["customer_id"])
    assert list(model.fitted.schema.left_out) == ["comment"]
    assert any("comment" in str(note.message) for note in notes)


def test_distinct_whole_measurements_are_kept():
    salary = np.random.default_rng(0).choice(np.arange(20_000, 200_000), 300, replace=False)
    model = gaintree.train({"salary": salary, "y": salary > 90_000}, "y")
    assert list(model.importances) == ["salary"]


@pytest.mark.parametrize("classes", [(0, 1), (False, True), (1.0, 2.5), (-3, 10), ("a", "b")])
@pytest.mark.parametrize("library", [pl, pd])
def test_labels_come_back_in_their_own_type(classes, library):
    table = library.DataFrame({"x": [1.5, 2.5] * 20, "y": list(classes) * 20})
    predicted = gaintree.train(table, "y").predict(table).tolist()
    assert predicted == list(classes) * 20
    assert {type(each) for each in predicted} == {type(classes[0])}


def test_a_label_of_zeros_and_ones_is_printed_as_typed(trained, saved):
    table = pl.DataFrame({"x": [1.5, 2.5] * 20, "y": [0, 1] * 20})
    predicted = run("predict", trained(table)[1], saved(table)).table()
    assert predicted.columns == ["x", "y", "prediction", "p_0", "p_1"]
    assert predicted["prediction"].equals(predicted["y"])


def test_names_and_values_are_kept_as_typed(trained, saved):
    odd = ['a,b "c"', "<b>&amp;", "中文 值", "[bold]x[/bold]"]
    table = pl.DataFrame(
        {
            "age (years)": [20, 60] * 80,
            "age-years": [1, 1, 2, 2] * 40,
            '类别, "<&>"': np.repeat(odd, 40),
        }
    )
    label = [odd[(age > 20) + years + (kind in odd[:2]) - 1] for age, years, kind in table.rows()]
    table = table.with_columns(y=pl.Series(label))
    outcome, model = trained(table, "--algorithm", "c45")
    for text in (outcome.out, run("show", model).out, run("rules", model).out):
        assert all(each in text for each in [*table.columns, *odd])
    predicted = run("predict", model, saved(table)).table()
    assert predicted.columns == [*table.columns, "prediction", *(f"p_{k}" for k in sorted(odd))]
    assert predicted["prediction"].to_list() == label


def test_true_duplicate_names_are_refused(tmp_path):
    (tmp_path / "twice.csv").write_text("age,age,y\n" + "1,2,a\n3,4,b\n" * 10)
    assert "age" in refusal("train", tmp_path / "twice.csv", "--target", "y")
    with pytest.raises(GaintreeError, match="age"):
        gaintree.train(pd.DataFrame([[1, 2, "a"], [3, 4, "b"]], columns=["age", "age", "y"]), "y")


@pytest.mark.parametrize("n_levels", [300, 5000])
def test_many_categories_are_used_when_they_tell_and_not_when_they_are_noise(n_levels):
    random = np.random.default_rng(n_levels)
    codes, real = random.integers(n_levels, size=30_000), random.integers(2, size=30_000)
    codes[: 5 * n_levels] = np.arange(5 * n_levels) % n_levels
    columns = {"town": np.char.add("t", codes.astype(str)), "real": real}
    noisy = random.random(30_000) < np.where(real, 0.4, 0.2)
    assert list(gaintree.train(pl.DataFrame(columns), noisy).importances) == ["real"]
    model = gaintree.train(pl.DataFrame(columns), codes % 2)
    assert model.n_leaves == 2
    assert (model.predict(pl.DataFrame(columns)) == codes % 2).all()


@pytest.mark.parametrize("algorithm", ["auto", "cls", "id3", "improved-id3", "c45"])
@pytest.mark.parametrize("values", [["p", "q"], [1.5, 2.5]])
def test_of_two_identical_columns_the_earlier_wins(algorithm, values):
    for first, second in ("ab", "ba"):
        table = pl.DataFrame({first: values * 20, second: values * 20, "y": ["n", "y"] * 20})
        assert list(gaintree.train(table, "y", algorithm=algorithm).importances) == [first]


ONE_LEAF = {
    "one class": {"x": [1.5, 2.5] * 10, "y": ["a"] * 20},
    "one row": {"x": [1.5], "y": ["a"]},
    "a column of noise": {"x": ["p", "p", "q", "q"] * 10, "y": ["a", "b"] * 20},
    "a constant column": {"x": ["p"] * 40, "y": ["a", "b"] * 20},
    "only an ID": {"id": [f"C{each}" for each in range(200)], "y": ["a", "b"] * 100},
}


@pytest.mark.parametrize("case", ONE_LEAF)
def test_every_command_handles_a_tree_of_one_leaf(case, saved, tmp_path):
    data, model = saved(pl.DataFrame(ONE_LEAF[case])), tmp_path / "model.json"
    outcome = run("train", data, "--target", "y", "-o", model, "--report", tmp_path / "page.html")
    assert "1 leaf" in outcome.out
    assert "leaf" in outcome.err, "a note says why it did not split"
    predicted = run("predict", model, data, "--why").table()
    assert predicted["prediction"].to_list() == ["a"] * len(ONE_LEAF[case]["y"])
    for words in (
        ["show", model],
        ["show", model, "--node", 0],
        ["show", model, "--json"],
        ["rules", model],
        *(["export", model, "--to", form] for form in ("sql", "python", "svg", "dot")),
        ["steps", data, "--target", "y"],
        ["evaluate", data, "--model", model],
    ):
        assert run(*words).out.strip()
