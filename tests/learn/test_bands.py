"""Splits of several branches, and candidates, against filters of the table."""

from itertools import combinations, pairwise

import numpy as np
import polars as pl
import pytest
from running import refusal

import gaintree
from gaintree import GaintreeError

HOMES = ["rent", "owner", "other", "parents", "boat"]


def loans(seed=0, n_rows=1500):
    rng = np.random.default_rng(seed)
    income = rng.integers(0, 13, n_rows) * 15.0
    home = rng.integers(0, len(HOMES), n_rows)
    chance = 0.45 + 0.25 * np.cos(income / 30) + 0.08 * (home - 2)
    table = pl.DataFrame(
        {
            "income": income,
            "home": np.array(HOMES)[home],
            "y": np.where(rng.random(n_rows) < chance, "bad", "good"),
        }
    )
    return table.with_columns(debt=np.where(rng.random(n_rows) < 0.1, np.nan, income % 4))


def stump(table, **options):
    model = gaintree.train(table, "y", positive="bad", **options)
    return model.edit(table, node=0, prune=True)


def figures(model):
    return [
        (rule.rows, round(rule.rows * rule.rate))
        for rule in sorted(model.rules(), key=lambda each: each.number)
    ]


def filtered(table, *conditions):
    return [(len(rows), (rows["y"] == "bad").sum()) for rows in map(table.filter, conditions)]


def test_bands_hold_the_rows_between_their_cuts():
    table = loans()
    model = stump(table).edit(table, node=0, split="income <= 40, 90, 120")
    cuts = pairwise([-np.inf, 40, 90, 120, np.inf])
    bands = [pl.col("income").is_between(*pair, closed="right") for pair in cuts]
    assert figures(model) == filtered(table, *bands)
    assert "40 < income <= 90; 90 < income <= 120" in model.report().html.replace("&lt;", "<")


def test_unlisted_categories_make_one_more_branch():
    table = loans()
    model = stump(table).edit(table, node=0, split="home is rent; other or parents")
    groups = ["rent"], ["other", "parents"], ["owner", "boat"]
    assert figures(model) == filtered(table, *map(pl.col("home").is_in, groups))


def test_blanks_go_where_they_are_told():
    table = loans()
    debt = pl.col("debt").fill_nan(None)
    low, middle, high, blank = debt <= 0, debt.is_between(1, 2), debt > 2, debt.is_null()
    apart = stump(table).edit(table, node=0, split="debt <= 0, 2; missing")
    assert figures(apart) == filtered(table, low, middle, high, blank)
    joined = stump(table).edit(table, node=0, split="debt <= 0, 2; missing with 2")
    assert figures(joined) == filtered(table, low, middle | blank, high)


@pytest.mark.parametrize(
    "split", ["income <= 90, 40", "income <= 40, 41", "home is rent; rent", "home is rent; hut"]
)
def test_bands_that_make_no_sense_are_refused(split):
    table = loans()
    with pytest.raises(GaintreeError):
        stump(table).edit(table, node=0, split=split)


def entropy(counts):
    rows, cases = np.array(counts, float).T
    shares = np.stack([cases, rows - cases]) / rows
    return -(rows * shares * np.log(np.where(shares > 0, shares, 1))).sum()


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("options", [{}, {"min_leaf": 300}, {"monotone": {"income": "down"}}])
def test_the_best_bands_are_those_of_a_full_search(seed, options):
    table = loans(seed)
    values = sorted(table["income"].unique())
    each_value = np.array(filtered(table, *(pl.col("income") == value for value in values)))
    losses = []
    for n_cuts in (1, 2, 3):
        for starts in combinations(range(1, len(values)), n_cuts):
            bands = np.add.reduceat(each_value, [0, *starts])
            falls = (np.diff(bands[:, 1] / bands[:, 0]) <= 0).all()
            if bands[:, 0].min() >= options.get("min_leaf", 5) and (
                falls or "monotone" not in options
            ):
                losses.append(entropy(bands))
    model = stump(table, **options).edit(table, node=0, split="income", branches=4)
    assert entropy(figures(model)) == pytest.approx(min(losses))


def test_the_best_bands_have_round_cuts():
    table = loans()
    model = stump(table, round_to={"income": 50}).edit(table, node=0, split="income", branches=3)
    assert "50 < income <= " in str(model) or "100 < income <= 150" in str(model)


def test_a_candidate_has_the_figures_of_its_branches():
    table = loans()
    model = stump(table).edit(table, node=0, split="home is rent or boat")
    rows = table.filter(pl.col("home").is_in(["rent", "boat"]))
    found = model.candidates(table, 1)
    assert found.columns == ["column", "condition", "rows", "rate", "gain", "p_value"]
    income = found.filter(column="income")
    cut = float(income["condition"][0].split("<=")[1])
    sides = filtered(rows, pl.col("income") <= cut, pl.col("income") > cut)
    assert income["rows"].to_list() == [size for size, _ in sides]
    assert income["rate"].to_list() == pytest.approx([cases / size for size, cases in sides])
    saved = entropy(filtered(rows, pl.lit(True))) - entropy(sides)
    assert income["gain"][0] == pytest.approx(saved / len(rows) / np.log(2))


@pytest.mark.parametrize("kind", ["classes", "number", "counts", "groups"])
def test_noise_is_rarely_significant(kind):
    p_values = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        n_cases, n_copies = (100, 6) if kind == "groups" else (600, 1)
        columns = {f"x{at}": rng.normal(size=n_cases) for at in range(3)}
        columns |= {f"c{n}": rng.integers(0, n, n_cases).astype(str) + "c" for n in (2, 5, 12)}
        targets = {
            "number": rng.normal(size=n_cases),
            "counts": rng.negative_binomial(1, 0.3, n_cases),
        }
        columns["y"] = targets.get(kind, rng.random(n_cases) < 0.3)
        table = pl.DataFrame(columns)
        options = {}
        if kind == "groups":
            table = pl.concat([table.with_row_index("who")] * n_copies)
            table = table.with_columns(visit=rng.normal(size=len(table)))
            options = {"group": "who"}
        found = gaintree.train(table, "y", **options).candidates(table, 0)
        p_values += found.unique("column")["p_value"].to_list()
    assert np.mean(np.array(p_values) < 0.05) < 0.07


def test_a_regrowth_keeps_to_its_limits():
    table = loans(n_rows=6000)
    root = stump(table)
    assert root.edit(table, node=0, regrow=True).fitted.tree.n_leaves > 4
    assert root.edit(table, node=0, regrow=True, max_leaves=3).fitted.tree.n_leaves == 3
    assert root.edit(table, node=0, regrow=True, max_depth=1).fitted.tree.n_leaves == 2
    assert "home is" not in str(root.edit(table, node=0, regrow=True, ignore=["home"]))


def test_a_limit_needs_a_regrowth(tmp_path):
    table = loans()
    table.write_csv(tmp_path / "t.csv")
    stump(table).save(tmp_path / "m.json")
    words = "edit", tmp_path / "m.json", tmp_path / "t.csv", "--node", "0", "--split", "income"
    assert "--regrow" in refusal(*words, "--max-leaves", "3")


@pytest.mark.parametrize("split", ["income <= 3,500; missing", "income <= 40, 1,500"])
def test_a_comma_within_a_number_is_asked_about(split):
    table = loans()
    with pytest.raises(GaintreeError, match="one threshold or several"):
        stump(table).edit(table, node=0, split=split)


def test_awkward_values_can_be_listed():
    values = ['12" pipe', '6" pipe', "a; b", "missing", "1,000"]
    table = loans().with_columns(pl.col("home").replace(HOMES, values))
    model = stump(table).edit(table, node=0, split='home is 12" pipe; 6" pipe; "a; b"; "missing"')
    assert figures(model) == filtered(table, *(pl.col("home") == each for each in values))
    with pytest.raises(GaintreeError, match="double quotes"):
        stump(table).edit(table, node=0, split='home is "a; b"; missing')
