"""gaintree rules and gaintree export, and a saved rule list in every command."""

import subprocess
import sys

import polars as pl
import pytest
from running import refusal, run

import gaintree


@pytest.fixture(scope="module")
def files(examples, tmp_path_factory):
    data, folder = examples / "churn.csv", tmp_path_factory.mktemp("rules")
    gaintree.train(data, "churn").save(folder / "tree.json")
    run("rules", folder / "tree.json", "--simplify", "--data", data, "-o", folder / "list.json")
    return data, folder / "tree.json", folder / "list.json"


def test_every_format_gives_the_same_rules(files, tmp_path):
    _, tree, _ = files
    rules = gaintree.load(tree).rules().by_risk()
    numbers = [rule.number for rule in rules]
    asked = ("rules", tree, "--by-risk")
    assert run(*asked).out == f"{rules}\n"
    assert [each["number"] for each in run(*asked, "--json").json()["rules"]] == numbers
    assert run(*asked, "--format", "csv").table()["rule"].cast(int).to_list() == numbers
    printed = run(*asked, "--format", "markdown", "-o", tmp_path / "rules.md").out
    assert printed == (tmp_path / "rules.md").read_text() == f"{rules.to_markdown()}\n"
    run(*asked, "-o", tmp_path / "rules.parquet")
    assert pl.read_parquet(tmp_path / "rules.parquet").equals(rules.to_frame())


def test_simplifying_without_the_rows_says_how_to_do_better(files):
    outcome = run("rules", files[1], "--simplify")
    assert "OTHERWISE" in outcome.out
    assert "--data" in outcome.err


def test_a_saved_list_goes_wherever_a_model_does(files):
    data, _, saved = files
    rules = gaintree.train(data, "churn").rules(simplify=True)
    assert run("show", saved).out == run("rules", saved).out == f"{rules}\n"
    scored = run("predict", saved, data, "--why").table()
    assert scored["reason"].equals(rules.explain(data)["reason"])
    accuracy = (scored["prediction"] == scored["churn"]).mean()
    assert f"{accuracy:.1%}" in run("evaluate", data, "--model", saved).out
    assert run("export", saved, "--to", "sql").out == rules.to_sql()
    assert run("export", saved, "--to", "python").out == rules.to_python()
    assert "has no picture" in refusal("export", saved, "--to", "svg")


@pytest.mark.parametrize(
    ("ending", "form"), [("sql", "sql"), ("py", "python"), ("svg", "svg"), ("dot", "dot")]
)
def test_export_takes_its_form_from_the_name_of_the_file(files, tmp_path, ending, form):
    run("export", files[1], "-o", tmp_path / f"out.{ending}")
    expected = getattr(gaintree.load(files[1]), f"to_{form}")()
    assert (tmp_path / f"out.{ending}").read_text(encoding="utf-8") == expected


def test_mistakes_are_named(files, tmp_path):
    data, tree, _ = files
    assert "--to" in refusal("export", tree)
    assert "--table applies only" in refusal("export", tree, "--to", "python", "--table", "x")
    assert "--dialect 'db2'" in refusal("export", tree, "--to", "sql", "--dialect", "db2")
    assert "also an input" in refusal("rules", tree, "--simplify", "-o", tree)
    assert "with --simplify" in refusal("rules", tree, "-o", tmp_path / "rules.json")
    assert "Add --simplify" in refusal("rules", tree, "--data", data)


def test_listing_simplifying_and_exporting_load_no_heavy_library(files):
    script = """if True:
        import sys
        from gaintree.cli.main import main
        for words in "rules --simplify", "export --to=sql", "export --to=python":
            assert main([*words.split(), sys.argv[1]]) == 0
        assert not {"numba", "sklearn", "polars"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", script, files[1]], check=True, stdout=subprocess.DEVNULL)
