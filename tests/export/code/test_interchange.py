"""What is particular to ONNX and PMML: their inputs, outputs and refusals."""

import sys
from xml.etree import ElementTree

import numpy as np
import onnxruntime
import polars as pl
import pytest
from awkward_rows import dated_table
from engines import PMML_ENGINES, assert_agrees, in_onnx, in_pmml

import gaintree


@pytest.fixture(scope="module")
def model():
    first = ["kind", "real", "day"]
    return gaintree.train(dated_table(0), "label", split_first=first, max_depth=3, pruning="none")


def test_onnx_inputs_are_typed_and_named_as_the_columns(model):
    session = onnxruntime.InferenceSession(model.to_onnx())
    assert {each.name: each.type for each in session.get_inputs()} == {
        "real": "tensor(double)",
        "kind": "tensor(string)",
        "day": "tensor(double)",
    }
    assert [(each.name, each.type, each.shape) for each in session.get_outputs()] == [
        ("prediction", "tensor(int64)", ["rows"]),
        ("probabilities", "tensor(double)", ["rows", 2]),
        ("rule", "tensor(int64)", ["rows"]),
    ]


def test_pmml_has_typed_fields_and_the_nodes_of_the_tree(model):
    root, tree = ElementTree.fromstring(model.to_pmml()), model.fitted.tree
    fields = {each.get("name"): each.get("dataType") for each in root.iterfind(".//{*}DataField")}
    assert fields == {"real": "double", "kind": "string", "day": "double", "label": "integer"}
    nodes = root.findall(".//{*}Node")
    assert [int(each.get("id")) for each in nodes] == list(tree.depth_first())
    assert float(nodes[0].get("recordCount")) == 300


@pytest.mark.usefixtures("java")
@pytest.mark.parametrize("engine", [in_onnx, *PMML_ENGINES])
def test_spellings_and_values_that_mean_missing(engine):
    plans, scores = ["unknown", "Gold", "gold ", "basic", None], [-999.0, 1.5, 1.5, 7.5, None]
    for cells in (plans, scores):
        table = pl.DataFrame({"x": cells * 9, "label": [0, 1, 1, 2, 0] * 9})
        model = gaintree.train(table, "label", missing=["unknown", "-999"], algorithm="id3")
        assert len(set(model.predict(table))) == 3
        assert_agrees(engine, model, table)


@pytest.mark.usefixtures("java")
@pytest.mark.parametrize("engine", PMML_ENGINES)
@pytest.mark.parametrize(
    ("cells", "options"),
    [
        ([415, 408, 510], {"categorical": ["x"]}),
        ([1.0, 2.5, None], {"categorical": ["x"]}),
        ([1, 2, 3], {"ordered": {"x": [3, 1, 2]}}),
        ([1, 0, None], {"categorical": ["x"]}),
        ([True, False, None], {}),
        ([True, False, None], {"numeric": ["x"]}),
    ],
)
def test_pmml_matches_numbers_and_booleans(engine, cells, options):
    table = pl.DataFrame({"x": cells * 20, "label": [0, 1, 2] * 20})
    model = gaintree.train(table, "label", **options)
    rows = table.head(3)
    assert model.predict(rows).tolist() == [0, 1, 2]
    assert_agrees(engine, model, rows)
    assert_agrees(engine, model, rows.cast({"x": pl.Float64}))
    assert_agrees(engine, model.rules(simplify=True), rows)


@pytest.mark.usefixtures("java")
def test_both_cures_for_a_tree_that_blends_work():
    table = dated_table(0)
    model = gaintree.train(table, "label", algorithm="c45")
    with pytest.raises(gaintree.GaintreeError, match=r"missing_policy=learn.*simplified rules"):
        model.to_pmml()
    cured = gaintree.train(table, "label", algorithm="c45", missing_policy="learn")
    for each in (cured, model.rules(simplify=True)):
        assert not each.fitted.blends
        assert_agrees(in_pmml, each, table)


def test_a_character_that_xml_cannot_hold_is_refused():
    model = gaintree.train({"x": ["a\x07", "b\x07"] * 9, "label": [0, 1] * 9}, "label")
    with pytest.raises(gaintree.GaintreeError, match="XML cannot hold"):
        model.to_pmml()


def test_a_duration_is_refused():
    waits = np.array([1, 9] * 9, "timedelta64[D]").astype("timedelta64[ms]")
    model = gaintree.train(pl.DataFrame({"wait": waits, "label": [0, 1] * 9}), "label")
    for export in (model.to_sql, model.to_python, model.to_onnx, model.to_pmml):
        with pytest.raises(gaintree.GaintreeError, match="lengths of time"):
            export()


def test_the_error_names_the_extra(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "gaintree.export.onnx", raising=False)
    with pytest.raises(gaintree.GaintreeError, match=r"gaintree\[onnx\]"):
        model.to_onnx()
