"""What the default tree finds, and what it is not fooled by."""

import numpy as np
import polars as pl
import pytest

import gaintree


def noise(rng, n_rows, kind, n_columns=10):
    draw = {
        "real": lambda: rng.random(n_rows),
        "flag": lambda: rng.integers(0, 2, n_rows),
        "word": lambda: rng.choice(list("abcd"), n_rows),
    }
    kinds = list(draw) if kind == "mixed" else [kind]
    return {f"noise{i}": draw[kinds[i % len(kinds)]]() for i in range(n_columns)}


def accuracy(model, table):
    return np.mean(model.predict(table) == table["label"].to_numpy())


@pytest.mark.parametrize("kind", ["real", "flag", "word"])
@pytest.mark.parametrize("n_rows", [400, 5000])
@pytest.mark.parametrize("seed", range(4))
def test_xor_among_ten_noise_columns(seed, n_rows, kind):
    rng = np.random.default_rng(seed)

    def draw():
        table = noise(rng, n_rows, kind, 12)
        middle = "b" if kind == "word" else 0.5
        label = (table["noise7"] > middle) ^ (table["noise10"] > middle)
        return pl.DataFrame({**table, "label": label})

    model = gaintree.train(draw(), "label")
    assert accuracy(model, draw()) >= (0.96 if kind == "real" else 1)
    assert set(model.importances) == {"noise7", "noise10"}
    assert model.n_leaves <= (6 if kind == "real" else 4)


@pytest.mark.parametrize("as_text", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_monk_1_among_ten_noise_columns(seed, as_text):
    rng = np.random.default_rng(seed)
    grid = np.indices((3, 3, 2, 3, 4, 2)).reshape(6, -1)
    monk = {f"a{i + 1}": np.array(list("pqrs"))[a] if as_text else a for i, a in enumerate(grid)}
    monk["label"] = (grid[0] == grid[1]) | (grid[4] == 0)
    model = gaintree.train(pl.DataFrame(noise(rng, 432, "mixed") | monk), "label")
    assert accuracy(model, pl.DataFrame(noise(rng, 432, "mixed") | monk)) == 1


@pytest.mark.parametrize(("n_rows", "rate"), [(100, 0.5), (500, 0.5), (3000, 0.5), (1000, 0.1)])
def test_pure_noise_gives_one_leaf(n_rows, rate):
    leaves = []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        table = pl.DataFrame({**noise(rng, n_rows, "mixed"), "label": rng.random(n_rows) < rate})
        leaves.append(gaintree.train(table, "label").n_leaves)
    assert leaves.count(1) >= 95


def planted(rng, n_rows):
    x = rng.random((7, n_rows))
    low = np.where(x[1] < 0.5, x[3] < 0.8, x[4] < 0.25)
    high = np.where(x[2] < 0.5, x[5] < 0.7, x[6] > 0.85)
    label = np.where(x[0] < 0.5, low, high) ^ (rng.random(n_rows) < 0.1)
    return pl.DataFrame({**{f"x{i}": each for i, each in enumerate(x)}, "label": label})


@pytest.mark.parametrize("seed", range(6))
def test_a_planted_pattern_is_learned_through_label_noise(seed):
    rng = np.random.default_rng(seed)
    model = gaintree.train(planted(rng, 5000), "label")
    assert accuracy(model, planted(rng, 5000)) > 0.87


@pytest.mark.parametrize("n_levels", [30, 300, 2000])
def test_noise_columns_with_many_values_change_nothing(examples, n_levels):
    table, rng = pl.read_csv(examples / "churn.csv"), np.random.default_rng(n_levels)
    extra = {f"word{i}": [f"v{v}" for v in rng.integers(0, n_levels, len(table))] for i in range(5)}
    extra |= {f"real{i}": rng.random(len(table)) for i in range(5)}
    noisy = gaintree.train(table.hstack(pl.DataFrame(extra)), "churn", categorical=list(extra)[:5])
    assert not set(noisy.importances) & set(extra)
    assert abs(noisy.n_leaves - gaintree.train(table, "churn").n_leaves) <= 1


@pytest.mark.parametrize("n_classes", [5, 12])
def test_a_weak_pattern_among_many_classes_gives_a_small_tree(n_classes):
    rng = np.random.default_rng(n_classes)

    def rows(n_rows):
        x = rng.random(n_rows)
        label = np.where(rng.random(n_rows) < 0.3 * x, 0, rng.integers(n_classes, size=n_rows))
        return pl.DataFrame({"x": x, **noise(rng, n_rows, "mixed"), "label": label.astype(str)})

    later = rows(5000)
    models = [gaintree.train(rows(800), "label") for _ in range(8)]
    assert np.mean([model.n_leaves for model in models]) <= 4
    losses = [gaintree.evaluate(later, model=model).log_loss for model in models]
    assert np.mean(losses) < np.log(n_classes)
