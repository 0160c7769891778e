import json
import pickle
import random

import numpy as np
import pytest
from awkward_rows import awkward_rows, dated_table
from random_tables import ALGORITHMS

import gaintree


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_a_saved_list_is_the_same_list(algorithm, tmp_path):
    table = dated_table(0)
    model = gaintree.train(table, "label", algorithm=algorithm, costs=3)
    rules, rows = model.rules(simplify=True), awkward_rows(model, table)
    rules.save(tmp_path / "rules.json")
    loaded = gaintree.load(tmp_path / "rules.json")
    loaded.save(tmp_path / "again.json")
    assert (tmp_path / "again.json").read_bytes() == (tmp_path / "rules.json").read_bytes()
    for copy in (loaded, pickle.loads(pickle.dumps(rules))):
        assert isinstance(copy, gaintree.Rules)
        assert str(copy) == str(rules)
        assert copy.explain(rows).equals(rules.explain(rows))


def places_in(value):
    waiting = [value]
    while waiting:
        holder = waiting.pop()
        for key in list(holder) if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                waiting.append(holder[key])


def test_an_edited_list_is_refused_or_works(tmp_path):
    table, path, rng = dated_table(0), tmp_path / "rules.json", random.Random(0)
    gaintree.train(table, "label", algorithm="id3").rules(simplify=True).save(path)
    original, n_refused = path.read_text(encoding="utf-8"), 0
    for _ in range(250):
        document = json.loads(original)
        holder, key = rng.choice(list(places_in(document["rules"])))
        holder[key] = rng.choice([-1, 0, 1, 4, 99, 1e300, None, True, "x", [], [1e18, None], {}])
        path.write_text(json.dumps(document))
        try:
            rules = gaintree.load(path)
        except gaintree.GaintreeError as error:
            n_refused += "is damaged" in str(error)
            continue
        np.testing.assert_allclose(rules.predict_proba(table).sum(axis=1), 1)
        assert str(rules) and rules.to_sql() and rules.to_python()
    assert 150 < n_refused < 250
