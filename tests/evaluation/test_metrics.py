"""The scores against scikit-learn's."""

from functools import reduce
from operator import add

import numpy as np
import pytest
from sklearn import metrics

from gaintree.evaluation.metrics import Scorecard
from gaintree.evaluation.tally import Tally
from gaintree.schema.dataset import Dataset
from gaintree.schema.schema import Label, Schema


def labelled(labels, weights, n_classes):
    return Dataset(Schema((), Label("y", (*range(n_classes),))), [], np.asarray(labels), weights)


def random_answers(seed, n_classes):
    """Few distinct probabilities, with ties and zeros, as a tree gives."""
    random = np.random.default_rng(seed)
    table = random.integers(0, 4, (15, n_classes)) + np.eye(n_classes)[0]
    groups, labels = random.integers(0, 14, 400), random.integers(0, n_classes, 400)
    weights = random.exponential(size=400) if seed % 2 else None
    test = labelled(labels, weights, n_classes)
    return table / table.sum(axis=1, keepdims=True), table.argmax(axis=1), groups, test


def tally_of(outputs, ends, test, baseline):
    return Tally.of(outputs, ends, test, baseline, outputs.argmax(axis=1))


def scored(tally, test, positive=None):
    card = Scorecard(test.schema, positive)
    card.add(tally)
    return card.evaluation("a learner", "model")


@pytest.mark.parametrize("n_classes", [2, 3, 11])
@pytest.mark.parametrize("seed", range(4))
def test_every_score_agrees_with_scikit_learn(seed, n_classes):
    probabilities, predicted, groups, test = random_answers(seed, n_classes)
    result = scored(tally_of(probabilities, groups, test, 0), test)
    truth, guess, risk = test.labels, predicted[groups], probabilities[groups]
    weighted = {"sample_weight": test.weights}
    clipped = np.maximum(risk, 1e-6)
    clipped /= clipped.sum(axis=1, keepdims=True)
    ranked = risk[:, 1] if n_classes == 2 else risk

    assert result.confusion == pytest.approx(metrics.confusion_matrix(truth, guess, **weighted))
    assert result.accuracy == pytest.approx(metrics.accuracy_score(truth, guess, **weighted))
    balanced = metrics.balanced_accuracy_score(truth, guess, **weighted)
    assert result.balanced_accuracy == pytest.approx(balanced)
    assert result.log_loss == pytest.approx(metrics.log_loss(truth, clipped, **weighted))
    area = metrics.roc_auc_score(truth, ranked, multi_class="ovr", **weighted)
    assert result.auc == pytest.approx(area)
    theirs = metrics.precision_recall_fscore_support(truth, guess, zero_division=np.nan, **weighted)
    ours = [[each.precision, each.recall, each.f1, each.rows] for each in result.per_class]
    assert pytest.approx(np.array(theirs), nan_ok=True) == np.array(ours, float).T


def test_tallies_of_batches_add_up_to_the_tally_of_the_whole():
    probabilities, _, groups, test = random_answers(1, 4)
    batches = [
        tally_of(probabilities, groups[rows], test.take(rows), 0)
        for rows in np.split(np.arange(400), [1, 30, 250])
    ]
    whole = scored(tally_of(probabilities, groups, test, 0), test, positive=2)
    added = scored(reduce(add, batches), test, positive=2)
    assert added.confusion == pytest.approx(whole.confusion)
    assert (added.auc, added.log_loss) == pytest.approx((whole.auc, whole.log_loss))
    assert added.gains_frame().to_numpy() == pytest.approx(whole.gains_frame().to_numpy())


def test_precision_and_recall_at_each_cutoff_agree_with_scikit_learn():
    probabilities, _, groups, test = random_answers(3, 2)
    result = scored(tally_of(probabilities, groups, test, 0), test, positive=1)
    assert len(result.cutoffs) > 4
    for cut in result.cutoffs:
        flagged = probabilities[groups, 1] >= cut.cutoff
        theirs = metrics.precision_recall_fscore_support(
            test.labels, flagged, sample_weight=test.weights, average="binary"
        )
        assert (cut.precision, cut.recall) == pytest.approx(theirs[:2])


@pytest.mark.parametrize("order", [slice(None), slice(None, None, -1)])
def test_a_cut_within_a_tie_takes_its_share_whatever_the_order_of_rows(order):
    # 20 rows at risk 0.6 hold 12 hits, and 80 rows at risk 0.1 hold 8.
    labels, groups = np.repeat([1, 0, 1, 0], [12, 8, 8, 72]), np.repeat([0, 1], [20, 80])
    test = labelled(labels[order], None, 2)
    tally = tally_of(np.array([[0.4, 0.6], [0.9, 0.1]]), groups[order], test, 0)
    gains = {round(gain.share, 2): gain for gain in scored(tally, test, positive=1).gains}
    figures = {top: (g.cutoff, g.found, g.recall, g.precision, g.lift) for top, g in gains.items()}
    assert figures[0.1] == pytest.approx((0.6, 6, 0.3, 0.6, 3))
    assert figures[0.2] == pytest.approx((0.6, 12, 0.6, 0.6, 3))
    assert figures[0.5] == pytest.approx((0.1, 15, 0.75, 0.3, 1.5))
    assert figures[1.0] == pytest.approx((0.1, 20, 1, 0.2, 1))


def test_a_class_that_is_absent_is_left_out_of_the_means():
    test = labelled([0, 0, 1, 1], None, 3)
    probabilities = np.array([[0.8, 0.1, 0.1], [0.1, 0.5, 0.4]])
    result = scored(tally_of(probabilities, np.array([0, 0, 1, 1]), test, 0), test)
    assert (result.balanced_accuracy, result.auc) == (1, 1)
    assert result.per_class[2].recall is None


@pytest.mark.parametrize(
    ("predicted", "correct", "precision", "overall"),
    [
        ([187, 98, 80, 86], [165, 83, 58, 58], [88.2, 84.7, 72.5, 67.4], 80.7),
        ([184, 102, 90, 75], [168, 87, 68, 58], [91.3, 85.3, 75.6, 77.3], 84.5),
    ],
)
def test_the_papers_accuracy_by_class_is_our_precision(predicted, correct, precision, overall):
    groups = np.tile(np.arange(4), 2)
    weights = np.append(correct, np.subtract(predicted, correct)).astype(float)
    test = labelled([0, 1, 2, 3, 1, 2, 3, 0], weights, 4)
    result = scored(tally_of(np.eye(4), groups, test, 0), test)
    assert [round(100 * each.precision, 1) for each in result.per_class] == precision
    assert (result.rows, round(100 * result.accuracy, 1)) == (451, overall)


def test_gini_and_ks_agree_with_scikit_learn():
    probabilities, _, groups, test = random_answers(3, 2)
    result = scored(tally_of(probabilities, groups, test, 0), test, positive=1)
    answers = {"y_true": test.labels, "y_score": probabilities[groups, 1]}
    false, true, _ = metrics.roc_curve(**answers, sample_weight=test.weights)
    assert result.ks == pytest.approx((true - false).max())
    assert result.gini == pytest.approx(2 * metrics.auc(false, true) - 1)


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e-9), (1e-9, 1e-15)])
def test_numeric_scores_added_over_batches_agree_with_scikit_learn(offset, unit):
    random = np.random.default_rng(0)
    ends, weights = random.integers(0, 9, 400), random.exponential(size=400)
    outputs = offset + unit * np.arange(1.0, 10)[:, None]
    target = outputs[ends, 0] + unit * random.uniform(-1, 3, 400)
    test = Dataset(Schema((), Label("y", ())), [], target, importance=weights)
    baseline, batches = outputs[4, 0], np.split(np.argsort(target), [1, 30, 250])
    tallies = [tally_of(outputs, ends[rows], test.take(rows), baseline) for rows in batches]
    result = scored(reduce(add, tallies), test)
    truth, guess = (target - offset) / unit, (outputs[ends, 0] - offset) / unit
    assert result.r2 == pytest.approx(metrics.r2_score(truth, guess, sample_weight=weights))
    ours = np.array([result.rmse, result.mae, result.baseline_rmse, result.baseline_mae]) / unit
    assert ours == pytest.approx(
        [
            error(truth, each, sample_weight=weights)
            for each in (guess, np.full(400, 5.0))
            for error in (metrics.root_mean_squared_error, metrics.mean_absolute_error)
        ]
    )
    top = result.by_leaf[0]
    actual = np.average(truth[ends == 8], weights=weights[ends == 8])
    assert (np.array([top.predicted, top.actual]) - offset) / unit == pytest.approx([9, actual])
    assert (result.rows, result.gains[-1].rows) == pytest.approx((400, 400))
