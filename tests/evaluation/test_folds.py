import numpy as np
import pytest

from gaintree import GaintreeError
from gaintree.distributed.folds import shares
from gaintree.evaluation.folds import plan_folds
from gaintree.evaluation.folds import split as split_by
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import Column, Label, Schema


def split(table, folds, seed):
    return list(split_by(table, plan_folds(table, table.n_rows, folds, seed)))


def numbered(labels, weights=None, **roles):
    """A table whose one column is the row's number."""
    labels = np.asarray(labels)
    schema = Schema((Column("row", "number", "number"),), Label("y", (*range(labels.max() + 1),)))
    weights = None if weights is None else np.asarray(weights, float)
    return Dataset(schema, [np.arange(len(labels))], labels, weights, **roles)


def weight_by_row(part, n_rows):
    return np.bincount(part.values[0], part.weights, n_rows)


def held_out(table, folds=5, seed=0):
    return np.array([weight_by_row(test, table.n_rows) for _, test in split(table, folds, seed)])


@pytest.mark.parametrize("seed", range(20))
def test_folds_partition_the_copies_and_share_each_class_evenly(seed):
    random = np.random.default_rng(seed)
    labels = random.zipf(1.7, random.integers(10, 200)) % 12
    weights = random.integers(1, 9, len(labels)) if seed % 2 else None
    table, folds = numbered(labels, weights), int(random.integers(2, 10))
    whole = weight_by_row(table, table.n_rows)
    tests = []
    for training, test in split(table, folds, seed):
        parts = [weight_by_row(part, table.n_rows) for part in (training, test)]
        assert (sum(parts) == whole).all()
        assert test.weights is None or (test.weights.min() > 0 and training.weights.min() > 0)
        tests.append(test.class_weights())
    assert (held_out(table, folds, seed).sum(axis=0) == whole).all()
    assert np.ptp(tests, axis=0).max() <= 1
    assert np.ptp(np.sum(tests, axis=1)) <= 1


@pytest.mark.parametrize("weights", [None, np.full(60, 3)])
def test_the_seed_alone_decides_the_folds(weights):
    table = numbered(np.arange(60) % 2, weights)
    assert (held_out(table, seed=1) == held_out(table, seed=1)).all()
    assert (held_out(table, seed=1) != held_out(table, seed=2)).any()


def test_a_count_is_dealt_as_its_copies_are():
    labels, counts = np.array([0, 0, 0, 1, 1]), np.array([3, 12, 25, 7, 13])
    counted, copied = numbered(labels, counts), numbered(np.repeat(labels, counts))
    origin = np.repeat(np.arange(5), counts)
    by_count = np.array([held_out(counted, seed=seed)[2] for seed in range(600)])
    by_copy = np.array([np.bincount(origin, held_out(copied, seed=s)[2]) for s in range(600)])
    assert by_count.mean(axis=0) == pytest.approx(by_copy.mean(axis=0), abs=0.2)
    assert by_count.std(axis=0) == pytest.approx(by_copy.std(axis=0), rel=0.15)


@pytest.mark.parametrize("huge", [4e8, 1e12, 1e30])
def test_huge_counts_are_split_without_being_expanded(huge):
    weights = np.array([huge, 2 * huge, 3 * huge, 5])
    held = held_out(numbered([0, 0, 1, 2], weights))
    assert held.sum(axis=0) == pytest.approx(weights, rel=1e-12)
    assert held == pytest.approx(np.tile(weights / 5, (5, 1)), rel=1e-3)


def test_a_weighted_row_stays_whole():
    weights = np.tile([1.0, 3, 20, 8], 10)
    held = held_out(numbered(np.arange(40) % 3, importance=weights))
    assert held.sum(axis=0) == pytest.approx(weights)
    assert ((held > 0).sum(axis=0) == 1).all()


def test_classes_of_one_row_are_spread_over_the_folds():
    assert held_out(numbered(np.arange(10))).sum(axis=1).tolist() == [2] * 5


@pytest.mark.parametrize(
    ("folds", "seed", "complaint"),
    [(7, 0, "6 or fewer"), (1, 0, "`folds`"), (2.5, 0, "`folds`"), (2, -1, "`seed`")],
)
def test_impossible_folds_are_refused(folds, seed, complaint):
    with pytest.raises(GaintreeError, match=complaint):
        split(numbered([0, 1] * 3), folds, seed)


@pytest.mark.parametrize("seed", range(10))
def test_groups_stay_whole_and_share_a_rare_class_evenly(seed):
    random = np.random.default_rng(seed)
    groups = random.integers(0, 60, 900) * 7919 - 50_000
    labels = np.isin(groups, np.unique(groups)[:10]).astype(int)
    table = numbered(labels, random.integers(1, 4, 900) if seed % 2 else None, groups=groups)
    pairs = split(table, 5, seed)
    for training, test in pairs:
        assert not np.intersect1d(training.groups, test.groups).size
        assert training.n_rows + test.n_rows == 900
        assert len(np.unique(test.groups[test.labels == 1])) == 2
    assert sorted(np.concatenate([test.values[0] for _, test in pairs])) == list(range(900))


def test_few_groups_make_few_folds_unless_more_are_asked_for():
    table = numbered(np.arange(30) % 2, groups=np.arange(30) % 3)
    assert [len(set(test.groups)) for _, test in split(table, None, 0)] == [1, 1, 1]
    with pytest.raises(GaintreeError, match="4 folds from 3 groups"):
        split(table, 4, 0)


@pytest.mark.parametrize("n_times", [2, 3, 12, 400])
@pytest.mark.parametrize("grouped", [False, True])
def test_time_always_tests_on_later_rows_and_each_only_once(n_times, grouped):
    random = np.random.default_rng(0)
    times, groups = random.integers(0, n_times, 400).astype(float), random.integers(0, 40, 400)
    table = numbered(np.arange(400) % 2, times=times, groups=groups if grouped else None)
    pairs = split(table, None, 0)
    for training, test in pairs:
        assert training.times.max() < test.times.min()
        assert not grouped or not np.intersect1d(training.groups, test.groups).size
    tested = np.concatenate([test.values[0] for _, test in pairs])
    assert sorted(tested) == np.flatnonzero(times >= times[tested].min()).tolist()


def test_one_time_cannot_be_tested():
    with pytest.raises(GaintreeError, match="No row is later"):
        split(numbered([0, 1] * 5, times=np.zeros(10)), None, 0)


@pytest.mark.parametrize("n_groups", [6, 20_000])
def test_parts_agree_on_the_fold_of_a_group_that_the_sample_lacks(n_groups):
    groups = np.random.default_rng(0).integers(0, n_groups, 40_000)
    table = numbered(groups % 2, groups=groups)
    parts = [table.take(rows) for rows in np.split(np.arange(40_000), 4)]
    n_held = np.zeros(40_000)
    for fold in plan_folds(parts[0], 40_000):
        sides = [shares(fold, part, part.n_rows, number) for number, part in enumerate(parts)]
        training, test = np.concatenate(sides, axis=1)
        assert not np.intersect1d(groups[training], groups[test]).size
        assert 0.15 < test.mean() < 0.35
        n_held += test
    assert (n_held == 1).all()
