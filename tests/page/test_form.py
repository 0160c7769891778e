"""The page's form against predict_proba."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from random_tables import ALGORITHMS, random_table

import gaintree
from gaintree.tree.wording import bound_text, class_name

# Types each case into the fields as text, as a reader would, and reads the answer off the page.
FILL_IN = """cases => cases.map(values => {
  for (const field of document.querySelectorAll("#case-form [data-column]")) {
    const text = values[field.labels[0].firstChild.textContent];
    if (field.tagName === "INPUT" || text === null) field.value = text ?? "";
    else field.value = [...field.options].find(option => option.text === text)?.value ?? "-2";
  }
  document.getElementById("case-form").dispatchEvent(new Event("input"));
  return {
    prediction: document.getElementById("prediction").textContent,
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
    return [*cases, dict.fromkeys(cases[0])]


def assert_form_agrees(visit, model, cases):
    page = visit(gaintree.Model(model.fitted).report().html, timezone_id="Europe/Berlin")
    page.click("#case summary")
    typed = [{name: as_typed(value) for name, value in case.items()} for case in cases]
    answers = page.evaluate(FILL_IN, typed)
    rows = pl.DataFrame(cases, infer_schema_length=None)
    probabilities = [answer["probabilities"] for answer in answers]
    np.testing.assert_allclose(probabilities, model.predict_proba(rows), rtol=0, atol=1e-12)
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
    return value.isoformat() if isinstance(value, date) else str(value)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(("seed", "blanks", "costs"), [(0, 0.0, 3), (1, 0.1, None)])
def test_the_form_agrees_with_the_model(visit, algorithm, seed, blanks, costs):
    table = mixed_table(seed, 500, blanks).select("joined", pl.exclude("joined"))  # cls tests it
    model = gaintree.train(table, "label", algorithm=algorithm, costs=costs, max_leaves=40)
    kinds = {model.fitted.schema.columns[each].kind for each in model.fitted.used_columns}
    assert len(kinds) >= 3 and kinds & {"date", "datetime"}
    assert_form_agrees(visit, model, trying_cases(model, seed))


def test_a_tie_goes_to_the_same_class(visit):
    table = {"x": ["a"] * 30 + ["b"] * 30, "y": ["q"] * 30 + ["p"] * 30}
    model = gaintree.train(table, "y", algorithm="c45")
    assert_form_agrees(visit, model, [{"x": None}, {"x": "c"}, {"x": "a"}])


def test_levels_that_the_form_does_not_offer_go_where_any_other_value_does(visit):
    towns = np.arange(9000) % 90
    model = gaintree.train({"town": [f"t{town}" for town in towns], "y": towns % 3 == 0}, "y")
    assert_form_agrees(visit, model, [{"town": f"t{town}"} for town in range(91)])


def test_typing_updates_the_answer_and_half_a_number_gives_none(visit, churn, churn_page):
    page = visit(churn_page)
    page.click("#case summary")
    names = page.locator("#case-form label > span").all_text_contents()
    field = page.get_by_label("total_day_minutes")
    field.fill("320")
    [expected] = churn.predict_proba({**dict.fromkeys(names), "total_day_minutes": 320})
    assert page.locator("#chances data").all_text_contents() == [f"{p:.1%}" for p in expected]
    field.press_sequentially("e")
    assert page.locator("#answer").is_hidden()
    assert page.text_content("#reason") == "Finish or clear total_day_minutes."
