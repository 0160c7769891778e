"""The reference pages name everything that the code offers."""

import re
from dataclasses import fields
from pathlib import Path

import pytest

import gaintree
from gaintree.cli.arguments import flag
from gaintree.cli.main import VERBS, parser_for
from gaintree.options import Options
from gaintree.schema.schema import Column, Schema

OPTIONS = {flag(field.name) for field in fields(Options)}


def page(name):
    return (Path(__file__).parents[2] / "docs" / "reference" / name).read_text(encoding="utf-8")


def section(title):
    return page("commands.md").partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def flags_tabled_in(text):
    first_cells = re.findall(r"^\| (.*?) \|", text, re.MULTILINE)
    return set(re.findall(r"`(--?[a-z-]+)", " ".join(first_cells)))


def test_the_table_of_options_is_complete():
    text = section("Options")
    assert flags_tabled_in(text) == OPTIONS
    for field in fields(Options):
        row = re.search(rf"^\| `{flag(field.name)}[ `].*", text, re.MULTILINE)[0]
        assert all(choice in row for choice in field.metadata["choices"])


@pytest.mark.parametrize("verb", VERBS)
def test_each_verbs_table_is_complete(verb):
    flags, tabled = set(parser_for(verb).flags), flags_tabled_in(section(verb))
    assert flags - OPTIONS - {"-h", "--help"} <= tabled <= flags


def test_every_public_name_is_described():
    members = [
        name
        for owner in (gaintree.Model, gaintree.TreeClassifier, gaintree.TreeRegressor)
        for base in owner.__mro__
        if base.__module__
        in ("gaintree.model", "gaintree.prediction_methods", "gaintree.estimators")
        for name, value in vars(base).items()
        if not name.startswith(("_", "set_")) and value is not None
    ]
    text = page("python.md")
    assert [
        name for name in (*gaintree.__all__, *members) if not re.search(rf"[` ]{name}\b", text)
    ] == []


def test_every_field_of_the_schema_is_described():
    text = page("model-format.md")
    names = (*Schema.__struct_fields__, *Column.__struct_fields__)
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_sample_model_file_loads(tmp_path):
    sample = re.search(r"```json\n(.*?)```", page("model-format.md"), re.DOTALL)[1]
    (tmp_path / "model.json").write_text(sample)
    model = gaintree.load(tmp_path / "model.json")
    assert str(model).partition("\n\n")[0] in page("commands.md")
