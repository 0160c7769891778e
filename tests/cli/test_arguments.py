"""Flags, help and the mistakes made in typing them."""

from dataclasses import fields

import pytest
from running import refusal, run

import gaintree
from gaintree.cli.arguments import flag, given_options
from gaintree.cli.main import VERBS, parser_for
from gaintree.cli.output import as_flags
from gaintree.options import Options


def options_from(*flags):
    return given_options(parser_for("train").parse_args(["d", "--target", "y", *flags]), Options)


def test_only_typed_options_are_passed_on_and_in_their_own_types():
    assert options_from() == {}
    assert options_from(
        *("--max-leaves", "8", "--confidence", "0.1", "--ignore", 'a, b,"c,d"', "--ignore", "e"),
        *("--ordered", "size=S,M,L", "--ordered", "grade=b,a"),
    ) == {
        "max_leaves": 8,
        "confidence": 0.1,
        "ignore": ["a", "b", "c,d", "e"],
        "ordered": {"size": ["S", "M", "L"], "grade": ["b", "a"]},
    }


@pytest.mark.parametrize(
    ("typed", "name"), [("ID3", "id3"), ("C4.5", "c45"), ("J48", "c45"), ("CART", "cart")]
)
def test_an_algorithm_may_be_named_as_books_do(typed, name):
    assert options_from("--algorithm", typed) == {"algorithm": name}


def test_every_option_has_a_flag():
    assert {flag(field.name) for field in fields(Options)} <= set(parser_for("train").flags)


def test_help_lists_every_verb():
    overview = run("--help").out
    assert overview == run().out
    for verb in VERBS:
        assert f"\n  {verb} " in overview
        assert run(verb, "--help").out.startswith(f"usage: gaintree {verb}")
    assert run("help", "show").out == run("show", "-h").out
    assert run("--version").out == f"gaintree {gaintree.__version__}\n"


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("trian", "Did you mean train?"),
        ("xyzzy", "Commands: train, predict"),
        ("train d.csv", "--target"),
        ("train d.csv --traget y", "Did you mean --target?"),
        ("train d.csv --target y --max_leaves 3", "Did you mean --max-leaves?"),
        ("train d.csv --target y --max-leaves few", "a whole number, not 'few'"),
        ("train d.csv --target y --confidence few", "a number, not 'few'"),
        ("train d.csv --target y --algorithm quest", "c45"),
        ("train d.csv --target y --report-steps", "--report a file name"),
        ("train d.csv --target y --ordered S,M", "column=a,b,c"),
        ("train absent.csv --target y", "absent.csv"),
        ("train d.csv e.csv --target y", "e.csv"),
        ("predict m.json", "DATA"),
        ("steps d.csv --target y --depth -1", "0 or more"),
        ("show absent.json", "absent.json"),
        ("show m.json --all --depth 2", "not allowed with"),
    ],
)
def test_a_mistake_is_a_short_message(typed, expected):
    assert expected in refusal(*typed.split())


def test_messages_name_flags_in_place_of_keywords(churn):
    message = refusal("train", churn, "--target", "churn", "--intervals", 4)
    assert "--intervals" in message
    assert "`" not in message
    assert as_flags("`max_leaves=8` for `some_column`") == "--max-leaves 8 for `some_column`"


def test_control_characters_in_a_message_are_escaped(churn):
    assert "\x1b" not in refusal("train", churn, "--target", "\x1b[2Jx")
