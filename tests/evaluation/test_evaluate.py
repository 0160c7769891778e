import json

import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import gaintree
from gaintree import GaintreeError, GaintreeNote
from gaintree.cli.main import main
from gaintree.evaluation import cross_validation as validation
from gaintree.evaluation import folds
from gaintree.evaluation.sizes import accuracy_by_size
from gaintree.options import ALGORITHMS, Options
from gaintree.schema.builder import prepare


@pytest.fixture(scope="module")
def customers():
    random = np.random.default_rng(0)
    months, plan = random.exponential(20, 600).round(), random.choice(["a", "b", "c"], 600)
    leaves = random.random(600) < 0.05 + 0.6 * (months < 8) + 0.3 * (plan == "a")
    months[random.random(600) < 0.1] = np.nan
    table = pl.DataFrame({"months": months, "plan": plan, "churn": np.where(leaves, "yes", "no")})
    return table.fill_nan(None)


def rows(part):
    return part.values[0].astype(int)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_cross_validation_is_train_and_predict_on_each_fold(customers, algorithm):
    """So bins and everything else come from the training folds alone."""
    result = gaintree.evaluate(customers, "churn", algorithm=algorithm, folds=3, seed=7)
    numbered = customers.with_row_index("row")
    truths, guesses, areas = [], [], []
    dataset = prepare(numbered, "churn", Options(numeric=["row"]))
    for training, test in folds.split(dataset, folds.plan_folds(dataset, 600, 3, 7)):
        model = gaintree.train(customers[rows(training)], "churn", algorithm=algorithm)
        held = customers[rows(test)]
        truths.append(held["churn"].to_numpy())
        guesses.append(model.predict(held))
        areas.append(metrics.roc_auc_score(held["churn"], model.predict_proba(held)[:, 1]))
    accuracies = list(map(metrics.accuracy_score, truths, guesses))
    confusion = metrics.confusion_matrix(np.concatenate(truths), np.concatenate(guesses))
    assert (result.confusion == confusion).all()
    assert result.spread == pytest.approx(np.std(accuracies, ddof=1))
    assert result.auc == pytest.approx(np.mean(areas))
    assert result.baseline == pytest.approx((customers["churn"] == "no").mean())


def test_noise_scores_as_chance_although_the_tree_learns_it_by_heart():
    random = np.random.default_rng(0)
    table = pl.DataFrame(random.random((400, 12))).with_columns(y=random.integers(0, 2, 400))
    assert gaintree.evaluate(table, "y", algorithm="id3").accuracy < 0.6
    with pytest.warns(GaintreeNote, match="flatter"):
        seen = gaintree.evaluate(table, model=gaintree.train(table, "y", algorithm="id3"))
    assert seen.accuracy > 0.99


def test_a_table_of_counts_is_scored_as_its_rows(examples):
    result = gaintree.evaluate(examples / "buys_computer.csv", "buys", count="count")
    assert result.confusion.tolist() == [[383, 0], [1, 640]]


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_rare_classes_and_leave_one_out(examples, algorithm):
    result = gaintree.evaluate(
        examples / "eyes_and_hair.csv", "group", algorithm=algorithm, folds=8
    )
    assert result.confusion.sum(axis=1).tolist() == [1, 4, 3]
    assert (result.per_class[0].recall, result.auc) == (0, None)
    assert "name the positive class" in str(result)


def test_hundreds_of_classes_print_briefly():
    labels = np.arange(3000) % 300
    result = gaintree.evaluate(
        pl.DataFrame({"x": labels // 2, "y": labels}), "y", algorithm="c45", task="classify"
    )
    assert result.confusion.shape == (300, 300)
    assert len(str(result).splitlines()) < 100


@pytest.mark.parametrize("simplify", [False, True])
def test_a_test_table_and_a_saved_model_score_as_predict_does(customers, simplify, tmp_path):
    training, test = customers[:400], customers[400:]
    model = gaintree.train(training, "churn", algorithm="c45", costs=3)
    model = model.rules(simplify=True) if simplify else model
    model.save(tmp_path / "model.json")
    confusion = metrics.confusion_matrix(test["churn"], model.predict(test))
    for result in (
        gaintree.evaluate(
            training, "churn", test=test, algorithm="c45", costs=3, simplify=simplify
        ),
        gaintree.evaluate(test, model=model),
        gaintree.evaluate(test, "churn", model=tmp_path / "model.json"),
    ):
        assert (result.confusion == confusion).all()
        assert result.interval[0] < result.accuracy < result.interval[1]
        assert (result.leaves is None, result.rules is None) == (simplify, not simplify)


def test_labels_may_come_as_arrays():
    cells = np.random.default_rng(0).random((200, 2))
    labels = cells[:, 0] + cells[:, 1] > 1
    model = gaintree.TreeClassifier().fit(cells[:150], labels[:150])
    expected = pytest.approx(model.score(cells[150:], labels[150:]))
    assert gaintree.evaluate(cells[150:], labels[150:], model=model).accuracy == expected
    tested = gaintree.evaluate(cells[:150], labels[:150], test=(cells[150:], labels[150:]))
    assert tested.accuracy == expected


def test_simplified_rules_are_cross_validated(customers):
    tree = gaintree.evaluate(customers, "churn", algorithm="id3")
    rules = gaintree.evaluate(customers, "churn", algorithm="id3", simplify=True)
    assert rules.rules < tree.leaves
    assert rules.accuracy > rules.baseline


def test_classes_that_the_model_never_saw(customers):
    model = gaintree.train(customers, "churn")
    with pytest.warns(GaintreeNote, match="never saw count as errors: 'maybe'"):
        some = customers.with_columns(pl.col("churn").replace("yes", "maybe"))
        result = gaintree.evaluate(some, model=model)
    assert (result.classes, result.per_class[2].correct) == (["no", "yes", "maybe"], 0)
    with pytest.raises(GaintreeError, match="none of the model's"):
        gaintree.evaluate(customers.with_columns(churn=pl.lit("gone")), model=model)


def test_a_cost_raises_recall_and_leaves_the_counts_real(customers):
    plain, costly = (gaintree.evaluate(customers, "churn", costs=each) for each in (None, 5))
    assert costly.per_class[1].recall > plain.per_class[1].recall
    assert (costly.confusion.sum(axis=1) == plain.confusion.sum(axis=1)).all()


def test_on_telco_a_cost_of_five_lifts_recall_above_three_quarters(shared):
    result = gaintree.evaluate(shared / "raw/telco_churn.csv", "Churn", costs=5)
    assert (result.positive, result.per_class[1].rows) == ("Yes", 1869)
    assert result.per_class[1].recall > 0.75


def test_the_estimate_suits_the_size_of_the_table(customers, monkeypatch):
    def estimate(table):
        return validation.estimate(prepare(table, "churn", Options()), Options())

    assert estimate(customers[:4]) is None
    assert estimate(customers).to_dict() == gaintree.evaluate(customers, "churn").to_dict()
    monkeypatch.setattr(folds, "HOLD_OUT_FROM_ROWS", 600)
    assert "on a hold-out of 120 rows" in estimate(customers).summary()


def test_accuracy_by_size_starts_from_the_baseline(customers):
    scores = accuracy_by_size(prepare(customers, "churn", Options()), Options())
    assert scores[0].accuracy == pytest.approx((customers["churn"] == "no").mean())
    assert scores[1].accuracy > scores[0].accuracy
    assert all(each.leaves <= each.max_leaves for each in scores)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("", "Give --target"),
        ("--target churn --folds 601", "--folds to 600 or fewer"),
        ("--target churn --test DATA --folds 3", "--folds does not apply with --test"),
        ("--target churn --test DATA --seed 0", "--seed does not apply with --test"),
        ("--target churn --intervals 4", "--intervals does not apply"),
        ("--model MODEL --algorithm auto", "--algorithm does not apply with --model"),
        ("--model MODEL --folds 5", "--folds does not apply with --model"),
        ("--model MODEL --simplify", "--simplify does not apply with --model"),
        ("--model MODEL --target plan", "The model predicts the column 'churn'"),
    ],
)
def test_what_does_not_apply_is_refused(customers, tmp_path, capsys, flags, complaint):
    paths = {"DATA": str(tmp_path / "data.csv"), "MODEL": str(tmp_path / "model.json")}
    customers.write_csv(paths["DATA"])
    gaintree.train(customers, "churn").save(paths["MODEL"])
    assert main(["evaluate", *(paths.get(word, word) for word in ["DATA", *flags.split()])]) == 2
    printed = capsys.readouterr()
    assert complaint in printed.err
    assert not printed.out


def test_the_command_prints_what_the_function_returns(examples, capsys):
    result = gaintree.evaluate(examples / "churn.csv", "churn", folds=3, seed=2)
    command = ["evaluate", str(examples / "churn.csv"), "--target=churn", "--folds=3", "--seed=2"]
    assert main(command) == 0
    assert capsys.readouterr().out == f"{result}\n"
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == result.to_dict()
    assert f"The top 10% by risk hold {result.gains[1].recall:.0%}" in str(result)
    assert result.to_frame()["label"].to_list() == ["no", "yes"]


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e-9)])
def test_a_number_is_scored_by_folds_on_a_test_table_and_as_a_model(offset, unit, tmp_path):
    random = np.random.default_rng(0)
    x = random.random(900)
    plain = np.round(3 * x) + random.normal(0, 0.3, 900)
    table = pl.DataFrame({"x": x, "y": offset + unit * plain})
    model = gaintree.train(table[:600], "y")
    model.save(tmp_path / "model.json")
    guess = (model.predict(table[600:]) - offset) / unit
    for result in (
        gaintree.evaluate(table[:600], "y", test=table[600:]),
        gaintree.evaluate(table[600:], model=tmp_path / "model.json"),
    ):
        assert result.r2 == pytest.approx(metrics.r2_score(plain[600:], guess))
        assert result.mae / unit == pytest.approx(metrics.mean_absolute_error(plain[600:], guess))
        baseline = np.abs(plain[600:] - plain[:600].mean()).mean()
        assert result.baseline_mae / unit == pytest.approx(baseline, rel=1e-5)
    crossed = gaintree.evaluate(table, "y")
    assert crossed.r2 == pytest.approx(result.r2, abs=0.05)
    assert crossed.summary().startswith(f"R² {crossed.r2:.3f} ±")
    assert json.loads(json.dumps(crossed.to_dict()))["accuracy"] is None
    assert not gaintree.check(model, table[600:]).changed
    with pytest.warns(GaintreeNote, match="flatter"):
        gaintree.evaluate(table[:600], model=model)
