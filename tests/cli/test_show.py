import re

from running import refusal, run

import gaintree


def numbers_in(text):
    return [int(each) for each in re.findall(r"^ *(\d+)  ", text, re.MULTILINE)]


def test_it_prints_what_train_printed(churn, churn_model):
    trained = run("train", churn, "--target", "churn", "--no-estimate", "--max-leaves", 8)
    assert run("show", churn_model).out == trained.out
    assert "Folded" not in trained.out


def test_a_large_tree_is_folded_and_says_how_to_see_it_all(large_model):
    tree = gaintree.load(large_model).fitted.tree
    folded, whole = run("show", large_model).out, run("show", large_model, "--all").out
    assert len(folded.splitlines()) < 110
    assert f"of {tree.n_leaves:,} leaves are hidden. --all" in folded
    assert "the 20 largest of 51 branches" in folded
    assert numbers_in(whole) == list(tree.depth_first())
    assert "Folded" not in whole


def test_depth_limits_the_levels_and_counts_what_is_below(churn_model):
    text = run("show", churn_model, "--depth", 1).out
    assert numbers_in(text) == [0, 1, 2]
    assert sum(map(int, re.findall(r"… (\d+) leaves", text))) == 8
    assert len(run("show", churn_model, "--depth", 1, "--json").json()["nodes"]) == 3


def test_a_node_has_its_rule_its_counts_and_its_runners_up(churn_model):
    tree = gaintree.load(churn_model).fitted.tree
    node = run("show", churn_model, "--node", 1, "--json").json()
    assert list(node["counts"].values()) == tree.counts[1].tolist()
    assert len(node["rule"]) == 1
    assert len(node["runners_up"]) == len(tree.runners_up.of(1)) > 0
    text = run("show", churn_model, "--node", 1).out
    assert node["rule"][0] in text
    for split in (node["split"], *node["runners_up"]):
        score = "" if split["score"] is None else f"{split['score']:.4f}"
        assert re.search(rf"{split['column']} +{score} +{split['gain']:.4f} +2 +", text)
    assert numbers_in(text) == list(tree.depth_first(1))


def test_a_leaf_says_what_it_predicts(churn_model):
    assert "A leaf. It predicts" in run("show", churn_model, "--node", 14).out
    assert "from 0 to 14" in refusal("show", churn_model, "--node", 15)


def test_a_table_given_as_the_model_is_refused(churn):
    assert "not a gaintree model" in refusal("show", churn)


def test_a_rule_list_is_shown_as_rules(churn_model, tmp_path):
    rules = gaintree.load(churn_model).rules(simplify=True)
    rules.save(tmp_path / "rules.json")
    assert run("show", tmp_path / "rules.json").out.strip() == str(rules).strip()
    assert len(run("show", tmp_path / "rules.json", "--json").json()["rules"]) == len(rules)
    assert "--node" in refusal("show", tmp_path / "rules.json", "--node", 1)


def test_the_legend_says_when_costs_decide(churn, churn_model):
    assert (
        "least cost" in run("train", churn, "--target", "churn", "--costs", 5, "--no-estimate").out
    )
    assert "least cost" not in run("show", churn_model).out
