"""No total that a check gives lets a small cell be solved for."""

import numpy as np
import pytest

from gaintree.evaluation.withholding import Sizes, withheld_cells


def withheld_from(cells):
    cells = np.array(cells, float)
    return withheld_cells(Sizes(cells, cells.sum(axis=1), cells.sum(axis=0)))


def given_totals(cells):
    """Marks the cells of each total that has a figure."""
    from_period, from_whole = withheld_from(cells)
    periods, rules = np.indices(cells.shape)
    totals = [~from_whole]
    totals += [(periods == period) & ~from_period for period in range(len(cells))]
    totals += [(rules == rule) & ~from_whole for rule in range(cells.shape[1])]
    return [total for total in totals if cells[total].sum() >= 5]


def assert_no_small_cell_follows(cells):
    is_small = (cells > 0) & (cells < 5)
    totals = given_totals(cells)
    for total in totals:
        assert not 0 < cells[total & is_small].sum() < 5
    equations = [np.zeros(is_small.sum()), *(total[is_small] for total in totals)]
    for alone in np.eye(is_small.sum()):
        assert np.linalg.matrix_rank([*equations, alone]) > np.linalg.matrix_rank(equations)


@pytest.mark.parametrize("seed", range(3))
def test_no_small_cell_follows_from_the_totals(seed):
    rng = np.random.default_rng(seed)
    for _ in range(100):
        periods = rng.lognormal(0, 0.7, rng.integers(1, 7))
        rules = rng.lognormal(1.8, 1.2, rng.integers(1, 7))
        assert_no_small_cell_follows(rng.poisson(np.outer(periods, rules)))


def test_nor_from_several_totals_together():
    cells = [[3, 3, 0, 0], [3, 3, 1, 0], [0, 0, 3, 3], [0, 0, 3, 3]]
    assert_no_small_cell_follows(np.array(cells))
    assert np.argwhere(withheld_from(cells).from_whole).tolist() == [[1, 2]]


def test_a_rule_that_is_small_in_every_period_keeps_its_rows_in_the_whole():
    from_period, from_whole = withheld_from([[50, 2]] * 12)
    assert from_period.tolist() == [[False, True]] * 12
    assert not from_whole.any()


def test_small_cells_that_hide_each_other_are_all_kept():
    assert not np.any(withheld_from(np.full((30, 8), 2)))


def test_one_group_in_many_periods_is_still_one_case():
    cells = np.array([[20.0, 20], *[[20, 1]] * 6])
    withheld = withheld_cells(Sizes(cells, np.array([40.0, *[21] * 6]), np.array([20.0, 21])))
    assert withheld.from_whole[:, 1].tolist() == [False, *[True] * 6]
