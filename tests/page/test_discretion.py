"""What must not be in a page that is mailed."""

import re

import numpy as np
import polars as pl
import pytest
from random_tables import ALGORITHMS

import gaintree


@pytest.fixture
def confidential_file(tmp_path):
    rng, rows = np.random.default_rng(0), np.arange(600)
    plan = rng.integers(0, 2, 600)
    table = pl.DataFrame(
        {
            "customer_id": [f"SECRET-{row:05}" for row in rows],
            "diagnosis": [f"secret illness {row % 3}" for row in rows],
            "plan": np.array(["Monthly", "Yearly"])[plan],
            "manager": [f"Secret Person {row % 30}" for row in rows],
            "office": ["Secret Island", "SECRET ISLAND", *["North", "South"] * 299],
            "churn": np.where(plan == 0, "yes", "no"),
        }
    )
    path = tmp_path / "secret folder" / "secret name.csv"
    path.parent.mkdir()
    path.write_text("Secret title of the export\n\n" + table.write_csv())
    return path


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_no_id_ignored_value_name_spelling_title_or_path(confidential_file, algorithm):
    model = gaintree.train(confidential_file, "churn", ignore=["diagnosis"], algorithm=algorithm)
    assert list(model.importances) == ["plan"] and "secret" in " ".join(model.notes).lower()
    trained, saved = (
        model.report().html,
        gaintree.Model(model.fitted).report(confidential_file).html,
    )
    for html in (trained, saved):
        assert re.findall(".{0,30}secret.{0,30}", html, re.IGNORECASE) == []
        assert "customer_id" in html and "Monthly" in html
    assert "Gain(manager)" in trained or algorithm == "cls"


def test_a_step_that_would_spell_out_one_row_is_left_out(examples):
    path, options = examples / "buys_computer.csv", {"count": "count", "algorithm": "id3"}
    lone_buyer = "age is senior and credit is excellent (node"
    assert lone_buyer in str(gaintree.steps(path, "buys", **options))
    html = gaintree.report(path, "buys", **options).html
    assert lone_buyer not in html and "age is senior (node" in html


def test_there_are_no_steps_when_a_class_has_one_row():
    html = gaintree.report({"x": ["a", "b"] * 10, "y": [1] + [0] * 19}, "y", algorithm="id3").html
    assert "Step 1" not in html and "A class has only one row" in html


def test_the_policy_forbids_requests_and_nothing_asks_for_one(churn_page):
    [policy] = re.findall('Content-Security-Policy" content="([^"]*)"', churn_page)
    sources = dict(part.strip().split(" ", 1) for part in policy.split(";"))
    assert sources.pop("script-src").startswith("'sha256-")
    assert sources.pop("default-src") == sources.pop("form-action") == "'none'"
    assert set(sources.values()) <= {"'none'", "'unsafe-inline'", "data:"}
    assert set(re.findall(r"https?://[^\s\"']+", churn_page)) == {"http://www.w3.org/2000/svg"}
