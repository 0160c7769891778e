"""A number takes the same branch whether it was stored in 32 or 64 bits."""

import numpy as np
import pytest

import gaintree
from gaintree.options import ALGORITHMS
from gaintree.tree.widths import as_written, float32_twin

FORMS = {
    "64 bits": lambda cells: cells,
    "32 bits": lambda cells: cells.astype(np.float32),
    "widened": lambda cells: cells.astype(np.float32).astype(np.float64),
}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("form", FORMS)
def test_tenths_give_one_tree_and_one_prediction(algorithm, form):
    rng = np.random.default_rng(0)
    cells = rng.integers(0, 11, (2000, 2)) / 10
    labels = (cells[:, 0] > 0.3) & (cells[:, 1] <= 0.7)
    plain = gaintree.train(cells, labels, algorithm=algorithm)
    model = gaintree.train(FORMS[form](cells), labels, algorithm=algorithm)
    assert str(model) == str(plain)
    for scored in FORMS.values():
        np.testing.assert_array_equal(model.route(scored(cells)).nodes, plain.route(cells).nodes)
        rules = model.rules(simplify=True)
        np.testing.assert_array_equal(rules.predict(scored(cells)), rules.predict(cells))


@pytest.mark.parametrize("options", [{}, {"round_to": {"x0": 0.1}}, {"algorithm": "c45"}], ids=str)
@pytest.mark.parametrize("form", FORMS)
def test_counts_are_those_of_predict_on_many_values(form, options):
    rng = np.random.default_rng(1)
    cells = rng.integers(0, 1000, (20_000, 1)) / 1000
    labels = rng.random(len(cells)) < np.where(cells[:, 0] > 0.3, cells[:, 0], 0)
    model = gaintree.train(FORMS[form](cells), labels, **options)
    tree = model.fitted.tree
    for scored in FORMS.values():
        ends = np.bincount(model.route(scored(cells)).nodes, minlength=tree.n_nodes)
        np.testing.assert_array_equal(ends, tree.weight * (tree.n_children == 0))


def test_only_the_32_bit_form_of_a_threshold_crosses_it():
    cells = np.repeat([0.3, 0.4], 20)[:, None]
    model = gaintree.train(cells, cells[:, 0] > 0.3)
    near = [0.3, np.float32(0.3), np.nextafter(0.3, 1), 0.30000001]
    assert model.predict(np.array(near, np.float64)[:, None]).tolist() == [False, False, True, True]
    assert [float32_twin(each) for each in (0.99999999, 0.49999999, 16_777_219.0)] == [None] * 3


def test_a_32_bit_float_is_read_as_numpy_prints_it():
    rng = np.random.default_rng(2)
    values = (rng.normal(size=5000) * 10.0 ** rng.integers(-6, 4, 5000)).astype(np.float32)
    np.testing.assert_array_equal(as_written(values), values.astype(str).astype(np.float64))
