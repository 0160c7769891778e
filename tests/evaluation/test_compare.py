import json

import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import CategoricalNB, GaussianNB

import gaintree
from gaintree.cli.main import main
from gaintree.evaluation.baselines import NaiveBayes
from gaintree.options import ALGORITHMS, Options
from gaintree.schema.builder import prepare


def test_each_algorithm_scores_as_it_does_alone_and_takes_only_its_own_options(examples):
    table = pl.read_csv(examples / "churn.csv")[:800]
    result = gaintree.compare(table, "churn", folds=3, seed=4, intervals=5, max_depth=4)
    assert list(result) == [*ALGORITHMS, "naive Bayes", "majority class"]
    for algorithm in ALGORITHMS:
        own = {} if algorithm in ("auto", "c45") else {"intervals": 5}
        alone = gaintree.evaluate(
            table, "churn", algorithm=algorithm, folds=3, seed=4, max_depth=4, **own
        )
        assert result[algorithm].to_dict() == alone.to_dict()
    majority = result["majority class"]
    assert (majority.accuracy, majority.auc) == pytest.approx((result["auto"].baseline, 0.5))
    assert result.to_frame()["accuracy"].to_list() == [result[each].accuracy for each in result]


@pytest.mark.parametrize("kind", [GaussianNB, CategoricalNB])
def test_naive_bayes_agrees_with_scikit_learn(kind):
    random = np.random.default_rng(0)
    labels, counts = random.integers(0, 3, 200), random.integers(1, 4, 200)
    cells = random.integers(0, 4, (200, 3)) + labels[:, None]
    table = pl.DataFrame(cells).cast(pl.String if kind is CategoricalNB else pl.Float64)
    options = Options(count="n", categorical=table.columns if kind is CategoricalNB else None)
    dataset = prepare(table.with_columns(y=labels, n=counts), "y", options)
    theirs = kind().fit(cells, labels, counts).predict_proba(cells)
    assert NaiveBayes.fit(dataset).probabilities(dataset) == pytest.approx(theirs, abs=1e-6)


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_naive_bayes_skips_blanks_and_survives_extremes():
    table = pl.DataFrame(
        {
            "x": [1e300, 1e300, -1e300, float("inf"), None, None],
            "word": ["a", "a", "b", "b", "b", None],
            "y": [0, 0, 1, 1, 2, 2],
        }
    )
    dataset = prepare(table, "y", Options())
    probabilities = NaiveBayes.fit(dataset).probabilities(dataset)
    assert probabilities[:3].argmax(axis=1).tolist() == [0, 0, 1]
    assert probabilities[-1] == pytest.approx([1 / 3] * 3)


def test_the_command(examples, capsys):
    command = ["compare", str(examples / "clinic.csv"), "--target", "ill"]
    assert main([*command, "--json"]) == 0
    learners = json.loads(capsys.readouterr().out)["learners"]
    assert [each["leaves"] is None for each in learners] == [False] * 5 + [True] * 2
    assert main(command) == 0
    assert "naive Bayes" in capsys.readouterr().out
    assert main([*command, "--algorithm", "id3"]) == 2
    with pytest.raises(gaintree.GaintreeError, match="runs them all"):
        gaintree.compare(examples / "clinic.csv", "ill", algorithm="id3")
