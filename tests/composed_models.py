"""Random tables, options and steps, for the test that composes features."""

import pickle
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

import gaintree
from gaintree import GaintreeError
from gaintree.options import ALGORITHMS

SIZES = ["S", "M", "L", "XL"]
# No category is part of another word, so a search of a saved file finds only real ones.
CITIES = ["Aberdeen", "Bristol", "Cardiff", "Dundee", "Exeter"]
DIAGNOSES = ["asthma", "eczema", "gout"]
RARE_CITY = "Zennor"
NAMES = ["Refer", "Refer", "Decline", "O'Neil's \"own\""]
SPLITS = [
    "tenths <= 0.3",
    "tenths <= 0.7 (or missing)",
    "0.1 < tenths <= 0.6",
    "income <= 40",
    "income > 235",
    "income is missing",
    "city is Bristol or Dundee",
    "city is not Aberdeen",
    "city is Hull",
    "diagnosis is gout",
    "size <= M",
    "income <= 30, 50, 90",
    "tenths <= 0.2, 0.6; missing",
    "city is Bristol; Dundee or Exeter; Cardiff",
    "income",
    "city",
    "tenths",
]
# Some random edits make no sense, and must be refused in one of these ways.
REFUSALS = ("splits nothing", "No split of", "No row of the table", "as values of 'city'")


@dataclass(frozen=True)
class State:
    model: gaintree.Model
    table: pl.DataFrame  # the rows that it was last counted on
    options: dict


def random_options(rng):
    is_numeric = rng.random() < 0.5
    algorithm = rng.choice(
        ["auto", "auto", "auto", "cart", "chaid"] if is_numeric else [*ALGORITHMS, "auto", "auto"]
    )
    options = {"algorithm": str(algorithm), "task": "regress" if is_numeric else "classify"}
    choices = {"weight": "w", "count": "n", "max_leaves": 7, "min_leaf": 12, "group": "who"}
    if algorithm in ("auto", "cart"):
        choices["monotone"] = {"income": "down", "size": "up"}
        choices["round_to"] = {"tenths": 0.1}
    if is_numeric and algorithm != "chaid":
        kinds = [
            {"criterion": "squared_error"},
            {"criterion": "poisson"},
            {"exposure": "years"},
            {"duration": "months", "horizon": 6},
        ]
        options |= kinds[rng.integers(len(kinds))]
    elif not is_numeric:
        choices["class_weight"] = "balanced"
        choices["costs"] = "balanced"
    options |= {name: value for name, value in choices.items() if rng.random() < 0.35}
    if algorithm in ("cls", "id3"):
        options["max_depth"] = 3
    return options


def random_rows(rng, options, cities=CITIES, n_rows=600):
    tenths = rng.integers(0, 11, n_rows) / 10
    income = rng.lognormal(4, 0.6, n_rows).round(1)
    city = rng.integers(0, len(cities), n_rows)
    size = rng.integers(0, len(SIZES), n_rows)
    signal = 2 * (tenths > 0.3) - np.log(income) * (1 + city % 2) + size / 2 + 4 * (city % 2)
    signal += rng.normal(size=n_rows)
    if options["task"] == "regress":
        target = np.exp(signal / 2).round(3)
        target[0] *= 300
    else:
        shares = [0.7] if "monotone" in options or "count" in options else [0.5, 0.8]
        target = np.array(["low", "mid", "top"])[np.quantile(signal, shares).searchsorted(signal)]
    table = pl.DataFrame(
        {
            "tenths": tenths,
            "income": income,
            "city": [*np.array(cities)[city[2:]], RARE_CITY, RARE_CITY],
            "size": pl.Series(np.array(SIZES)[size], dtype=pl.Enum(SIZES)),
            "diagnosis": rng.choice(DIAGNOSES, n_rows),
            "y": target,
        }
    )
    for name in ("tenths", "income", "city"):
        table[np.flatnonzero(rng.random(n_rows) < 0.05), name] = None
    if "exposure" in options:
        years = rng.uniform(0.2, 3, n_rows)
        table = table.with_columns(years=years, y=rng.poisson(np.exp(signal / 2) * years))
    if "duration" in options:
        months = rng.exponential(8 * np.exp(-signal / 2)).round()
        watched = rng.integers(0, 30, n_rows)
        table = table.with_columns(months=np.minimum(months, watched), y=months <= watched)
    if "weight" in options:
        table = table.with_columns(w=rng.lognormal(0, 0.7, n_rows))
    if "count" in options:
        table = table.with_columns(n=rng.integers(1, 3, n_rows))
    if "group" in options:
        table = table.with_columns(who=(signal + rng.normal(size=n_rows)).argsort().argsort() // 3)
    return narrowed(table) if rng.random() < 0.3 else table


def narrowed(table):
    return table.with_columns(pl.col("tenths", "income").cast(pl.Float32))


def trained(rng):
    options = random_options(rng)
    table = random_rows(rng, options)
    return State(gaintree.train(table, "y", **options), table, options)


def _edited(rng, state, nodes=None, **edit):
    nodes = np.arange(state.model.fitted.tree.n_nodes) if nodes is None else nodes
    try:
        model = state.model.edit(state.table, node=int(rng.choice(nodes[:9])), **edit)
    except GaintreeError as error:
        assert any(words in str(error) for words in REFUSALS), error
        return state
    return replace(state, model=model)


def split(rng, state):
    return _edited(rng, state, split=str(rng.choice(SPLITS)), regrow=bool(rng.random() < 0.5))


def prune(rng, state):
    splits = np.flatnonzero(state.model.fitted.tree.n_children)
    return _edited(rng, state, splits, prune=True) if len(splits) else state


def band(rng, state):
    column = str(rng.choice(["income", "city", "tenths", "size"]))
    return _edited(rng, state, split=column, branches=int(rng.integers(2, 6)))


def regrow(rng, state):
    limits = [{}, {}, {"max_leaves": 3}, {"max_depth": 1}, {"ignore": ["tenths"]}]
    return _edited(rng, state, regrow=True, **limits[rng.integers(len(limits))])


def decide(rng, state):
    if "monotone" in state.options and not len(state.model.classes):
        return state
    return _edited(rng, state, predict=rng.choice(list(state.model.classes) or [0.25, 0.5]))


def name(rng, state):
    return _edited(rng, state, name=str(rng.choice(NAMES)))


def refit(rng, state):
    table = random_rows(rng, state.options, [*CITIES[1:], "Hull"], int(rng.choice([150, 600])))
    return replace(state, model=state.model.refit(table), table=table)


def reopen(rng, state):
    return replace(state, model=pickle.loads(pickle.dumps(state.model)))


STEPS = [split, split, band, prune, regrow, name, name, decide, refit, reopen]
