"""The time to an event, against lifelines."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError

lifelines = pytest.importorskip("lifelines")


def customers(seed=0, n_rows=900, effect=3.0):
    rng = np.random.default_rng(seed)
    monthly = rng.integers(0, 2, n_rows)
    leaves_at = rng.exponential(30 / effect**monthly).round()
    watched = rng.integers(0, 60, n_rows)
    return pl.DataFrame(
        {
            "monthly": monthly,
            "noise": rng.normal(size=n_rows).round(2),
            "months": np.minimum(leaves_at, watched),
            "y": np.where(leaves_at <= watched, "yes", "no"),
        }
    )


def train(table, **options):
    return gaintree.train(table, "y", duration="months", **options)


@pytest.mark.parametrize("counted", [False, True])
def test_curves_medians_and_intervals_are_those_of_lifelines(counted):
    table = customers().with_columns(n=np.arange(900) % 3 + 1 if counted else 1)
    model = train(table, horizon=12, count="n")
    times = np.arange(30.0)
    nodes = model.route(table).nodes
    assert model.n_leaves > 1 and (table["months"] == 0).any()
    for rule in model.rules():
        rows = table.filter(nodes == rule.number)
        theirs = lifelines.KaplanMeierFitter().fit(
            rows["months"].to_numpy(), (rows["y"] == "yes").to_numpy(), weights=rows["n"].to_numpy()
        )
        seen = times[times <= rows["months"].max()]
        np.testing.assert_allclose(
            model.survival(rows[:1], seen)[0], theirs.predict(seen), atol=1e-8
        )
        assert rule.prediction == rule.chance == pytest.approx(1 - theirs.predict(12))
        assert rule.events == rows.filter(y="yes")["n"].sum()
        assert np.nan_to_num(rule.median_time, nan=np.inf) == theirs.median_survival_time_
        bounds = theirs.confidence_interval_.loc[:12].iloc[-1].to_numpy()
        assert [rule.low, rule.high] == pytest.approx(1 - bounds[::-1], abs=1e-6)


def test_harrells_c_is_that_of_lifelines():
    model = train(customers(), algorithm="cart", ccp_alpha=0, max_depth=4)
    test = customers(1)
    theirs = lifelines.utils.concordance_index(
        test["months"], -model.predict(test), test["y"] == "yes"
    )
    assert gaintree.evaluate(test, model=model).concordance == pytest.approx(theirs)


def test_the_estimate_is_calibrated():
    result = gaintree.evaluate(customers(), "y", duration="months", horizon=12)
    assert result.concordance > 0.6 and not result.at_chance
    assert result.actual_chance == pytest.approx(result.predicted_chance, abs=0.02)
    assert result.calibration_error < 0.08
    high = replace(result, predicted_chance=result.actual_chance + 0.014)
    assert "Overall it is 1.4 points too high." in high.summary()


def test_groups_that_were_only_watched_for_less_time_are_not_split():
    leaves = []
    for seed in range(10):
        table = customers(seed, effect=1)
        cut = pl.when(pl.col("monthly") == 1).then(6).otherwise(60)
        table = table.with_columns(
            y=(pl.col("y") == "yes") & (pl.col("months") <= cut),
            months=pl.min_horizontal("months", cut),
        )
        leaves.append(train(table).n_leaves)
    assert leaves.count(1) >= 9


def test_a_leaf_that_stops_short_of_the_horizon_goes_on_by_its_hazard_ratio():
    table = customers(effect=1)
    is_cut = (pl.col("monthly") == 1) & (pl.col("months") > 6)
    table = table.with_columns(
        y=(pl.col("y") == "yes") & ~is_cut, months=pl.when(is_cut).then(6).otherwise("months")
    )
    model = train(table, horizon=30).edit(table, node=0, split="monthly is 1")
    assert [rule.chance for rule in model.rules()] == pytest.approx([0.63, 0.63], abs=0.1)
    np.testing.assert_allclose(
        1 - model.survival(table, [30])[:, 0], model.predict(table), atol=1e-8
    )
    assert np.isnan(model.survival(table[:1], [1000])).all()


def test_a_column_that_restates_the_duration_is_named_as_a_leak():
    table = customers().with_columns(paid=pl.col("months") * (50 + 10 * pl.col("noise")))
    model = train(table)
    assert list(model.fitted.schema.left_out) == ["paid"]
    assert any("'paid'" in note and "leak" in note for note in model.notes)


def test_telco(shared):
    [path] = (shared / "raw").glob("telco*")
    model = gaintree.train(path, "Churn", duration="tenure")
    assert "TotalCharges" in model.fitted.schema.left_out
    assert "Kaplan-Meier curves" in model.report().html


@pytest.mark.parametrize(
    ("value", "options", "words"),
    [
        (-1, {}, "'months' is negative"),
        (None, {}, "'months' is missing"),
        (5, {"horizon": 100}, "no row was followed for longer than"),
        (5, {"horizon": "soon"}, "give a time"),
        (5, {"algorithm": "id3"}, "does not apply"),
        (5, {"exposure": "noise"}, "not both"),
    ],
)
def test_bad_input_is_named(value, options, words):
    table = customers()
    table[3, "months"] = value
    with pytest.raises(GaintreeError, match=words):
        train(table, **options)


def test_an_event_that_is_not_plain_must_be_named():
    table = customers()
    coded = table.with_columns(y=1 + (pl.col("y") == "yes"))
    with pytest.raises(GaintreeError, match="`positive`"):
        train(coded)
    np.testing.assert_array_equal(
        train(coded, positive=2).predict(table), train(table).predict(table)
    )


def test_check_compares_the_chance_by_the_horizon():
    model = train(customers(), horizon=12)
    assert not gaintree.check(model, customers(1)).changed
    assert not gaintree.check(model, customers(1).drop("y", "months")).changed
    changed = gaintree.check(model, customers(1, effect=1)).rules
    assert [rule.rate_changed for rule in changed] == [False, True]


def test_a_young_cohort_is_checked_at_a_time_that_it_reaches():
    model = train(customers(), horizon=30)

    def young(table):
        left = (pl.col("y") == "yes") & (pl.col("months") <= 6)
        status = pl.when(left).then(pl.lit("yes")).otherwise(pl.lit("no"))
        return table.with_columns(y=status, months=pl.col("months").clip(0, 6))

    alike = gaintree.check(model, young(customers(1)))
    assert not alike.changed
    assert "No row was followed to the horizon" in " ".join(map(str, alike.notes))
    assert gaintree.check(model, young(customers(1, effect=12))).changed


def test_a_withheld_row_is_not_in_the_baseline_hazard():
    model = train(customers())
    rows = customers(1)
    saved = set()
    for months, left in ((3, "yes"), (50, "yes"), (50, "no")):
        alone = rows.filter(monthly=0)[:1].with_columns(
            months=pl.lit(months, float), y=pl.lit(left)
        )
        refitted = model.refit(pl.concat([rows.filter(monthly=1), alone]))
        saved.add(refitted.fitted.distribution.round(12).tobytes())
    assert len(saved) == 1


@pytest.mark.parametrize("name", ["censored", "Survived", "is_retained"])
def test_a_column_named_for_no_event_needs_its_event_named(name):
    table = customers().with_columns((pl.col("y") == "no").cast(int).alias(name)).drop("y")
    with pytest.raises(GaintreeError, match="`positive`"):
        gaintree.train(table, name, duration="months")
    model = gaintree.train(table, name, duration="months", positive=0)
    np.testing.assert_allclose(model.predict(table), train(customers()).predict(table))


def test_the_time_to_an_earlier_event_is_a_leak():
    table = customers()
    random = np.random.default_rng(1)
    earlier = np.minimum(table["months"], random.exponential(12, len(table)).round())
    assert list(train(table.with_columns(earlier=earlier)).fitted.schema.left_out) == ["earlier"]


def test_the_classifier_refuses_a_duration():
    table = customers()
    with pytest.raises(GaintreeError, match="TreeRegressor"):
        gaintree.TreeClassifier(duration="months").fit(table.drop("y"), table["y"])


def test_weighted_events_are_said_to_be_so():
    table = customers().with_columns(w=1 + 2 * pl.col("monthly"))
    assert "is weighted" in str(train(table, weight="w"))
    assert "is weighted" not in str(train(table))


def test_the_event_of_the_last_row_at_risk_does_not_make_a_leaf_certain():
    rng = np.random.default_rng(0)
    old = pl.DataFrame({"plan": "old", "months": rng.uniform(0, 40, 600), "left": True})
    new = pl.DataFrame({"plan": "new", "months": np.linspace(1, 9, 300), "left": False})
    new[299, "left"] = True
    table = pl.concat([old, new])
    model = gaintree.train(table, "left", duration="months", horizon=10)
    for each in (model, model.rules(simplify=True), model.rules(simplify=True, data=table)):
        assert each.predict(new)[0] < each.predict(old)[0] / 2
    [rule] = [rule for rule in model.rules() if rule.events == 1]
    assert rule.chance == 1 and rule.low < 0.25


def test_a_column_that_is_blank_until_some_time_is_a_leak():
    table = customers()
    survey = pl.when(pl.col("months") >= 12).then(pl.col("noise"))
    table = table.with_columns(score=survey, happy=(survey > 0).cast(str))
    assert set(train(table).fitted.schema.left_out) == {"score", "happy"}


def test_a_decision_can_be_a_percentage():
    table = customers()
    decided = train(table).edit(table, node=0, predict="80%")
    assert set(decided.predict(table)) == {0.8}


def test_asking_for_probabilities_says_that_the_target_is_an_event():
    with pytest.raises(GaintreeError, match="'y' is an event with a duration"):
        train(customers()).predict_proba(customers())
