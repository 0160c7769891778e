"""Whatever `save` writes, `load` opens."""

import numpy as np
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError
from gaintree.options import ALGORITHMS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def assert_reopens(model, table, path):
    model.save(path)
    assert gaintree.load(path).explain(table).equals(model.explain(table))


@pytest.mark.parametrize("algorithm", [*ALGORITHMS, "auto on a number", "cart on a number"])
@pytest.mark.parametrize("seed", range(3))
def test_weights_of_any_size(algorithm, seed, tmp_path):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=300)
    y = x + rng.normal(size=300) / 3
    weights = 10 ** rng.uniform(-300, 300, 300) if seed else np.where(x > 0, 1e300, 1e-300)
    table = pl.DataFrame({"x": x, "y": y if "number" in algorithm else y > 0, "w": weights})
    model = gaintree.train(table, "y", weight="w", algorithm=algorithm.split()[0])
    for each in (model, model.refit(table), model.rules(simplify=True)):
        assert_reopens(each, table, tmp_path / "m.json")


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize(
    "values",
    [
        (-np.inf, -1e308),
        (-np.inf, -1e308, 0, 1e308, np.inf),
        (-np.inf, np.finfo(float).min, 5),
        (np.finfo(float).max, np.inf),
        (-np.inf, np.inf),
        (0, 5e-324),
    ],
    ids=str,
)
def test_numbers_at_the_ends_of_the_scale(algorithm, values, tmp_path):
    x = np.repeat(np.array(values, float), 30)
    table = pl.DataFrame({"x": x, "y": np.arange(len(x)) // 30 % 2})
    assert_reopens(gaintree.train(table, "y", algorithm=algorithm), table, tmp_path / "m.json")


def test_text_that_is_not_unicode(tmp_path):
    table = {"plan": ["a", "b\udcff"] * 20, "y": [0, 1] * 20}
    model = gaintree.train(table, "y")
    with pytest.raises(GaintreeError, match="not valid Unicode"):
        model.edit(table, node=1, name="\ud800")
    with pytest.raises(GaintreeError, match="not valid Unicode"):
        model.save(tmp_path / "m.json")
    assert not list(tmp_path.iterdir())
