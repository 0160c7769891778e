"""On text that training never saw, SQL and the Python module read what `predict` does, or fail."""

import random
import re
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache

import numpy as np
import polars as pl
import pytest
from engines import Database, as_module, assert_agrees
from msgspec import structs

import gaintree
from gaintree.schema.encoder import encode
from gaintree.schema.types.dates import DAY

N_ODD_TEXTS = 80
MOMENTS = [datetime(2023, 12, 25, 1, 5) + timedelta(days=47 * n, hours=5 * n) for n in range(5)]


def written(form):
    return [moment.strftime(form) for moment in MOMENTS]


NUMBERS = {
    "plain": ["2.5", "-40", "1200", "1e3", "0.125"],
    "decimal commas": ["2,5", "0,125", "1200", "-7,25", "1,5E-05"],
    "points for thousands": ["1.234,5", "2,5", "2.000.000", "0,125", "-12 €"],
    "dollars": ["$1,200", "$   80.50", "($40)", "-$5", "$1,000,000"],
    "lakhs": ["₹1,00,000", "INR 12,34,56,789", "₹950.5", "₹10,000"],
    "spaces": ["1 200 EUR", "EUR 300", "12'500.5", "1 000 000"],
    "percent": ["12%", "7 %", "0.5%", "-110%"],
}
DATES = {
    "real dates": [moment.date() for moment in MOMENTS],
    "real timestamps": MOMENTS,
    "ordinals": ["Monday, 1st July 2024", "Fri, 2nd August 2024", "Tue, 10th Sept 2024"],
    "%Y-%m-%d": written("%Y-%m-%d"),
    "%Y-%m-%dT%H:%M:%S+02:00": written("%Y-%m-%dT%H:%M:%S+02:00"),
    "%Y/%m/%d": written("%Y/%m/%d"),
    "%Y-%m": written("%Y-%m"),
    "%d/%m/%Y": written("%d/%m/%Y"),
    "%m/%d/%y %I:%M %p": written("%m/%d/%y %I:%M %p"),
    "%d.%m.%Y %H:%M:%S": written("%d.%m.%Y %H:%M:%S"),
    "%d %b %Y": written("%d %b %Y"),
    "%b-%y": written("%b-%y"),
}
TIMES = {"times": ["0:05", "09:30:01", "5:40 PM", "12:10am", "23:59:00.5"]}
TRAINED = NUMBERS | DATES | TIMES

ODD_NUMBERS = [
    *["2.5", "2,5", "0,125", "0.125", "1,2345", "1234,567", "1.200,5", "1,200.5", "1 2", "1_0"],
    *["1$2", "5%0", "(5", "5)", "(-5)", "+-5", "5-", "1E3", "0x10", "5d", "$", "%", "１２"],
    *["twelve", "inf", "-Infinity", "N/A", "NULL", "", "-", "123,45,678", "1,23,456,789"],
]
ODD_DATES = [
    *["26/06/24", "06/26/24", "24/06/26", "26/06/0024", "06.07.2024", "06-07-2024", "2024-06"],
    *["2024-02-30", "30/02/2024", "2024-06-26 5:00", "2024-06-26 05:00 PM", "2024-06-26 24:00"],
    *["2024-06-26T23:00-05:00", "26/06/2024 23:00-05:00", "26/06/2024 25:00", "20240626", "45000"],
    *[f"2024-06-26 23:00:00{zone}" for zone in ("-05", "-0530", " -05:00", "-5:00", " UTC", "z")],
    *["2024-06-26 23:00:00+15:00", "2024-06-26 23:00:60", "2024-06-26 24:30", "2024-06-26T23:00Z"],
    *["26 Junk 2024", "Jun 26, 2024", "2024-06-26 BC", "2024-W26-3", "today", "epoch", "N/A"],
]
ODD_TIMES = [
    *["0.72", "1740", "17.40", "17h40", "17:72", "25:00", "24:00", "24:30", "13:00 am", "5 pm"],
    *["24:00 pm", "17:40+02:00", "17:40:05,5", "1:2", "-5:00", "10:00:00:00", "noon", "N/A"],
]


def mutated(text, rng):
    """The text after one or two slips."""
    for _ in range(rng.choice([1, 1, 2])):
        place = rng.randrange(len(text) + 1)
        inserted = rng.choice(["", "", *"00123569", *".,/-: ", *"$%()e'+"])
        text = text[:place] + inserted + text[place + rng.choice([0, 1]) :]
    return text


def odd_texts(name):
    rng = random.Random(name)
    family, odd = NUMBERS, ODD_NUMBERS
    if name in DATES:
        family, odd = DATES, ODD_DATES
    elif name in TIMES:
        family, odd = TIMES, ODD_TIMES
    texts = [*odd, *(str(cells[0]) for cells in family.values())]
    while len(texts) < N_ODD_TEXTS:
        texts.append(mutated(str(rng.choice(TRAINED[name])), rng))
    return list(dict.fromkeys(texts))


def model_of(cells):
    labels = [f"class {place}" for place in range(len(cells))]
    table = pl.DataFrame({"x": cells * 3, "label": labels * 3})
    return gaintree.train(table, "label", algorithm="id3", number_split="threshold")


def respaced(text):
    """Exports ignore spaces beside a sign or a bracket, where `predict` may refuse them."""
    return re.sub(r"(?<=[-+(]) +| +(?=\))", "", text)


def read_by_predict(schema, text):
    """The value in the model's own units, or None if `predict` refuses the text."""
    try:
        return float(encode(pl.DataFrame({"x": [respaced(text)]}), schema, [0]).values[0][0])
    except gaintree.GaintreeError:
        return None


@cache
def probe_of(name):
    """A model that reads cells as in training, and gives each odd text's value its own leaf."""
    schema = model_of(TRAINED[name]).fitted.schema
    columns = schema.columns
    assert not columns[0].has_levels
    readings = {text: read_by_predict(schema, text) for text in odd_texts(name)}
    known = np.array([value for value in readings.values() if value is not None])
    known = known[np.isfinite(known)]
    step = 1.0
    if columns[0].kind == "number":
        step = np.abs(known) * 1e-3 + 1e-9
    elif columns[0].kind != "time":  # a threshold must be a date of the years 1 to 9999
        days = known / (DAY if columns[0].kind == "datetime" else 1)
        known = known[(days > -719_000) & (days < 2_900_000)]
    values = np.unique(np.concatenate([known - step, known, known + step]))
    labels = np.arange(len(values)) % 2
    table = {"x": [*values, np.nan] * 2, "label": [*labels, 2] * 2}
    settings = {"algorithm": "id3", "number_split": "threshold", "missing_policy": "learn"}
    fitted = gaintree.train(table, "label", **settings).fitted
    probe = replace(fitted, schema=structs.replace(fitted.schema, columns=columns))
    return gaintree.Model(probe), readings


def rule_finder(code, model):
    """A function from one text to the number of its rule in the export."""
    if not isinstance(code, Database):
        module = as_module(model)
        return lambda text: module["rule"]({"x": text})
    query = model.to_sql(dialect=code.dialect, keep=[])

    def rule(text):
        code.execute("DROP TABLE IF EXISTS t")
        code.load(pl.DataFrame({"x": [text]}))
        return code.execute(query)["rule"].item()

    return rule


@pytest.mark.parametrize("name", TRAINED)
def test_odd_text_is_read_as_predict_reads_it_or_is_an_error(code, name):
    model, readings = probe_of(name)
    rule = rule_finder(code, model)
    found = {}
    for text in readings:
        with suppress(Exception):
            found[text] = rule(text)
    assert len(found) > 3
    assert [text for text in found if readings[text] is None] == []
    expected = {text: model.route({"x": [respaced(text)]}).nodes[0] for text in found}
    assert found == expected


@pytest.mark.parametrize("name", TRAINED)
def test_the_text_of_training_is_read(code, name):
    if name == "ordinals" and not isinstance(code, Database):
        pytest.skip("strptime reads neither 1st nor Sept")
    model = model_of(TRAINED[name])
    assert_agrees(code, model, pl.DataFrame({"x": [*map(str, TRAINED[name]), "N/A", "", None]}))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("decimal commas", "2.5"),
        ("points for thousands", "2.5"),
        ("dollars", "2,5"),
        ("times", "0.72"),
    ],
)
def test_the_error_quotes_the_text(code, name, text):
    with pytest.raises(Exception, match=re.escape(text)):
        code(model_of(TRAINED[name]), pl.DataFrame({"x": [text]}))


def test_sql_gives_a_short_year_its_century(database):
    model = model_of(TRAINED["%d/%m/%Y"])
    assert_agrees(database, model, pl.DataFrame({"x": ["26/06/24", "26/06/99", "1/2/68"]}))


def test_blanks_of_training_stay_blank(code):
    for cells in (["1.5", "7"], ["$1,200", "$7"], ["25/12/2023", "1/2/2024"], ["9:30", "17:40"]):
        table = pl.DataFrame(
            {"x": [*cells, "ＮＡ", "\t", "Unknown"] * 6, "label": [0, 1, 2, 2, 2] * 6}
        )
        assert_agrees(code, gaintree.train(table, "label", missing=["Unknown"]), table)
