import subprocess
import sys

import pytest
from awkward_rows import awkward_rows, dated_table
from engines import as_module

import gaintree


@pytest.fixture(scope="module")
def model():
    return gaintree.train(dated_table(0), "label", algorithm="id3")


def test_it_runs_with_only_the_standard_library(model, tmp_path):
    row = {
        "real": 2.0,
        "whole": 8,
        "kind": "elm",
        "flag": "on",
        "day": "2024-03-01",
        "at": None,
        "paid": True,
    }
    script = tmp_path / "scoring.py"
    script.write_text(f"{model.to_python()}print(predict({row!r}))", encoding="utf-8")
    printed = subprocess.check_output([sys.executable, "-I", "-S", script], text=True)
    assert printed == f"{model.predict(row)[0]}\n"


@pytest.mark.parametrize("nullable", [False, True])
def test_it_reads_the_rows_of_a_pandas_frame(model, nullable):
    frame = awkward_rows(model, dated_table(0)).fill_nan(None).to_pandas()
    if nullable:
        frame = frame.convert_dtypes()
    predict_proba = as_module(model)["predict_proba"]
    found = [predict_proba(row) for _, row in frame.iterrows()]
    assert found == model.predict_proba(frame).tolist()


def test_a_stray_word_among_numbers_is_an_error(model):
    row = dated_table(0).row(0, named=True) | {"real": "twelve"}
    with pytest.raises(ValueError, match="twelve"):
        as_module(model)["predict"](row)
