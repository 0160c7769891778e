"""An edit against a fit and `check` against `predict`; and the AUC that a true constraint costs.

python benchmarks/editing.py --rows 1000000
"""

import argparse
import warnings
from functools import partial
from itertools import product

import numpy as np
import polars as pl
from timing import duration, race

import gaintree


def table_of(n_rows: int, seed: int, numeric: bool = False, interplay: float = 0) -> pl.DataFrame:
    """Twenty columns. The target rises with x0 and x2, and falls with x1."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(20, n_rows))
    y = x[0] - 0.7 * x[1] + (x[2] > 0.5) * (1 + np.tanh(x[0])) + np.abs(x[3]) - 2
    y += interplay * (np.sign(x[4] * x[5] + x[4]) + (x[3] > 0) * x[0] - (x[6] > 0) * x[1])
    y += random.logistic(size=n_rows)
    return pl.DataFrame(
        {f"x{at}": each for at, each in enumerate(x)} | {"y": y if numeric else y > 0}
    )


def time_edits(n_rows: int, numeric: bool) -> None:
    table = table_of(n_rows, 0, numeric)
    model = gaintree.train(table, "y")
    edit = partial(model.edit, table, node=1)
    edits = {
        "fit": partial(gaintree.train, table, "y"),
        "impose a condition": partial(edit, split="x4 <= 0"),
        "impose a column": partial(edit, split="x4"),
        "impose bands": partial(edit, split="x4 <= -1, 0, 1"),
        "the best bands": partial(edit, split="x0", branches=4),
        "candidates": partial(model.candidates, table, 1),
        "prune": partial(edit, prune=True),
        "name": partial(edit, name="Watch"),
        "regrow node 1": partial(edit, regrow=True),
        "regrow node 7": partial(edit, regrow=True, node=7),
        "refit": partial(model.refit, table),
    }
    checks = {
        "predict": partial(model.predict, table),
        "check": partial(gaintree.check, model, table),
    }
    print(f"{n_rows:,} rows, {'a number' if numeric else 'two classes'}, {model.n_leaves} leaves")
    for times in (race(edits), race(checks)):
        base = next(iter(times))
        for name, taken in times.items():
            print(f"  {name:<20}{duration(taken):>9}{taken / times[base]:7.2f} x {base}")


def cost_of_monotone(n_rows: int, algorithm: str, interplay: float, runs: int = 10) -> float:
    test = table_of(50_000, runs, interplay=interplay)
    scores = []
    for seed in range(runs):
        for monotone in (None, {"x0": "up", "x1": "down", "x2": "up"}):
            options = {"algorithm": algorithm, "monotone": monotone, "positive": True}
            model = gaintree.train(table_of(n_rows, seed, interplay=interplay), "y", **options)
            scores.append(gaintree.evaluate(test, model=model).auc)
    return float(np.mean(scores[::2]) - np.mean(scores[1::2]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    warnings.simplefilter("ignore", gaintree.GaintreeNote)
    for numeric in (False, True):
        time_edits(parser.parse_args().rows, numeric)
    for algorithm, interplay, n_rows in product(("auto", "cart"), (0, 1, 2), (1000, 10_000)):
        cost = cost_of_monotone(n_rows, algorithm, interplay)
        print(
            f"monotone costs {cost:+.4f} AUC: {algorithm}, {n_rows:,} rows, interplay {interplay}"
        )
