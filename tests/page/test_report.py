"""gaintree.report, and what the page says."""

import html
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from awkward_tables import model_of_depth, model_of_leaves
from running import run

import gaintree
from gaintree.page import form
from gaintree.tree.edit_wording import edit_lines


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
        "Highest rate · rule 1 69% churn 715 of 1,036 rows, 2.6x average",
        "Lowest rate · rule 2 8.7% churn 215 of 2,464 rows, 0.3x average",
        "Overall, 27% churn. That is 930 of 3,500 rows.",
        "30% of the rows account for 77% of these cases.",
        "It catches 77% of the “churn” cases and misses 23%.",
        "Of the rows that it flags, 69% are real cases.",
        "Over all rows it is right 85% of the time. "
        "Always guessing one class, chosen in training, is right 73%.",
        "The 20% of rows that it ranks highest hold 52% of the cases.",
        "The first split is on plan in 5 of 5 folds.",
    ):
        assert sentence in text


def test_a_tiny_group_makes_no_headline():
    table = {"g": list("abbcc"), "sold": [1, 1, 0, 1, 0], "n": [3, 300, 200, 50, 950]}
    text = words(gaintree.report(table, "sold", count="n", algorithm="id3").html)
    assert "Highest rate in a sizeable segment · rule 2 60% sold 300 of 500 rows" in text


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
    assert "made from a saved model alone" in alone
    scored = words(gaintree.report(loaded, examples / "churn.csv").html)
    assert "on its own training rows" in scored and "grown on other rows" not in scored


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
    monkeypatch.setattr(form, "MOST_OUTPUTS", 10_000)
    page = gaintree.Model(model_of_leaves(4096).fitted).report().html
    text = words(page)
    assert re.search(r"Only the 3,00\d largest of 5,461 nodes are drawn", text)
    assert "the 1,500 largest of 4,096 rules" in text and "no form that tries a case" in text
    assert len(page) < 6_000_000


def test_depth_is_no_limit():
    assert "1,201 leaves" in words(model_of_depth(1200).report().html)


def test_the_telco_page_is_small_enough_to_mail(telco_pages):
    _, page = telco_pages[24]
    assert len(page.encode()) < 400_000
    assert not re.search(r"\d{4}-[A-Z]{5}", page)


def plans(*counts):
    return {"plan": ["monthly"] * 2 + ["yearly"] * 2, "churn": ["yes", "no"] * 2, "n": counts}


def test_a_rare_class_leads_with_the_cases_found_and_has_decimals():
    text = words(gaintree.report(plans(84, 916, 18, 8982), "churn", count="n").html)
    lead = "had not seen The 10% of rows that it ranks highest hold 82% of the cases."
    assert f"{lead} That is 84 of 102 cases, 8.2x as many" in text
    assert "8.4% churn 84 of 1,000 rows" in text and "0.2% churn 18 of 9,000 rows" in text


def test_a_new_table_headlines_its_own_rates():
    model = gaintree.train(plans(700, 300, 200, 1800), "churn", count="n")
    text = words(model.report(plans(80, 120, 30, 170)).html)
    assert "New table: 400 rows, 28% churn" in text
    assert "40% churn 80 of 200 rows, 1.5x average. In training: 70% churn." in text


def test_a_new_table_may_have_a_new_class():
    model = gaintree.train(plans(700, 300, 200, 1800), "churn", count="n", costs=2)
    table = plans(80, 120, 30, 170) | {"churn": ["yes", "no", "yes", "paused"]}
    assert "40% yes 80 of 200 rows" in words(model.report(table).html)


def test_a_numeric_target_has_its_figures_in_its_own_units():
    def houses(large):
        prices = [*range(100_000, 201_000, 1000), *range(large, large + 101_000, 1000)]
        return {"size": ["small"] * 101 + ["large"] * 101, "price": [f"${p:,}" for p in prices]}

    model = gaintree.train(houses(400_000), "price")
    page = model.report().html
    for sentence in (
        "$450,000 price 101 rows, 1.5x average",
        "median $450,000, quartiles $425,000 to $475,000",
        "The mean price is $300,000.",
        f"Its predictions are off by ${gaintree.evaluate(houses(400_000), 'price').mae:,.0f} on",
        "Predicted against actual",
    ):
        assert sentence in words(page)
    assert "Confusion" not in page and not re.search(r"\bnan\b", words(page))
    later = words(model.report(houses(500_000)).html)
    assert "$550,000 price 101 rows, 1.6x average. In training: mean $450,000." in later
    assert "median $550,000 $525,000 to $575,000" in later


def test_a_suspect_column_and_the_grouping_stand_beside_every_score():
    rng = np.random.default_rng(0)
    died = rng.random(2000) < 0.3
    cause = np.where(died & (rng.random(2000) < 0.99), rng.choice(["heart", "lung"], 2000), None)
    table = {"ward": np.arange(2000) % 40, "age": rng.random(2000), "cause": cause, "died": died}
    page = gaintree.report(table, "died", group="ward").html
    for section in ('id="trust"', 'id="scores"'):
        text = words(re.split("</section>|<details", page.partition(section)[2])[0])
        assert "cause nearly gives died away" in text and "none of the same ward" in text


def test_an_edited_tree_lists_its_edits_and_is_not_given_the_recipes_score(churn, examples):
    data, leaf = examples / "churn.csv", churn.rules()[0].number
    edited = churn.edit(data, node=leaf, split="account_length <= 100")
    edited = edited.edit(data, node=leaf, name="Loyal <core>")
    page = edited.report().html
    text = words(page)
    assert all(line in text for line in edit_lines(edited.fitted)) and len(edited.fitted.edits) == 2
    assert page.count("<strong>Loyal &lt;core&gt;") == 2 and "account_length (imposed)" in page
    assert "edited tree on its own training rows" in text and "cross-validation" not in text
    assert "Loyal &lt;core&gt;" in edited.to_svg() and "Loyal <core>" in edited.to_dot()


def test_stale_counts_are_said_to_be_stale(churn):
    model = gaintree.Model(replace(churn.fitted, stale=True))
    for drawn in (model.report().html, model.to_svg(), model.to_dot()):
        assert "edited by hand" in drawn


def test_constraints_are_listed_by_column_name():
    table = {
        "noise": [1, 2] * 100,
        "income": np.arange(200) * 7 % 200,
        "bad": np.arange(200) % 3 == 0,
    }
    page = gaintree.report(table, "bad", monotone={"income": "down"}, round_to={"income": 25})
    assert "monotone income down round_to income 25" in words(page.html)


@pytest.mark.parametrize("algorithm", ["auto", "id3"])
def test_a_tree_at_chance_says_that_it_found_nothing(algorithm):
    rng = np.random.default_rng(0)
    table = {name: rng.choice(list("abcd"), 600) for name in "uvw"}
    table["y"] = rng.choice(["no", "yes"], 600, p=[0.85, 0.15])
    page = words(gaintree.report(table, "y", algorithm=algorithm, steps=False).html)
    assert "Nothing was found" in page
    for claim in ("Highest rate", "rank rows", "relies most", "Its root"):
        assert claim not in page
