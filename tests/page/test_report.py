"""gaintree.report, and what the page says."""

import html
import re
import shutil

import pytest
from awkward_tables import model_of_depth, model_of_leaves
from running import run

import gaintree
from gaintree.page import form


def words(page):
    body = re.sub(r"<(script|style)\b.*?</\1>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def test_the_findings_are_the_tables_own_figures():
    table = {
        "plan": ["monthly", "monthly", "yearly", "yearly"],
        "churn": ["yes", "no", "yes", "no"],
        "n": [715, 321, 215, 2249],
    }
    text = words(gaintree.report(table, "churn", count="n").html)
    for sentence in (
        "Highest rate 69% churn 1,036 rows, 2.6x average",
        "Lowest rate 9% churn 2,464 rows, 0.3x average",
        "Overall, 27% churn. That is 930 of 3,500 rows.",
        "30% of the rows account for 77% of these cases.",
        "On rows it has not seen, the tree is right 85% of the time.",
        "Always guessing the commonest class is right 73% of the time.",
        "Acting on the top 20% reaches 52% of the cases.",
    ):
        assert sentence in text


def test_a_tiny_group_makes_no_headline():
    table = {"g": list("abbcc"), "sold": [1, 1, 0, 1, 0], "n": [3, 300, 200, 50, 950]}
    text = words(gaintree.report(table, "sold", count="n", algorithm="id3").html)
    assert "Highest rate in a sizeable group 60% sold 500 rows" in text


def test_the_command_the_function_and_the_model_write_one_page(examples, tmp_path, churn_page):
    data, paths = examples / "churn.csv", [tmp_path / name for name in ("a.html", "b.html")]
    run("train", data, "--target", "churn", "--max-leaves", 8, "--report", paths[0])
    gaintree.report(data, "churn", path=paths[1], max_leaves=8)
    assert {path.read_text(encoding="utf-8") for path in paths} == {churn_page}
    accuracy = gaintree.evaluate(data, "churn", max_leaves=8).accuracy
    assert f"Accuracy {accuracy:.1%}" in words(churn_page)


def test_a_saved_model_says_what_it_lacks_and_is_scored_on_a_table(churn, examples, tmp_path):
    churn.save(tmp_path / "model.json")
    loaded = gaintree.load(tmp_path / "model.json")
    alone = words(gaintree.report(loaded).html)
    assert "made from a saved model alone" in alone and "The steps need the training rows" in alone
    scored = words(gaintree.report(loaded, examples / "churn.csv").html)
    assert "On the table it was scored on" in scored and "rows it has not seen" not in scored


def test_a_fitted_estimator_has_a_report():
    estimator = gaintree.TreeClassifier().fit([[0.5], [1.5]] * 20, ["no", "yes"] * 20)
    assert "40 rows" in words(gaintree.report(estimator).html)


def test_mistakes_are_refused(churn, examples, tmp_path):
    data = shutil.copy(examples / "clinic.csv", tmp_path)
    for call, message in (
        (lambda: gaintree.report(data), "Give `target`"),
        (lambda: gaintree.report(data, "ill", path=data), "also an input"),
        (lambda: gaintree.report(data, "ill").save(data), "also an input"),
        (lambda: gaintree.report(data, "ill", path=tmp_path / "no" / "x.html"), "Cannot write"),
        (lambda: gaintree.report(churn, max_leaves=3), "does not apply to a trained model"),
        (lambda: gaintree.report(churn, sheet="a"), "only to reading"),
        (lambda: gaintree.report(churn.rules()), "describes a tree"),
    ):
        with pytest.raises(gaintree.GaintreeError, match=message):
            call()
    assert (tmp_path / "clinic.csv").read_bytes() == (examples / "clinic.csv").read_bytes()


def test_a_huge_tree_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(form, "MOST_PROBABILITIES", 10_000)
    page = gaintree.Model(model_of_leaves(4096).fitted).report().html
    text = words(page)
    assert re.search(r"Only the 3,00\d largest of 5,461 nodes are drawn", text)
    assert "the 1,500 largest of 4,096 rules" in text and "too large for a form" in text
    assert len(page) < 6_000_000


def test_depth_is_no_limit():
    assert "1,201 leaves" in words(model_of_depth(1200).report().html)


def test_the_telco_page_is_small_enough_to_mail(shared):
    page = gaintree.report(shared / "raw/telco_churn.csv", "Churn").html
    assert len(page.encode()) < 400_000
    assert not re.search(r"\d{4}-[A-Z]{5}", page)
