import re
import unicodedata

import polars as pl

import gaintree
from gaintree.export.folding import view_of
from gaintree.export.text.summary import model_text, node_text
from gaintree.export.text.tree import Look, to_text

STYLE = re.compile("\x1b\\[[0-9;]*m")


def cells(text):
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)


def test_an_auto_tree_shows_its_figures_and_marks_only_on_request():
    rows = [("long", 1, "no")] * 300 + [("short", 9, "no")] * 60 + [("short", 1, "yes")] * 40
    model = gaintree.train(pl.DataFrame(rows, ["plan", "years", "churn"], orient="row"), "churn")
    assert model.to_text(marks=True).splitlines() == [
        "node                      predicts  rows  cases  rate   lift",
        "   0  all rows                       400     40   10%",
        "   1  ├─ plan is long *+  no         300      0    0%   0.0x",
        "   2  └─ plan is short               100     40   40%",
        "   3     ├─ years <= 5    yes         40     40  100%  10.0x  ■■■■■■■■■■",
        "   4     └─ years > 5 *   no          60      0    0%   0.0x",
        "",
        "cases, rate: the training rows where churn is yes. lift: times the average.",
        "* takes blanks too. + takes new categories too.",
    ]
    assert not {"*", "+"} & set(str(model))


def test_a_small_rate_has_a_decimal():
    table = {"x": ["a"] * 1000 + ["b"] * 1000, "y": [1] * 4 + [0] * 1935 + [1] * 61}
    assert re.search(
        r"x is b +0 +1,000 +61 +6.1% +1.9x",
        str(gaintree.train(table, "y", algorithm="auto", pruning="none")),
    )


def test_a_textbook_tree_shows_weight_and_errors(examples):
    model = gaintree.train(
        examples / "buys_computer.csv", "buys", count="count", algorithm="id3", max_depth=2
    )
    assert re.search(r"credit is excellent +no \(128/1\)\n", str(model))
    assert re.search(r"age is middle +yes \(256/0\)\n", str(model))


def test_a_column_that_had_blanks_says_or_missing_instead_of_a_mark():
    text = str(gaintree.train({"x": [1.5, 2.5, None] * 20, "y": list("abb") * 20}, "y"))
    assert "or missing" in text
    assert "*" not in text


def test_chinese_lines_up(examples):
    model = gaintree.train(
        examples / "buys_computer_zh.csv", "买计算机", count="计数", algorithm="id3"
    )
    leaves = [re.match(r"(.*?)(不买|买) \(", line) for line in str(model).splitlines()]
    assert sum(map(bool, leaves)) == len(model.fitted.ends)
    assert len({cells(leaf[1]) for leaf in leaves if leaf}) == 1


def test_users_text_cannot_steer_the_terminal_and_colour_moves_nothing():
    values = ["\x1b[2J[red]a[/red]", "b\nc\u202e"]
    table = {"na\x07me": values * 20, "y\x9b": values * 20}
    fitted = gaintree.train(table, "y\x9b").fitted
    for render in (model_text, node_text):
        plain, coloured = (render(fitted, view_of(fitted.tree), Look(on), "") for on in (0, 1))
        assert plain.replace("\n", "").isprintable()
        assert r"\x1b[2J[red]a[/red]" in plain
        assert coloured != plain == STYLE.sub("", coloured)


def test_a_long_list_is_cut_short_with_the_way_to_see_it():
    towns = [f"town {each}" for each in range(40)] * 30
    fitted = gaintree.train({"town": towns}, [each % 2 for each in range(1200)]).fitted
    assert "12 more" in to_text(fitted, view_of(fitted.tree))
    assert "cut short. Do this." in model_text(fitted, view_of(fitted.tree), Look(), "Do this.")
    assert "town 39" in to_text(fitted) or "town 38" in to_text(fitted)


def test_figures_stay_within_a_narrow_terminal(churn_model):
    lines = to_text(gaintree.load(churn_model).fitted, look=Look(columns=72)).splitlines()
    with_figures = [line for line in lines if "%" in line]
    assert len(with_figures) == 15
    assert max(map(len, with_figures)) <= 72
    assert len({line.index("%") for line in with_figures}) == 1
