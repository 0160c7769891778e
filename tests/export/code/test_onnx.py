"""The manual's recipe for ONNX inputs, and the size of the graph."""

import re
from datetime import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from awkward_rows import dated_table
from engines import assert_agrees, in_onnx

import gaintree

MANUAL = Path(__file__).parents[3] / "docs" / "exports.md"
HOLDERS = {
    "polars": lambda table: table,
    "pandas": lambda table: table.to_pandas(),
    "pandas, nullable": lambda table: table.to_pandas().convert_dtypes(),
    "pandas, objects": lambda table: table.to_pandas().astype(object),
    "pandas, categorical": lambda table: table.to_pandas().astype({"kind": "category"}),
}


def run_the_manual(model, customers):
    """Run the code of the manual's section on ONNX, and return its variables."""
    section = MANUAL.read_text(encoding="utf-8").split("\n## ONNX\n")[1].split("\n## ")[0]
    variables = {"model": model, "customers": customers}
    exec("".join(re.findall(r"```python\n(.*?)```", section, re.DOTALL)), variables)
    return variables


@pytest.fixture(scope="module")
def table():
    table = dated_table(0, blanks=0.2)
    rng = np.random.default_rng(0)

    def drawn(*cells):
        return pl.Series([cells[place] for place in rng.integers(len(cells), size=table.height)])

    return table.with_columns(
        garage=drawn("None", "nan", "attached", None),
        area=drawn(415, 408, 510, None),
        opens=drawn(time(8, 30), time(9), time(17, 40, 5), None),
    )


@pytest.mark.parametrize("holder", HOLDERS)
@pytest.mark.parametrize("column", ["kind", "garage", "area", "paid", "real", "day", "at", "opens"])
def test_the_recipe_of_the_manual_reads_blanks(table, column, holder):
    # Blanks have a class of their own, so a blank that is taken for a value changes the answer.
    label = (pl.col(column).rank("dense") > pl.col(column).n_unique() // 2).cast(pl.Int8)
    table = table.fill_nan(None).with_columns(label=label.fill_null(2))
    others = [name for name in table.columns if name not in (column, "label")]
    categorical = ["area"] if column == "area" else []
    model = gaintree.train(table.drop(others), "label", categorical=categorical)
    assert set(model.predict(table)) == {0, 1, 2}

    found = run_the_manual(model, HOLDERS[holder](table))
    assert found["rule"].tolist() == model.route(table).nodes.tolist()
    assert found["probabilities"].tolist() == model.predict_proba(table).tolist()


@pytest.mark.parametrize("missing_policy", ["learn", "share"])
def test_size_grows_in_step_with_a_wide_split(missing_policy):
    def wide_model(n_levels):
        codes = [f"code {n}" for n in range(n_levels)]
        table = {"x": codes * 4, "label": [n % 2 for n in range(n_levels)] * 4}
        options = {"categorical": ["x"], "missing_policy": missing_policy}
        model = gaintree.train(table, "label", algorithm="id3", **options)
        assert model.fitted.tree.n_children[0] == n_levels
        return model

    wide = wide_model(2000)
    assert len(wide.to_onnx()) < 4.4 * len(wide_model(500).to_onnx())
    rows = pl.DataFrame({"x": ["code 0", "code 777", "code 1999", "never seen", None]})
    assert_agrees(in_onnx, wide, rows)
