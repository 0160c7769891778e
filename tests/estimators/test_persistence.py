"""A saved or copied estimator predicts the same, and holds none of its training rows."""

import copy
import pickle
import zipfile

import joblib
import numpy as np
import pandas as pd
import pytest
import skops.io

from gaintree import TreeClassifier, TreeRegressor


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "income": random.lognormal(4, 1, 5000),
            "plan": random.choice(["basic", "plus", "team"], 5000),
            "email": [f"person{each % 400}@example.org" for each in range(5000)],
        }
    )


@pytest.fixture(scope="module", params=[TreeClassifier, TreeRegressor])
def fitted(request, table):
    spend = 10.5 * (table["income"] > 60) + 4 * (table["plan"] == "team")
    target = spend if request.param is TreeRegressor else np.where(spend > 11, "yes", "no")
    tree = request.param(categorical=["email"]).fit(table, target)
    tree.predict(table)  # so that whatever prediction caches is there to be saved
    return tree


def through_joblib(tree, folder):
    joblib.dump(tree, folder / "tree.joblib")
    return joblib.load(folder / "tree.joblib")


def through_skops(tree, folder):
    skops.io.dump(tree, folder / "tree.skops")
    trusted = skops.io.get_untrusted_types(file=folder / "tree.skops")
    assert all(name.startswith("gaintree.") for name in trusted)
    return skops.io.load(folder / "tree.skops", trusted=trusted)


def through_mlflow(tree, folder):
    import mlflow.sklearn

    mlflow.sklearn.save_model(
        tree,
        folder / "model",
        pip_requirements=["gaintree"],
        serialization_format="skops",
        skops_trusted_types=skops.io.get_untrusted_types(data=skops.io.dumps(tree)),
    )
    return mlflow.sklearn.load_model(str(folder / "model"))


def through_copy(tree, folder):
    copied = copy.deepcopy(tree)
    (folder / "tree.pickle").write_bytes(pickle.dumps(copied))
    return copied


def contents(path):
    if not zipfile.is_zipfile(path):
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return b"".join(map(archive.read, archive.namelist()))


@pytest.mark.parametrize("through", [through_joblib, through_skops, through_mlflow, through_copy])
def test_the_same_predictions_and_no_rows(through, fitted, table, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", (tmp_path / "runs").as_uri())
    loaded = through(fitted, tmp_path)
    np.testing.assert_array_equal(loaded.predict(table), fitted.predict(table), strict=True)
    np.testing.assert_array_equal(loaded.feature_importances_, fitted.feature_importances_)
    assert str(loaded.model_) == str(fitted.model_)
    assert loaded.get_params() == fitted.get_params()

    assert loaded.model_.training is None
    saved = b"".join(contents(path) for path in tmp_path.rglob("*") if path.is_file())
    assert b"@example.org" not in saved
    assert not any(value.tobytes() in saved for value in table["income"].to_numpy()[:50])


def test_a_validation_table_is_saved_only_until_it_is_fitted(table):
    labelled = table.assign(y=table["income"] > 60)
    tree = pickle.loads(pickle.dumps(TreeClassifier(algorithm="cart", validation=labelled[:500])))
    tree.fit(table[500:], labelled["y"][500:])
    assert b"@example.org" not in pickle.dumps(tree)
    assert len(tree.validation) == 500
