"""A file whose splits were edited by hand predicts, and never shows its counts as true."""

import json
import pickle

import pytest
from running import run

import gaintree


@pytest.fixture
def document(path):
    gaintree.train({"x": [*range(10)] * 20}, ([0] * 5 + [1] * 5) * 20).save(path)
    return json.loads(path.read_bytes())


def test_a_moved_threshold_is_used_and_its_counts_are_called_stale(document, path):
    document["nodes"][1]["range"][1] = document["nodes"][2]["range"][0] = 7
    path.write_text(json.dumps(document))
    with pytest.warns(gaintree.GaintreeNote, match="gaintree edit MODEL DATA"):
        model = gaintree.load(path)
    assert model.predict({"x": [7, 8]}).tolist() == [0, 1]
    for words in (
        ["show"],
        ["show", "--node", 0],
        ["show", "--node", 1],
        ["rules"],
        ["rules", "--simplify"],
        ["rules", "--format", "markdown"],
        ["rules", "--format", "csv"],
    ):
        assert "stale" in run(words[0], path, *words[1:]).out
    assert run("show", path, "--json").json()["stale"]
    model.save(path)
    assert gaintree.load(path).fitted.stale and pickle.loads(pickle.dumps(model)).fitted.stale


def test_a_name_or_another_layout_is_no_edit_of_the_splits(document, path):
    document["nodes"][1]["name"] = "Low"
    document["nodes"][1]["range"][1] = document["nodes"][2]["range"][0] = 4  # it was 4.0
    path.write_text(json.dumps(document, indent=3, sort_keys=True))
    assert not gaintree.load(path).fitted.stale


def test_an_edited_rule_list_is_stale_too(document, path):
    gaintree.load(path).rules(simplify=True).save(path)
    rules = json.loads(path.read_bytes())
    rules["rules"][0]["conditions"][0]["range"] = [2, 3]
    path.write_text(json.dumps(rules))
    assert "stale" in str(gaintree.load(path))
