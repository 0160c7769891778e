"""Simulated panels: one leaf from noise, the coverage of intervals, and the cost of a group."""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from corpus import show

import gaintree

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from grouped_tables import panel

RUNS = 150


def one_leaf(n_people: int, visits: tuple[int, int], numeric: bool) -> float:
    tables = (
        panel(np.random.default_rng(seed), n_people, visits, 1.0, numeric=numeric)
        for seed in range(RUNS)
    )
    return np.mean([gaintree.train(table, "y").n_leaves == 1 for table in tables])


def coverage(n_people: int, visits: tuple[int, int], shared: float, numeric: bool) -> float:
    """Of the leaves of a tree whose splits were chosen on a very large table, refitted."""
    large = panel(np.random.default_rng(0), 60_000, visits, shared, 1.0, numeric)
    model = gaintree.train(large, "y", max_leaves=1).edit(large, node=0, split="ill is 1")
    model = model.edit(large, node=1, split="height <= 162").edit(large, node=2, split="dose <= 1")
    truths = [rule.mean if numeric else rule.rate for rule in model.rules()]
    covered = []
    for seed in range(1, RUNS + 1):
        table = panel(np.random.default_rng(seed), n_people, visits, shared, 1.0, numeric)
        for rule, truth in zip(model.refit(table).rules(), truths, strict=True):
            if rule.low == rule.low:
                covered.append(rule.low <= truth <= rule.high)
    return np.mean(covered)


def cost(n_people: int, numeric: bool, shuffled: bool) -> float:
    """A fit with `group` over one of the same table without that column."""
    rng = np.random.default_rng(0)
    table = panel(rng, n_people, effect=1.0, numeric=numeric)
    more = {f"x{at}": rng.normal(size=len(table)) for at in range(14)}
    table = table.with_columns(**more).sample(fraction=1, shuffle=shuffled, seed=0)
    seconds: list[list[float]] = [[], []]
    for _ in range(7 if n_people > 10_000 else 40):
        for at, (rows, group) in enumerate([(table, "nr"), (table.drop("nr"), None)]):
            start = time.perf_counter()
            gaintree.train(rows, "y", group=group)
            seconds[at].append(time.perf_counter() - start)
    return min(seconds[0]) / min(seconds[1])


def main() -> None:
    warnings.simplefilter("ignore", UserWarning)
    kinds = (False, True)
    shapes = [(40, (3, 10)), (200, (3, 10)), (100, (2, 40))]
    rows = [[n, str(m), k, one_leaf(n, m, k)] for n, m in shapes for k in kinds]
    show(pl.DataFrame(rows, ["people", "visits", "numeric", "one leaf"], orient="row"))
    shapes = [(n, m, shared) for n, m in shapes[1:] for shared in (0.0, 0.4, 0.9)]
    rows = [[n, str(m), s, k, coverage(n, m, s, k)] for n, m, s in shapes for k in kinds]
    show(pl.DataFrame(rows, ["people", "visits", "shared", "numeric", "covered"], orient="row"))
    sizes = (300, 5_000, 170_000)
    rows = [[n, k, cost(n, k, False), cost(n, k, True)] for n in sizes for k in kinds]
    show(pl.DataFrame(rows, ["people", "numeric", "sorted", "shuffled"], orient="row"))


if __name__ == "__main__":
    main()
