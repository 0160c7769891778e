"""Pages and text that lead with the finding, and cannot be misread."""

import re
import sys
from datetime import date

import numpy as np
import polars as pl
import pytest
from running import run

import gaintree
from gaintree import progress
from gaintree.cli.meter import Meter
from gaintree.notes import Note, tell


def customers(seed, jump=0.0, n_rows=12_000):
    rng = np.random.default_rng(seed)
    month = rng.integers(1, 13, n_rows)
    plan = rng.choice(["monthly", "yearly"], n_rows)
    chance = np.where(plan == "monthly", 0.4, 0.02 + jump * (month == 11))
    columns = {"plan": plan, "churn": np.where(rng.random(n_rows) < chance, "yes", "no")}
    return pl.DataFrame(columns | {"day": [date(2024, each, 5) for each in month]})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("later")
    customers(0).drop("day").write_csv(folder / "past.csv")
    customers(1, jump=0.15).write_csv(folder / "later.csv")
    run("train", folder / "past.csv", "--target", "churn", "-o", folder / "m.json")
    return folder


@pytest.fixture(scope="module")
def checked(folder):
    words = folder / "m.json", folder / "later.csv", "--by", "month", "-o", folder / "c.html"
    return run("check", *words).out, (folder / "c.html").read_text("utf-8")


def assert_names_the_jump(text):
    yearly = pl.col("plan") == "yearly"
    rate = (pl.col("churn") == "yes").mean()
    then = customers(0).filter(yearly).select(rate).item()
    now = customers(1, 0.15).filter(yearly, pl.col("day").dt.month() == 11).select(rate).item()
    for words in ("plan is yearly", "November 2024", f"from {then:.1%} to {now:.0%}"):
        assert words in " ".join(text.split())


def test_the_text_of_a_check_leads_with_the_segment_the_month_and_both_rates(checked):
    text, _ = checked
    assert_names_the_jump(" ".join(text.splitlines()[:2]))
    assert re.search(r"AUC 0\.\d+ \(then 0\.\d+\)", " ".join(text.split()))
    assert "later.csv" in text
    assert "beyond chance" not in text


@pytest.mark.parametrize("width", [1366, 703, 375])
def test_so_does_its_page_and_no_table_overflows(visit, checked, width):
    page = visit(checked[1], width=width)
    if width == 703:
        page.emulate_media(media="print")
    assert_names_the_jump(" ".join(page.locator(".verdict > p").all_inner_texts()))
    assert page.locator(".trends circle").count() == 12
    assert "December 2024" in page.inner_text("#periods")
    rights = page.locator("table:visible").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect().right)"
    )
    assert max(rights) <= width


def test_a_report_of_a_later_table_gives_then_and_now(visit, folder):
    page = visit(gaintree.load(folder / "m.json").report(folder / "later.csv").html)
    assert_names_the_jump(page.inner_text(".verdict"))
    assert page.text_content("#viewport").count("Now: ") == 3
    page.click("#rule-table a >> nth=1")
    assert page.inner_text("#details-title").startswith("Training: ")
    assert page.inner_text("#details-now").startswith("Now: ")


def test_an_unknown_value_is_named_as_a_cause_before_the_shares_that_it_moved(folder):
    later = customers(2).with_columns(
        plan=pl.Series(["weekly"] * 3000).append(customers(2)["plan"][3000:])
    )
    findings = list(map(str, gaintree.check(folder / "m.json", later).findings))
    [cause] = [at for at, text in enumerate(findings) if "(weekly) in 25% of the rows" in text]
    assert cause <= 1


def test_an_edit_drops_the_estimate_and_a_name_does_not(folder):
    model = gaintree.load(folder / "m.json")
    assert "AUC" in model.edit(folder / "past.csv", node=1, name="Monthly").fitted.estimate
    assert not model.edit(folder / "past.csv", node=0, prune=True).fitted.estimate


def test_a_finely_split_end_makes_the_headline_as_one(visit):
    size = np.random.default_rng(0).random(5000)
    price = np.where(size > 0.96, 1000 + 20_000 * (size - 0.96), 100 + 50 * size)
    model = gaintree.train({"size": size, "price": price}, "price", criterion="squared_error")
    page = visit(model.report().html)
    assert float(page.inner_text(".groups b >> nth=0").replace(",", "")) > 1000


def test_the_first_screen_has_no_jargon_and_says_which_rows(visit, churn_page):
    page = visit(churn_page)
    assert not re.search(r"\b(root|folds?)\b", page.inner_text("#found"))
    assert "in the training rows" in page.inner_text("#found h2")
    assert "rows that it had not seen" in page.inner_text("#trust h2")
    [n_segments] = re.findall(r"(\d+) segments? with", page.inner_text("#found"))
    lifts = page.locator("#rule-table td:last-child").all_inner_texts()
    assert int(n_segments) == sum(float(lift.rstrip("x")) >= 1.5 for lift in lifts)


def test_conditions_cannot_be_misread():
    rng = np.random.default_rng(0)
    backup = rng.choice(["No", "No internet service", "Yes", "Free", "Paid", "Trial", "Old"], 3000)
    age = rng.integers(20, 70, 3000)
    dead = np.where(np.char.startswith(backup, "No") & (age > 50), "dead", "alive")
    table = pl.DataFrame({"backup": backup, "age": age, "dead": dead})
    table[np.arange(300), "backup"] = None
    model = gaintree.train(table, "dead", max_leaves=1)
    model = model.edit(table, node=0, split="backup is No or No internet service (or missing)")
    text = str(model.edit(table, node=1, split="age <= 50").rules())
    assert '(backup is "No" or "No internet service" (or missing)) AND age > 50' in text
    assert "(nor missing)" in text
    assert "THEN dead:" in text
    assert "THEN the value is about" in str(gaintree.train({"age": age}, age * 1.5).rules())
    assert (
        "not 类别"
        not in gaintree.train({"age": age, "类别": np.where(age > 50, "是", "否")}, "类别").to_svg()
    )


def test_ratings_have_comparable_figures_and_ordered_colours():
    rng = np.random.default_rng(0)
    wait = rng.random(2000)
    stars = np.clip(5.5 - 4 * wait + rng.normal(size=2000), 1, 5).astype(int)
    model = gaintree.train({"wait": wait, "stars": stars}, "stars", task="classify")
    heading, root, *_ = map(str.split, str(model).splitlines())
    assert heading[-6:] == ["%1", "%2", "%3", "%4", "%5", "mean"]
    assert root[-6:] == [
        *(f"{100 * np.mean(stars == n):.0f}" for n in range(1, 6)),
        f"{stars.mean():.2f}",
    ]
    legend = re.findall(r'width="12" height="12" fill="#(\w\w)', model.to_svg())
    assert len(legend) == 5
    assert legend == sorted(legend, reverse=True)


def test_the_controls(visit, churn_page):
    page = visit(churn_page)
    page.click('[data-node="1"] [data-part=label]')
    assert "1" in page.inner_text("#details-name")
    assert page.evaluate("details.scrollWidth <= details.clientWidth")
    assert page.locator("[data-part=toggle]").first.bounding_box()["width"] >= 24
    page.click("#try")
    page.fill("#case-form input >> nth=1", "2")
    page.fill("#case-form input >> nth=0", "NA")
    assert page.is_visible("#answer")
    page.keyboard.press("Escape")
    assert page.is_hidden("#case")
    with page.expect_download() as download:
        page.click("#save")
    assert download.value.suggested_filename == "What predicts churn.svg"


def test_predicts_sorts_by_the_prediction(visit, examples):
    loans = examples / "credit.csv"
    model = gaintree.train(loans, "Amount", max_leaves=5)
    model = model.edit(loans, node=model.rules().by_risk().to_frame()["rule"][0], predict=1)
    page = visit(model.report().html)
    page.click("#rule-table th:nth-child(3) button")
    assert page.inner_text("#rule-table tr:last-child td:nth-child(3)") == "1"


def test_without_scripts_every_leaf_shows(visit, examples):
    model = gaintree.train(examples / "churn.csv", "churn", algorithm="c45")
    page = visit(model.report().html, java_script_enabled=False)
    assert page.locator("#viewport [data-node]:visible").count() == model.fitted.tree.n_nodes


def test_a_log_says_once_that_it_compiles(capsys):
    meter = Meter(on_terminal=False)
    meter.advance(progress.COMPILING, 0)
    for seconds in range(5, 100, 5):
        meter.draw(seconds)
    assert capsys.readouterr().err.count("Compiling") == 1


@pytest.mark.filterwarnings("always")
def test_a_notebook_gets_a_note_as_a_plain_line(capsys, monkeypatch):
    monkeypatch.setitem(sys.modules, "ipykernel", sys)
    tell([Note("kind", "Left out the ID.")])
    assert capsys.readouterr() == ("Note: Left out the ID.\n", "")


def test_two_digit_years_are_told_by_their_century():
    days = [f"25/01/{year}" for year in (12, 13, 14)] * 20
    notes = " ".join(gaintree.train({"day": days, "y": list("aab") * 20}, "y").notes)
    assert "in the 2000s" in notes
    assert "1963" not in notes


def test_a_hidden_row_moves_no_figure_of_a_check(examples):
    loans = pl.read_csv(examples / "credit.csv")
    model = gaintree.train(loans, "Amount").edit(loans, node=0, split="Age <= 60")
    young = loans.filter(pl.col("Age") <= 60)[:300]
    result = gaintree.check(model, pl.concat([young, loans.filter(pl.col("Age") > 60)[:1]]))
    assert result.rate_now == pytest.approx(young["Amount"].mean())
    np.testing.assert_allclose(result._now.value, [result.rate_now, result.rate_now, np.nan])
    assert "The figures leave out 1 row" in result.standing()[-1]
