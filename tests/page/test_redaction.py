"""What must not be in a page or a picture that is mailed."""

import json
import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from msgspec import structs
from running import run

import gaintree
from gaintree.notes import Note


@pytest.fixture
def confidential_file(tmp_path):
    rng, rows = np.random.default_rng(0), np.arange(600)
    plan = rng.integers(0, 2, 600)
    table = pl.DataFrame(
        {
            "customer_id": [f"SECRET-{row:05}" for row in rows],
            "diagnosis": [f"secret illness {row % 3}" for row in rows],
            "plan": np.array(["Monthly", "Yearly"])[plan],
            "manager": [f"Secret Person {row % 30}" for row in rows],
            "office": ["Secret Island", "SECRET ISLAND", *["North", "South"] * 299],
            "churn": np.where((plan == 0) & (rng.random(600) < 0.8), "yes", "no"),
        }
    )
    path = tmp_path / "secret folder" / "secret name.csv"
    path.parent.mkdir()
    path.write_text("Secret title of the export\n\n" + table.write_csv())
    return path


def everything_drawn(model):
    return "\n".join([model.report().html, model.to_svg(), model.to_dot()])


def page_data(html):
    return json.loads(re.search(r'id="page-data">(.*?)</script>', html, re.DOTALL)[1])


def secrets_in(text):
    return re.findall(".{0,30}secret.{0,30}", text, re.IGNORECASE)


@pytest.mark.parametrize("algorithm", ["auto", "c45"])
def test_no_id_untested_value_spelling_title_or_path(confidential_file, algorithm):
    model = gaintree.train(confidential_file, "churn", ignore=["diagnosis"], algorithm=algorithm)
    assert list(model.importances) == ["plan"] and secrets_in(" ".join(map(str, model.notes)))
    trained = gaintree.report(model, steps=False).html
    for html in (trained, gaintree.Model(model.fitted).report(confidential_file).html):
        assert secrets_in(html) == []
        assert "customer_id" in html and "Monthly" in html


def test_a_value_of_under_five_rows_is_not_named_even_in_a_tested_column():
    towns = ["Leeds"] * 200 + ["York"] * 200 + [f"Secret {row // 4}" for row in range(80)]
    region = ["north", "south"] * 238 + ["secret isle"] * 4
    table = {"town": towns, "region": region, "ill": [0] * 200 + [1] * 280}
    model = gaintree.train(table, "ill")
    assert "town" in model.importances and secrets_in(everything_drawn(model)) == []


def test_a_class_of_under_five_rows_is_not_named():
    table = {"x": np.arange(304) / 2, "y": [*np.repeat(list("abc"), 100), *["secret"] * 4]}
    drawn = everything_drawn(gaintree.train(table, "y", numeric=["x"]))
    assert secrets_in(drawn) == [] and "[rare class 1]" in drawn


def with_small_leaf(target, algorithm):
    """Leaves of 3 and 437 rows. Auto would not make them, but an edit or a refit can."""
    table = {"x": [0.5] * 3 + [1.5] * 437, "y": target}
    fitted = gaintree.train(table, "y", criterion="gain", pruning="none", min_leaf=1).fitted
    assert fitted.tree.rows.tolist() == [440, 3, 437]
    recipe = structs.replace(fitted.recipe, redaction=algorithm == "auto")
    return gaintree.Model(replace(fitted, recipe=recipe))


def test_a_group_of_under_five_rows_has_no_figures_and_subtraction_gives_none():
    target = [1, 1, 0] + [1] * 43 + [0] * 394
    model = with_small_leaf(target, "auto")
    figures = r"67%|0\.66|\b3 rows|\b437\b(?![.\d])(?= rows|<|\")|\b43 (?:of|cases)|\"394\""
    drawn = everything_drawn(model)
    assert re.findall(figures, drawn) == []
    assert "under 5 rows" in drawn and "about 440 rows" in drawn
    assert page_data(drawn)["routing"]["outputs"][1] == [0, 1]
    assert len(set(re.findall(figures, everything_drawn(with_small_leaf(target, "cart"))))) > 4


def test_a_small_group_has_no_mean_or_quartiles():
    target = [7771.5, 7773.5, 7775.5, *np.linspace(0, 100, 437)]
    figures = r"\b7,?77\d"
    assert re.findall(figures, everything_drawn(with_small_leaf(target, "auto"))) == []
    assert re.findall(figures, everything_drawn(with_small_leaf(target, "cart")))


def test_the_form_gives_no_rate_for_a_small_group(visit):
    page = visit(with_small_leaf([1, 1, 0] + [1] * 43 + [0] * 394, "auto").report().html)
    page.click("#try")
    page.fill("#case-form input", "0.1")
    assert page.text_content("#prediction") == "1" and page.locator("#chances").is_hidden()
    assert "under 5 rows" in page.text_content("#reason")


def test_a_small_group_of_a_new_table_has_no_rate():
    model = gaintree.train({"x": ["a", "b"] * 50, "y": [1, 0] * 50}, "y")
    html = model.report({"x": ["a"] * 3 + ["b"] * 60, "y": [1, 1, 0] + [0] * 60}).html
    assert "under 5 rows</td>" in html and not re.search(r">6(7|6\.7)%</b><small>", html)


def test_notes_lose_their_cells_and_old_free_text_is_left_out(churn):
    notes = (Note("odd", "Read {values} as blank.", values=("secret",)), Note("format-1", "secret"))
    html = gaintree.Model(replace(churn.fitted, notes=notes)).report().html
    assert secrets_in(html) == [] and "Read [withheld] as blank." in html


def test_thorough_gives_the_page_without_steps(examples, tmp_path):
    data, page = tmp_path / "churn.csv", tmp_path / "page.html"
    pl.read_csv(examples / "churn.csv", n_rows=300).write_csv(data)
    run("train", data, "--target", "churn", "--effort", "thorough", "--report", page)
    assert "How far to trust it" in page.read_text() and "Worked steps" not in page.read_text()


def test_the_policy_forbids_requests_and_nothing_asks_for_one(churn_page):
    [policy] = re.findall('Content-Security-Policy" content="([^"]*)"', churn_page)
    sources = dict(part.strip().split(" ", 1) for part in policy.split(";"))
    assert sources.pop("script-src").startswith("'sha256-")
    assert sources.pop("default-src") == sources.pop("form-action") == "'none'"
    assert set(sources.values()) <= {"'none'", "'unsafe-inline'", "data:"}
    assert set(re.findall(r"https?://[^\s\"']+", churn_page)) == {"http://www.w3.org/2000/svg"}


@pytest.mark.parametrize("n_rows", [5, 9, 40, 60])
def test_the_top_tenth_of_a_small_table_is_that_or_is_not_given(examples, n_rows):
    table = pl.read_csv(examples / "credit.csv")
    model = gaintree.train(table, "Status", max_leaves=2)
    later = table[:n_rows]
    tenth = gaintree.evaluate(later, model=model).gains[1]
    held = re.findall(r"The top 10% by risk hold (\d+)%", model.report(later).html)
    assert held == ([f"{100 * tenth.recall:.0f}"] if n_rows >= 50 else [])
