"""Edits and refits, against a filter of the raw table."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from random_tables import assert_same_tree, random_table
from running import refusal, run

import gaintree
from gaintree import GaintreeError, GaintreeNote, Model
from gaintree.tree.serialization import dumps, loads
from gaintree.tree.tree import BLEND, MEAN, MEDIAN

col = pl.col
# Each split as it is typed, and the rows that meet it.
SPLITS = {
    "real <= 0.25": col("real") <= 0.25,
    "real > -0.5 (or missing)": (col("real") > -0.5) | col("real").is_null(),
    "2 < whole <= 5": col("whole").is_between(3, 5),
    "whole is missing": col("whole").is_null(),
    "real is not missing": col("real").is_not_null(),
    "kind is ash or oak": col("kind").is_in(["ash", "oak"]),
    "kind is not elm": col("kind") != "elm",
    "kind is missing": col("kind").is_null(),
    "flag is on (or missing)": (col("flag") == "on") | col("flag").is_null(),
    "size <= M": col("size").is_in(["S", "M"]),
    "size is S or XL": col("size").is_in(["S", "XL"]),
    **dict.fromkeys(["real", "whole", "kind", "size"]),
}
SETTINGS = [
    *({"algorithm": name} for name in ("auto", "cls", "id3", "improved-id3", "c45", "cart")),
    *({"algorithm": name, "task": "regress"} for name in ("auto", "cart")),
    *({"weight": "w", **more} for more in ({}, {"task": "regress"}, {"algorithm": "c45"})),
    {"count": "n", "weight": "w", "costs": "0,1,1;4,0,1;1,1,0"},
    {"count": "n", "task": "regress"},
]


def table_for(seed, settings, n_rows=500):
    rng, table = np.random.default_rng(seed), random_table(seed, n_rows, 3)
    sizes = ["S", "M", "L", "XL"]
    table = table.with_columns(size=pl.Series(rng.choice(sizes, n_rows), dtype=pl.Enum(sizes)))
    if "task" in settings:
        table = table.with_columns(col("label") * 10 + rng.normal(size=n_rows))
    if "weight" in settings:
        table = table.with_columns(w=rng.uniform(0.2, 5, n_rows))
    return table.with_columns(n=rng.integers(1, 4, n_rows)) if "count" in settings else table


def reopened(model):
    return Model(loads(dumps(model.fitted)))


def cases_and_weights(table):
    cases = table["n"].to_numpy() * 1.0 if "n" in table else np.ones(len(table))
    weights = cases * table["w"].to_numpy() if "w" in table else cases
    return cases, weights * cases.sum() / weights.sum()


def fractions_by_node(model, table):
    """How much of each row reaches each node."""
    tree, weights = model.fitted.tree, cases_and_weights(table)[1]
    reached = np.ones((tree.n_nodes, len(table)))
    for node in np.flatnonzero(tree.n_children):
        column, children = model.fitted.schema.columns[tree.column[node]], tree.children(node)
        cells, takes = table[column.name], np.zeros((len(children), len(table)))
        for branch, child in enumerate(children):
            if column.has_levels:
                levels = [column.levels[at] for at in tree.edges.levels_of(child)]
                takes[branch] = [cell in levels for cell in cells]
            else:
                values = cells.cast(float).to_numpy()
                takes[branch] = (tree.edges.low[child] < values) & (
                    values <= tree.edges.high[child]
                )
        blank = cells.is_null().to_numpy()
        if tree.other[node] >= 0:
            takes[tree.other[node], ~blank & ~takes.any(axis=0)] = 1
        if tree.missing[node] == BLEND:
            known = takes @ (weights * reached[node])
            takes[:, blank] = (known / known.sum() if known.any() else tree.share[children])[
                :, None
            ]
        elif tree.missing[node] >= 0:
            takes[tree.missing[node], blank] = 1
        reached[children] = takes * reached[node]
    return reached


def assert_counts_are_true(model, table):
    tree, reached, y = model.fitted.tree, fractions_by_node(model, table), table["label"].to_numpy()
    cases, weights = cases_and_weights(table)
    np.testing.assert_allclose(tree.rows, reached @ cases, atol=1e-6)
    exact = np.ones(tree.n_nodes, bool)
    if tree.withheld is not None:
        assert (tree.rows[tree.withheld] < 5).all()
        exact = tree.count_below(tree.withheld) == 0
    if tree.distribution is None:
        counts = (reached * weights) @ np.eye(3)[y]
        np.testing.assert_allclose(tree.counts[exact], counts[exact], atol=1e-6)
        return
    np.testing.assert_allclose(tree.weight[exact], (reached @ weights)[exact], atol=1e-6)
    for node in np.flatnonzero(tree.weight * exact):
        own = reached[node] * weights
        assert tree.distribution[node, MEAN] == pytest.approx(np.average(y, weights=own))
        median = tree.distribution[node, MEDIAN]
        assert max(own[y < median].sum(), own[y > median].sum()) <= own.sum() / 2 + 1e-9


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_counts_after_any_edits_are_those_of_a_filter(settings, seed):
    rng, table = np.random.default_rng([seed, SETTINGS.index(settings)]), table_for(seed, settings)
    model, n_splits = gaintree.train(table, "label", max_depth=3, **settings), 0
    for step in range(24):
        tree, split = model.fitted.tree, str(rng.choice(list(SPLITS)))
        node = int(rng.choice(np.flatnonzero(tree.rows > 40)))
        action = rng.choice(["split", "split", "split", "prune", "regrow", "name", "refit"])
        if action == "refit":
            table = table_for(100 + step, settings, int(rng.integers(100, 500)))
            model = model.refit(table)
        elif action == "split":
            try:
                model = model.edit(table, node=node, split=split, regrow=step % 4 == 0)
            except GaintreeError as error:
                assert "splits nothing" in str(error) or SPLITS[split] is None
                continue
            n_splits += 1
            if SPLITS[split] is not None:
                reached, tree = fractions_by_node(model, table), model.fitted.tree
                meets = table.select(SPLITS[split].fill_null(False)).to_series().to_numpy()
                whole = (reached[tree.children(node)] == reached[node]) & (reached[node] > 0)
                assert (whole == (meets & (reached[node] > 0))).all(axis=1).any(), split
        elif action != "prune" or tree.n_children[node]:
            model = model.edit(table, node=node, **{action: "a name" if action == "name" else True})
        model = reopened(model) if step % 2 else model
        assert_counts_are_true(model, table)
    assert n_splits >= 3


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_a_refit_repeats_training(settings):
    # Subtree raising brings a split more rows, but leaves it the gain that chose it.
    settings = settings | {"pruning": "error-bound"} if "c45" in settings.values() else settings
    table = table_for(0, settings, 240)
    model = gaintree.train(table, "label", **settings)
    trained = model.fitted.tree
    refitted = Model(replace(model.fitted, stale=True)).refit(table).fitted
    assert trained.n_nodes > 3 and not refitted.stale
    for name in ("counts", "rows", "gain"):
        np.testing.assert_allclose(getattr(refitted.tree, name), getattr(trained, name), atol=1e-7)
    # Training judges a revised split's noise by the cut that it first found in that column.
    slack = 1e-3 if settings.keys() & {"task", "weight"} else 1e-7
    np.testing.assert_allclose(refitted.outputs, trained.outputs, slack, 1e-7)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_regrowing_the_root_of_a_saved_model_repeats_training(settings):
    table = table_for(1, settings)
    model = gaintree.train(table, "label", **settings)
    regrown = reopened(model.edit(table, node=0, prune=True)).edit(table, node=0, regrow=True)
    assert_same_tree(regrown, model, 1e-6)
    np.testing.assert_allclose(regrown.fitted.outputs, model.fitted.outputs, atol=0.01)


@pytest.fixture(scope="module")
def credit(examples):
    return pl.read_csv(examples / "credit.csv")


@pytest.fixture(scope="module")
def model(credit):
    return gaintree.train(credit, "Status")


@pytest.mark.parametrize("settings", [{}, {"effort": "thorough"}])
def test_an_edit_changes_no_prediction_outside_its_segment(credit, settings):
    model = gaintree.train(credit, "Status", **settings)
    edited = model.edit(credit, node=1, split="Age <= 30")
    outside = ~fractions_by_node(model, credit)[1].astype(bool)
    before, after = model.predict_proba(credit), edited.predict_proba(credit)
    np.testing.assert_array_equal(before[outside], after[outside])
    assert len(np.unique(after[~outside, 0])) == 2
    assert [each.action for each in edited.fitted.edits] == ["split"]


def test_names_and_imposed_splits_follow_their_nodes(credit, model):
    leaf = model.fitted.tree.children(2)[1]
    edited = model.edit(credit, node=leaf, split="Age <= 30", name="Watch")
    segment = fractions_by_node(edited, credit)[leaf]
    edited = reopened(edited.edit(credit, node=1, prune=True))
    [(moved, name)] = edited.fitted.names.items()
    assert (name, np.flatnonzero(edited.fitted.tree.imposed).tolist()) == ("Watch", [moved])
    assert moved != leaf
    regrown = edited.edit(credit, node=0, regrow=True)
    [moved], tree = regrown.fitted.names, regrown.fitted.tree
    assert tree.imposed[moved] and tree.edges.high[tree.first_child[moved]] == 30
    assert tree.n_children[1] and "Watch" in str(regrown.rules())
    np.testing.assert_array_equal(fractions_by_node(regrown, credit)[moved], segment)
    assert not regrown.edit(credit, node=moved, name="").fitted.names
    with pytest.warns(GaintreeNote, match="'Watch' are gone"):
        regrown.edit(credit, node=0, prune=True)


def test_regrowing_a_node_gives_its_subtree_back(credit, model):
    for node in (1, 2):
        pruned = reopened(model.edit(credit, node=node, prune=True))
        regrown = pruned.edit(credit, node=node, regrow=True)
        assert pruned.n_leaves < regrown.n_leaves == pytest.approx(model.n_leaves, abs=2)


@pytest.mark.parametrize("algorithm", ["auto", "cart"])
def test_regrowing_keeps_to_the_limits(credit, algorithm):
    def regrown(**limit):
        model = gaintree.train(credit, "Status", algorithm=algorithm, **limit)
        return model.edit(credit, node=0, split="Age <= 35", regrow=True).fitted.tree

    few = regrown(max_leaves=6)
    assert 4 < few.n_leaves <= 6 and few.n_children[1:3].all()
    assert regrown(max_depth=3).depth.max() == 3
    assert regrown(min_leaf="5%").rows.min() >= 0.05 * len(credit)


def test_a_leaf_that_is_now_empty_has_its_parents_output(credit, model):
    policy = model.edit(credit, node=0, split="Age <= 30", regrow=True)
    older = reopened(policy.refit(credit.filter(col("Age") > 30)))
    assert older.fitted.tree.n_nodes == policy.fitted.tree.n_nodes and not older.fitted.rows[1]
    young = older.predict_proba(credit.filter(col("Age") <= 30))
    np.testing.assert_allclose(young - older.fitted.outputs[0], 0, atol=1e-12)
    assert "no rows" in str(older) and "nan" not in older.to_svg().lower().replace("dominant", "")
    with pytest.raises(GaintreeError, match="No row of the table reaches node 1"):
        older.edit(credit.filter(col("Age") > 30), node=1, regrow=True)


def test_a_refit_cures_a_file_edited_by_hand(credit, model):
    document = json.loads(dumps(model.edit(credit, node=0, split="Age <= 30").fitted))
    document["nodes"][1]["range"][1] = document["nodes"][2]["range"][0] = 40
    by_hand = Model(loads(json.dumps(document).encode()))
    refitted = reopened(by_hand.refit(credit)).fitted
    assert by_hand.fitted.stale and not refitted.stale
    assert refitted.rows[1] == (credit["Age"] <= 40).sum()


def test_a_saved_model_splits_on_columns_that_it_never_tested(credit):
    order = {"Home": ["rent", "other", "ignore", "priv", "parents", "owner"]}
    table = credit.with_columns(credit["Marital"].clone().scatter(0, "engaged"))
    model = reopened(gaintree.train(table, "Status", max_depth=1, ordered=order))
    edited = model.edit(table, node=0, split="marital is single")
    assert edited.fitted.rows[1] == (table["Marital"] == "single").sum()
    assert b"engaged" not in dumps(edited.fitted)
    with pytest.warns(GaintreeNote, match="list its values in `ordered`"):
        model.edit(table, node=0, regrow=True)
    edited = model.edit(table, node=0, split="Home <= other", ordered=order)
    assert edited.fitted.rows[1] == table["Home"].is_in(["rent", "other"]).sum()


def test_arrays_with_their_labels_apart():
    x = np.random.default_rng(0).integers(0, 10, (400, 3)).astype(np.float32) / np.float32(10)
    model = gaintree.train(x, y := x[:, 0] > 0.5)
    edited = model.edit(x, node=0, split=f"{model.fitted.schema.columns[1].name} <= 0.1", target=y)
    assert edited.fitted.rows[1] == (x[:, 1] < 0.15).sum()


@pytest.mark.parametrize(
    ("asked", "complaint"),
    [
        ({"node": 999, "prune": True}, "no node 999"),
        ({"node": -1, "name": "x"}, "no node -1"),
        ({"node": 1.5, "prune": True}, "`node` is 1.5"),
        ({"node": 1}, "An edit needs"),
        ({"node": None, "prune": True}, "An edit needs"),
        ({"node": 1, "prune": True, "regrow": True}, "Leave out"),
        ({"node": 1, "name": 3}, "take text"),
        ({"node": 1, "split": "Incom <= 3"}, "Did you mean 'Income'"),
        ({"node": 1, "split": ""}, "no column"),
        ({"node": 1, "split": "Status"}, "is the target"),
        ({"node": 1, "split": "Income <= lots"}, "Cannot read 'lots'"),
        ({"node": 1, "split": "Income < 100"}, "Income <= and the last value below 100"),
        ({"node": 1, "split": "Income >= 100"}, "Income > and the last value below 100"),
        ({"node": 1, "split": "Home is castle"}, "Cannot read 'castle'"),
        ({"node": 1, "split": "Home <= 3"}, "holds categories"),
        ({"node": 1, "split": "Age <= 3"}, "holds for none"),
        ({"node": 1, "split": "Age > 3"}, "holds for all"),
        ({"node": 1, "prune": True, "max_leaves": 3}, "max_leaves"),
    ],
)
def test_a_bad_edit_is_refused_and_changes_nothing(credit, model, asked, complaint):
    before = dumps(model.fitted)
    with pytest.raises(GaintreeError, match=complaint):
        model.edit(credit, **asked)
    assert dumps(model.fitted) == before


def test_a_table_that_does_not_suit_is_refused(credit, model):
    with pytest.raises(GaintreeError, match="classes that the model lacks: 'late'"):
        model.refit(credit.with_columns(credit["Status"].clone().scatter(0, "late")))
    for absent in ("Status", "Records"):
        with pytest.raises(GaintreeError, match=absent):
            model.refit(credit.drop(absent))


def test_the_command(examples, model, tmp_path):
    data, path, out = examples / "credit.csv", tmp_path / "model.json", tmp_path / "out.json"
    model.save(path)
    assert "no node 99" in refusal("edit", path, data, "--node", 99, "--prune", "-o", out)
    assert "Nothing was saved" in run("edit", path, data).err and not out.exists()
    listed = run("show", path, "--node", 1, "--data", data, "--json").json()
    assert listed["candidates"][0]["condition"] == listed["split"]["first_branch"]
    age = next(each for each in listed["candidates"] if each["column"] == "Age")
    printed = run("edit", path, data, "--node", 1, "--split", "Age", "-o", out).out
    for words in ("before", "after", age["condition"], "AUC", "training, 4,454 rows"):
        assert words in printed
    assert f"imposed the split {age['condition']}" in run("show", out).out


def test_a_refit_on_few_rows_of_a_leaf_changes_no_other_leaf():
    def homes(n_houses, n_mansions):
        area = np.append(np.full(n_houses, 80), np.full(n_mansions, 900))
        price = np.where(area > 100, 1000, 100) + np.arange(len(area)) % 3 - 0.5
        return pl.DataFrame({"area": area, "price": price})

    later = homes(96, 4)
    refitted = gaintree.train(homes(200, 50), "price").refit(later)
    assert refitted.predict(later) == pytest.approx(later["price"].to_numpy(), rel=0.02)


def test_naming_a_node_changes_no_prediction():
    table = pl.DataFrame({"vip": [1] * 4 + [0] * 396, "y": ["yes"] * 30 + ["no"] * 370})
    model = gaintree.train(table, "y", split_first=["vip"])
    for edited in (model.edit(table, node=0, name="All"), model.refit(table)):
        assert edited.predict(table).tolist() == model.predict(table).tolist()


def test_a_refit_names_the_rules_whose_class_it_changes():
    x = np.arange(400) % 2
    past = pl.DataFrame({"x": x, "y": (x == 1) & (np.arange(400) < 320)})
    later = past.with_columns(y=(x == 1) & (np.arange(400) < 80))
    with pytest.warns(GaintreeNote, match=r"predicted class of rule 2\."):
        assert not gaintree.train(past, "y").refit(later).predict(later).any()


def test_a_target_of_one_class_meets_monotone():
    table = pl.DataFrame({"x": [0.1, 0.5, 0.3, 0.9], "y": "a"})
    model = gaintree.train(table, "y", monotone={"x": "up"})
    assert model.refit(table).predict(table).tolist() == ["a"] * 4
