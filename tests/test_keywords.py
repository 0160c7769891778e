"""The typed keywords match the options."""

import inspect
from typing import get_args, get_type_hints

import pytest

import gaintree
from gaintree import keywords
from gaintree.io.options import ReadOptions
from gaintree.options import Options
from gaintree.schema.options import TableOptions


@pytest.mark.parametrize(
    ("typed", "declared"),
    [
        (keywords.ReadKeywords, ReadOptions),
        (keywords.TableKeywords, TableOptions),
        (keywords.TrainKeywords, Options),
    ],
)
def test_the_keywords_are_the_options_with_the_same_types(typed, declared):
    assert get_type_hints(typed) == get_type_hints(declared)
    assert not typed.__required_keys__


@pytest.mark.parametrize(
    ("function", "typed"),
    [
        ("train", keywords.TrainKeywords),
        ("steps", keywords.TrainKeywords),
        ("evaluate", keywords.TrainKeywords),
        ("report", keywords.TrainKeywords),
        ("compare", keywords.CompareKeywords),
        ("check", keywords.ReadKeywords),
        ("read_table", keywords.TableKeywords),
    ],
)
def test_public_functions_declare_their_keywords(function, typed):
    *_, options = inspect.signature(getattr(gaintree, function)).parameters.values()
    assert get_args(options.annotation) == (typed,)
