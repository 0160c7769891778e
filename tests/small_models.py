"""Small models that between them run every kernel. As a program, it prints their `outcomes`."""

import json
import warnings

import numpy as np
import polars as pl
from random_tables import random_table

import gaintree
from gaintree import Model
from gaintree.options import ALGORITHMS
from gaintree.tree.serialization import dumps

FOR_CLASSES = [
    *({"algorithm": name} for name in ALGORITHMS),
    {"max_leaves": 3, "costs": "balanced"},
    {"algorithm": "c45", "weight": "w", "costs": "balanced"},
    {"algorithm": "cart", "missing_policy": "branch", "ccp_alpha": 0.01},
    {"algorithm": "id3", "missing_policy": "learn", "max_depth": 2},
]
FOR_NUMBERS = [{}, {"weight": "w", "monotone": {"real": "up"}}, {"algorithm": "cart"}]


def outcome(model, table):
    return [dumps(model.fitted).decode(), model.predict_table(table).write_csv()]


def outcomes():
    random = np.random.default_rng(0)
    table = random_table(1, 90).with_columns(w=random.lognormal(size=90))
    for options in FOR_CLASSES:
        yield outcome(gaintree.train(table, "label", **options), table)
    numeric = table.with_columns(pl.col("label") + random.normal(size=90))
    for options in FOR_NUMBERS:
        model = gaintree.train(numeric, "label", **options)
        yield outcome(model.edit(numeric, node=0, split="whole", regrow=True), numeric)

    # Enough values for quantiles, in 32 bits, with a sharp threshold and a pair of columns.
    cells = random.normal(size=(400, 3)).astype(np.float32)
    yield outcome(gaintree.train(cells, cells[:, 0] > 0.3137), cells)
    yield outcome(gaintree.train(cells, (cells[:, 1] > 0) ^ (cells[:, 2] > 0)), cells)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(list(outcomes())))


def report_svg(fitted, marks=False):
    return Model(fitted).to_svg(marks, style="report")
