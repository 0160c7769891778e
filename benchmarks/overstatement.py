"""How far the training rates of small leaves overstate their distance from the average.

On each two-class table of the corpus, every leaf with under 2% of the training rows is followed
to the test fold. Its overstatement is how much nearer to the average its rate lies there. A
table's figure is the mean over those leaves' test rows, or 0 if it has none.

    python benchmarks/overstatement.py
    python benchmarks/overstatement.py --set algorithm=c45
"""

import argparse
import warnings
from typing import Any

import numpy as np
import polars as pl
from corpus import folds, show, tables

import gaintree

SMALL = 0.02


def small_leaves(train: pl.DataFrame, test: pl.DataFrame, options: dict[str, Any]) -> np.ndarray:
    """For each small leaf: its overstatement, and its test rows."""
    model = gaintree.train(train, "class", **options)
    tree = model.fitted.tree
    ends, hits = model.route(test).nodes, test["class"].to_numpy() == model.classes[1]
    average = tree.counts[0, 1] / tree.weight[0]
    found = []
    for leaf in np.flatnonzero((tree.n_children == 0) & (tree.weight < SMALL * tree.weight[0])):
        if tree.weight[leaf] and (reached := ends == leaf).any():
            rate = tree.counts[leaf, 1] / tree.weight[leaf]
            found.append([np.sign(rate - average) * (rate - hits[reached].mean()), reached.sum()])
    return np.reshape(found, (-1, 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--set", action="append", default=[], metavar="OPTION=VALUE")
    pairs = (each.split("=") for each in parser.parse_args().set)
    options = {name: int(value) if value.isdigit() else value for name, value in pairs}
    warnings.simplefilter("ignore", gaintree.GaintreeNote)
    rows = []
    for name, frame in tables():
        if frame["class"].n_unique() == 2:
            gaps, sizes = np.vstack([small_leaves(*fold, options) for fold in folds(frame)]).T
            points = 100 * np.average(gaps, weights=sizes) if len(gaps) else 0.0
            rows.append([name, len(gaps) / 5, int(sizes.sum()), points])
    table = pl.DataFrame(rows, ["table", "small leaves", "test rows", "points"], orient="row")
    show(table)
    print(f"Mean overstatement: {table['points'].mean():.1f} points")


if __name__ == "__main__":
    main()
