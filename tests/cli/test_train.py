import os

import pytest
from running import refusal, run

import gaintree


def test_it_says_what_it_read_then_the_tree_then_what_matters_then_the_estimate(churn):
    text = run("train", churn, "--target", "churn").out
    places = [
        text.index(part)
        for part in (
            "5,000 rows and 19 columns: 15 numeric, 4 categorical",
            "Classes: no 86%, yes 14%",
            "all rows",
            "Columns that matter",
            "ccuracy",
        )
    ]
    assert places == sorted(places)
    without = run("train", churn, "--target", "churn", "--no-estimate").out
    assert text.startswith(without)
    assert "ccuracy" not in without


def test_json_describes_the_model_that_python_trains(churn):
    result = run("train", churn, "--target", "churn", "--max-leaves", 5, "--json").json()
    model = gaintree.train(churn, "churn", max_leaves=5)
    assert result["n_leaves"] == model.n_leaves == sum(not x["children"] for x in result["nodes"])
    assert result["importances"] == model.importances
    assert result["nodes"][0]["counts"] == {"no": 4293, "yes": 707}
    assert 0.86 < result["estimate"]["accuracy"] < 1


def test_telco_needs_no_flags(shared, tmp_path):
    data, model = shared / "raw" / "telco_churn.csv", tmp_path / "m.json"
    outcome = run("train", data, "--target", "Churn", "-o", model)
    assert "Left out: customerID" in outcome.out
    assert outcome.err.count("customerID") >= 1
    assert run("show", model, "--json").json()["columns"]["TotalCharges"] == "number"
    assert run("predict", model, data).table().height == 7043


def test_a_report_is_written(churn, tmp_path):
    run("train", churn, "--target", "churn", "--max-leaves", 4, "--report", tmp_path / "page.html")
    assert "<svg" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("flag", ["-o", "--report"])
def test_outputs_are_checked_before_the_table_is_read(flag, tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("x,y\n1,a\n")
    os.symlink(data, tmp_path / "alias")
    for path, expected in [
        (data, "also an input"),
        (tmp_path / "alias", "also an input"),
        (tmp_path, "a folder"),
        (tmp_path / "absent" / "out", "Cannot write"),
        ("-", "a file name"),
    ]:
        assert expected in refusal("train", data, "--target", "no such column", flag, path)
    assert data.read_text() == "x,y\n1,a\n"
    assert sorted(os.listdir(tmp_path)) == ["alias", "data.csv"]


def test_the_model_and_the_report_cannot_share_a_name(churn, tmp_path):
    both = tmp_path / "out"
    assert "Two" in refusal("train", churn, "--target", "churn", "-o", both, "--report", both)


def test_a_failed_run_leaves_the_old_model_whole(churn, tmp_path):
    (tmp_path / "m.json").write_text("old")
    refusal("train", churn, "--target", "absent", "-o", tmp_path / "m.json")
    assert (tmp_path / "m.json").read_text() == "old"


def test_it_says_that_it_took_the_target_as_a_number(churn):
    text = run("train", churn, "--target", "total_day_charge", "--max-leaves", 4).out
    assert "as a number" in text
    assert "R²" in text
    assert "ccuracy" not in text


def test_one_leaf_on_a_classroom_table_opens_with_the_cure(examples):
    text = run("train", examples / "eyes_and_hair.csv", "--target", "group").out
    assert "--algorithm id3" in text.splitlines()[0]


def test_the_steps_of_auto_are_added_to_the_report_on_request(churn, tmp_path):
    flags = "--target", "churn", "--max-leaves", 3, "--no-estimate", "--report", tmp_path / "p.html"
    for more, expected in [((), False), (("--report-steps",), True)]:
        run("train", churn, *flags, *more)
        assert ("Step 1" in (tmp_path / "p.html").read_text(encoding="utf-8")) == expected


def test_constraints_mean_what_they_do_in_python(churn, tmp_path):
    column = "total_day_charge"
    flags = "--min-leaf", "5%", "--monotone", f"{column}=up", "--round-to", f"{column}=5"
    flags += "--columns", column
    run("train", churn, "--target", "churn", "--no-estimate", "-o", tmp_path / "m.json", *flags)
    options = {"min_leaf": 0.05, "monotone": {column: "up"}, "round_to": {column: 5}}
    expected = gaintree.train(churn, "churn", columns=[column], **options)
    assert str(gaintree.load(tmp_path / "m.json")) == str(expected)
    assert column in expected.importances


def test_an_output_does_not_replace_the_validation_table(churn, tmp_path):
    (held_out := tmp_path / "held_out.csv").write_bytes(churn.read_bytes())
    flags = "--target", "churn", "--validation", held_out, "-o", held_out
    assert "also an input" in refusal("train", churn, *flags)
