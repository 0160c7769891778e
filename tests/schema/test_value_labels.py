"""A variable with value labels is read alike in every file, and a model takes code or label."""

import numpy as np
import pandas as pd
import polars as pl
import pyreadstat
import pytest
from running import run

import gaintree

LABELS = {1: "Poor", 3: "Fair", 5: "Great"}
WORDS = ["Poor", "2", "Fair", "4", "Great"]
RATINGS = np.tile([1, 2, 3, 4, 5], 60)
SPENDS = [10.0, 20.0, 30.0, 40.0, 50.0]


@pytest.fixture
def sav(tmp_path):
    def write(columns, labels, name="survey.sav", **declared):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        pyreadstat.write_sav(pd.DataFrame(columns), path, variable_value_labels=labels, **declared)
        return path

    return write


@pytest.fixture
def survey(sav):
    return sav({"rating": RATINGS, "spend": RATINGS * 10.0}, {"rating": LABELS})


def spends(model, table):
    return model.predict(table).round(-1).tolist()


@pytest.mark.parametrize("labels", [LABELS, {1: "Poor", 5: "Great"}])
@pytest.mark.parametrize("held", [[4, 5], [2], [1, 5]])
def test_a_scale_is_read_alike_whatever_values_a_file_holds(sav, labels, held):
    whole = gaintree.read_table(sav({"rating": RATINGS}, {"rating": labels}))["rating"]
    some = gaintree.read_table(sav({"rating": held}, {"rating": labels}))["rating"]
    assert some.dtype == whole.dtype
    assert some.to_list() == [labels.get(code, str(code)) for code in held]


@pytest.mark.usefixtures("either_way")
def test_a_model_takes_codes_or_labels(survey, sav, saved, reloaded, notes_of):
    model = reloaded(gaintree.train(survey, "spend", task="regress"))
    assert spends(model, sav({"rating": [4, 5]}, {"rating": LABELS}, "few.sav")) == [40, 50]
    for cells in ([1, 2, 3, 4, 5], [1.0, 2.0, 3.0, 4.0, 5.0], WORDS):
        frame = pl.DataFrame({"rating": cells})
        assert spends(model, frame) == SPENDS
        assert spends(model, saved(frame)) == SPENDS
        assert not notes_of(model.predict, frame)
    assert spends(model, {"rating": 5}) == [50]


def test_the_command_predicts_from_codes(survey, saved, tmp_path):
    model = tmp_path / "model.json"
    run("train", survey, "--target", "spend", "--no-estimate", "-o", model)
    table = run("predict", model, saved(pl.DataFrame({"rating": [5, 1], "n": [7, 8]}))).table()
    assert table["prediction"].to_list() == ["50", "10"]


def test_a_label_counts_before_its_code_in_another_file(sav, notes_of):
    towns = np.tile([1, 2], 50)
    labels = {"town": {1: "Ashby", 2: "Brook"}}
    model = gaintree.train(sav({"town": towns, "y": towns * 10.0}, labels), "y", task="regress")
    renumbered = sav({"town": [1, 2]}, {"town": {1: "Brook", 2: "Ashby"}})
    assert spends(model, renumbered) == [20, 10]
    assert spends(model, {"town": [1, 2]}) == [10, 20]
    other = sav({"town": [1, 2]}, {"town": {1: "Ashby", 2: "Zeal"}})
    assert "'town'" in notes_of(model.predict, other)


@pytest.mark.parametrize("options", [{}, {"categorical": ["rating"]}])
def test_a_model_of_codes_takes_a_labelled_file(survey, options):
    table = {"rating": RATINGS, "spend": RATINGS * 10.0}
    model = gaintree.train(table, "spend", task="regress", **options)
    assert spends(model, survey)[:5] == SPENDS


def test_options_give_the_codes_as_numbers_or_put_them_in_order(survey):
    assert gaintree.read_table(survey, numeric=["rating"])["rating"].to_list() == RATINGS.tolist()
    reversed_scale = gaintree.read_table(survey, ordered={"rating": [5, 4, 3, 2, 1]})
    assert reversed_scale["rating"].dtype == pl.Enum(WORDS[::-1])


def test_labelled_waves_are_times_in_the_order_of_their_codes(sav):
    path = sav({"wave": RATINGS, "x": RATINGS % 2, "y": np.arange(300) % 2}, {"wave": LABELS})
    assert gaintree.train(path, "y", time="wave").training.times.tolist() == RATINGS.tolist()


def test_a_measurement_with_a_labelled_value_stays_a_number(sav, reloaded):
    ages = np.tile(np.arange(20, 91), 5)
    path = sav({"age": ages, "old": ages > 60}, {"age": {90: "Ninety or more"}})
    model = reloaded(gaintree.train(path, "old"))
    assert "age <= 60" in str(model)
    assert model.predict({"age": ["Ninety or more", "30"]}).tolist() == [1, 0]


@pytest.mark.usefixtures("either_way")
def test_a_labelled_target_is_scored_from_codes_or_labels(sav, saved, reloaded):
    path = sav({"x": RATINGS + 0.5, "rating": RATINGS}, {"rating": LABELS})
    model = reloaded(gaintree.train(path, "rating"))
    assert model.predict({"x": [1.5, 4.5]}).tolist() == ["Poor", "4"]
    codes = pl.DataFrame({"x": [4.5, 5.5], "rating": [4, 5]})
    words = codes.with_columns(rating=pl.Series(["4", "Great"]))
    few = sav(codes.to_dict(as_series=False), {"rating": LABELS}, "few.sav")
    for table in (codes, saved(codes), words, few):
        assert gaintree.evaluate(table, model=model).accuracy == 1


def test_a_labelled_target_can_be_predicted_as_its_codes(sav):
    path = sav({"x": RATINGS + 0.5, "rating": RATINGS}, {"rating": LABELS})
    model = gaintree.train(path, "rating", task="regress")
    assert model.predict({"x": [1.5, 5.5]}).round().tolist() == [1, 5]
    words = {"x": [1.5, 4.5, 5.5], "rating": ["Poor", "4", "Great"]}
    assert gaintree.evaluate(words, model=model).rmse < 0.1


@pytest.mark.usefixtures("either_way")
def test_the_files_of_a_folder_agree(sav, tmp_path):
    for name, codes in (("a", RATINGS[RATINGS > 3]), ("b", RATINGS)):
        sav({"rating": codes, "spend": codes * 10.0}, {"rating": LABELS}, f"waves/{name}.sav")
    model = gaintree.train(tmp_path / "waves" / "*.sav", "spend", task="regress")
    assert model.fitted.schema.columns[0].levels == tuple(WORDS)
    assert spends(model, {"rating": [1, 2, 3, 4, 5]}) == SPENDS


@pytest.mark.parametrize("how", ["declared", "by code", "by label"])
def test_a_missing_value_is_missing_as_code_and_as_label(sav, reloaded, how):
    answers = np.tile([1, 2, 9], 40)
    table = {"answer": answers, "y": np.tile([10.0, 20.0, 90.0], 40)}
    declared = {"missing_ranges": {"answer": [9]}} if how == "declared" else {}
    missing = {"declared": None, "by code": {"answer": [9]}, "by label": ["Refused"]}[how]
    path = sav(table, {"answer": {1: "Yes", 2: "No", 9: "Refused"}}, **declared)
    model = reloaded(gaintree.train(path, "y", task="regress", missing=missing))
    assert model.fitted.schema.columns[0].levels == ("No", "Yes")
    assert spends(model, {"answer": ["9", "Refused", None, "1"]}) == [90, 90, 90, 10]


def test_labels_that_are_other_codes_are_taken_as_labels(sav):
    codes = np.tile([1, 2, 3], 40)
    path = sav({"children": codes, "y": codes * 10.0}, {"children": {1: "0", 2: "1", 3: "2+"}})
    model = gaintree.train(path, "y", task="regress")
    assert any("takes the labels only" in note for note in model.notes)
    assert spends(model, {"children": ["0", "1", "2+"]}) == [10, 20, 30]
    assert spends(model, path)[:3] == [10, 20, 30]


def test_a_saved_model_keeps_no_code_or_label_that_it_does_not_use(sav, tmp_path):
    plans = np.array([7101, 7102] * 99 + [7177] * 2)
    table = {
        "plan": plans,
        "illness": np.repeat([8101, 8102], 100),
        "age": np.arange(200) // 2 % 50,
        "y": plans == 7101,
    }
    labels = {
        "plan": {7101: "Gold", 7102: "Tin", 7177: "Secret plan"},
        "illness": {8101: "Secret gout", 8102: "Secret pox", 8199: "Secret refusal"},
        "age": {8177: "Secret age"},
    }
    path = sav(table, labels, missing_ranges={"illness": [8199]})
    gaintree.train(path, "y").save(tmp_path / "model.json")
    content = (tmp_path / "model.json").read_text()
    assert '"7101"' in content
    for secret in ("Secret", '"7177"', '"8101"', '"8102"', '"8199"', "8177.0"):
        assert secret not in content


def test_an_edit_of_a_saved_model_learns_the_codes_of_a_new_column(sav, reloaded):
    x = np.arange(300) % 2
    path = sav({"x": x, "rating": RATINGS, "y": x * 1000.0 + RATINGS * 10}, {"rating": LABELS})
    model = reloaded(gaintree.train(path, "y", task="regress", max_leaves=2))
    edited = reloaded(model.edit(path, node=1, split="rating is Great"))
    assert spends(edited, {"x": 0, "rating": 5}) == [50]


def test_an_edit_takes_codes_for_the_labels_that_the_model_knows(survey, sav):
    model = gaintree.train(survey, "spend", task="regress", max_leaves=2)
    codes = {"rating": RATINGS, "spend": RATINGS * 10.0}
    for table in (codes, sav(codes, {"rating": LABELS | {4: "Good"}}, "later.sav")):
        edited = model.edit(table, node=0, split="rating is Great")
        assert edited.fitted.schema.columns[0].levels == tuple(WORDS)
        assert spends(edited, {"rating": 5}) == [50]
