"""A unit that every cell shares is read as a currency sign is."""

import numpy as np
import polars as pl
import pytest

import gaintree
from gaintree import GaintreeError

AMOUNTS = np.random.default_rng(0).permutation(np.arange(100, 700))


def incomes(form="{}K"):
    return pl.DataFrame({"income": list(map(form.format, AMOUNTS)), "rich": AMOUNTS > 400})


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    "form", ["{}K", "${}K", "{} kg", "{}万", "{}万元", "{},5 m²", "{} km/h", "{}°C"]
)
def test_numbers_with_a_shared_unit_are_numbers(form, saved, reloaded):
    model = reloaded(gaintree.train(saved(incomes(form)), "rich"))
    assert model.fitted.schema.columns[0].kind == "number"
    cells = [form.format(390), form.format(1410), "390", "410"]
    assert model.predict({"income": cells}).tolist() == [False, True, False, True]
    assert model.predict({"income": 410}).tolist() == [True]


@pytest.mark.parametrize("cell", ["2M", "410k", "410元", "41%", "$410000", "410 MK"])
def test_another_unit_is_an_error(cell):
    model = gaintree.train(incomes(), "rich")
    with pytest.raises(GaintreeError, match=r"'income' holds numbers in 'K', but row 2 has"):
        model.predict({"income": ["125K", cell]})


def test_a_model_of_bare_numbers_takes_no_unit():
    model = gaintree.train(incomes("{}"), "rich")
    with pytest.raises(GaintreeError, match="'100K'"):
        model.predict(incomes().sort("income"))


@pytest.mark.usefixtures("either_way")
def test_a_target_keeps_its_unit(saved, reloaded):
    large = AMOUNTS > 400
    prices = [f"{price}万" for price in np.where(large, 800, 300) + AMOUNTS % 25 - 12]
    path = saved(pl.DataFrame({"area": AMOUNTS / 2, "price": prices}))
    model = reloaded(gaintree.train(path, "price"))
    assert model.predict({"area": [100, 300]}).round(-1).tolist() == [300, 800]
    assert "800万" in str(model)
    assert gaintree.evaluate(path, model=model).r2 > 0.99
    with pytest.raises(GaintreeError, match="numbers in '万'"):
        gaintree.evaluate({"area": [100], "price": ["3亿"]}, model=model)


def test_blanks_zeros_and_stray_words_are_as_among_any_numbers():
    cells = [*incomes()["income"], "0", "n/a", "lost"]
    assert gaintree.read_table({"x": cells}, missing="lost")["x"][-3:].to_list() == [0, None, None]
    with pytest.raises(GaintreeError, match="row 603 has 'lost'"):
        gaintree.read_table({"x": cells})


def test_a_long_column_of_different_amounts_is_no_id():
    weights = np.random.default_rng(0).permutation(25_000) / 8
    frame = pl.DataFrame({"load": [f"{each} kg" for each in weights], "heavy": weights > 900})
    assert not gaintree.train(frame, "heavy").fitted.schema.left_out


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("term", ["12 months", "24 months", "36 months"]),
        ("place", ["1st", "2nd", "3rd", "4th"]),
        ("street", [f"{number}th" for number in range(100, 400, 10)]),
        ("room", [f"{number}A" for number in range(101, 160)]),
        ("part", [f"{number:04}XL" for number in range(60)]),
        ("order_id", [f"{number}web" for number in range(60)]),
        ("size", [f"{number}{'KM'[number % 2]}" for number in range(60)]),
    ],
)
def test_codes_and_short_lists_stay_text(name, cells):
    assert gaintree.read_table({name: cells})[name].to_list() == cells


def test_a_short_list_is_numbers_on_request():
    table = gaintree.read_table({"term": ["12 months", "24 months"]}, numeric="term")
    assert table["term"].to_list() == [12, 24]
