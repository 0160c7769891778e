"""The page's form against predict_proba."""

import re
from datetime import date, datetime, time, timedelta

import numpy as np
import polars as pl
import pytest
from random_tables import random_table

import gaintree
from gaintree.tree.wording import bound_text, class_name

# Types each case into the fields as text, as a reader would, and reads the answer off the page.
FILL_IN = """cases => cases.map(values => {
  for (const field of document.querySelectorAll("#case-form [data-column]")) {
    const text = values[field.labels[0].querySelector("b").textContent];
    if (field.tagName === "INPUT" || text === null) field.value = text ?? "";
    else field.value = [...field.options].find(option => option.text === text)?.value ?? "-2";
  }
  document.getElementById("case-form").dispatchEvent(new Event("input"));
  return {
    prediction: document.getElementById("prediction").textContent,
    number: Number(document.getElementById("prediction").value),
    probabilities: [...document.querySelectorAll("#chances data")].map(each => Number(each.value)),
    lit: [...document.querySelectorAll("[data-node].lit")].map(each => Number(each.dataset.node)),
  };
})"""


def mixed_table(seed, n_rows, blanks):
    """Adds dates, times and an ordered column, all of which bear on the label."""
    table, rng = random_table(seed, n_rows, blanks=blanks), np.random.default_rng(seed)
    steps = table["label"].to_numpy() * 12 + rng.integers(0, 30, (3, n_rows))
    added = [
        pl.Series("joined", [date(1969, 12, 1) + timedelta(days=int(n)) for n in steps[0]]),
        pl.Series(
            "seen", [datetime(2024, 3, 31) + timedelta(seconds=int(n) * 457) for n in steps[1]]
        ),
        pl.Series("size", np.array(["S", "M", "L", "XL", "XXL"])[steps[2] // 14]),
    ]
    added[2] = added[2].cast(pl.Enum(["S", "M", "L", "XL", "XXL"]))
    for column in added:
        blank = pl.Series(rng.random(n_rows) < blanks)
        table = table.with_columns(pl.when(~blank).then(column).alias(column.name))
    return table


def trying_cases(model, seed):
    """New rows with blanks, new categories, and values on and just past each threshold."""
    cases = mixed_table(seed + 300, 40, blanks=0.25).drop("label").to_dicts()
    cases += [{**case, "kind": "unheard of", "whole": 99} for case in cases[:8]]
    tree, columns = model.fitted.tree, model.fitted.schema.columns
    for node in np.flatnonzero(np.isfinite(tree.edges.high))[:12]:
        column, cut = columns[tree.column[tree.parent[node]]], tree.edges.high[node]
        if column.kind == "number":
            values = [float(cut), float(np.nextafter(cut, np.inf))]
        else:
            kind = date if column.kind == "date" else datetime
            values = [kind.fromisoformat(bound_text(np.floor(cut) + n, column)) for n in (0, 1)]
        cases += [{**cases[node % 40], column.name: value} for value in values]
    return cases


def assert_form_agrees(visit, model, cases):
    page = visit(gaintree.Model(model.fitted).report().html, timezone_id="Europe/Berlin")
    page.click("#try")
    tested = list(model.importances)
    cases = [case for case in cases if any(case[name] is not None for name in tested)]
    typed = [{name: as_typed(value) for name, value in case.items()} for case in cases]
    answers = page.evaluate(FILL_IN, typed)
    rows = pl.DataFrame(cases, infer_schema_length=None)
    if model.fitted.schema.label.is_numeric:
        np.testing.assert_allclose([each["number"] for each in answers], model.predict(rows))
    else:
        probabilities = [answer["probabilities"] for answer in answers]
        errors = np.abs(probabilities - model.predict_proba(rows))
        is_small = model.fitted.rows[model.route(rows).nodes] < 5
        assert errors[~(is_small & (model.fitted.recipe.algorithm == "auto"))].max() < 1e-12
        predictions = [class_name(label) for label in model.predict(rows).tolist()]
        assert [answer["prediction"] for answer in answers] == predictions
    routes = model.route(rows)
    blended = routes.blends.rows if routes.blends else []
    for row, (answer, end) in enumerate(zip(answers, routes.nodes.tolist(), strict=True)):
        path = {0, *model.fitted.tree.path(end)}
        assert path < set(answer["lit"]) if row in blended else path == set(answer["lit"])


def as_typed(value):
    if value is None:
        return None
    return value.isoformat() if isinstance(value, date | time) else str(value)


@pytest.mark.parametrize("algorithm", ["auto", "id3", "c45"])
@pytest.mark.parametrize(("seed", "blanks", "costs"), [(0, 0.0, 3), (1, 0.1, None)])
def test_the_form_agrees_with_the_model(visit, algorithm, seed, blanks, costs):
    table = mixed_table(seed, 500, blanks)
    model = gaintree.train(table, "label", algorithm=algorithm, costs=costs, max_leaves=40)
    kinds = {model.fitted.schema.columns[each].kind for each in model.fitted.used_columns}
    assert len(kinds) >= 3 and kinds & {"date", "datetime"}
    assert_form_agrees(visit, model, trying_cases(model, seed))


def test_a_tie_goes_to_the_same_class(visit):
    table = {"x": ["a"] * 30 + ["b"] * 30, "y": ["q"] * 30 + ["p"] * 30}
    model = gaintree.train(table, "y", algorithm="c45")
    assert_form_agrees(visit, model, [{"x": "c"}, {"x": "a"}])


def test_levels_that_the_form_does_not_offer_go_where_any_other_value_does(visit):
    towns = np.arange(9000) % 90
    model = gaintree.train({"town": [f"t{town}" for town in towns], "y": towns % 3 == 0}, "y")
    assert_form_agrees(visit, model, [{"town": f"t{town}"} for town in range(91)])


def test_typing_updates_the_answer_and_half_a_number_gives_none(visit, churn, churn_page):
    page = visit(churn_page)
    page.click("#try")
    names = page.locator("#case-form b").all_text_contents()
    field = page.get_by_label("total_day_minutes")
    field.fill("320")
    [expected] = churn.predict_proba({**dict.fromkeys(names), "total_day_minutes": 320})
    assert page.locator("#chances data").all_text_contents() == [f"{p:.1%}" for p in expected]
    field.press_sequentially("e")
    assert page.locator("#answer").is_hidden()
    assert page.text_content("#reason") == "Finish or clear total_day_minutes."


def test_a_numeric_target_agrees_and_is_given_in_its_units(visit):
    table = mixed_table(1, 500, 0.1)
    price = table["label"] * 1000 + table["whole"].fill_null(3) * 150 + np.arange(500) / 4
    table = table.with_columns(label=pl.Series([f"${each:,.2f}" for each in price]))
    model = gaintree.train(table, "label", max_leaves=12)
    assert_form_agrees(visit, model, trying_cases(model, 1))
    page = visit(gaintree.Model(model.fitted).report().html)
    page.click("#try")
    page.get_by_label("whole").fill("3")
    assert re.fullmatch(r"\$[\d,]+", page.text_content("#prediction"))


def test_a_time_of_day_is_drawn_and_typed_as_one(visit):
    arrivals = [time(minute // 60, minute % 60) for minute in range(0, 1440, 5)]
    model = gaintree.train({"arrival": arrivals, "late": [t > time(18) for t in arrivals]}, "late")
    assert "&gt; 18:00<" in model.to_svg()
    cases = [time(0), time(18), time(18, 0, 1), time(23, 59)]
    assert_form_agrees(visit, model, [{"arrival": each} for each in cases])


@pytest.mark.parametrize(
    ("written", "unit", "texts"),
    [
        (lambda n: f"{n / 10}%", "%", ["10%", "10", "0.1", "30 %", "-5%", "１０％", "20.05%"]),
        (lambda n: f"${n * 10:,}.50", "$", ["$1,200", "3,000.5", "($3,000)", "2 500", "3e3"]),
        (
            lambda n: f"{n * 10:,},50 €".replace(",", ".", n >= 100),
            "€",
            ["2.500", "2,500", "3.000,5 €"],
        ),
    ],
)
def test_numbers_are_read_as_predict_reads_them(visit, written, unit, texts):
    table = {"x": [written(n) for n in range(400)], "y": [n > 200 for n in range(400)]}
    model = gaintree.train(table, "y")
    page = visit(gaintree.Model(model.fitted).report().html)
    page.click("#try")
    assert page.text_content("#case-form label > span") == f"x ({unit})"
    answers = [each["prediction"] for each in page.evaluate(FILL_IN, [{"x": t} for t in texts])]
    assert answers == [class_name(model.predict({"x": [text]}).item()) for text in texts]
    assert set(answers) == {"true", "false"}
    if unit == "%":
        page.fill("#case-form input", "10")
        assert page.text_content("#case-form small") == "Read as 10, which is 1,000%"


def test_a_unit_and_a_code_for_one_column_are_read_as_predict_reads_them(visit):
    table = {"x": [f"{n}K" for n in range(400)] + ["-9"] * 50, "y": np.arange(450) > 200}
    model = gaintree.train(table, "y", missing={"x": [-9]})
    page = visit(gaintree.Model(model.fitted).report().html)
    page.click("#try")
    assert page.text_content("#case-form label > span") == "x (K)"
    page.fill("#case-form input", "100K")
    assert page.text_content("#prediction") == "false"
    cases = [{"x": text} for text in ("300K", "100", "-9", "-8")]
    answers = [each["prediction"] for each in page.evaluate(FILL_IN, cases)]
    assert answers == ["true", "false", "true", "false"]


def test_an_empty_form_has_no_answer_and_blanks_and_smoothing_are_explained(visit):
    plan, region = (
        np.repeat(["a", "b", "b"], [12, 300, 300]),
        np.repeat(list("nns"), [12, 300, 300]),
    )
    sold = np.r_[[1] * 12, np.arange(300) % 10 == 0, np.arange(300) % 2]
    model = gaintree.train({"plan": plan, "region": region, "sold": sold}, "sold")
    page = visit(gaintree.Model(model.fitted).report().html)
    page.click("#try")
    assert page.locator("#answer").is_hidden() and page.locator(".lit").count() == 0
    page.get_by_label("region").select_option(label="n")
    assert "Blanks were treated as: plan is b." in page.text_content("#reason")
    page.get_by_label("plan").select_option(label="a")
    reason = page.text_content("#reason")
    assert "100% sold" in reason and "100.0%" not in page.text_content("#chances")
    assert "smoothed" in reason and "Blanks" not in reason
