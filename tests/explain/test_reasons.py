import re

import numpy as np
import polars as pl
import pytest
from awkward_rows import awkward_rows
from random_tables import ALGORITHMS, random_table

import gaintree


def is_true(clause, row, seen):
    """Reads a clause of a reason as a person would, without the library's conditions."""
    clause = clause[1:-1] if clause.startswith("(") else clause
    clause = re.sub(r" \(treated as .*\)$|, for which there is no branch$", "", clause)
    name = next(word for word in clause.split() if word in row)
    cell = row[name]
    if cell is None or cell != cell or str(cell).strip() in ("", "?"):
        return clause.endswith(("is missing", "is anything"))
    said = clause.removeprefix(f"{name} ")
    if said in ("is missing", "is not missing", "is anything", "has a value"):
        return said != "is missing"
    if said == "is a new value":
        return cell not in seen[name]
    if said.startswith("is "):
        negated = said.startswith(("is not ", "is neither ", "is none of "))
        return (cell in re.split(", | or | ", said)) != negated
    return eval(clause, {name: cell})


@pytest.mark.parametrize("algorithm", ALGORITHMS)
@pytest.mark.parametrize("blanks", [0, 0.15])
@pytest.mark.parametrize("simplify", [False, True])
def test_each_reason_is_true_of_its_row(algorithm, blanks, simplify):
    table = random_table(2, blanks=blanks)
    model = gaintree.train(table, "label", algorithm=algorithm)
    rows, seen = awkward_rows(model, table), table.to_dict(as_series=False)
    model = model.rules(simplify)
    explained = model.explain(rows)
    assert explained.columns == ["prediction", "p_0", "p_1", "p_2", "p_3", "rule", "reason"]
    assert explained["prediction"].to_list() == model.predict(rows).tolist()
    np.testing.assert_array_equal(explained[:, 1:5], model.predict_proba(rows))
    for row, reason in zip(rows.iter_rows(named=True), explained["reason"], strict=True):
        for path in re.sub(r"\d+% rule \d+: |; \d+% other rules", "", reason).split("; "):
            path = path.removeprefix("no earlier rule fits and ")
            for clause in path.split(" and ") if path != "no other rule fits" else ():
                assert is_true(clause, row, seen), (row, reason)


def test_a_row_gets_the_same_reason_alone_as_in_a_table():
    table = random_table(0)
    model = gaintree.train(table, "label", algorithm="c45")
    rows = awkward_rows(model, table, 60)
    alone = [model.explain(row)["reason"].item() for row in rows.iter_rows(named=True)]
    assert alone == model.explain(rows)["reason"].to_list()
    assert model.explain(rows.clear()).shape == (0, 5)


def test_rule_numbers_are_those_of_the_listing():
    table = random_table(0, blanks=0)
    model = gaintree.train(table, "label")
    for rules in (model.rules(), model.rules(simplify=True)):
        taken = dict(rules.explain(table)["rule"].value_counts().rows())
        assert taken == {rule.number: rule.rows for rule in rules if rule.rows}


def reasons(algorithm, cells):
    table = pl.DataFrame({"plan": ["basic"] * 30 + ["gold"] * 10, "y": [0] * 30 + [1] * 10})
    model = gaintree.train(table, "y", algorithm=algorithm)
    return model.explain({"plan": cells})["reason"].to_list()


def test_a_default_branch_is_said_to_be_one():
    assert reasons("auto", ["basic", None, "trial"]) == [
        "plan is basic",
        "plan is missing (treated as basic)",
        "plan is a new value (treated as basic)",
    ]


def test_a_row_with_no_branch_says_so():
    assert reasons("id3", [None, "trial"]) == [
        "plan is missing, for which there is no branch",
        "plan is a new value, for which there is no branch",
    ]


def test_a_blended_row_gets_its_paths_and_their_shares():
    assert reasons("c45", [None, "gold"]) == [
        "75% rule 1: plan is missing (treated as basic); "
        "25% rule 2: plan is missing (treated as gold)",
        "plan is gold",
    ]


def test_paths_beyond_the_third_are_summed():
    table = pl.DataFrame({"x": list("aaaabbbccde") * 4, "y": list("ppppqqqrrst") * 4})
    reason = gaintree.train(table, "y", algorithm="c45").explain({"x": None})["reason"].item()
    assert re.findall(r"\d+% \w+", reason) == ["36% rule", "27% rule", "18% rule", "19% other"]


def test_a_blank_deep_in_a_large_row_major_array():
    numbers = np.random.default_rng(0).normal(size=(200_000, 4))
    model = gaintree.train(numbers, numbers[:, :3].min(axis=1) > -1, max_leaves=4)
    numbers[[8191, 8192, 199_999]] = np.nan
    told = model.explain(numbers)["reason"].str.contains("is missing")
    assert told.arg_true().to_list() == [8191, 8192, 199_999]
