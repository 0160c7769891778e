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
        own = {} if algorithm in ("auto", "c45", "cart") else {"intervals": 5}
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
    assert [each["leaves"] is None for each in learners] == [False] * len(ALGORITHMS) + [True] * 2
    assert main(command) == 0
    assert "naive Bayes" in capsys.readouterr().out
    assert main([*command, "--algorithm", "id3"]) == 2
    with pytest.raises(gaintree.GaintreeError, match="Name some with `algorithms`"):
        gaintree.compare(examples / "clinic.csv", "ill", algorithm="id3")


def test_chosen_algorithms_side_by_side_for_each_class(examples, capsys):
    path = examples / "churn.csv"
    flags = ["--target", "churn", "--algorithms", "id3,improved-id3", "--per-class"]
    assert main(["compare", str(path), *flags]) == 0
    table = capsys.readouterr().out.partition("By class")[2].splitlines()[4:]
    for place, name in enumerate(["id3", "improved-id3"]):
        alone = gaintree.evaluate(path, "churn", algorithm=name)
        predicted, correct, precision = (line.split() for line in table[3 * place :][:3])
        no, yes = alone.per_class
        assert predicted == [
            name,
            "predicted",
            f"{no.predicted:,.0f}",
            f"{yes.predicted:.0f}",
            "5,000",
        ]
        assert correct[2] == f"{yes.correct:.0f}"
        assert precision[1:] == [f"{x:.1%}" for x in (no.precision, yes.precision, alone.accuracy)]
    with pytest.raises(gaintree.GaintreeError, match="`algorithms` has 'id4'"):
        gaintree.compare(path, "churn", algorithms=["id4"])


def test_rare_values_are_pooled_for_the_algorithms_that_would_pool_them_alone():
    codes = np.random.default_rng(0).zipf(1.3, 1500) % 300
    table = pl.DataFrame({"kind": [f"k{code}" for code in codes], "y": codes % 2})
    result = gaintree.compare(table, "y", algorithms=["auto", "id3"], categorical=["kind"])
    for name in result:
        alone = gaintree.evaluate(table, "y", algorithm=name, categorical=["kind"])
        assert (result[name].auc, result[name].leaves) == (alone.auc, alone.leaves)
        assert alone.auc > 0.9


def test_a_large_table_is_compared_on_one_hold_out_unless_folds_are_given(examples, monkeypatch):
    monkeypatch.setattr("gaintree.evaluation.folds.HOLD_OUT_FROM_ROWS", 1000)
    table = pl.read_csv(examples / "churn.csv")[:1000]
    assert {each.rows for each in gaintree.compare(table, "churn").evaluations.values()} == {200}
    monkeypatch.setattr("gaintree.evaluation.comparison.MOST_ROWS", 500)
    with pytest.warns(gaintree.GaintreeNote, match="random sample of 500 rows"):
        assert gaintree.compare(table, "churn")["auto"].rows == 100
    assert gaintree.compare(table, "churn", folds=2, algorithms="auto")["auto"].rows == 1000


def test_a_number_is_compared_by_the_algorithms_that_regress():
    x = np.random.default_rng(0).random(300)
    table = pl.DataFrame({"x": x, "y": np.round(4 * x) + x / 10})
    result = gaintree.compare(table, "y")
    assert list(result) == ["auto", "cart", "chaid", "mean"]
    assert result["mean"].rmse == pytest.approx(result["auto"].baseline_rmse, rel=1e-6)
    assert result["mean"].r2 <= 0 < 0.8 < result["auto"].r2
    assert "RMSE" in str(result)
    with pytest.raises(gaintree.GaintreeError, match="`per_class` needs classes"):
        gaintree.compare(table, "y", per_class=True)
