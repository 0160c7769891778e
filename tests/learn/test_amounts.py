"""Counts, money and rates."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import d2_tweedie_score
from sklearn.tree import DecisionTreeRegressor

import gaintree
from gaintree import GaintreeError, TreeRegressor


def claims(seed=0, n_rows=1200, effect=3.0):
    rng = np.random.default_rng(seed)
    young = rng.integers(0, 2, n_rows)
    years = rng.uniform(0.1, 3, n_rows).round(2)
    rate = 0.4 * effect**young * rng.gamma(2, 0.5, n_rows)
    columns = {"young": young, "noise": rng.normal(size=n_rows).round(2), "years": years}
    return pl.DataFrame(columns | {"y": rng.poisson(rate * years)})


def test_a_rate_is_the_amount_over_the_exposure_and_predictions_add_up():
    table = claims()
    model = gaintree.train(table, "y", exposure="years")
    assert [rule.conditions for rule in model.rules()] == [("young is 0",), ("young is 1",)]
    for young, rule in enumerate(model.rules()):
        rows = table.filter(young=young)
        assert (rule.rows, rule.amount) == (len(rows), pytest.approx(rows["y"].sum()))
        assert rule.exposure == pytest.approx(rows["years"].sum())
        assert (
            rule.low < rule.mean == pytest.approx(rule.amount / rule.exposure)
            and rule.mean < rule.high
        )
    predicted = model.predict_table(table)
    assert predicted["expected"].sum() == pytest.approx(table["y"].sum())
    assert "expected" not in model.predict_table(table.drop("years"))


def test_exposure_alone_makes_no_split():
    table = claims(effect=1).with_columns(long=pl.col("years") > 1.5)
    assert gaintree.train(table, "y", exposure="years").n_leaves == 1


def test_dispersed_noise_gives_one_leaf():
    rng = np.random.default_rng(0)
    leaves = []
    for _ in range(20):
        money = (rng.random(500) < 0.3) * rng.lognormal(6, 1.5, 500)
        leaves.append(gaintree.train(rng.normal(size=(500, 4)), money).n_leaves)
    assert leaves.count(1) >= 18


def test_intervals_cover_the_true_rate():
    tables = [claims(seed, 300, 1) for seed in range(150)]
    rules = [gaintree.train(each, "y", exposure="years", max_depth=0).rules()[0] for each in tables]
    assert 0.91 <= np.mean([rule.low < 0.4 < rule.high for rule in rules]) <= 0.99


@pytest.mark.parametrize("with_exposure", [False, True])
def test_cart_grows_the_poisson_tree_of_scikit_learn(with_exposure):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(400, 3)).astype(np.float32)
    years = rng.uniform(0.5, 2, 400) if with_exposure else np.ones(400)
    y = 1 + rng.poisson(np.exp(x[:, 0] - x[:, 1]) * years)
    theirs = DecisionTreeRegressor(
        criterion="poisson", max_depth=3, min_samples_leaf=5, random_state=0
    )
    theirs.fit(x, y / years, years)
    ours = TreeRegressor(
        algorithm="cart", criterion="poisson", ccp_alpha=0, max_depth=3, min_leaf=5
    )
    ours.set_params(exposure=years if with_exposure else None).fit(x, y)
    np.testing.assert_allclose(ours.predict(x), theirs.predict(x), 1e-9)


def test_the_scores_agree_with_scikit_learn():
    model = gaintree.train(claims(), "y", exposure="years", max_depth=0)
    model = model.edit(claims(), node=0, split="young is 1")
    result = gaintree.evaluate(claims(), model=model)
    table = claims()
    rates = table["y"] / table["years"]
    expected = d2_tweedie_score(rates, model.predict(table), sample_weight=table["years"], power=1)
    assert result.deviance_explained == pytest.approx(expected)
    assert result.actual_to_expected == pytest.approx(1)
    assert result.gains[-1].found == pytest.approx(table["y"].sum())
    assert result.gains[-1].rows == pytest.approx(table["years"].sum())
    assert 0 < result.gini < 0.5 and result.weight is None


@pytest.mark.parametrize("scale", [1e-6, 365.25])
def test_the_units_of_money_and_of_exposure_change_no_split(scale):
    table = claims()
    scaled = table.with_columns(pl.col("years") * scale, pl.col("y") * 1e7)
    ours, theirs = (gaintree.train(each, "y", exposure="years") for each in (scaled, table))
    np.testing.assert_allclose(ours.predict(table) * scale / 1e7, theirs.predict(table), 1e-3)


COUNTS = np.repeat(np.arange(9), [800, 120, 40, 20, 8, 5, 3, 2, 2])
TARGETS = {
    "stays": ("y", COUNTS, "amounts"),
    "codes by name": ("fault_type", COUNTS, "classes"),
    "ratings": ("y", np.repeat(np.arange(1, 6), [50, 100, 200, 350, 300]), "classes"),
    "a scale of ten": ("y", np.repeat(np.arange(11), 91)[:1000], "classes"),
    "web statuses": ("y", np.resize([200, 201, 204, 301, 302, 400, 404, 500], 1000), "classes"),
    "hours": ("y", np.resize([1, 2, 3, 4, 8, 16, 24, 32, 40], 1000), "numbers"),
    "ages": ("age", np.resize(np.arange(18, 24), 1000), "numbers"),
    "money": ("y", np.random.default_rng(0).lognormal(5, 1.5, 1000), "amounts"),
    "heights with a typo": ("y", np.append(np.linspace(150, 200, 999), 170_000), "numbers"),
    "profits": ("y", np.random.default_rng(0).lognormal(5, 1.5, 1000) - 50, "numbers"),
}


@pytest.mark.parametrize("case", TARGETS)
def test_the_default_reads_the_target_and_says_how_to_override(case, trained):
    name, values, kind = TARGETS[case]
    table = pl.DataFrame({"x": np.arange(1000) % 7, name: values})
    assert gaintree.train(table, name).fitted.schema.label.kind == kind
    if name == "y":
        assert "overrides" in trained(table)[0].out


@pytest.mark.parametrize(
    ("options", "kind"),
    [
        ({"task": "classify"}, "classes"),
        ({"algorithm": "c45"}, "classes"),
        ({"criterion": "squared_error"}, "numbers"),
        ({"algorithm": "cart"}, "numbers"),
    ],
)
def test_options_override_the_guess(options, kind):
    model = gaintree.train({"x": np.arange(1000) % 7, "y": COUNTS}, "y", **options)
    assert model.fitted.schema.label.kind == kind


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [
        ("years", -1, "negative"),
        ("years", None, "missing"),
        ("years", 0, "rate is infinite"),
        ("y", -2, "0 or more"),
    ],
)
def test_a_bad_row_is_named(column, value, words):
    table = claims().with_columns(pl.col("y") + 1)
    table[4, column] = value
    with pytest.raises(GaintreeError, match=words):
        gaintree.train(table, "y", exposure="years")


def test_a_row_with_no_exposure_and_no_amount_counts_for_nothing():
    table = claims()
    more = pl.concat([table, table[:50].with_columns(pl.col("years", "y") * 0)])
    assert str(gaintree.train(more, "y", exposure="years")) == str(
        gaintree.train(table, "y", exposure="years")
    )


def test_check_finds_a_doubled_rate_and_not_longer_exposures():
    model = gaintree.train(claims(), "y", exposure="years")
    later = claims(2)
    assert not gaintree.check(model, later.with_columns(pl.col("years", "y") * 2)).changed
    assert gaintree.check(model, later.with_columns(pl.col("y") * 2)).changed


def test_a_default_tree_has_at_most_fifty_leaves_and_says_what_more_would_score():
    x = np.random.default_rng(0).integers(0, 12, (4000, 2))
    y = np.sin(x[:, 0] * 7.0 + x[:, 1] ** 2)
    model = gaintree.train(x, y)
    assert 45 < model.n_leaves <= 50
    [note] = [each for each in model.notes if "can be read" in each]
    assert "would have R²" in note
    assert gaintree.train(x, y, max_leaves=200).n_leaves > 100


def test_counts_given_apart_from_the_table_are_counts():
    assert (
        gaintree.train(np.arange(1000)[:, None] % 7, COUNTS).fitted.schema.label.kind == "amounts"
    )


def test_one_short_exposure_leaves_the_intervals_narrow():
    table = claims()
    table[int(table["y"].arg_max()), "years"] = 0.001
    model = gaintree.train(table, "y", exposure="years")
    for rule, checked in zip(model.rules(), gaintree.check(model, table).rules, strict=True):
        rows = table.filter(model.route(table).nodes == rule.number)
        error = np.linalg.norm(rows["y"] - rule.mean * rows["years"]) / rows["years"].sum()
        assert rule.high - rule.low == pytest.approx(2 * 1.96 * error, 0.02)
        assert (checked.low, checked.high) == pytest.approx((rule.low, rule.high), 1e-4)


def test_the_steps_show_deviances():
    assert "D(young)" in str(gaintree.steps(claims(), "y", exposure="years"))


def test_a_few_cells_of_many_people_make_a_leaf_and_empty_ones_are_noted():
    young, district = np.indices((2, 9)).reshape(2, -1)
    holders = np.where(district == 8, 0, 2000)
    y = np.random.default_rng(0).poisson(holders * (0.1 + 0.1 * young))
    table = pl.DataFrame({"young": young, "district": district, "holders": holders, "y": y})
    model = gaintree.train(table, "y", exposure="holders")
    assert [rule.conditions for rule in model.rules()] == [("young is 0",), ("young is 1",)]
    assert "Left out 2 rows with no exposure." in model.notes


def test_rows_that_agree_by_chance_do_not_narrow_a_counts_interval():
    table = pl.DataFrame({"x": [0, 1] * 4, "years": [100.0] * 8, "y": [10, 10, 11, 10] * 2})
    [rule] = gaintree.train(table, "y", exposure="years").rules()
    exact = stats.chi2.ppf([0.025, 0.975], [2 * 82, 2 * 83]) / 2 / 800
    assert [rule.low, rule.high] == pytest.approx(exact, rel=0.02)
