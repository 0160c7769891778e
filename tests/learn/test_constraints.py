"""monotone, round_to and min_leaf as a share."""

from dataclasses import replace
from datetime import date

import msgspec
import numpy as np
import polars as pl
import pytest
from sklearn.isotonic import isotonic_regression
from sklearn.metrics import roc_auc_score

import gaintree
from gaintree import GaintreeNote
from gaintree.learn.finishing.monotone import with_monotone_outputs

GRADES = pl.Enum(list("EDCBA"))
SWEEPS = {
    "x": pl.Series(np.linspace(-3, 3, 121)),
    "day": pl.date_range(date(2023, 12, 30), date(2024, 2, 12), eager=True),
    "grade": pl.Series(list("EDCBA"), dtype=GRADES),
}


def wavy_table(seed, numeric, n_rows=1500):
    """The truth goes both ways with every column."""
    rng = np.random.default_rng(seed)
    (x, z, noise), (day, grade, kind) = (
        rng.normal(size=(3, n_rows)),
        rng.integers(0, [[40], [5], [4]], (3, n_rows)),
    )
    y = np.sin(3 * x) + x * z + np.sin(day / 4) + (grade % 2) * (1 + np.sign(z))
    y += x * (kind - 1.5) + noise / 2
    columns = {
        "x": pl.Series(x.round(2)),
        "z": pl.Series(z),
        "day": SWEEPS["day"].gather(day + 2),
        "grade": SWEEPS["grade"].gather(grade),
        "kind": pl.Series(np.array(list("pqrs"))[kind]),
    }
    for column in columns.values():
        column.scatter(np.flatnonzero(rng.random(n_rows) < 0.08), None)
    return pl.DataFrame({**columns, "y": y if numeric else np.where(y > 0.8, "yes", "no")})


def worst_step(model, rows, monotone):
    """The largest move in the wrong direction as each constrained column is swept."""
    worst = 0.0
    for name, way in monotone.items():
        swept = rows.drop(name).join(
            SWEEPS[name].to_frame(name), how="cross", maintain_order="left"
        )
        positive = model.fitted.positive
        outputs = (
            model.predict(swept) if positive is None else model.predict_proba(swept)[:, positive]
        )
        steps = np.diff(outputs.reshape(len(rows), -1))
        worst = max(worst, (-steps if way == "up" else steps).max())
    return worst


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "settings",
    [
        {"positive": "yes"},
        {"positive": "no"},
        {"positive": "no", "effort": "thorough"},
        {"positive": "no", "algorithm": "cart"},
        {"algorithm": "cart", "pruning": "none", "min_leaf": 5},
        {"task": "regress"},
        {"task": "regress", "algorithm": "cart", "max_leaves": 40},
    ],
    ids=str,
)
def test_a_sweep_never_moves_the_output_the_wrong_way(settings, seed):
    rng, table = np.random.default_rng(seed), wavy_table(seed, "task" in settings)
    monotone = {name: str(rng.choice(["up", "down"])) for name in list(SWEEPS)[seed:]}
    rows = wavy_table(50, False, 150)
    rows = rows.with_columns(rows["kind"].scatter(range(20), "new"))
    model = gaintree.train(table, "y", monotone=monotone, **settings)
    assert model.n_leaves > 3 and worst_step(model, rows, monotone) == 0
    for node, asked in [
        (0, {"split": "z <= 0"}),
        (2, {"split": "grade is E, C or A", "regrow": True}),
        (1, {"split": "-0.5 < x <= 0.5", "regrow": True}),
        (0, {"split": "day <= 2024-01-20", "regrow": True}),
        (1, {"split": "grade <= C (or missing)", "regrow": True}),
        (2, {"split": "x is missing", "regrow": True}),
        (1, {"prune": True}),
    ]:
        model = model.edit(table, node=node, **asked)
        assert worst_step(model, rows, monotone) == 0
        other = model.refit(wavy_table(seed + 9, "task" in settings, 200))
        assert worst_step(other, rows, monotone) == 0


def test_the_sweep_finds_the_turns_of_a_free_tree():
    model = gaintree.train(table := wavy_table(0, False), "y", algorithm="cart", ccp_alpha=0.001)
    for name in SWEEPS:
        assert min(worst_step(model, table, {name: way}) for way in ("up", "down")) > 0.05


@pytest.mark.parametrize("n_rows", [20, 700])
def test_pooling_on_one_column_is_isotonic_regression(n_rows):
    rng = np.random.default_rng(0)
    x = np.arange(n_rows) / n_rows
    y = x + rng.normal(size=n_rows) / 5
    table = pl.DataFrame({"x": x, "y": y})
    free = gaintree.train(table, "y", algorithm="cart", pruning="none").fitted
    recipe = msgspec.structs.replace(free.recipe, monotone=((0, "up"),))
    pooled = gaintree.Model(with_monotone_outputs(replace(free, recipe=recipe)))
    np.testing.assert_allclose(pooled.predict(table), isotonic_regression(y), atol=1e-6)


def monotone_table(seed, n_rows):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(5, n_rows))
    odds = x[0] - 0.7 * x[1] + (x[2] > 0.5) * (1 + np.tanh(x[0])) + np.abs(x[3]) - 2
    return pl.DataFrame(list(x), list("abcde")).with_columns(y=rng.logistic(size=n_rows) < odds)


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
def test_a_true_constraint_costs_little(algorithm):
    test, costs = monotone_table(99, 20_000), []
    for seed in range(8):
        table, scores = monotone_table(seed, 3000), []
        for monotone in (None, {"a": "up", "b": "down", "c": "up"}):
            model = gaintree.train(table, "y", algorithm=algorithm, monotone=monotone)
            scores.append(roc_auc_score(test["y"], model.predict_proba(test)[:, 1]))
        costs.append(scores[0] - scores[1])
    assert np.mean(costs) <= 0.003


def test_an_imposed_split_cannot_overrule_monotone():
    model = gaintree.train(table := monotone_table(0, 500), "y", monotone={"a": "down"})
    with pytest.warns(GaintreeNote, match="predict the same"):
        edited = model.edit(table, node=0, split="a <= 0")
    assert edited.n_leaves == 2 and len(np.unique(edited.predict_proba(table), axis=0)) == 1


@pytest.mark.parametrize(
    "settings",
    [{}, {"effort": "thorough"}, {"algorithm": "cart"}, {"algorithm": "c45"}, {"task": "regress"}],
    ids=str,
)
def test_round_to_gives_only_multiples(settings):
    table, steps = wavy_table(0, "task" in settings, 3000), {"x": 0.25, "z": 0.1, "day": 7}
    model = gaintree.train(table, "y", round_to=steps, **settings)
    for each in (model, model.edit(table, node=0, split="z", regrow=True)):
        tree, names = each.fitted.tree, [column.name for column in each.fitted.schema.columns]
        for name, step in steps.items():
            cuts = tree.edges.high[tree.first_child[tree.column == names.index(name)]]
            cuts = cuts[np.isfinite(cuts)].tolist()
            assert cuts and cuts == [round(round(cut / step) * step, 2) for cut in cuts]


@pytest.mark.parametrize("share", ["5%", 0.05])
@pytest.mark.parametrize(
    "settings", [{}, {"effort": "thorough"}, {"algorithm": "cart"}, {"task": "regress"}], ids=str
)
def test_min_leaf_as_a_share(settings, share):
    model = gaintree.train(wavy_table(0, "task" in settings), "y", min_leaf=share, **settings)
    assert 75 <= model.fitted.rows.min() < 150


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
def test_one_leaf_names_the_constraint_that_made_it(algorithm):
    score = np.arange(400) % 100
    table = pl.DataFrame({"score": score, "bad": score < 30})
    model = gaintree.train(table, "bad", algorithm=algorithm, monotone={"score": "up"})
    assert model.n_leaves == 1
    assert "`monotone` forbids the splits of 'score'" in model.notes[-1]
    stepped = gaintree.train(table, "bad", algorithm=algorithm, round_to={"score": 1000})
    assert "`round_to`" in stepped.notes[-1]
