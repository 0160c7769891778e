"""Named segments, edits, and nodes that hold no rows."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from running import run

import gaintree
from gaintree.tree.edits import Edit

ROWS = [("long", 1, "no")] * 300 + [("short", 9, "no")] * 60 + [("short", 1, "yes")] * 40
TABLE = pl.DataFrame(ROWS, ["plan", "years", "churn"], orient="row")


def test_a_leaf_takes_the_name_of_its_nearest_named_ancestor(tmp_path):
    fitted = gaintree.train(TABLE, "churn").fitted
    edits = (Edit("name", 2),)
    model = gaintree.Model(replace(fitted, names={2: "Flexible", 3: "New\x1b"}, edits=edits))
    assert [rule.name for rule in model.rules()] == ["", "New\x1b", "Flexible"]
    explained = model.explain(TABLE[[0, 300]])
    assert explained["segment"].to_list() == [None, "Flexible"]
    assert explained["reason"][1] == "Flexible: plan is short and years > 5"
    assert "New\x1b" in [rule.name for rule in model.rules(simplify=True, data=TABLE)]
    model.save(tmp_path / "model.json")
    shown, listed = (run(verb, tmp_path / "model.json").out for verb in ("show", "rules"))
    assert "plan is short [Flexible]" in shown and "[Flexible] IF plan is short" in listed
    assert "At plan is short: named the segment 'Flexible'." in shown
    assert "\x1b" not in shown + listed


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("options", [{}, {"algorithm": "c45"}, {"task": "regress"}], ids=str)
def test_a_subtree_with_no_rows_is_shown_saved_and_used(options, tmp_path):
    table = TABLE.with_columns(churn=(pl.col("churn") == "yes").cast(int))
    fitted = gaintree.train(table, "churn", **options).fitted
    split = int(np.flatnonzero(fitted.tree.n_children)[-1])
    counts = fitted.counts.copy()
    counts[list(fitted.tree.depth_first(split))] = 0
    model = gaintree.Model(
        replace(fitted, tree=replace(fitted.tree, counts=counts, real_rows=None))
    )
    model.save(path := tmp_path / "model.json")
    commands = [
        ["show"],
        ["show", "--node", split],
        ["rules"],
        ["rules", "--simplify"],
        ["rules", "--by-risk", "--format", "csv"],
        ["rules", "--format", "markdown"],
    ]
    texts = [run(words[0], path, *words[1:]).out for words in commands]
    assert not any("nan" in text.lower() for text in texts)
    assert "no rows predicts as its parent" in texts[0] and "no training rows" in texts[2]
    explained = gaintree.load(path).explain({"plan": ["short", None], "years": [None, None]})
    assert explained.fill_nan(None).null_count().sum_horizontal().item() == 0
