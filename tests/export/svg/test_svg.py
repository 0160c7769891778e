from xml.etree import ElementTree

import numpy as np
import pytest
from awkward_tables import (
    HOSTILE_COLUMN,
    HOSTILE_LABEL,
    HOSTILE_LEVELS,
    hostile_table,
    model_of_depth,
    model_of_leaves,
)
from random_tables import ALGORITHMS, random_table
from small_models import report_svg

import gaintree

SHAPES = {"svg", "g", "rect", "path", "circle", "text", "title"}


def parsed(svg):
    return ElementTree.fromstring(svg.encode())


def texts(element, tag="text"):
    return [each.text for each in element.findall(f".//{{*}}{tag}")]


def drawn_nodes(picture):
    return {int(each.get("data-node")): each for each in picture.findall(".//*[@data-node]")}


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_every_node_is_drawn_with_an_edge_as_thick_as_its_rows(algorithm):
    model = gaintree.train(random_table(0), "label", algorithm=algorithm)
    picture, tree = parsed(model.to_svg(style="report")), model.fitted.tree
    assert sorted(drawn_nodes(picture)) == list(range(tree.n_nodes))
    edges = picture.findall(".//*[@data-edge]")
    edges.sort(key=lambda edge: tree.weight[int(edge.get("data-edge"))])
    widths = [float(edge.get("stroke-width")) for edge in edges]
    assert len(widths) == tree.n_nodes - 1 and widths == sorted(widths) and widths[0] < widths[-1]


def test_the_textbook_tree_reads_as_in_the_book(examples):
    path = examples / "buys_computer_zh.csv"
    model = gaintree.train(path, "买计算机", count="计数", algorithm="id3", positive="买")
    nodes = drawn_nodes(parsed(model.to_svg(style="report")))
    assert texts(nodes[0]) == ["63% 买", "1,024 rows", "年龄?"]
    assert texts(nodes[1]) == ["中", "100% 买", "Rule 1: 买", "256 of 256 rows, 1.6x average"]


def test_on_request_marks_show_the_branches_that_blanks_and_new_values_take():
    table = {"plan": ["a"] * 60 + ["b"] * 30, "churn": [0] * 60 + [1] * 30}
    model = gaintree.train(table, "churn")
    assert "blanks" not in model.to_svg(style="report") + model.to_dot()
    nodes = drawn_nodes(parsed(report_svg(model.fitted, marks=True)))
    for value, mark in ((None, "and blanks"), ("new", "and new values")):
        marked = [node for node, each in nodes.items() if mark in texts(each)]
        assert marked == model.explain({"plan": [value]})["rule"].to_list()


def test_blanks_that_training_had_are_in_the_wording():
    table = {"x": [0.5, 1.5, None] * 30, "y": [0, 1, 1] * 30}
    assert "(or missing)" in " ".join(
        texts(parsed(gaintree.train(table, "y").to_svg(style="report")))
    )


def test_an_empty_branch_is_drawn_with_its_parents_class():
    table = {"a": list("xxxyyyy"), "b": list("ppqpqrr"), "y": ["no", "no"] + ["yes"] * 5}
    model = gaintree.train(table, "y", algorithm="cls")
    [empty] = np.flatnonzero(model.fitted.tree.weight == 0)
    drawn = drawn_nodes(parsed(model.to_svg(style="report")))[empty]
    assert texts(drawn) == ["r", "no rows", f"Rule {empty}: no"]
    assert drawn.find(".//*[@stroke-dasharray]") is not None and "dashed" in model.to_dot()
    assert "no rows</td>" in model.report().html


def test_a_numeric_leaf_has_its_mean_quartiles_and_ratio_and_is_shaded_by_value():
    table = {"kind": np.repeat(list("abc"), 101), "y": np.arange(303) + np.repeat([0, 0, 500], 101)}
    model = gaintree.train(table, "y", task="regress")
    nodes = drawn_nodes(parsed(model.to_svg(style="report")))
    leaves = [nodes[leaf] for leaf in model.route({"kind": list("abc")}).nodes]
    assert texts(leaves[0])[1] == "mean 50"
    assert texts(leaves[0])[3:] == ["101 rows, 0.2x average", "median 50, quartiles 25 to 75"]
    fills = [leaf.find("*[@data-part='card']/{*}rect").get("fill") for leaf in leaves]
    assert fills[0] > fills[1] > fills[2]


def test_a_long_list_is_cut_short_but_whole_in_its_tooltip():
    towns = np.arange(6000) % 60
    table = {"town": [f"town {town}" for town in towns], "sold": towns % 2}
    picture = parsed(gaintree.train(table, "sold").to_svg(style="report"))
    label = picture.find(".//*[@data-part='label']")
    assert " ".join(texts(label)).endswith("25 more")
    assert texts(label, "title")[0].count("town ") == 31


def test_hostile_text_stays_text_in_well_formed_xml():
    picture = parsed(
        gaintree.train(hostile_table(), HOSTILE_LABEL, algorithm="id3").to_svg(style="report")
    )
    assert {each.tag.split("}")[1] for each in picture.iter()} <= SHAPES
    tips = "\n".join(texts(picture, "title"))
    assert f"{HOSTILE_COLUMN} is {HOSTILE_LEVELS[0]}" in tips
    assert r"bell\x07 nul\x00 \ufffe\u202e line\nbreak" in tips


def test_nothing_in_it_can_restyle_a_notebook():
    picture = parsed(gaintree.train(random_table(0), "label")._repr_svg_())
    assert {each.tag.split("}")[1] for each in picture.iter()} <= SHAPES
    assert not {name for each in picture.iter() for name in each.attrib} & {"id", "class", "style"}


def test_a_notebook_gets_the_top_of_a_large_tree_and_is_told_so():
    model = model_of_leaves(1024)
    top, whole = parsed(model._repr_svg_()), parsed(model.to_svg(style="report"))
    assert len(drawn_nodes(top)) < 80 and any("to_svg()" in text for text in texts(top))
    assert len(drawn_nodes(whole)) == model.fitted.tree.n_nodes


def test_a_notebook_counts_the_branches_that_it_leaves_out():
    table = {"code": [f"c{code}" for code in range(200)] * 5, "y": [0, 1] * 500}
    model = gaintree.train(table, "y", algorithm="id3", categorical=["code"])
    assert "20 of 200 branches shown" in " ".join(texts(parsed(model._repr_svg_())))


def test_depth_is_no_limit():
    model = model_of_depth(2000)
    assert len(drawn_nodes(parsed(model.to_svg(style="report")))) == 4001
    assert model.to_dot().count(" -> ") == 4000


def test_the_picture_in_the_docs_is_the_real_one(examples):
    model = gaintree.train(examples / "churn.csv", "churn", max_leaves=8)
    saved = (examples.parent / "docs/images/churn.svg").read_text(encoding="utf-8")
    assert saved.strip() == model.to_svg(style="report").strip(), (
        "Redraw it as docs/report.md says."
    )
