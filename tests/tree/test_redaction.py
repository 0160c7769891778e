"""No saved or copied form of a model holds rows, or values that the tree does not use."""

import copy
import io
import pickle
import zipfile

import joblib
import numpy as np
import pandas as pd
import pytest

import gaintree

SECRETS = (b"Wimpole", b"WIMPOLE", b"Baker", b"Lonely", b"LONELY", b"1234.5678")


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    plan = rng.choice(["basic", "gold"], 600).astype(object)
    churn = plan == "gold"
    plan[:2] = "Lonely", "LONELY"
    street = np.where(churn ^ (rng.random(600) < 0.3), "Wimpole", "Baker").astype(object)
    street[5] = "WIMPOLE"
    spend = np.append(1234.5678, rng.integers(99, size=599))
    return pd.DataFrame({"plan": plan, "street": street, "spend": spend, "churn": churn})


def through_file(model, folder):
    model.save(folder / "model.json")
    return (folder / "model.json").read_bytes(), gaintree.load(folder / "model.json")


def through_pickle(model, _):
    return pickle.dumps(model), pickle.loads(pickle.dumps(model))


def through_deepcopy(model, _):
    return pickle.dumps(vars(copy.deepcopy(model))), copy.deepcopy(model)


def through_joblib(model, folder):
    joblib.dump(model, folder / "model")
    return (folder / "model").read_bytes(), joblib.load(folder / "model")


def through_skops(model, _):
    skops = pytest.importorskip("skops.io")
    content = skops.dumps(model)
    trusted = skops.get_untrusted_types(data=content)
    assert trusted == [f"gaintree.model.{type(model).__name__}"]
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist())), skops.loads(content, trusted)


@pytest.mark.parametrize("simplify", [False, True])
@pytest.mark.parametrize(
    "through", [through_file, through_pickle, through_deepcopy, through_joblib, through_skops]
)
def test_only_the_values_of_tested_columns_leave(people, through, simplify, tmp_path):
    model = gaintree.train(people, "churn", max_leaves=2)
    assert (
        list(model.importances) == ["plan"] and "Wimpole" in model.fitted.schema.columns[1].levels
    )
    model = model.rules(simplify=True) if simplify else model
    explained = model.explain(people)
    content, again = through(model, tmp_path)
    assert b"gold" in content
    assert [secret for secret in SECRETS if secret in content] == []
    assert np.float64(1234.5678).tobytes() not in content
    assert again.training is None and again.explain(people).equals(explained)


def test_a_frame_edited_after_training_changes_nothing(people):
    frame = people.assign(churn=people["churn"] ^ (people["spend"] > 80))
    model = gaintree.train(frame, "churn")
    before = str(model.rules(simplify=True))
    frame.loc[:, "spend"], frame.loc[:, "churn"] = 0.0, False
    assert "spend" in before and str(model.rules(simplify=True)) == before
